"""The bound itself, by Lagrangian relaxation of the CPUs and bands that vehicles share.

Let each second of such a resource have a price, in tasks. No policy uses more seconds than there
are, so it completes no more tasks than all the seconds are worth plus what the vehicles can gain
if each pays for its use. That holds for any prices, and a subgradient search looks for the best.
"""

from collections.abc import Sequence

import numpy as np

from vectwin.tools.bound.foresight import Foresight, foresee
from vectwin.tools.bound.schedules import best_schedule
from vectwin.tools.bound.ways import GRACE_S, list_ways, resources_of
from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.schema import Imperfect, Settings
from vectwin.twin.world import Twin

PERIOD_S = 2.0
"""For which a resource keeps one price."""
STEPS = np.geomspace(0.3, 0.003, 60)
"""The most by which each round moves the price of a typical use, in tasks."""
MOMENTUM = 0.5


def least_drop_rate(
    twin: Twin, settings: Settings, frames: Sequence[Rows], arrivals: Sequence[Rows] = ()
) -> float:
    """No policy that plays these `frames` on a new `twin` has a lower one.

    A task whose deadline lies beyond the run is counted as completed.
    """
    _check(settings)
    seen, tiers = foresee(twin, settings, frames, arrivals)
    tasks, end_s, resources = seen.tasks, len(frames) * settings.slot_s, resources_of(seen)
    due = np.sum(tasks["slot"] * settings.slot_s + tasks["offset_s"] + tasks["deadline_s"] <= end_s)
    most = most_completed(seen, list_ways(seen, resources, tiers), resources.end, end_s)
    return max(int(due) - int(most + 1e-6), 0) / max(len(tasks), 1)


def _check(settings: Settings) -> None:
    unfit = {
        "divisible tasks": any(kind.divisible for kind in settings.task_classes),
        "task graphs": any(kind.graph for kind in settings.task_classes),
        "a workload plug-in": settings.plugins.workload,
        "model.density_speedup": settings.model.density_speedup,
        "imperfect observations": settings.imperfect != Imperfect(),
        "a dispatch policy": settings.dispatch != "none",
    }
    for what in filter(unfit.get, unfit):
        raise InputError(f"the bound does not hold with {what}")


def most_completed(seen: Foresight, ways: Rows, resources: int, end_s: float) -> float:
    """No more tasks than this can complete by these `ways`."""
    if not len(ways):
        return 0.0
    owners = seen.tasks["vehicle"].astype(np.int64) * 256 + seen.tasks["task_class"]
    ways = ways[np.argsort(owners[ways["task"]], kind="stable")]
    firsts = _starts(ways["task"])
    queues = _starts(owners[ways["task"][firsts[:-1]]])

    users = np.concatenate([ways["cpu"], ways["band"]]) - NOBODY
    seconds = np.concatenate([ways["cpu_s"], ways["band_s"]])
    counts, totals_s = (np.bincount(users, of, resources + 1)[1:] for of in (None, seconds))
    typical_s = np.divide(totals_s, counts, out=np.ones(resources), where=totals_s > 0)[:, None]
    last_s = end_s + 2 * GRACE_S
    capacity_s = np.minimum(last_s - np.arange(0, last_s, PERIOD_S), PERIOD_S)
    prices, excess = np.zeros((2, resources, len(capacity_s)))
    most = np.inf
    for step in STEPS:
        gained, used_s = _best_responses(seen, ways, firsts, queues, prices)
        most = min(most, gained + float(np.sum(prices * capacity_s)))
        excess += (1 - MOMENTUM) * (np.clip((used_s - capacity_s) / PERIOD_S, -1, 1) - excess)
        prices = np.maximum(prices + step * excess / typical_s, 0)
    return most


def _starts(values: Ints) -> Ints:
    """Of each stretch of equal values, and the end of the last."""
    return np.flatnonzero(np.diff(values, prepend=-1, append=-1))


@kernel
def _best_responses(
    seen: Foresight, ways: Rows, firsts: Ints, queues: Ints, prices: Floats
) -> tuple[float, Floats]:
    """What all vehicles gain at these prices [resource, period], and the seconds that they use."""
    gains, used_s = np.ones(len(ways)), np.zeros(prices.shape)
    periods = np.zeros((len(ways), 2), np.int64)
    for number, way in enumerate(ways):
        for use, (resource, seconds) in enumerate(((way.cpu, way.cpu_s), (way.band, way.band_s))):
            if resource != NOBODY:
                periods[number, use] = _cheapest(prices[resource], way.arrival_s, way.due_s)
                gains[number] -= seconds * prices[resource, periods[number, use]]
    gained, taken = 0.0, np.empty(len(firsts) - 1, np.int64)
    for queue in range(len(queues) - 1):
        first, end = queues[queue], queues[queue + 1]
        gained += best_schedule(seen, ways, firsts[first : end + 1], gains, taken[first:end])
    for number in taken[taken != NOBODY]:
        way = ways[number]
        for use, (resource, seconds) in enumerate(((way.cpu, way.cpu_s), (way.band, way.band_s))):
            if resource != NOBODY:
                used_s[resource, periods[number, use]] += seconds
    return gained, used_s


@inlined
def _cheapest(prices: Floats, start_s: float, end_s: float) -> int:
    """A use may fall at any time between its task's arrival and its deadline."""
    best = int(start_s / PERIOD_S)
    for period in range(best + 1, int(end_s / PERIOD_S) + 1):
        if prices[period] < prices[best]:
            best = period
    return best
