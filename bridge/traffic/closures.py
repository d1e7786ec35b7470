"""Scheduled road closures. SUMO bars the lanes, and drivers, who know how long for, go round."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import dijkstra

from vectwin.bridge.sumo.connection import SumoConnection
from vectwin.bridge.traffic.source import start_ms
from vectwin.sumo_scenarios.map_settings import closed_edges
from vectwin.sumo_scenarios.maps.roads import Roads
from vectwin.sumo_scenarios.traffic.demand import Tour
from vectwin.twin.runtime.arrays import Bools, Floats, Ints
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings

_BARRED = (
    *("passenger", "private", "taxi", "hov", "evehicle", "vip", "motorcycle", "moped"),
    *("delivery", "truck", "trailer", "bus", "coach", "emergency", "authority", "army"),
)


class Closures:
    def __init__(self, settings: Settings, roads: Roads) -> None:
        self._roads = roads
        self._schedule: list[tuple[float, float, Bools]] = []
        for closure in settings.events.closures:
            slots = settings.slots_of(closure)
            from_ms, until_ms = (start_ms(at, settings.slot_s) for at in (slots.start, slots.stop))
            self._schedule.append((from_ms, until_ms, closed_edges(closure, roads)))
        if all(np.any([edges for *_, edges in self._schedule], axis=0)):
            raise InputError("events.closures leave no road open")
        self._changes = sorted({at for *span, _ in self._schedule for at in span})
        self._changes_made = 0
        self.closed: Bools = np.zeros(len(roads.ids), bool)
        self._reopens_ms: Floats = np.zeros(len(roads.ids))
        self._time_ms = 0
        self._disallowed: dict[str, tuple[str, ...]] = {}  # on each lane, before it was closed
        self._tree = lru_cache(maxsize=256)(self._fastest_from)

    def move_to(self, time_ms: int, link: SumoConnection, tours: dict[str, Tour]) -> None:
        """Close and open roads for the step to `time_ms`, and divert the vehicles and `tours`."""
        self._time_ms, before = time_ms, self._changes_made
        self._changes_made = bisect_right(self._changes, time_ms)
        if self._changes_made == before:
            return
        self._reopens_ms[:] = 0
        for from_ms, until_ms, edges in self._schedule:
            if from_ms <= time_ms < until_ms:
                self._reopens_ms[edges] = np.maximum(self._reopens_ms[edges], until_ms)
        was_closed, self.closed = self.closed, self._reopens_ms > 0
        for edge in np.flatnonzero(was_closed != self.closed):
            self._switch(link, self._roads.ids[edge], self.closed[edge])
        self._graph = graph = self._roads.graph(u_turns=True)
        graph.data[self.closed[graph.indices]] = 0
        graph.eliminate_zeros()
        self._tree.cache_clear()
        vehicles = link.api.vehicle.getLoadedIDList() if self.closed.any() else ()
        for name in sorted(vehicles):
            if name in tours:
                tours[name] = self._redirect(link, tours[name])
        self.warn_others(link, (n for n in link.api.vehicle.getIDList() if n not in tours))

    def warn_others(self, link: SumoConnection, names: Iterable[str]) -> None:
        """SUMO's router diverts a scenario's vehicles, as it knows their stops."""
        vehicle, index = link.api.vehicle, self._roads.index
        for name in names if self.closed.any() else ():
            ahead = vehicle.getRoute(name)[vehicle.getRouteIndex(name) + 1 :]
            if self._barriers(np.array([index[e] for e in ahead if e in index], int)).any():
                with suppress(link.Refusal):  # with no way round, it waits at the barrier
                    vehicle.rerouteTraveltime(name, False)

    def for_departure(self, tour: Tour) -> Tour:
        """A tour that has not begun, from its first open edge and round the closures."""
        if not self.closed.any():
            return tour
        is_open = ~self.closed[tour.edges]
        if not is_open.any():
            elsewhere = np.flatnonzero(~self.closed)[:1].astype(np.int32)
            return tour._replace(edges=elsewhere, destinations=np.zeros(1, int))
        edges = tour.edges[is_open.argmax() :]
        rest = tour.destinations[tour.destinations < len(edges)]
        return self._diverted(tour._replace(edges=edges, destinations=rest), 0)

    def _switch(self, link: SumoConnection, edge: str, closed: bool) -> None:
        api = link.api
        for lane in (f"{edge}_{number}" for number in range(api.edge.getLaneNumber(edge))):
            usual = self._disallowed.setdefault(lane, tuple(api.lane.getDisallowed(lane)))
            api.lane.setDisallowed(lane, [*usual, *_BARRED] if closed else list(usual))

    def _redirect(self, link: SumoConnection, tour: Tour) -> Tour:
        vehicle = link.api.vehicle
        if (at := vehicle.getRouteIndex(tour.name)) < 0:  # it is waiting for room to start
            new, at = self.for_departure(tour), 0
        else:
            in_junction = vehicle.getRoadID(tour.name).startswith(":")
            new = self._diverted(tour, at + in_junction)
        if np.array_equal(new.edges, tour.edges):
            return tour
        try:
            vehicle.setRoute(tour.name, [self._roads.ids[edge] for edge in new.edges[at:]])
        except link.Refusal:
            return tour
        return new

    def _barriers(self, ahead: Ints) -> Bools:
        """Which of the edges `ahead` are still closed when free flow would reach them."""
        free_s = self._roads.length_m[ahead] / self._roads.limit_mps[ahead]
        reached_ms = self._time_ms + 1000 * (np.cumsum(free_s) - free_s)
        return np.asarray(self.closed[ahead] & (reached_ms < self._reopens_ms[ahead]))

    def _diverted(self, tour: Tour, fixed: int) -> Tour:
        """Keeps the edges up to `fixed`, and each trip that is clear.

        A destination that cannot be reached is left out; if it is the last, the tour ends short.
        """
        old = tour.edges
        barred = np.zeros(len(old), bool)
        barred[fixed + 1 :] = self._barriers(old[fixed + 1 :])
        if not barred.any():
            return tour
        edges, ends, start = old[: fixed + 1].tolist(), [], fixed
        stops = len(old) - 1 - tour.destinations
        for stop in stops[stops > fixed]:
            trip, on_course = old[start + 1 : stop + 1].tolist(), edges[-1] == old[start]
            if not on_course or barred[start + 1 : stop + 1].any():
                way_round = self._way(edges[-1], old[stop])
                ends_short = way_round is None and on_course and stop == stops[-1]
                trip = trip[: barred[start + 1 :].argmax()] if ends_short else way_round or []
            edges += trip
            ends.append(len(edges))
            start = stop
        destinations = len(edges) - np.unique(ends)  # one that is left out repeats the last end
        return tour._replace(edges=np.array(edges, np.int32), destinations=destinations)

    def _way(self, origin: int, target: int) -> list[int] | None:
        """The open edges after `origin` up to `target`, if there is a way."""
        parents, way = self._tree(origin), []
        while target != origin:
            if parents[target] < 0:
                return None
            way.append(int(target))
            target = parents[target]
        return way[::-1]

    def _fastest_from(self, edge: int) -> Ints:
        return np.asarray(dijkstra(self._graph, indices=edge, return_predecessors=True)[1])
