"""A fleet that holds its size: whenever a vehicle ends its tour, a new one takes its place."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.roads import Roads
from vectwin.sumo_scenarios.traffic.shortest_path import (
    Search,
    back_to_source,
    corner_landmarks,
    explore,
)
from vectwin.sumo_scenarios.traffic.wandering import turn_odds, wander
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Traffic

TOUR_S = 600.0
"""Trips chain into tours at least this long, so that a share of one pays for a real detour."""
ROOMY_M = 30.0
GROUPS = ("v", "background")
CRUISER = "taxi"
"""Begins the name of a vehicle with no destination."""

Kind = Literal["car", "truck", "bus"]

# All are of the class `passenger`, so that they can all drive the same connected roads.
VEHICLE_TYPES = """
    <vType id="car"/>
    <vType id="truck" length="7.1" width="2.4" accel="1.3" decel="4" maxSpeed="25"
        guiShape="truck"/>
    <vType id="bus" length="12" width="2.5" accel="1.2" decel="4" maxSpeed="25"
        guiShape="bus"/>
"""
DEPARTURE = {"departLane": "best", "departPos": "random_free"}


class Tour(NamedTuple):
    name: str
    kind: Kind
    edges: Ints
    destinations: Ints  # each as its count of edges from the end, which a detour before it keeps

    @property
    def cruising(self) -> bool:
        return self.name.startswith(CRUISER)


class Fleet:
    """Tours for `vehicles` places and for the background's. Each depends on its name alone."""

    def __init__(self, roads: Roads, traffic: Traffic, vehicles: int, seed: int) -> None:
        self.roads, self.traffic, self.seed = roads, traffic, seed
        self.sizes = vehicles, traffic.background
        core = np.flatnonzero(roads.core)
        roomy = core[roads.length_m[core] > ROOMY_M]
        self._stops = roomy if len(roomy) > 1 else core
        if len(self._stops) < 2:
            raise InputError("the map has no loop of roads that a fleet could keep driving on")
        length_m = roads.length_m[self._stops]
        self._origins = np.cumsum(length_m / length_m.sum())
        self._destinations = np.cumsum(self._attraction())
        graph = roads.graph(u_turns=True)
        self._search, self._turn_s = Search.of(graph), graph.data
        self._landmarks_s = corner_landmarks(graph, self._stops, roads.middles)
        self._turn_odds = turn_odds(roads, graph) if traffic.cruising else np.zeros(0)
        self._started: dict[str, int] = {}
        self._driving: dict[str, tuple[int, int]] = {}
        """By a tour's name, its place: the group, and the number in it."""
        self._shares: tuple[int, ...] = ()

    def due(self, time_s: float, arrived: tuple[str, ...]) -> list[Tour]:
        """The tours to start now that the vehicles named in `arrived` have left."""
        shares = self._sizes_at(time_s)
        free = {self._driving.pop(name) for name in arrived if name in self._driving}
        if shares != self._shares:
            places = {(group, n) for group, count in enumerate(shares) for n in range(count)}
            self._shares, free = shares, places - set(self._driving.values())
        return [self._start(group, n) for group, n in sorted(free) if n < shares[group]]

    def steady_steps(self, times_ms: Sequence[int]) -> int:
        """For how many of these times, from the first on, the fleet keeps one size."""
        if self.traffic.demand != "profile":
            return len(times_ms)
        runs = groupby(self._sizes_at(time_ms / 1000) for time_ms in times_ms)
        return next((len(list(run)) for _, run in runs), 0)

    def _sizes_at(self, time_s: float) -> tuple[int, ...]:
        share = self._share(time_s)
        return tuple(round(size * share) for size in self.sizes)

    def _start(self, group: int, number: int) -> Tour:
        share = 0.0 if group else self.traffic.cruising
        # Every so many places, so that a fleet of any size has its share of them.
        cruises = int((number + 1) * share + 0.5) > int(number * share + 0.5)
        place = f"{CRUISER if cruises else GROUPS[group]}{number}"
        self._started[place] = self._started.get(place, -1) + 1
        tour = self.tour(f"{place}.{self._started[place]}")
        self._driving[tour.name] = group, number
        return tour

    def tour(self, name: str) -> Tour:
        rng = np.random.default_rng(key_of(self.seed, f"tour/{name}"))
        draw, trucks, buses = rng.random(), self.traffic.trucks, self.traffic.buses
        kind: Kind = "truck" if draw < trucks else "bus" if draw < trucks + buses else "car"
        edges, ends = [self._stop(self._origins, rng.random())], []
        if name.startswith(CRUISER):
            streets = self._search, self._turn_odds, self.roads.travel_s
            walk = wander(*streets, edges[0], TOUR_S, key_of(self.seed, f"wander/{name}"), 0)
            return Tour(name, "car", walk, np.zeros(1, int))
        while self.roads.travel_s[edges].sum() < TOUR_S:
            at = self._stop(self._destinations, rng.random())
            while at == edges[-1]:
                at = int(rng.choice(self._stops))
            edges += self._trip(edges[-1], at)[1:].tolist()
            ends.append(len(edges))
        return Tour(name, kind, np.array(edges, np.int32), len(edges) - np.array(ends))

    def _stop(self, cumulative: Floats, draw: float) -> int:
        return int(self._stops[np.searchsorted(cumulative[:-1], draw)])

    def _share(self, time_s: float) -> float:
        if self.traffic.demand != "profile":
            return 1.0
        profile = self.traffic.profile
        place = (self.traffic.start_hour + time_s / 3600) / 24 * len(profile)
        before, after = profile[int(place) % len(profile)], profile[int(place + 1) % len(profile)]
        return before + place % 1 * (after - before)

    def _attraction(self) -> Floats:
        """Each stop's chance of being the next destination: by length, plus the hot spots."""
        length_m, spots = self.roads.length_m[self._stops], self.traffic.hot_spots
        chance = length_m / length_m.sum() * (1 - sum(spot[3] for spot in spots))
        for x, y, radius_m, share in spots:
            near = shapely.dwithin(self.roads.lines[self._stops], shapely.Point(x, y), radius_m)
            if not near.any():
                raise InputError(
                    f"traffic.hot_spots: no road within {radius_m:g} m of {x:g}, {y:g}"
                )
            chance += share * near * length_m / length_m[near].sum()
        return np.asarray(chance)

    def _trip(self, origin: int, destination: int) -> Ints:
        # Drivers disagree a little. Otherwise, on a grid, all would break ties the same way.
        turn_s = np.random.default_rng([self.seed, origin]).uniform(1, 1.2, len(self._turn_s))
        turn_s *= self._turn_s
        explore(self._search, turn_s, origin, 0.0, np.inf, destination, self._landmarks_s)
        return back_to_source(self._search, destination)[::-1]
