"""What each of a vehicle's routes is worth, and `service`, the rule that takes the best.

Vehicles choose in turn. Each choice goes into the load that the next one reckons with, so they do
not all make for the same RSU.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from vectwin.twin.formats import NOBODY, PASSED, ROUTES, Round
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, lean_kernel
from vectwin.twin.settings.schema import EPOCH_S, Settings

TERMS = (
    *("time", "own misses", "outage", "others' misses"),
    *("slices taken", "waiting job", "later jobs"),
)
"""What a route is valued by, in cents."""
TIME, OWN_MISSES, OUTAGE, OTHERS_MISSES, SLICES_TAKEN, WAITING_JOB, LATER_JOBS = range(len(TERMS))
WEIGHTS = np.array([[1.0, 1.0, 3.0, 1.0, 1.0, 0.5, 0.3], [1.0, 1.0, 0.0, 1.0, 2.0, 1.0, 0.3]])
"""Of the terms, for a vehicle with a destination and for one without."""
INERTIA = np.array([0.02, 0.05])
"""Each of the two keeps its route unless another saves this share of the cost of driving it."""
NEAR_S = 60.0
"""To a waiting job, an RSU counts for 1/e at this many seconds away."""

_PRESENT = cast(int, np.int64(0))
"""Route 0. For a literal, numba would compile each kernel that takes it once more."""

type Router = Callable[[RoutingProblem], Ints]
"""Gives each itinerary a route. One is made for each episode, and may remember."""


class Market(NamedTuple):
    """Arrays are by RSU."""

    vehicles: Floats  # that it will serve, by their routes
    rivals: Floats  # the waiting jobs that are coming its way, by how soon
    measured: Floats  # the vehicles that the service map reckons with
    crowding_per_s: Floats
    need: Floats  # slices that waiting jobs can expect
    spare: Floats  # slices that tasks leave, under the measured load
    slices_each: float  # that a vehicle's tasks take
    time_cost: float
    miss_cost: float
    worth: float  # of a mean job
    interval_s: float
    lease_s: float  # for which a mean job holds its slice
    max_slices: float


class RoutingProblem:
    """One round's itineraries, after its matching."""

    def __init__(
        self, state: Round, orders: Rows, usual_offers: Floats, cpu_hz: Floats, settings: Settings
    ) -> None:
        self.state, self.orders, self.rows = state, orders, state.itineraries
        terms, bids, offers, rows = settings.jobs, state.bids, state.offers, self.rows
        price, leased = terms.price_per_gcycle * (1 - terms.fallback_share), orders["lease"] != 0
        self.revenues: Floats = price * bids["cycles"] / 1e9
        row_of = dict(zip(rows["vehicle"].tolist(), range(len(rows)), strict=True))
        at = np.array([row_of.get(vehicle, NOBODY) for vehicle in bids["vehicle"].tolist()], int)
        jobs, free = np.zeros((len(rows) + 1, 2)), np.ones(len(rows) + 1, bool)  # and NOBODY's
        jobs[at, 0], jobs[at, 1] = self.revenues * ~leased, bids["slack_s"]
        free[at] = orders["way"] == NOBODY
        self.jobs = jobs[:-1]
        """[N, 2] the worth and the slack of each vehicle's waiting job."""
        self.choosers = np.flatnonzero(free[:-1] & rows["mask"][:, 1:].any(axis=1))
        """The rows of the vehicles that have a choice."""

        lessors = bids["rsu"][leased, orders["way"][leased]]
        open_offers = offers["slices"] - np.bincount(lessors, minlength=len(offers))
        gcycles, slice_hz = (terms.min_gcycles + terms.max_gcycles) / 2, terms.slice_ghz * 1e9
        measured = state.cells["vehicles"].astype(float)
        self.market = Market(
            vehicles=np.zeros(len(offers)),
            rivals=np.zeros(len(offers)),
            measured=measured,
            crowding_per_s=state.cells["crowding_per_s"].astype(float),
            need=usual_offers + open_offers,
            spare=(terms.max_load * cpu_hz - offers["demand_hz"]) / slice_hz,
            slices_each=float(offers["demand_hz"].sum() / max(measured.sum(), 1) / slice_hz),
            time_cost=float(terms.detour_cost_per_s),
            miss_cost=float(terms.miss_cost),
            worth=price * gcycles,
            interval_s=float(terms.interval_s),
            lease_s=gcycles / terms.slice_ghz + 1.5 * EPOCH_S,
            max_slices=float(terms.max_slices),
        )
        _book_all(rows, self.jobs, self.market)
        cost = terms.detour_cost_per_s * rows["time_s"] + terms.miss_cost * rows["misses"]
        self.inertia: Floats = (INERTIA[rows["cruising"]] * cost[:, 0])[self.choosers]

    def terms(self) -> Floats:
        """[chooser, ROUTES, TERMS] what each route gains over route 0, if no other moves."""
        terms = np.zeros((len(self.choosers), ROUTES, len(TERMS)))
        _value_each(self.rows, self.jobs, self.choosers, self.market, terms)
        return np.asarray(terms * WEIGHTS[self.rows["cruising"][self.choosers], None])

    def choose(self, bonus: Floats | float = 0.0) -> Ints:
        """Each vehicle's route: the best once `bonus` [chooser, ROUTES] cents are added.

        Without a bonus this is `service`. It moves the market, so call it once, and last.
        """
        offsets = np.zeros((len(self.choosers), ROUTES)) + bonus
        offsets[:, 0] += self.inertia
        routes, terms = np.zeros(len(self.rows), np.uint8), np.zeros((ROUTES, len(TERMS)))
        _choose(self.rows, self.jobs, self.choosers, offsets, WEIGHTS, self.market, terms, routes)
        return routes


