"""An observation as a network's input: eq. 22's six groups, with link rates and density."""

import math

import numpy as np

from vectwin.controllers.offloading.estimates import estimate
from vectwin.twin.formats import ACTIONS, CANDIDATES, DETAIL, HISTORY, OPTION
from vectwin.twin.monitoring.options import near_options
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import TaskParams

TASK_FEATURES = ("size", "battery", "speed", "local wait", "local delay", "uplink wait", "siblings")
CANDIDATE_FEATURES = (
    *("allowed", "delay", "upload", "compute", "own queue", "backlog", "tasks", "arrivals"),
    *("leased", "density", *(f"load {age}" for age in range(HISTORY))),
)
PER_TASK, PER_CANDIDATE = len(TASK_FEATURES), len(CANDIDATE_FEATURES)
FEATURES = PER_TASK + CANDIDATES * PER_CANDIDATE
LAYOUT = f"{', '.join(TASK_FEATURES)}; {CANDIDATES} x ({', '.join(CANDIDATE_FEATURES)})"
"""Stored with weights, which are refused under any other."""
_LONGEST = 2.0
_UPLOAD = PER_TASK + CANDIDATE_FEATURES.index("upload")


@kernel
def scaled_time(seconds: float, deadline_s: float) -> float:
    """In deadlines. Beyond two, it makes no difference how late a task is."""
    return min(seconds / deadline_s, _LONGEST)


@kernel
def scaled_count(number: float) -> float:
    return math.log1p(number) / 2 if number else 0.0


@kernel
def features_of(observation: Rows, details: Rows, params: TaskParams) -> Floats:
    """[task, FEATURES], with zeros for a masked candidate. `details` may be empty.

    They tell nothing of results, schedulers and places other than the RSUs in range.
    """
    features = np.zeros((len(observation), FEATURES), np.float32)
    scratch, options = np.zeros(1, DETAIL), np.zeros(ACTIONS, OPTION)
    for i in range(len(observation)):
        row, out, detail = observation[i], features[i], scratch[0]
        limit_s = detail.deadline_s = details[i].deadline_s if len(details) else params.deadline_s
        near_options(row, options, params)
        out[0], out[1] = row.size_bits / params.largest_bits, row.battery
        out[2], out[3] = row.speed_mps / 30, scaled_time(row.local_wait_s, limit_s)
        out[4] = scaled_time(estimate(row, detail, options[0], 1.0, params)[0], limit_s)
        out[5] = scaled_time(row.uplink_wait_s, limit_s)
        if i and observation[i - 1].vehicle == row.vehicle:  # decided in this same slot, and ahead
            out[6] = features[i - 1, 6] + features[i - 1, 0]
        for k in range(int(row.mask.sum()) - 1):
            at, hz = PER_TASK + k * PER_CANDIDATE, row.cpu_hz[k]
            out[at] = 1.0
            out[at + 1] = scaled_time(
                estimate(row, detail, options[1 + k], 1.0, params)[0], limit_s
            )
            out[at + 2] = scaled_time(row.size_bits / max(row.rate_bps[k], 1), limit_s)
            out[at + 3] = scaled_time(10 * row.cycles / hz, limit_s)
            out[at + 4] = scaled_time(10 * row.own_cycles[k] / hz, limit_s)
            out[at + 5] = scaled_time((row.backlog_cycles[k] + row.inbound_cycles[k]) / hz, limit_s)
            out[at + 6], out[at + 7] = scaled_count(row.tasks[k]), scaled_count(row.arrivals[k])
            out[at + 8], out[at + 9] = row.leased_share[k], row.density[k] / params.max_vehicles
            for age in range(HISTORY):
                out[at + 10 + age] = scaled_count(row.history[k, age])
    return features


@kernel
def avoid_dead_links(actions: Ints, features: Floats) -> None:
    """Keep a task local if its upload would take two deadlines or more.

    There the features stop telling a slow link from a dead one, so fixed weights can only guess.
    """
    for i in range(len(actions)):
        if actions[i] and features[i, _UPLOAD + (actions[i] - 1) * PER_CANDIDATE] >= _LONGEST:
            actions[i] = 0
