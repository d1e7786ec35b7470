"""Reads where vehicles are going, and gives them new routes in SUMO, within their budgets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from vectwin.bridge.traffic.source import Route, SteerableTraffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.detours import HORIZON_S, find_ways, street_coverage
from vectwin.twin.formats import BID
from vectwin.twin.runtime.arrays import Ints, Row, Rows

REST_S = 30.0
"""A vehicle is rerouted at most once in this long."""


@dataclass
class Journey:
    """A vehicle on its way."""

    name: str
    route: Route
    budget_s: float  # that is left
    done: float = 0.0  # share of its edge that lies behind it
    added_s: float = 0.0  # to its planned time by all reroutes so far, which may be negative
    charged_s: float = 0.0  # for those, which never is
    rested_slot: int = 0  # the first in which it may be rerouted


class Change(NamedTuple):
    """In a `route`, the edges from the vehicle's own up to `last` give way to `edges`."""

    vehicle: str
    route: Route
    last: int
    edges: Ints
    added_s: float
    detour_s: float  # that is charged
    rsu: int | None
    reason: str
    saved_misses: float | None = None
    saved_s: float | None = None
    destinations: Ints | None = None  # of the whole new route, unless they stay as they are


class Reroute(NamedTuple):
    slot: int
    vehicle: str
    rsu: int | None
    detour_s: float
    accepted: bool
    old_edges: list[str]
    new_edges: list[str]
    reason: str
    saved_misses: float | None  # of the vehicle's own tasks, as the service map expected
    saved_s: float | None  # as the measured times of the streets did


class Ways(NamedTuple):
    """Those of one bid."""

    vehicle: str
    route: Route
    last: int
    edges: list[Ints]

    def change(self, bid: Row, way: int, lease: bool) -> Change:
        detour_s, reason = float(bid["detour_s"][way]), "lease" if lease else "offers"
        return Change(*self[:3], self.edges[way], detour_s, detour_s, int(bid["rsu"][way]), reason)


class Rerouter:
    def __init__(self, traffic: SteerableTraffic, scenario: Scenario) -> None:
        self.traffic, self._roads = traffic, scenario.map.roads
        self._streets = street_coverage(
            scenario.map, scenario.sites, scenario.settings, scenario.gain_map
        )
        self._budget = scenario.settings.jobs.detour_budget
        self._rest_slots = scenario.settings.slots_in(REST_S)
        self._journeys: dict[str, Journey] = {}
        # Compiles it before the clock starts.
        find_ways(np.zeros(1, BID)[0], self._streets, np.zeros(1, np.int32), 0.0, 0, False)

    def locate(self, vehicles: Sequence[int]) -> dict[int, Journey]:
        """Those of the numbered vehicles that are on roads that cars may use."""
        traffic, names = self.traffic, self.traffic.names
        known = {name: it for name, it in self._journeys.items() if traffic.is_under_way(name)}
        routes, found = traffic.routes([names[number] for number in vehicles]), {}
        for number in vehicles:
            name = names[number]
            if (route := routes.get(name)) and route.at < len(route.edges):
                if name not in known:
                    budget_s = self._budget * float(self._roads.travel_s[route.edges].sum())
                    known[name] = Journey(name, route, HORIZON_S if route.cruising else budget_s)
                found[number], known[name].route = known[name], route
        self._journeys, ahead = known, [journey.route for journey in found.values()]
        lines = self._roads.lines[[route.edges[route.at] for route in ahead]]
        places = shapely.points(np.reshape([route.position for route in ahead], (-1, 2)))
        shares = shapely.line_locate_point(lines, places, normalized=True)
        for journey, done in zip(found.values(), shares.tolist(), strict=True):
            journey.done = done
        return found

    def describe(
        self, bids: Rows, journeys: dict[int, Journey], slot: int, with_detours: bool
    ) -> dict[int, Ways]:
        """Fill in each BID's budget and ways. Returns the ways' edges, by the bid's row."""
        if with_detours and (closed := self.traffic.closed_edges()) is not None:
            streets = self._streets
            open_s = np.where(closed, np.inf, streets.travel_s)
            self._streets = streets._replace(
                forward_s=open_s[streets.forward.onto], backward_s=open_s[streets.backward.onto]
            )
        return {
            row: self._describe(bids[row], journeys[vehicle], slot, with_detours)
            for row, vehicle in enumerate(bids["vehicle"].tolist())
            if vehicle in journeys
        }

    def _describe(self, bid: Row, journey: Journey, slot: int, with_detours: bool) -> Ways:
        route, bid["budget_s"] = journey.route, journey.budget_s
        ahead = route.edges[route.at :]
        rested = with_detours and route.steerable and slot >= journey.rested_slot
        left = len(ahead) - 1
        stop = left - max((n for n in route.destinations.tolist() if n < left), default=0)
        rejoin, ways = find_ways(bid, self._streets, ahead, journey.done, stop, rested)
        if route.cruising:  # it would be driving anyway
            bid["detour_s"] = 0.0
        return Ways(journey.name, route, route.at + rejoin, ways)

    def carry_out(self, change: Change, slot: int) -> Reroute:
        """The traffic has moved on meanwhile: the vehicle may be gone, or a road closed."""
        traffic, ids, name, new = self.traffic, self._roads.ids, change.vehicle, change.edges
        edges, first, closed = change.route.edges, change.route.at, traffic.closed_edges()
        barred = closed is not None and closed[new[1:]].any()
        changed = np.concatenate([edges[:first], new, edges[change.last + 1 :]])
        stops = change.route.destinations if change.destinations is None else change.destinations
        accepted = not barred and traffic.set_route(name, edges, changed, stops)
        if accepted and (journey := self._journeys.get(name)):
            journey.rested_slot = slot + self._rest_slots
            journey.budget_s -= change.added_s
            journey.added_s += change.added_s
            journey.charged_s += change.detour_s
        before, after = (
            [ids[edge] for edge in part.tolist()] for part in (edges[first : change.last + 1], new)
        )
        why = change.reason, change.saved_misses, change.saved_s
        return Reroute(slot, name, change.rsu, change.detour_s, accepted, before, after, *why)
