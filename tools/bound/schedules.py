"""Each vehicle's best choice among its tasks' ways, if shared resources only have a price.

A vehicle's CPU and its uplink each serve the tasks of one class in the order of their arrival. So
dynamic programming over those tasks is exact: a state says when the two are free again, and what
has been gained. Each class is given both to itself.
"""

import numpy as np

from vectwin.tools.bound.foresight import Foresight
from vectwin.tools.bound.ways import uploaded_s
from vectwin.twin.formats import NOBODY, Route
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel

KEPT_STATES = 24
"""Any more are merged into one that is as good as each of them, which keeps the bound true."""

_STATE = np.dtype([
    ("gain", "f8"),
    ("cpu_free_s", "f8"),
    ("radio_free_s", "f8"),
    ("parent", "i4"),  # among the states before this task
    ("way", "i4"),  # that this task takes, or NOBODY
], align=True)  # fmt: skip


@kernel
def best_schedule(seen: Foresight, ways: Rows, firsts: Ints, gains: Floats, taken: Ints) -> float:
    """The most that a vehicle's tasks of a class can gain. Task t's ways begin at `firsts[t]`.

    `taken[t]` becomes the way that it takes, or NOBODY.
    """
    states = np.zeros((len(firsts), KEPT_STATES), _STATE)
    found = np.zeros(KEPT_STATES * (1 + seen.options.shape[1]), _STATE)
    return _fill(seen, ways, firsts, gains, taken, states, found)


@inlined
def _fill(
    seen: Foresight, ways: Rows, firsts: Ints, gains: Floats, taken: Ints, states: Rows, found: Rows
) -> float:
    kept = 1
    for task in range(len(taken)):
        count, own = 0, range(firsts[task], firsts[task + 1])
        next_s = ways[firsts[task + 1]].arrival_s if task + 1 < len(taken) else np.inf
        free, free_gain = NOBODY, 0.0  # the best way that needs neither the CPU nor the uplink
        for way in own:
            if ways[way].route > Route.BACKHAUL.value and gains[way] > free_gain:
                free, free_gain = way, gains[way]
        for parent in range(kept):
            state = states[task, parent]
            cpu_s, radio_s = state.cpu_free_s, state.radio_free_s
            _set(found[count], state.gain + free_gain, cpu_s, radio_s, parent, free, next_s)
            count += 1
            for way in own:
                if gains[way] <= free_gain:
                    continue
                row, cpu_s, radio_s = ways[way], state.cpu_free_s, state.radio_free_s
                if row.route == Route.NONE.value:
                    cpu_s = max(cpu_s, row.arrival_s) + row.cpu_s
                    is_in_time = cpu_s <= row.due_s
                else:
                    radio_s = uploaded_s(seen, row, max(radio_s, row.arrival_s))
                    is_in_time = radio_s <= row.sent_by_s
                _set(found[count], state.gain + gains[way], cpu_s, radio_s, parent, way, next_s)
                count += is_in_time
        kept = _keep_best(found, count, states[task + 1])
    best = 0
    for task in range(len(taken), 0, -1):
        taken[task - 1], best = states[task, best].way, states[task, best].parent
    return float(states[-1, 0].gain)


@inlined
def _set(
    state: Row, gain: float, cpu_s: float, radio_s: float, parent: int, way: int, next_s: float
) -> None:
    """To be free before the next task arrives is worth nothing."""
    state.gain, state.parent, state.way = gain, parent, way
    state.cpu_free_s, state.radio_free_s = max(cpu_s, next_s), max(radio_s, next_s)


@inlined
def _keep_best(found: Rows, count: int, states: Rows) -> int:
    """Move those that no other beats in every respect to `states`, the highest gain first."""
    kept = 0
    while count:
        best = found[0]
        for state in found[1:count]:
            if (-state.gain, state.cpu_free_s, state.radio_free_s) < (
                -best.gain, best.cpu_free_s, best.radio_free_s,
            ):  # fmt: skip
                best = state
        if kept < len(states):
            states[kept], kept = best, kept + 1
        last = states[kept - 1]
        last.cpu_free_s = min(last.cpu_free_s, best.cpu_free_s)
        last.radio_free_s = min(last.radio_free_s, best.radio_free_s)
        left = 0
        for state in found[:count]:
            if state.cpu_free_s < last.cpu_free_s or state.radio_free_s < last.radio_free_s:
                found[left], left = state, left + 1
        count = left
    return kept
