"""Keeps the service map up to date as a run goes, and as old as the run wants it to be."""

from collections import deque
from functools import partial

import numpy as np

from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.formats import TASK_RECORD, Status
from vectwin.twin.monitoring.service_map import SIGHTING, Service, ServiceMap
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.world import Twin

POINT_M = 10.0
SIGHTINGS = 4
"""Of each vehicle in an epoch. A task is put down to the place of the nearest in time."""
_SEEN = ("vehicle", "x", "y", "cpu_hz")


def service_map(scenario: Scenario) -> ServiceMap:
    city, roads, settings = scenario.map, scenario.map.roads, scenario.settings
    radio = settings.radio, settings.vehicle.transmit_power_w, scenario.gain_digest
    laid = cached_array("points", city.digest, lambda: np.column_stack(roads.sample(POINT_M)))
    points, street = laid[:, :2].copy(), laid[:, 2].astype(int)
    listen = partial(reception_on, city, scenario.sites, points, settings, scenario.gain_map)
    heard = cached_array("reception", (city.digest, scenario.sites, radio), listen)
    counts, driving_s = np.bincount(street), roads.length_m / roads.limit_mps
    dwell_s = (driving_s / counts)[street]
    dwell_s[counts.cumsum() - 1] += roads.travel_s - driving_s  # vehicles wait at a street's end
    return ServiceMap(points, street, dwell_s, heard, roads.middles)


class ServiceWatch:
    """The map is renewed once an epoch: `imperfect.observation_age_s` before each round."""

    def __init__(self, scenario: Scenario, twin: Twin) -> None:
        self._twin = twin
        settings, self._map = scenario.settings, service_map(scenario)
        self._epoch_slots, self._epoch_s = settings.epoch_slots, settings.epoch_s
        self._age_slots = settings.slots_in(settings.imperfect.observation_age_s)
        middles = (np.arange(SIGHTINGS) + 0.5) / SIGHTINGS
        self._phases = set((middles * self._epoch_slots).astype(int).tolist())
        self._sightings: dict[int, Rows] = {}  # by slot
        self._tasks = bytearray()
        self._latest: deque[tuple[int, Service]] = deque(maxlen=2)
        self._renew()

    def note(self, ended: Rows) -> None:
        self._tasks += ended.tobytes()

    def look(self) -> Service | None:
        """Call it in every slot, once the twin has its vehicles. Returns a map that is new."""
        slot = self._twin.slot
        phase = (slot + self._age_slots) % self._epoch_slots
        if phase in self._phases:
            self._sightings[slot] = self._twin.vehicle_rows(*_SEEN)
        return None if phase and slot else self._renew()

    def known(self) -> Service:
        """The map that the base station has now."""
        taken = max(self._twin.slot - self._age_slots, 0)
        return [service for slot, service in self._latest if slot <= taken][-1]

    def _renew(self) -> Service:
        rsus = self._twin.rsu_rows("cpu_hz", "leased_hz", "down")
        every_s = self._epoch_s / SIGHTINGS
        service = self._map.update(
            self._seen(), every_s, every_s * max(len(self._sightings), 1), rsus
        )
        self._sightings, self._tasks = {}, bytearray()
        self._latest.append((self._twin.slot, service))
        return service

    def _seen(self) -> Rows:
        slots, counts = np.array(list(self._sightings)), list(map(len, self._sightings.values()))
        seen = np.zeros(sum(counts), SIGHTING)
        if not len(seen):
            return seen
        for field in _SEEN:
            seen[field] = np.concatenate([rows[field] for rows in self._sightings.values()])
        keys = np.repeat(np.arange(len(counts)) << 32, counts) + seen["vehicle"]
        tasks, order = np.frombuffer(self._tasks, TASK_RECORD), keys.argsort()
        nearest = np.searchsorted((slots[1:] + slots[:-1]) / 2, tasks["slot"])
        wanted = (nearest << 32) + tasks["vehicle"]
        row = order[keys[order].searchsorted(wanted) % len(keys)]
        found = keys[row] == wanted
        amounts = {"tasks": 1, "missed": tasks["status"] != Status.COMPLETED}
        for field, amount in (amounts | {"cycles": tasks["cycles"]}).items():
            seen[field] = np.bincount(row, found * amount, len(seen))
        return seen
