"""A fast model of where a plan misses tasks, fitted to the runs that the twin has made.

Each point's tasks are shared among the RSUs in range by the strengths of their links. That gives
each RSU a load on its CPU, a load on its band, and interference from the senders of other cells.
A task takes a time T over a link, in units of its deadline, which grows with all three and with
the link's weakness. The link then saves it with the chance 1 / (1 + T^4).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from vectwin.tools.plan.links import Links
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.jit import kernel

USUAL_TASKS_PER_S, USUAL_GHZ = 150.0, 40.0
"""Those of the default run, for which the first guess holds."""
FIRST_GUESS = np.array([
    0.14,  # of T: always
    0.28,  # for the load on the band
    0.5,  # for the link's weakness
    1.5,  # for the weakness times the interference
    0.04,  # for the task's own computation
    1.4,  # for the load on the CPU
    1.5,  # for the square of that
    2.7,  # how much longer a weak link is on the air
    0.8,  # how much a second link helps
    0.5,  # the share of tasks that is missed without an RSU
    0.002,  # and on top of that, anywhere
])  # fmt: skip
_GUESS_WEIGHT, _DOUBT_TASKS = 0.5, 20.0
SUSPECTS = 3
"""So many failures are worked out in full: those that look worst if no load moves."""


class Model(NamedTuple):
    """For G groups of tasks at P points."""

    demand: Floats  # [G, P] each group's share of tasks there, times the load of the whole run
    factors: Floats  # [G, len(FIRST_GUESS)]


class Seen(NamedTuple):
    """What the twin did with one plan's tasks of one group."""

    used: Ints  # [N] candidates
    cpu_ghz: Floats  # [N]
    tasks: Floats  # [P]
    missed: Floats  # [P]


@kernel
def miss_rates(
    links: Links, demand: Floats, factors: Floats, used: Ints, cpu_ghz: Floats
) -> tuple[Floats, Floats]:
    """[P] each point's, and [N] a rough worth of each RSU. One without CPU is down."""
    always, band, weak, disturbed, own, load, crowded, slow, spare, unserved, anywhere = factors
    first, in_range_end, point, strength = links
    pull, strongest = np.zeros(len(demand)), np.zeros(len(demand))
    for number in range(len(used)):
        if cpu_ghz[number]:
            for link in range(first[used[number]], in_range_end[used[number]]):
                pull[point[link]] += strength[link] ** 2
                strongest[point[link]] = max(strongest[point[link]], strength[link])
    sent, on_air = np.zeros(len(demand)), np.zeros(len(demand))
    for at in range(len(demand)):
        if pull[at]:
            sent[at] = demand[at] * strongest[at] / (strongest[at] + 0.5)
            on_air[at], pull[at] = sent[at] * (1 + slow / (strongest[at] + 1)), 1 / pull[at]

    best, second, rest = np.zeros(len(demand)), np.zeros(len(demand)), np.ones(len(demand))
    server, helps = np.zeros(len(demand), np.int64), spare / (1 + spare)
    for number in range(len(used)):
        site, tasks, airtime, interference = used[number], 0.0, 0.0, 0.0
        if not cpu_ghz[number]:
            continue
        for link in range(first[site], in_range_end[site]):
            at = point[link]
            share = strength[link] ** 2 * pull[at]
            tasks += share * sent[at]
            airtime += share * on_air[at]
            interference += (1 - share) * on_air[at] * strength[link]
        for link in range(in_range_end[site], first[site + 1]):
            interference += on_air[point[link]] * strength[link]
        slowness = USUAL_GHZ / cpu_ghz[number]
        busy = tasks * slowness
        fixed = always + band * airtime + own * slowness + (load + crowded * busy) * busy
        sending = weak + disturbed * interference
        for link in range(first[site], in_range_end[site]):
            at, chance = point[link], 1 / (1 + (fixed + sending / strength[link]) ** 4)
            rest[at] *= 1 - helps * chance
            second[at] = max(second[at], min(chance, best[at]))
            if chance > best[at]:
                best[at], server[at] = chance, number

    worth = np.zeros(len(used) + 1)
    for at in range(len(demand)):
        worth[server[at]] += demand[at] * (best[at] - second[at])
        rest[at] = anywhere + unserved * (1 - best[at]) * rest[at] / (1 - helps * best[at])
    return rest, worth[:-1]


@kernel
def miss_rate(
    links: Links, demand: Floats, factors: Floats, used: Ints, cpu_ghz: Floats, survive: int
) -> float:
    """Over all points. With `survive`, the highest when one RSU is down."""
    worst = 0.0
    worth: Floats = np.zeros(0)
    for attempt in range(1 + survive * min(SUSPECTS, len(used))):
        up = cpu_ghz.copy()
        if attempt:
            down = worth.argmax()
            up[down], worth[down] = 0.0, -1.0
        rates, worths = miss_rates(links, demand, factors, used, up)
        worth, missed, tasks = worth if attempt else worths, 0.0, 1e-300
        for at in range(len(demand)):
            missed, tasks = missed + demand[at] * rates[at], tasks + demand[at]
        worst = max(worst, missed / tasks)
    return worst


def fitted(links: Links, demand: Floats, seen: list[Seen], start: Floats) -> Floats:
    """The factors that explain the misses at each point best, by least squares."""
    tasks, missed = (
        np.array([each.tasks for each in seen]),
        np.array([each.missed for each in seen]),
    )
    spread = np.sqrt(tasks + _DOUBT_TASKS)

    def residuals(logs: Floats) -> Floats:
        factors = np.exp(logs)
        rates = [miss_rates(links, demand, factors, each.used, each.cpu_ghz)[0] for each in seen]
        surprises = (tasks * rates - missed) / spread
        return np.append(surprises, _GUESS_WEIGHT * (logs - np.log(FIRST_GUESS)))

    return np.asarray(np.exp(least_squares(residuals, np.log(start), ftol=1e-4, max_nfev=20).x))
