"""Reads where vehicles are going, and turns a chosen way into a new route in SUMO."""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import shapely

from vectwin.bridge.traffic.sumo import SumoTraffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.detours import find_ways, street_coverage
from vectwin.twin.formats import BID
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.settings.schema import slots_in

REST_SLOTS = slots_in(30)
"""A vehicle is rerouted at most once in this many."""


@dataclass
class _Plan:
    edges: Ints  # SUMO's whole route, with the part already driven
    destinations: Ints  # as in `Tour`
    steerable: bool
    budget_s: float
    rerouted_slot: int = -REST_SLOTS


class _Choice(NamedTuple):
    """In SUMO's route, the edges from `first` to `last` can be replaced by any of `ways`."""

    first: int
    last: int
    ways: list[Ints]


class Reroute(NamedTuple):
    slot: int
    vehicle: str
    rsu: int
    detour_s: float
    accepted: bool
    old_edges: list[str]
    new_edges: list[str]


class Rerouter:
    def __init__(self, traffic: SumoTraffic, scenario: Scenario) -> None:
        self._traffic, self._roads = traffic, scenario.map.roads
        self._streets = street_coverage(scenario.map, scenario.sites, scenario.settings)
        self._budget = scenario.settings.jobs.detour_budget
        self._vehicle = traffic.link.api.vehicle
        self._plans: dict[str, _Plan] = {}
        self._choices: dict[str, _Choice] = {}
        # Compiles it before the clock starts.
        find_ways(np.zeros(1, BID)[0], self._streets, np.zeros(1, np.int32), 0.0, 0, False)

    def describe(self, bids: Rows, slot: int) -> None:
        """Fill in each BID's budget and ways."""
        traffic = self._traffic
        seated = traffic.allocator.seated
        self._plans = {name: plan for name, plan in self._plans.items() if name in seated}
        self._choices = {}
        if traffic.closures:
            streets = self._streets
            open_s = np.where(traffic.closures.closed, np.inf, streets.travel_s)
            self._streets = streets._replace(
                forward_s=open_s[streets.forward.onto], backward_s=open_s[streets.backward.onto]
            )
        present, edges, seats = [], [], []
        with traffic.link.explained():
            for bid in bids:
                name = traffic.names[bid["vehicle"]]
                # SUMO, which can be ahead, may have seen it arrive, park or teleport.
                if name in seated and traffic.latest["key"][seated[name]]:
                    route, at = self._plan(name).edges, self._vehicle.getRouteIndex(name)
                    if at < len(route):
                        present.append((bid, name, at))
                        edges.append(route[at])
                        seats.append(seated[name])
        places = shapely.points(traffic.latest["x"][seats], traffic.latest["y"][seats])
        shares = shapely.line_locate_point(self._roads.lines[edges], places, normalized=True)
        for (bid, name, at), done in zip(present, shares.tolist(), strict=True):
            self._describe(bid, name, at, done, slot)

    def _describe(self, bid: Row, name: str, at: int, done: float, slot: int) -> None:
        """The vehicle is `done` of the way along edge number `at` of its route."""
        plan = self._plans[name]
        route = plan.edges[at:]
        destinations = len(route) - 1 - plan.destinations
        bid["budget_s"] = plan.budget_s
        rested = plan.steerable and slot >= plan.rerouted_slot + REST_SLOTS
        next_destination = int(destinations[destinations > 0].min(initial=len(route) - 1))
        rejoin, ways = find_ways(bid, self._streets, route, done, next_destination, rested)
        self._choices[name] = _Choice(at, at + rejoin, ways)

    def _plan(self, name: str) -> _Plan:
        plan, tour = self._plans.get(name), self._traffic.tours.get(name)
        if tour and plan:
            plan.edges, plan.destinations = tour.edges, tour.destinations  # a closure changes them
            return plan
        if tour:
            edges, destinations, steerable = tour.edges, tour.destinations, tour.kind != "bus"
        else:  # a scenario's vehicle, which SUMO may reroute by itself
            route, index = self._vehicle.getRoute(name), self._roads.index
            known = [index[edge] for edge in takewhile(index.__contains__, route)]
            edges, destinations = np.array(known, np.int32), np.zeros(1, int)
            steerable = len(known) == len(route) and not self._has_fixed_route(name)
        budget_s = self._budget * float(self._roads.travel_s[edges].sum())
        plan = self._plans.setdefault(name, _Plan(edges, destinations, steerable, budget_s))
        plan.edges, plan.steerable = edges, steerable
        return plan

    def _has_fixed_route(self, name: str) -> bool:
        vehicle = self._vehicle
        duties = vehicle.getLine(name) or vehicle.getVia(name) or vehicle.getStops(name)
        return bool(duties) or vehicle.getVehicleClass(name) != "passenger"

    def reroute(self, bid: Row, way: int, slot: int) -> Reroute:
        """Send a vehicle along one of the ways that `describe` found. SUMO may refuse."""
        name, ids = self._traffic.names[bid["vehicle"]], self._roads.ids
        plan, (first, last, ways) = self._plans[name], self._choices[name]
        old, new = plan.edges[first : last + 1], ways[way]
        edges = np.concatenate([plan.edges[:first], new, plan.edges[last + 1 :]])
        detour_s = float(bid["detour_s"][way])
        accepted = self._still_fits(name, new) and self._set_route(name, plan.edges, edges)
        if accepted:
            if tour := self._traffic.tours.get(name):
                self._traffic.tours[name] = tour._replace(edges=edges)
            plan.edges, plan.rerouted_slot = edges, slot
            plan.budget_s -= detour_s
        before, after = [ids[edge] for edge in old], [ids[edge] for edge in new]
        return Reroute(slot, name, int(bid["rsu"][way]), detour_s, accepted, before, after)

    def _still_fits(self, name: str, way: Ints) -> bool:
        """Since the bid, SUMO has made a step: the vehicle may be gone, or a road closed."""
        traffic, tour = self._traffic, self._traffic.tours.get(name)
        diverted = tour and tour.edges is not self._plans[name].edges
        barred = traffic.closures and traffic.closures.closed[way[1:]].any()
        return name in traffic.allocator.seated and not diverted and not barred

    def _set_route(self, name: str, old: Ints, new: Ints) -> bool:
        link = self._traffic.link
        with link.explained():
            at = self._vehicle.getRouteIndex(name)
            if not np.array_equal(old[: at + 1], new[: at + 1]):
                return False  # it has just passed the fork
            try:
                self._vehicle.setRoute(name, [self._roads.ids[edge] for edge in new[at:]])
            except link.Refusal:
                return False
            if self._vehicle.getParameter(name, "has.rerouting.device") == "true":
                self._vehicle.setParameter(name, "device.rerouting.period", "0")
        return True
