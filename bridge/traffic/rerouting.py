"""Reads where vehicles are going, and turns a chosen way into a new route in SUMO."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from vectwin.bridge.traffic.source import Route, SteerableTraffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.detours import find_ways, street_coverage
from vectwin.twin.formats import BID
from vectwin.twin.runtime.arrays import Ints, Row, Rows

REST_S = 30.0
"""A vehicle is rerouted at most once in this long."""


@dataclass
class _Allowance:
    budget_s: float
    rested_slot: int = 0  # the first in which it may be rerouted


class _Choice(NamedTuple):
    """In `edges`, those from `first` to `last` can be replaced by any of `ways`."""

    edges: Ints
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
    def __init__(self, traffic: SteerableTraffic, scenario: Scenario) -> None:
        self._traffic, self._roads = traffic, scenario.map.roads
        self._streets = street_coverage(
            scenario.map, scenario.sites, scenario.settings, scenario.gain_map
        )
        self._budget = scenario.settings.jobs.detour_budget
        self._rest_slots = scenario.settings.slots_in(REST_S)
        self._allowances: dict[str, _Allowance] = {}
        self._choices: dict[str, _Choice] = {}
        # Compiles it before the clock starts.
        find_ways(np.zeros(1, BID)[0], self._streets, np.zeros(1, np.int32), 0.0, 0, False)

    def describe(self, bids: Rows, slot: int) -> None:
        """Fill in each BID's budget and ways."""
        traffic, allowances = self._traffic, self._allowances.items()
        self._allowances = {name: left for name, left in allowances if traffic.is_under_way(name)}
        self._choices = {}
        if (closed := traffic.closed_edges()) is not None:
            streets = self._streets
            open_s = np.where(closed, np.inf, streets.travel_s)
            self._streets = streets._replace(
                forward_s=open_s[streets.forward.onto], backward_s=open_s[streets.backward.onto]
            )
        bidders = {traffic.names[bid["vehicle"]]: bid for bid in bids}
        routes = traffic.routes(list(bidders))
        routes = {name: route for name, route in routes.items() if route.at < len(route.edges)}
        lines = self._roads.lines[[route.edges[route.at] for route in routes.values()]]
        places = shapely.points(np.reshape([route.position for route in routes.values()], (-1, 2)))
        shares = shapely.line_locate_point(lines, places, normalized=True)
        for (name, route), done in zip(routes.items(), shares.tolist(), strict=True):
            self._describe(bidders[name], name, route, done, slot)

    def _describe(self, bid: Row, name: str, route: Route, done: float, slot: int) -> None:
        """The vehicle is `done` of the way along its edge."""
        if name not in self._allowances:
            free_flow_s = float(self._roads.travel_s[route.edges].sum())
            self._allowances[name] = _Allowance(self._budget * free_flow_s)
        allowance, ahead = self._allowances[name], route.edges[route.at :]
        destinations = len(ahead) - 1 - route.destinations
        bid["budget_s"] = allowance.budget_s
        rested = route.steerable and slot >= allowance.rested_slot
        next_destination = int(destinations[destinations > 0].min(initial=len(ahead) - 1))
        rejoin, ways = find_ways(bid, self._streets, ahead, done, next_destination, rested)
        self._choices[name] = _Choice(route.edges, route.at, route.at + rejoin, ways)

    def reroute(self, bid: Row, way: int, slot: int) -> Reroute:
        """Send a vehicle along one of the ways that `describe` found.

        Since the bid, the traffic has made a step: the vehicle may be gone, or a road closed.
        """
        traffic, ids = self._traffic, self._roads.ids
        name, detour_s = traffic.names[bid["vehicle"]], float(bid["detour_s"][way])
        edges, first, last, ways = self._choices[name]
        old, new, closed = edges[first : last + 1], ways[way], traffic.closed_edges()
        barred = closed is not None and closed[new[1:]].any()
        changed = np.concatenate([edges[:first], new, edges[last + 1 :]])
        accepted = not barred and traffic.set_route(name, edges, changed)
        if accepted:
            self._allowances[name].rested_slot = slot + self._rest_slots
            self._allowances[name].budget_s -= detour_s
        before, after = [ids[edge] for edge in old], [ids[edge] for edge in new]
        return Reroute(slot, name, int(bid["rsu"][way]), detour_s, accepted, before, after)
