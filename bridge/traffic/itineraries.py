"""Each connected vehicle's route and its alternatives, for a base station that guides them."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from vectwin.bridge.traffic.rerouting import Change, Journey
from vectwin.bridge.traffic.source import Route
from vectwin.bridge.traffic.street_conditions import StreetCosts, StreetTimes
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.alternatives import PLACE, Network, find_alternatives
from vectwin.sumo_scenarios.traffic.shortest_path import Search, corner_landmarks
from vectwin.sumo_scenarios.traffic.wandering import u_turn_s
from vectwin.twin.formats import ITINERARY, NOBODY, ROUTES
from vectwin.twin.monitoring.service_map import Service
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Row, Rows

TURN_EPOCHS = 3, 6
"""Between a vehicle's searches: if it is cruising or an RSU is down, and otherwise."""
FIELDS = ("vehicle", "key", "speed_mps", "cpu_hz")


class Itineraries(NamedTuple):
    """Those of one round."""

    rows: Rows  # ITINERARY
    journeys: list[Journey]
    places: Rows  # PLACE
    others: list[Ints]
    planned_s: Floats
    bidders: Set[int]

    def change(self, number: int, choice: int) -> Change:
        row, place, journey = self.rows[number], self.places[number], self.journeys[number]
        route, last = journey.route, int(place["last"] - place["first"])
        old, new = route.edges[route.at : last + 1], self.others[place["others"] + choice - 1]
        added_s = 0.0 if route.cruising else self.planned_s[new].sum() - self.planned_s[old].sum()
        charge, rsu = (float(added_s), float(row["detour_s"][choice])), _gains_most(row, choice)
        reason = _reason(row, choice, rsu is not None and row["vehicle"] in self.bidders)
        fewer, sooner_s = (float(row[key][0] - row[key][choice]) for key in ("misses", "time_s"))
        stops = _destinations(route, last, new)
        return Change(journey.name, route, last, new, *charge, rsu, reason, fewer, sooner_s, stops)


def _destinations(route: Route, last: int, new: Ints) -> Ints:
    """Those still ahead once `new` has replaced the route up to `last`, as in `Tour`."""
    end, edges, place, counts = len(route.edges) - 1, new.tolist(), 0, []
    for stop in (end - route.destinations).tolist():
        if stop >= last:
            counts.append(end - stop)
        elif stop > route.at:
            place = edges.index(route.edges[stop], place + 1)
            counts.append(end - last + len(edges) - 1 - place)
    return np.array(counts, int)


def _reason(row: Row, choice: int, has_prospect: bool) -> str:
    """What the route does better than route 0, whichever policy chose it."""
    misses, time_s = row["misses"].tolist(), row["time_s"].tolist()
    if row["outage_misses"][0] - row["outage_misses"][choice] > 1:
        return "outage"
    by_time = misses[0] * (1 - time_s[choice] / max(time_s[0], 1.0))  # a quicker trip has fewer
    if misses[0] - misses[choice] > 2 * max(by_time, 0.0) + 1:
        return "service"
    if time_s[0] - time_s[choice] > 1:
        return "time"
    return "offers" if has_prospect else "load"


def _gains_most(row: Row, choice: int) -> int | None:
    """The RSU that serves the vehicle for longer by the most, if any does."""
    rsus, served_s = row["rsu"].tolist(), row["served_s"].tolist()
    before, after = (dict(zip(rsus[k], served_s[k], strict=True)) for k in (0, choice))
    gain_s, rsu = max((stay_s - before.get(rsu, 0.0), rsu) for rsu, stay_s in after.items())
    return rsu if gain_s > 1 else None


