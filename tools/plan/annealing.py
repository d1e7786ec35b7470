"""The cheapest plan under the fast model, by simulated annealing."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from vectwin.sumo_scenarios.maps.sizes import MAX_RSUS
from vectwin.tools.plan.candidates import UNUSED, Candidates, Plan
from vectwin.tools.plan.links import Links
from vectwin.tools.plan.model import Model, miss_rate
from vectwin.twin.runtime.arrays import Bools, Floats, Ints
from vectwin.twin.runtime.jit import kernel, python_or_kernel, threaded_kernel

LEAST_GAIN = 0.0003
"""The rise in the completion rate below which a site of the usual cost is not worth having."""
STEPS_PER_SITE, LEAST_STEPS, MOST_STEPS = 2000, 5000, 300_000
STAGES = 100
HOT, COLD = 0.25, 0.004
"""Temperatures, in units of the usual cost of a site."""
NEIGHBOURS = 256
_PRICE_STEP = 1.002


class Menu(NamedTuple):
    """Of `Candidates`, with the usual cost of a site as the unit."""

    cpu_ghz: Floats
    cost: Floats
    sizes: Ints
    built: Bools
    neighbours: Ints  # [C, any] nearest first


class Chain(NamedTuple):
    start: Plan
    allowed: Floats  # [G] each group's highest miss rate


def menu_of(candidates: Candidates) -> Menu:
    points = np.column_stack([candidates.sites["x"], candidates.sites["y"]])
    nearest = cKDTree(points).query(points, range(1, min(NEIGHBOURS, len(points)) + 1))[1]
    prices = candidates.cost[candidates.cost > 0]
    # With a trace of a price on everything, no plan keeps what it does not need.
    cost = candidates.cost / (np.median(prices) if len(prices) else 1.0) + 0.01
    cost += 0.001 * np.arange(cost.shape[1])
    usual = np.median(cost[~candidates.built]) if not candidates.built.all() else cost.max()
    return Menu(candidates.cpu_ghz, cost / usual, candidates.sizes, candidates.built, nearest)


def judged(
    links: Links, model: Model, menu: Menu, survive: int, allowed: Floats, plan: Plan
) -> float:
    """What the annealing minimises."""
    return _penalised(*_judge(links, model, menu, allowed, survive, plan))


def anneal(
    links: Links, model: Model, menu: Menu, survive: int, chains: Sequence[Chain], seed: int,
    threads: int,
) -> list[Plan]:  # fmt: skip
    """Each chain's cheapest plan that is allowed, or else the one that comes nearest."""
    stopped = threading.Event()

    def follow(number: int, chain: Chain) -> Plan:
        random, plan, best = np.random.default_rng([seed, number]), *np.tile(chain.start, (2, 1))
        sites = int(np.count_nonzero(plan != UNUSED))
        steps = min(max(STEPS_PER_SITE * sites, LEAST_STEPS), MOST_STEPS) // STAGES
        price = (sites + 1) / (float(chain.allowed.min()) + 0.01) / 2
        for heat in np.geomspace(HOT, COLD, STAGES):
            if not stopped.is_set():
                draws, terms = random.random((steps, 2, 5)), (chain.allowed, survive)
                price = _walk(links, model, menu, *terms, plan, best, price, heat, draws)
        return np.asarray(best)

    with ThreadPoolExecutor(threads) as pool:
        try:
            return list(pool.map(follow, range(len(chains)), chains))
        finally:
            stopped.set()


@threaded_kernel
def _walk(
    links: Links, model: Model, menu: Menu, allowed: Floats, survive: int,
    plan: Plan, best: Plan, price: float, heat: float, draws: Floats,
) -> float:  # fmt: skip
    """Moves `plan`, and keeps `best`. Returns the price of a miss.

    That rises while the plan misses too much and falls otherwise, so the walk follows the target.
    """
    cost, excess = _judge(links, model, menu, allowed, survive, best)
    record = _penalised(cost, excess)
    cost, excess = _judge(links, model, menu, allowed, survive, plan)
    for step in range(len(draws)):
        proposal = plan.copy()
        for move in range(1 + (draws[step, 1, 4] < 0.3)):
            _change(proposal, menu, draws[step, move])
        new_cost, new_excess = _judge(links, model, menu, allowed, survive, proposal)
        score = _penalised(new_cost, new_excess)
        if score < record:
            record = score
            _overwrite(best, proposal)
        rise = new_cost - cost + price * (new_excess - excess)
        if rise < -heat * math.log(1 - draws[step, 0, 4]):
            cost, excess = new_cost, new_excess
            _overwrite(plan, proposal)
        price *= _PRICE_STEP if excess > 0 else 1 / _PRICE_STEP
        price = min(max(price, 1.0), 1 / LEAST_GAIN)
    return price


@python_or_kernel
def _penalised(cost: float, excess: float) -> float:
    return cost + max(excess, 0.0) / LEAST_GAIN


@kernel
def _overwrite(plan: Plan, source: Plan) -> None:
    """numba takes seconds to compile an assignment to a slice."""
    for site in range(len(plan)):
        plan[site] = source[site]


@kernel
def _change(plan: Plan, menu: Menu, draws: Floats) -> None:
    """Add a site, or remove, move or resize one."""
    kind, used = draws[0], _used(plan)
    other = int(draws[2] * len(plan))
    if kind < 0.12 or not len(used):
        if len(used) < MAX_RSUS:
            plan[other] = int(draws[3] * menu.sizes[other])
        return
    site = used[int(draws[1] * len(used))]
    if kind < 0.35 or menu.built[site]:
        plan[site] = min(max(plan[site] + (1 if draws[3] < 0.5 else -1), 0), menu.sizes[site] - 1)
    elif kind < 0.42:
        plan[site] = UNUSED
    else:
        if kind < 0.88:
            nearest = menu.neighbours[site]
            other = nearest[int(len(nearest) ** draws[2]) % len(nearest)]
        if plan[other] == UNUSED:
            plan[other], plan[site] = min(plan[site], menu.sizes[other] - 1), UNUSED


@kernel
def _used(plan: Plan) -> Ints:
    used, count = np.empty(len(plan), np.int64), 0
    for site in range(len(plan)):
        used[count] = site
        count += plan[site] != UNUSED
    return used[:count]


@kernel
def _judge(
    links: Links, model: Model, menu: Menu, allowed: Floats, survive: int, plan: Plan
) -> tuple[float, float]:
    """Its cost, and the most by which a group's miss rate exceeds what is allowed."""
    used = _used(plan)
    cost, excess, cpu_ghz = 0.0, -np.inf, np.zeros(len(used))
    for number, site in enumerate(used):
        cost += menu.cost[site, plan[site]]
        cpu_ghz[number] = menu.cpu_ghz[site, plan[site]]
    for group in range(len(allowed)):
        demand, factors = model.demand[group], model.factors[group]
        excess = max(
            excess, miss_rate(links, demand, factors, used, cpu_ghz, survive) - allowed[group]
        )
    return cost, excess
