"""A fleet that holds its size: whenever a vehicle ends its tour, a new one takes its place."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from vectwin.sumo_scenarios.roads import Roads
from vectwin.twin.arrays import Floats, Ints
from vectwin.twin.draws import key_of
from vectwin.twin.errors import InputError
from vectwin.twin.settings import Traffic

TOUR_S = 600.0
"""Trips chain into tours at least this long, so that a share of one pays for a real detour."""
ROOMY_M = 30.0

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


class Fleet:
    """Tours for `vehicles` places and for the background's. Each depends on its name alone."""

    def __init__(self, roads: Roads, traffic: Traffic, vehicles: int, seed: int) -> None:
        self.roads, self.traffic, self.seed = roads, traffic, seed
        self.sizes = {"v": vehicles, "background": traffic.background}
        core = np.flatnonzero(roads.core)
        roomy = core[roads.length_m[core] > ROOMY_M]
        self._stops = roomy if len(roomy) > 1 else core
        if len(self._stops) < 2:
            raise InputError("the map has no loop of roads that a fleet could keep driving on")
        self._cumulative = np.cumsum(self._attraction())
        self._graph = roads.graph(u_turns=True)
        self._tree = lru_cache(maxsize=1024)(self._fastest_from)
        self._started: dict[str, int] = {}
        self._driving: set[str] = set()
        self._shares: tuple[int, ...] = ()

    def due(self, time_s: float, arrived: tuple[str, ...]) -> list[Tour]:
        """The tours to start now that the vehicles named in `arrived` have left."""
        share = self._share(time_s)
        shares = tuple(round(size * share) for size in self.sizes.values())
        free = [name.rpartition(".")[0] for name in arrived]
        self._driving.difference_update(free)
        if not free and shares == self._shares:
            return []
        self._shares, tours = shares, []
        for group, count in zip(self.sizes, shares, strict=True):
            for place in (f"{group}{number}" for number in range(count)):
                if place not in self._driving:
                    self._driving.add(place)
                    self._started[place] = self._started.get(place, -1) + 1
                    tours.append(self.tour(f"{place}.{self._started[place]}"))
        return tours

    def tour(self, name: str) -> Tour:
        rng = np.random.default_rng(key_of(self.seed, f"tour/{name}"))
        draw, trucks, buses = rng.random(), self.traffic.trucks, self.traffic.buses
        kind: Kind = "truck" if draw < trucks else "bus" if draw < trucks + buses else "car"
        length_m = self.roads.length_m[self._stops]
        edges, ends = [int(rng.choice(self._stops, p=length_m / length_m.sum()))], []
        while self.roads.travel_s[edges].sum() < TOUR_S:
            at = int(self._stops[np.searchsorted(self._cumulative[:-1], rng.random())])
            while at == edges[-1]:
                at = int(rng.choice(self._stops))
            parents, trip = self._tree(edges[-1]), []
            while at != edges[-1]:
                trip.append(at)
                at = int(parents[at])
            edges += reversed(trip)
            ends.append(len(edges))
        return Tour(name, kind, np.array(edges, np.int32), len(edges) - np.array(ends))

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

    def _fastest_from(self, edge: int) -> Ints:
        # Drivers disagree a little. Otherwise, on a grid, all would break ties the same way.
        graph = self._graph.copy()
        graph.data *= np.random.default_rng([self.seed, edge]).uniform(1, 1.2, graph.nnz)
        return np.asarray(dijkstra(graph, indices=edge, return_predecessors=True)[1])
