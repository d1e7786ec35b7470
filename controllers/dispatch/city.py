"""A city's dispatch round as a `DispatchProblem`.

An offer is an RSU with spare slices. An idle vehicle's moves are to keep its route, or to take
one of four detours past other RSUs. No feature depends on the map, so one actor serves any city.
"""

import numpy as np

from vectwin.controllers.dispatch.policies import Decision
from vectwin.controllers.dispatch.problem import (
    GONE,
    MOVES,
    Idle,
    Pairs,
    TrainingSchedule,
    chance_of_a_match,
    left_over,
)
from vectwin.controllers.dispatch.value_tables import History, ValueTables
from vectwin.twin.formats import AHEAD, NOBODY, OFFER, ORDER, Round
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.settings.schema import EPOCH_S, Settings

REACH_S = 2 * EPOCH_S
"""An offer is in range of a vehicle that can enter its RSU's coverage this soon."""
NEAR_S = 60.0
"""An RSU counts for 1/e at this many seconds away."""
LATENESS = 0.5
"""A vehicle takes this share longer than planned to reach an RSU."""
RENT = 2.0
"""To rank pairs, a slice's idle time is charged at this multiple of what it earns at work."""
ZONE_M = 300.0
LOADS = np.linspace(0, 1.5, 16)
"""Task demand over unleased CPU, at which the table of misses has its entries."""

SCHEDULE = TrainingSchedule(
    episodes=1, updates=24, critic_rounds=60, exploring_rounds=20, hinted=0.9
)

_OWN = ("slack", "budget", "revenue", "more jobs")
_PER_MOVE = ("allowed", "detour cost", "usual offers", "open offers", "rivals", "gain")
FEATURES = len(_OWN) + MOVES * len(_PER_MOVE)
LAYOUT = f"{', '.join(_OWN)}; {MOVES} x ({', '.join(_PER_MOVE)})"