class RoutePlanner:
    def __init__(self, scenario: Scenario) -> None:
        roads, settings = scenario.map.roads, scenario.settings
        graph = roads.graph(u_turns=True)
        landmarks_s = corner_landmarks(graph, np.flatnonzero(roads.core), roads.middles)
        self._net = Network(
            Search.of(graph), u_turn_s(roads, graph), landmarks_s, roads.travel_s, roads.length_m
        )
        self._epoch_slots, self._costs = settings.epoch_slots, StreetCosts(scenario, self._net)
        self._times = StreetTimes(roads, settings.epoch_s)
        self._passed: dict[int, int] = {}  # by vehicle, its place in its route in the last round
        self._down: list[int] = []

    def plan(
        self, vehicles: Rows, journeys: dict[int, Journey], bidders: Set[int], bound: Set[int],
        service: Service, offers: Rows, closed: Bools | None, slot: int,
    ) -> Itineraries:  # fmt: skip
        """For `vehicles` with the twin's `FIELDS`. Those that are `bound` keep their routes."""
        vehicles = vehicles[np.isin(vehicles["vehicle"], list(journeys))]
        numbers = vehicles["vehicle"].tolist()
        ordered = [journeys[number] for number in numbers]
        rows, places = np.zeros(len(ordered), ITINERARY), np.zeros(len(ordered), PLACE)
        rows["vehicle"], rows["rsu"] = numbers, NOBODY
        rows["exposure"] = service.exposure.of(vehicles["cpu_hz"])
        rows["budget_s"] = [journey.budget_s for journey in ordered]
        rows["cruising"] = [journey.route.cruising for journey in ordered]
        seen = np.flatnonzero(np.isin(rows["vehicle"], service.vehicles))
        at = service.vehicles.searchsorted(rows["vehicle"][seen])
        rows["missed"][seen], rows["expected"][seen] = service.missed[at], service.expected[at]
        places["key"], places["speed_mps"] = vehicles["key"], vehicles["speed_mps"]
        edges, is_stop = self._lay_out(places, numbers, ordered)

        # Vehicles take turns, unless they are new or an RSU has gone down or come back.
        hurried = (rows["cruising"] != 0) | bool(service.down)
        turns = (rows["vehicle"] + slot // self._epoch_slots) % np.where(hurried, *TURN_EPOCHS)
        due = (turns == 0) | (places["before"] < 0) | (service.down != self._down)
        due &= np.array([it.route.steerable and slot >= it.rested_slot for it in ordered], bool)
        due &= ~np.isin(rows["vehicle"], list(bound))
        places["searches"] = due * (ROUTES - 2 + np.isin(rows["vehicle"], list(bidders)))
        self._down = service.down
        now = self._costs.update(self._times.update(places, edges), service, offers, closed)
        others = find_alternatives(rows, places, edges, is_stop, self._net, now, slot)
        return Itineraries(rows, ordered, places, others, self._net.planned_s, bidders)

    def _lay_out(
        self, places: Rows, numbers: list[int], journeys: list[Journey]
    ) -> tuple[Ints, Ints]:
        """All their routes end to end, and which of those edges are destinations."""
        routes, none = [journey.route for journey in journeys], np.zeros(0, np.int32)
        lengths = np.array([len(route.edges) for route in routes], int)
        places["end"] = lengths.cumsum()
        places["first"] = first = places["end"] - lengths
        passed = [route.at for route in routes]
        before = np.array([self._passed.get(number, NOBODY) for number in numbers], int)
        places["at"] = first + np.array(passed, int)
        places["before"] = np.where(before < 0, NOBODY, first + before)
        self._passed = dict(zip(numbers, passed, strict=True))
        for field in ("done", "added_s", "charged_s"):
            places[field] = [getattr(journey, field) for journey in journeys]
        edges = np.concatenate([none, *(route.edges for route in routes)], dtype=np.int32)
        stops, is_stop = [route.destinations for route in routes], np.zeros(len(edges), np.uint8)
        ends = np.repeat(places["end"] - 1, np.array(list(map(len, stops)), int))
        is_stop[ends - np.concatenate([none, *stops])] = True
        return edges, is_stop
