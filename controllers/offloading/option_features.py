"""One option of one task as a network's input.

No input counts places or classes, and each time is a ratio to a deadline. So one network serves any
system, and the same system at any speed.
"""

import math
from typing import NamedTuple

import numpy as np

from vectwin.controllers.offloading.estimates import estimate
from vectwin.twin.formats import CANDIDATES, Place, Route
from vectwin.twin.runtime.arrays import Floats, Row, Rows
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.settings.params import EDF, FAIR, SRPT, TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.classes import task_classes

OF_THE_TASK = (
    *("deadline", "battery", "speed", "tasks a deadline", "own load", "cell load", "cell tasks"),
    *("second rate", "fair", "edf", "srpt", "local work", "local delay", "local in time"),
    *("best delay", "best in time"),
)
OF_THE_OPTION = (
    *("rsu", "cloud", "lender", "wire", "macro", "delay", "in time", "delay alone", "energy"),
    *("send wait", "upload", "airtime", "sinr", "senders", "promised airtime", "way back"),
    *("contact", "work", "cpu time", "cpu wait", "queues", "tasks", "backlog", "promised cpu time"),
    "mean queues",
)
FEATURES = len(OF_THE_TASK) + len(OF_THE_OPTION)
LAYOUT = f"each option: {', '.join((*OF_THE_TASK, *OF_THE_OPTION))}"
"""Stored with weights, which are refused under any other."""
SHARED = len(OF_THE_TASK)


class Workload(NamedTuple):
    """What the settings lead an agent to expect of each vehicle."""

    deadline_s: float  # the harmonic mean over its tasks
    tasks_per_s: float
    cycles_per_s: float

    @classmethod
    def of(cls, settings: Settings) -> Workload:
        kinds = task_classes(settings).classes
        rates, mean_bits = kinds["rate_per_s"], kinds["min_bits"]
        mean_bits = mean_bits + kinds["step_bits"] * (kinds["sizes"] - 1) / 2
        cycles = mean_bits * kinds["cycles_per_bit"] + kinds["graph_cycles"]
        urgency = np.average(1 / kinds["deadline_s"], weights=rates if rates.any() else None)
        return cls(float(1 / urgency), float(rates.sum()), float(rates @ cycles))


class Cell(NamedTuple):
    """The new tasks that one agent has in a slot."""

    tasks: int
    cycles: float


@inlined
def _squashed(ratio: float) -> float:
    """From 0 to 2, and 1 at 1."""
    return 2 - 2 / (1 + ratio)


@inlined
def _in_time(ratio: float) -> float:
    """From 1 to -1, and steep where a delay meets its deadline."""
    return 2 / (1 + ratio**2 * ratio**2 * ratio**2) - 1


@inlined
def describe_task(
    out: Floats, row: Row, detail: Row, options: Rows, delays_s: Floats,
    cell: Cell, workload: Workload, params: TaskParams,
) -> None:  # fmt: skip
    """The first SHARED inputs, given the delay that is expected at each of its `options`."""
    deadline_s, best_s = detail.deadline_s, np.inf
    for column in range(1, len(options)):
        best_s = min(best_s, delays_s[column])
    out[0], out[1] = math.log(deadline_s / workload.deadline_s) / 2, row.battery - 0.5
    out[2] = _squashed(row.speed_mps * deadline_s / 20)
    out[3] = _squashed(workload.tasks_per_s * workload.deadline_s / 3)
    out[4] = _squashed(workload.cycles_per_s / row.local_hz / 2)
    out[5] = _squashed(cell.cycles / params.slot_s / row.cpu_hz[0]) if row.mask[1] else 0.0
    out[6] = _squashed(cell.tasks / params.slot_s * workload.deadline_s / 20) * row.mask[1]
    out[7] = _squashed(row.rate_bps[1] / max(row.rate_bps[0], 1.0))
    out[8], out[9] = params.scheduler == FAIR, params.scheduler == EDF
    out[10] = params.scheduler == SRPT
    out[11] = _squashed(row.cycles / row.local_hz / deadline_s)
    out[12], out[13] = _squashed(delays_s[0] / deadline_s), _in_time(delays_s[0] / deadline_s)
    out[14], out[15] = _squashed(best_s / deadline_s), _in_time(best_s / deadline_s)


@inlined
def upload_s(row: Row, option: Row) -> float:
    return float(row.size_bits / max(option.rate_bps, 1.0))


@inlined
def way_back_s(detail: Row, option: Row) -> float:
    return float(option.latency_s + detail.result_bits / max(option.return_bps, 1.0))


@inlined
def delay_alone_s(row: Row, detail: Row, option: Row) -> float:
    """With no wait, and the CPU to itself."""
    return float(upload_s(row, option) + row.cycles / option.cpu_hz + way_back_s(detail, option))


@inlined
def describe_option(
    out: Floats, row: Row, detail: Row, option: Row, column: int, promised_s: Floats,
    workload: Workload, params: TaskParams,
) -> None:  # fmt: skip
    """The other inputs. `promised_s` is what the slot's earlier tasks need of its band and CPU."""
    deadline_s, usual_s, work_s = detail.deadline_s, workload.deadline_s, row.cycles / option.cpu_hz
    delay_s, energy_j = estimate(row, detail, option, 1.0, params)
    out[0], out[1] = option.place == Place.RSU.value, option.place == Place.CLOUD.value
    out[2], out[3] = option.place == Place.VEHICLE.value, option.route == Route.BACKHAUL.value
    out[4] = option.route == Route.MACRO.value
    out[5], out[6] = _squashed(delay_s / deadline_s), _in_time(delay_s / deadline_s)
    out[7] = _squashed(delay_alone_s(row, detail, option) / deadline_s)
    out[8], out[9] = _squashed(energy_j), _squashed(2 * option.send_wait_s / deadline_s)
    out[10] = _squashed(2 * upload_s(row, option) / deadline_s)
    out[11] = _squashed(4 * upload_s(row, option) / usual_s)
    out[12], near = min(option.sinr_db / 20, 2.0), column - 1 if column <= CANDIDATES else 0
    out[13] = _squashed(row.senders[near] / 2) * (option.route <= Route.BACKHAUL.value)
    out[14] = _squashed(4 * promised_s[0] / usual_s)
    out[15] = _squashed(4 * way_back_s(detail, option) / deadline_s)
    out[16] = _squashed(deadline_s / option.contact_s)
    out[17], out[18] = _squashed(4 * work_s / deadline_s), _squashed(10 * work_s / usual_s)
    out[19] = _squashed(2 * (option.cpu_wait_s + option.own_cycles / option.cpu_hz) / deadline_s)
    out[20], out[21] = _squashed(option.queues / 4), _squashed(option.tasks / 8)
    out[22] = _squashed(2 * option.backlog_cycles / option.cpu_hz / usual_s)
    out[23], queues = _squashed(4 * promised_s[1] / usual_s), 0.0
    for past in row.history[near]:
        queues += past
    out[24] = _squashed((queues if column <= CANDIDATES else 3 * option.queues) / 12)
