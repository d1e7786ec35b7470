"""A task as a network's input, in a run with classes, schedulers or places beyond the RSUs."""

import numpy as np

from vectwin.controllers.offloading.estimates import estimate
from vectwin.controllers.offloading.features import (
    CANDIDATE_FEATURES,
    TASK_FEATURES,
    features_of,
    scaled_count,
    scaled_time,
)
from vectwin.twin.formats import CANDIDATES, NOBODY
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.tiers import OptionColumns

_OF_TASK = ("size", "battery", "speed", "deadline", "result", "divisible", "siblings")
_OF_OPTION = (
    *("allowed", "delay", "energy", "send wait", "upload", "cpu wait", "compute", "return"),
    *("backlog", "tasks", "own queue"),
)
_PER_TASK, _PER_OPTION = len(_OF_TASK), len(_OF_OPTION)


def option_names(settings: Settings) -> tuple[str, ...]:
    """Of a task's actions."""
    columns = OptionColumns.of(settings)
    return (
        "local",
        *_numbered("rsu", CANDIDATES),
        *_numbered("backhaul", columns.cloud - columns.backhaul),
        *("cloud",) * (columns.macro - columns.cloud),
        *("macro",) * (columns.lenders - columns.macro),
        *_numbered("lender", columns.end - columns.lenders),
    )


def _numbered(kind: str, count: int) -> tuple[str, ...]:
    return tuple(f"{kind} {number}" for number in range(1, count + 1))


def feature_names(settings: Settings) -> tuple[str, ...]:
    options = option_names(settings)
    if not settings.needs_options:
        return *TASK_FEATURES, *(f"{o}: {name}" for o in options[1:] for name in CANDIDATE_FEATURES)
    return (
        *_OF_TASK,
        *(f"{option}: {name}" for option in options for name in _OF_OPTION),
        *(f"class {kind.name}" for kind in settings.task_classes),
        *(f"subtask {number}" for number in range(most_subtasks(settings))),
    )


def most_subtasks(settings: Settings) -> int:
    """In the graph of any class, or 0 without graphs."""
    return max(len(kind.graph.subtasks) if kind.graph else 0 for kind in settings.task_classes)


@kernel
def describe_rows(
    rows: Rows, details: Rows, options: Rows, shape: tuple[int, int] | None, params: TaskParams
) -> Floats:
    """[row, feature]. `shape` counts the features and the classes, or is None for our agents'."""
    if shape is None:
        return features_of(rows, details, params)
    features = np.zeros((len(rows), shape[0]), np.float32)
    classes_at = _PER_TASK + options.shape[1] * _PER_OPTION
    for i in range(len(rows)):
        row, detail, out = rows[i], details[i], features[i]
        limit_s = detail.deadline_s
        out[0], out[1] = row.size_bits / params.largest_bits, row.battery
        out[2], out[3] = row.speed_mps / 30, limit_s / params.deadline_s
        out[4], out[5] = detail.result_bits / params.largest_bits, detail.divisible
        if i and rows[i - 1].vehicle == row.vehicle:  # decided in this same slot, and ahead
            out[6] = features[i - 1, 6] + features[i - 1, 0]
        out[classes_at + detail.task_class] = 1.0
        if detail.subtask != NOBODY:
            out[classes_at + shape[1] + detail.subtask] = 1.0
        for k in range(options.shape[1]):
            option, own = options[i, k], out[_PER_TASK + k * _PER_OPTION :]
            if not option.mask:
                continue
            delay_s, energy_j = estimate(row, detail, option, 1.0, params)
            own[0], own[1], own[2] = 1.0, scaled_time(delay_s, limit_s), scaled_count(energy_j)
            own[3] = scaled_time(option.send_wait_s, limit_s)
            own[5] = scaled_time(option.cpu_wait_s, limit_s)
            own[6] = scaled_time(row.cycles / option.cpu_hz, limit_s)
            own[8] = scaled_time(option.backlog_cycles / option.cpu_hz, limit_s)
            own[9] = scaled_count(option.tasks)
            if k:
                own[4] = scaled_time(row.size_bits / max(option.rate_bps, 1), limit_s)
                own[7] = scaled_time(detail.result_bits / max(option.return_bps, 1), limit_s)
            own[10] = scaled_time(option.own_cycles / option.cpu_hz, limit_s)
    return features