def state_of(x: Floats, y: Floats, has_job: Bools | bool) -> Ints:
    column, row = ((coordinate // ZONE_M).astype(np.int64) % 2**20 for coordinate in (x, y))
    return np.asarray((column * 2**20 + row) * 2 + has_job)


def fit_misses(offers: Rows) -> Floats:
    """[LOADS] the share of tasks dropped, from many OFFER rows. It never falls with load."""
    entry = np.rint(
        np.interp(offers["demand_hz"] / offers["unleased_hz"], LOADS, range(len(LOADS)))
    )
    missed, ended = (
        np.bincount(entry.astype(int), offers[k], len(LOADS)) for k in ("missed", "tasks")
    )
    return np.maximum.accumulate(missed / (ended + 100))  # a few tasks prove little


class CityHistory:
    """The rounds of one run, with what its RSUs offered and missed."""

    def __init__(self) -> None:
        self._history, self._offers = History(), [np.zeros(0, OFFER)]

    def add(self, problem: CityProblem, matched: Pairs, offers: Rows) -> None:
        self._history.add(problem, matched)
        self._offers.append(offers)

    def fit(self) -> ValueTables:
        self._history.end_episode(time_is_up=False)
        return self._history.fit()._replace(misses=fit_misses(np.concatenate(self._offers)))


class CityProblem:
    def __init__(
        self,
        state: Round,
        usual_offers: Floats,
        misses: Floats,
        settings: Settings,
        prudent: bool = False,
    ) -> None:
        """If `prudent`, a pair pays for keeping a slice idle, and must end before its tour."""
        self._prudent = prudent
        terms, self._epoch_s = settings.jobs, settings.epoch_s
        self._state, self._usual_offers, self._terms = state, usual_offers, terms
        bids, fleet = state.bids, state.fleet
        # A lease earns only what the base station would not have paid anyway.
        price = terms.price_per_gcycle * (1 - terms.fallback_share)
        self.unit = price * (terms.min_gcycles + terms.max_gcycles) / 2 or 1.0
        self._revenue = price * bids["cycles"] / 1e9
        self.bidders, self.now = bids["vehicle"], state_of(bids["x"], bids["y"], True)
        self.fleet, self.fleet_size = fleet["vehicle"], len(fleet)
        self.fleet_states = state_of(fleet["x"], fleet["y"], np.isin(self.fleet, self.bidders))
        self.capacity = state.offers["slices"]
        self._usable = (bids["rsu"] != NOBODY) & (bids["upload_s"] <= bids["dwell_s"])
        self.pairs = self._candidate_pairs(misses)

    def _candidate_pairs(self, misses: Floats) -> Pairs:
        bids, offers, terms = self._state.bids, self._state.offers, self._terms
        offered = np.append(self.capacity, 0)[bids["rsu"]] > 0
        bid, way = at = np.nonzero(self._usable & offered & (bids["approach_s"] <= REACH_S))
        rsu, approach_s, slice_hz = bids["rsu"][at], bids["approach_s"][at], terms.slice_ghz * 1e9
        busy_s = approach_s + bids["upload_s"][at] + bids["cycles"][bid] / slice_hz
        epochs = np.ceil(busy_s / self._epoch_s).astype(int)
        profit = self._revenue[bid] - terms.detour_cost_per_s * bids["detour_s"][at]
        if len(misses):
            demand_hz, hz = offers["demand_hz"][rsu], offers["unleased_hz"][rsu]
            more = np.diff(np.interp(demand_hz / [hz, hz - slice_hz], LOADS, misses), axis=0)[0]
            profit -= terms.miss_cost * more * offers["tasks"][rsu] * busy_s / self._epoch_s
        x, y = bids["ahead"][bid, np.minimum(epochs, AHEAD) - 1].T
        after = state_of(x, y, bids["more_jobs"][bid] > 0)
        after = np.where(bids["remaining_s"][bid] > epochs * self._epoch_s, after, GONE)
        pairs = Pairs(bid, rsu, way, approach_s, profit, epochs, after)
        if not self._prudent:
            return pairs.take(np.flatnonzero(profit >= 0))
        held_s = self._epoch_s * np.ceil((busy_s + LATENESS * approach_s) / self._epoch_s)
        rent = RENT * self._revenue[bid] * (held_s * slice_hz / bids["cycles"][bid] - 1)
        finishes = bids["remaining_s"][bid] >= busy_s
        return pairs._replace(profit=profit - rent).take(np.flatnonzero((profit >= 0) & finishes))

    def _ways(self, bidders: Ints) -> Ints:
        """[N, MOVES] the way that each move takes, or NOBODY."""
        bids = self._state.bids
        in_time = bids["approach_s"][bidders] <= bids["slack_s"][bidders, None]
        detour = self._usable[bidders] & in_time & (bids["reroute"][bidders] != 0)
        is_kth = np.arange(MOVES)[:, None] == np.where(detour, detour.cumsum(axis=1), -1)[:, None]
        return np.where(is_kth.any(axis=2), is_kth.argmax(axis=2), NOBODY)

    def idle(self, matched: Pairs) -> Idle:
        which, terms = left_over(self, matched), self._terms
        bids, ways = self._state.bids[which], self._ways(which)
        allowed = (ways != NOBODY) | (np.arange(MOVES) == 0)
        detour_s = np.where(ways != NOBODY, np.take_along_axis(bids["detour_s"], ways, 1), 0.0)
        cost, worth = (
            detour_s * terms.detour_cost_per_s / self.unit,
            self._revenue[which] / self.unit,
        )
        reach = self._reach(which, ways)
        supply = reach[:, 0].sum(axis=0)
        open_offers = self.capacity - np.bincount(matched.offer, minlength=len(self.capacity))
        need, rivals = self._usual_offers + open_offers, (supply - reach[:, 0])[:, None]

        sums = reach @ self._usual_offers, reach @ open_offers, (reach * rivals).sum(axis=2)
        gain = worth[:, None] * chance_of_a_match(reach, rivals, need) - cost
        levels = np.array([*np.log1p(sums), gain])
        levels[..., 1:] = 3 * allowed[:, 1:] * (levels[..., 1:] - levels[..., :1])
        slack = bids["slack_s"] / terms.patience_s
        own = (slack, np.minimum(bids["budget_s"] / 100, 2), worth, np.log1p(bids["more_jobs"]))
        features = np.column_stack([*own, allowed, cost, *levels])
        lands, whereabouts = self._as_on_a_grid(bids, ways, slack)
        return Idle(which, allowed, cost, worth, lands, reach, need, supply, whereabouts, features)

    def _reach(self, bidders: Ints, ways: Ints) -> Floats:
        """[N, MOVES, RSU] by how soon each move meets each RSU, while the job still waits."""
        bids = self._state.bids[bidders]
        meets_s = np.take_along_axis(bids["meets_s"], ways[..., None], 1)
        meets_s[ways == NOBODY] = np.inf
        meets_s[:, 0] = np.where(bids["reroute"], np.inf, bids["approach_s"])
        useful = self._usable[bidders, None] & (meets_s <= bids["slack_s"][:, None, None])
        reach = np.zeros((len(bids), MOVES, len(self.capacity) + 1))  # the last is NOBODY's
        np.put_along_axis(reach, bids["rsu"][:, None], useful * np.exp(-meets_s / NEAR_S), axis=2)
        return reach[..., :-1]

    def _as_on_a_grid(self, bids: Rows, ways: Ints, slack: Floats) -> tuple[Ints, Floats]:
        """For the paper's preset: a detour lands at its RSU, and time is the job's own."""
        offers, fleet = self._state.offers, self._state.fleet
        at_rsu = np.append(state_of(offers["x"], offers["y"], True), GONE)
        lands = at_rsu[np.take_along_axis(bids["rsu"], ways, 1)]
        lands[:, 0] = state_of(bids["ahead"][:, 0, 0], bids["ahead"][:, 0, 1], True)
        km = [(bids[axis] - fleet[axis].sum() / max(len(fleet), 1)) / 1000 for axis in "xy"]
        return lands, np.column_stack([*km, 1 - 2 * slack])

    def around(self, matched: Pairs) -> tuple[Ints, Ints]:
        return np.arange(len(matched.bidder)), self.now[matched.bidder]

    def orders(self, decision: Decision) -> Rows:
        matched, repositioned, moves = decision
        orders = np.zeros(len(self.bidders), ORDER)
        orders["way"] = NOBODY
        orders["way"][matched.bidder], orders["lease"][matched.bidder] = matched.way, 1
        orders["way"][repositioned] = self._ways(repositioned)[np.arange(len(repositioned)), moves]
        return orders
