"""The trips that have ended, each with the tasks that it missed."""

from typing import Any, NamedTuple

import numpy as np

from vectwin.bridge.traffic.source import TrafficSource
from vectwin.twin.formats import Status
from vectwin.twin.runtime.arrays import Ints, Rows, grown


class TripRecord(NamedTuple):
    vehicle: str
    connected: bool
    arrived_s: float
    duration_s: float
    missed: int


class TripBook:
    def __init__(self, traffic: TrafficSource) -> None:
        self._traffic = traffic
        self._numbers: dict[str, int] = {}
        self._missed: Ints = np.zeros(0, np.int64)  # by vehicle
        self._count, self._total_s, self._total_missed = 0, 0.0, 0

    def add_tasks(self, tasks: Rows) -> None:
        if len(self._missed) < (vehicles := len(self._traffic.names)):
            self._missed = grown(self._missed, 2 * vehicles)
        np.add.at(self._missed, tasks["vehicle"][tasks["status"] > Status.COMPLETED], 1)

    def take(self, until_s: float) -> list[TripRecord]:
        """Those that have ended by then. The traffic runs ahead of the tasks that were added."""
        trips, names, known = self._traffic.trips, self._traffic.names, len(self._numbers)
        self._numbers |= zip(names[known:], range(known, len(names)), strict=True)
        records = []
        for trip in (trip for trip in trips if trip.arrived_s <= until_s):
            number = self._numbers.get(trip.vehicle)
            records.append(TripRecord(*trip, 0 if number is None else int(self._missed[number])))
            if trip.connected:
                self._count, self._total_s = self._count + 1, self._total_s + trip.duration_s
                self._total_missed += records[-1].missed
        trips[:] = (trip for trip in trips if trip.arrived_s > until_s)
        return records

    def summary(self) -> dict[str, Any]:
        """Of the connected vehicles."""
        count = self._count
        return {
            "count": count,
            "mean_s": self._total_s / count if count else None,
            "missed_per_trip": self._total_missed / count if count else None,
        }