@inlined
def _reach(row: Row, route: int, k: int, job: Floats) -> float:
    """How near the route brings a waiting job to its k-th RSU, from 0 to 1."""
    is_useful = job[0] > 0 and row.meets_s[route, k] <= job[1]
    stay = min(row.served_s[route, k] / EPOCH_S, 1.0)
    return float(stay * np.exp(-row.meets_s[route, k] / NEAR_S)) if is_useful else 0.0


@inlined
def _book(row: Row, route: int, job: Floats, market: Market, sign: float) -> None:
    """Add a route to the load ahead, or take it out."""
    for k in range(PASSED):
        rsu = row.rsu[route, k]
        if rsu != NOBODY:
            market.vehicles[rsu] += sign * row.served_s[route, k] / max(row.time_s[route], NEAR_S)
            market.rivals[rsu] += sign * _reach(row, route, k, job)


@lean_kernel
def _book_all(rows: Rows, jobs: Floats, market: Market) -> None:
    for number in range(len(rows)):
        _book(rows[number], _PRESENT, jobs[number], market, 1.0)


@inlined
def _leases_per_s(market: Market, rsu: int, with_jobs: float, with_tasks: float) -> float:
    """At an RSU with so many vehicles: the lesser of jobs and slices, rounded off for chance."""
    spare = market.spare[rsu] - market.slices_each * (with_tasks - market.measured[rsu]) - 0.5
    slices = np.logaddexp(0.0, spare) - np.logaddexp(0.0, spare - market.max_slices)
    wanted, offered = with_jobs / market.interval_s, slices / market.lease_s
    return float(wanted * offered / max(np.hypot(wanted, offered), 1e-12))


@inlined
def _value(row: Row, route: int, job: Floats, market: Market, terms: Floats) -> None:
    """Fill in the TERMS of a route, for a vehicle that the market does not count."""
    terms[:] = 0.0
    terms[OUTAGE] = -market.miss_cost * row.outage_misses[route]
    terms[TIME] = -market.time_cost * row.time_s[route]
    terms[OWN_MISSES], chances = -market.miss_cost * row.misses[route], 0.0
    for k in range(PASSED):
        rsu = row.rsu[route, k]
        if rsu == NOBODY:
            break
        served_s, others = row.served_s[route, k], max(market.vehicles[rsu], 0.0)
        cost = market.miss_cost * market.crowding_per_s[rsu] * served_s
        terms[OWN_MISSES] -= cost * (others + 1 - market.measured[rsu])
        terms[OTHERS_MISSES] -= cost * others
        need = max(market.need[rsu], 1e-9)
        chances += _reach(row, route, k, job) * min(need, 2.0) * np.exp(-market.rivals[rsu] / need)
        with_jobs = _leases_per_s(market, rsu, others + 1, others)
        more = with_jobs - _leases_per_s(market, rsu, others, others)
        fewer = with_jobs - _leases_per_s(market, rsu, others + 1, others + 1)
        terms[LATER_JOBS] += market.worth * served_s * more
        terms[SLICES_TAKEN] -= market.worth * served_s * fewer
    terms[WAITING_JOB] = job[0] * (1 - np.exp(-chances))


@lean_kernel
def _value_all(row: Row, job: Floats, market: Market, terms: Floats) -> None:
    """Take the vehicle out of the market, and fill in what each route gains over route 0."""
    _book(row, _PRESENT, job, market, -1.0)
    for route in range(ROUTES):
        if row.mask[route]:
            _value(row, route, job, market, terms[route])
    for route in range(ROUTES - 1, -1, -1):
        for term in range(terms.shape[1]):
            terms[route, term] = terms[route, term] - terms[0, term] if row.mask[route] else 0.0


@lean_kernel
def _value_each(rows: Rows, jobs: Floats, choosers: Ints, market: Market, terms: Floats) -> None:
    for i, number in enumerate(choosers):
        _value_all(rows[number], jobs[number], market, terms[i])
        _book(rows[number], _PRESENT, jobs[number], market, 1.0)


@lean_kernel
def _choose(
    rows: Rows, jobs: Floats, choosers: Ints, offsets: Floats, weights: Floats, market: Market,
    terms: Floats, routes: Ints,
) -> None:  # fmt: skip
    """Fill in `routes`. `terms` is room to work in."""
    for i, number in enumerate(choosers):
        row, chosen, best = rows[number], _PRESENT, offsets[i, 0]
        _value_all(row, jobs[number], market, terms)
        for route in range(1, ROUTES):
            gain = offsets[i, route]
            for term in range(terms.shape[1]):
                gain += weights[row.cruising, term] * terms[route, term]
            if row.mask[route] and gain > best:
                chosen, best = route, gain
        routes[number] = chosen
        _book(row, chosen, jobs[number], market, 1.0)
