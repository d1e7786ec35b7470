"""The bridge's side of dispatch: bids and itineraries go out, and leases and routes come back."""

from collections import deque
from typing import NamedTuple

import numpy as np

from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Dispatch, Orders, Ready
from vectwin.bridge.service_watch import ServiceWatch
from vectwin.bridge.traffic.itineraries import FIELDS, Itineraries, RoutePlanner
from vectwin.bridge.traffic.rerouting import Change, Journey, Reroute, Rerouter, Ways
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.formats import NOBODY, OFFER, ORDER, ROUTES, WAYS, JobStatus, Round
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.world import Twin


class _Order(NamedTuple):
    slot: int  # in which it takes effect
    vehicle: int
    job: int  # that gets a lease, or NOBODY
    lessor: int
    change: Change | None


class _Question(NamedTuple):
    slot: int
    bids: Rows
    slices: Ints
    ways: dict[int, Ways]
    itineraries: Itineraries | None


class Rounds:
    """`open` sends a round at once. `settle` applies orders, after SUMO's next step."""

    def __init__(
        self, scenario: Scenario, twin: Twin, rerouter: Rerouter,
        station: Connection, wants: Ready, watch: ServiceWatch | None,
    ) -> None:  # fmt: skip
        self._twin, self._rerouter, self._station = twin, rerouter, station
        self._watch = watch if wants.wants_service or wants.wants_itineraries else None
        self._wants_streets = wants.wants_service
        self._planner = RoutePlanner(scenario) if wants.wants_itineraries else None
        settings = scenario.settings
        self._epoch_slots = settings.epoch_slots
        self._delay_slots = settings.slots_in(settings.imperfect.decision_delay_s)
        self._question: _Question | None = None
        self._orders: deque[_Order] = deque()  # on their way
        self.next_slot = 0
        """The next in which traffic may be steered."""
        self._plan({}, set(), set(), np.zeros(len(scenario.sites), OFFER))  # compiles the kernels

    def open(self, offers: Rows) -> None:
        twin, slot, bids = self._twin, self._twin.slot, self._twin.bids()
        if awaiting := {order.vehicle for order in self._orders}:
            bids = bids[~np.isin(bids["vehicle"], list(awaiting))]
            lessors = np.array([it.lessor for it in self._orders if it.job != NOBODY], int)
            promised = np.bincount(lessors, minlength=len(offers))
            offers["slices"] = np.maximum(offers["slices"] - promised, 0)
        state, bidders = Round(bids, offers, twin.whereabouts()), bids["vehicle"].tolist()
        located = state.fleet["vehicle"].tolist() if self._planner else bidders
        journeys = self._rerouter.locate(located)
        ways = self._rerouter.describe(bids, journeys, slot, with_detours=not self._planner)
        if self._watch:
            service = self._watch.known()
            streets = service.streets if self._wants_streets else state.streets
            state = state._replace(streets=streets, cells=service.cells)
        if itineraries := self._plan(journeys, set(bidders), awaiting, offers):
            state = state._replace(itineraries=itineraries.rows)
        self._question = _Question(slot, bids, offers["slices"], ways, itineraries)
        self._station.send(Dispatch.of(slot, state))

    def _plan(
        self, journeys: dict[int, Journey], bidders: set[int], awaiting: set[int], offers: Rows
    ) -> Itineraries | None:
        """A vehicle keeps its route while it awaits an order, or has a job to upload."""
        if not (self._planner and self._watch):
            return None
        twin, jobs = self._twin, self._twin.jobs()
        bound = awaiting.union(jobs["vehicle"][jobs["status"] == JobStatus.UPLOADING].tolist())
        streets = self._watch.known(), offers, self._rerouter.traffic.closed_edges()
        vehicles = twin.vehicle_rows(*FIELDS)
        return self._planner.plan(vehicles, journeys, bidders, bound, *streets, twin.slot)

    def settle(self, slot: int) -> list[Reroute]:
        """Call it at the end of `next_slot`."""
        if question := self._question:
            self._question = None
            self._orders += self._read(question, self._station.receive(Orders))
        reroutes, leases = [], []
        while self._orders and self._orders[0].slot <= slot:
            order = self._orders.popleft()
            if order.change:
                reroutes.append(self._rerouter.carry_out(order.change, slot))
            if order.job != NOBODY and (not order.change or reroutes[-1].accepted):
                leases.append((order.job, order.lessor))
        jobs, lessors = np.array(leases, int).reshape(-1, 2).T
        self._lease(jobs, lessors, slot)
        next_round = slot - slot % self._epoch_slots + self._epoch_slots
        self.next_slot = min(next_round, self._orders[0].slot) if self._orders else next_round
        return reroutes

    def _lease(self, jobs: Ints, lessors: Ints, slot: int) -> None:
        if self._delay_slots:  # in which a job may have given up, and an RSU gone down
            known, down = self._twin.jobs(), self._twin.rsu_rows("down")["down"]
            valid = np.isin(jobs, known["job"][known["status"] == JobStatus.WAITING])
            valid &= ~down[lessors]
            jobs, lessors = jobs[valid], lessors[valid]
        self._twin.lease(jobs, lessors, slot)

    def _read(self, question: _Question, answer: Orders) -> list[_Order]:
        fault = f"{self._station.name}, in slot {question.slot},"
        bids, due, orders = question.bids, question.slot + self._delay_slots, {}
        for row, (way, lease) in enumerate(_checked(question, answer, fault).tolist()):
            if way != NOBODY:
                bid, change = bids[row], None
                if bid["reroute"][way]:
                    change = question.ways[row].change(bid, way, bool(lease))
                vehicle, job = int(bid["vehicle"]), int(bid["job"]) if lease else NOBODY
                orders[vehicle] = _Order(due, vehicle, job, int(bid["rsu"][way]), change)
        if question.itineraries and answer.routes:
            rows = question.itineraries.rows
            choices = _checked_routes(rows, answer, fault)
            for row in np.flatnonzero(choices).tolist():
                if (
                    vehicle := int(rows["vehicle"][row])
                ) not in orders:  # a lease binds it to its way
                    change = question.itineraries.change(row, int(choices[row]))
                    orders[vehicle] = _Order(due, vehicle, NOBODY, NOBODY, change)
        return list(orders.values())


def _checked(question: _Question, answer: Orders, fault: str) -> Rows:
    bids = question.bids
    if answer.slot != question.slot or len(answer.orders) != len(bids) * ORDER.itemsize:
        raise RunError(f"{fault} did not give one order for each of {len(bids)} bids")
    orders = np.frombuffer(answer.orders, ORDER)
    way, lease = orders["way"], orders["lease"] != 0
    rsu = bids["rsu"][np.arange(len(bids)), way % WAYS]
    exists = (way >= 0) & (way < WAYS) & (rsu != NOBODY)
    if np.any(~exists & (lease | (way != NOBODY))):
        raise RunError(f"{fault} chose a way that does not exist")
    if np.any(np.bincount(rsu[lease], minlength=len(question.slices)) > question.slices):
        raise RunError(f"{fault} leased more slices than an RSU offers")
    return orders


def _checked_routes(itineraries: Rows, answer: Orders, fault: str) -> Ints:
    choices, count = np.frombuffer(answer.routes, np.uint8), len(itineraries)
    if len(choices) != count:
        raise RunError(f"{fault} did not give one route for each of {count} itineraries")
    if np.any((choices >= ROUTES) | (itineraries["mask"][np.arange(count), choices % ROUTES] == 0)):
        raise RunError(f"{fault} chose a route that does not exist")
    return choices
