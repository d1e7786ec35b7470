"""Gathers a run's rows in batches, for its tally and for its tables."""

from typing import Any

import numpy as np

from vectwin.bridge.recording.parquet import Tables
from vectwin.bridge.recording.trips import TripBook
from vectwin.bridge.traffic.rerouting import Reroute
from vectwin.bridge.traffic.source import TrafficSource
from vectwin.twin.formats import RSU_SLOT, SLOT, TASK_RECORD
from vectwin.twin.monitoring.metrics import Tally
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.settings.schema import Settings
from vectwin.twin.world import Twin

BATCH_SLOTS = 100
"""Fixed, so that sums are always added in the same order."""


class Recorder:
    def __init__(
        self, settings: Settings, rsus: int, traffic: TrafficSource, tables: Tables | None
    ) -> None:
        self.tally = Tally(settings)
        self.decisions = {"masked": 0, "lost": 0, "late": 0, "late_rounds": 0}
        """How many were not carried out, by cause. Their tasks ran locally, and their jobs wait."""
        self._traffic, self._tables = traffic, tables
        self.has_tables, self._trips = bool(tables), TripBook(traffic)
        self._slot_s = settings.slot_s
        self._track_slots = settings.track_slots
        self._slots: Rows = np.zeros(BATCH_SLOTS, SLOT)
        self._rsu_slots: Rows = np.zeros((BATCH_SLOTS, rsus), RSU_SLOT)
        self._tasks, self._filled = bytearray(), 0
        self._passed = 0, 0  # slots and bytes of tasks of this batch that the tables have

    def add_slot(self, twin: Twin, ended: Rows) -> None:
        """Note the slot that `twin` has just finished."""
        twin.note_slot(self._slots, self._rsu_slots, self._filled, ended, self._traffic.teleports)
        self._tasks += ended.tobytes()
        if self._tables and len(twin.ended_steps):
            self._tables.add("steps", twin.ended_steps)
        self._filled += 1
        if self._filled == BATCH_SLOTS:
            self._end_batch()
        if self._tables and (twin.slot - 1) % self._track_slots == 0:
            self._tables.add("tracks", twin.tracks())
        if self._tables and self._tables.is_due():
            self._pass_on()
            self._tables.write(self._traffic.names)

    def add_jobs(self, jobs: Rows) -> None:
        self.tally.add_jobs(jobs)
        if self._tables:
            self._tables.add("jobs", jobs)

    def add_reroutes(self, reroutes: list[Reroute]) -> None:
        accepted = [reroute.detour_s for reroute in reroutes if reroute.accepted]
        self.tally.reroutes += len(accepted)
        self.tally.refused_routes += len(reroutes) - len(accepted)
        self.tally.detour_s += sum(accepted)
        if self._tables:
            self._tables.add_events("reroutes", reroutes)

    def add_service(self, slot: int, edges: list[str], streets: Rows) -> None:
        if self._tables:
            self._tables.add_service(slot, edges, streets)

    def finish(self, twin: Twin) -> dict[str, Any]:
        """Add the tasks and jobs that are still under way. Returns the summary."""
        self._tasks += twin.tasks_in_flight().tobytes()
        self._end_batch()
        self._end_trips(twin.slot)
        self.add_jobs(twin.jobs())
        if self._tables:
            self._tables.write(self._traffic.names)
        decisions = self.decisions | {"lost": twin.lost_decisions}
        summary = self.tally.summary(twin.generated)
        return summary | {"trips": self._trips.summary(), "decisions": decisions}

    def _end_batch(self) -> None:
        self.tally.add_slots(self._slots[: self._filled])
        self.tally.add_rsus(self._rsu_slots[: self._filled])
        self.tally.add_tasks(np.frombuffer(self._tasks, TASK_RECORD))
        self._trips.add_tasks(np.frombuffer(self._tasks, TASK_RECORD))
        self._end_trips(self.tally.slots - 2)  # whose last tasks have been dropped by now
        self._pass_on()
        self._tasks, self._filled, self._passed = bytearray(), 0, (0, 0)

    def _pass_on(self) -> None:
        """Give the tables the rows of this batch that they lack."""
        if self._tables:
            slots, task_bytes = self._passed
            self._tables.add("slots", self._slots[slots : self._filled])
            self._tables.add("rsus", self._rsu_slots[slots : self._filled])
            self._tables.add("tasks", np.frombuffer(self._tasks[task_bytes:], TASK_RECORD))
        self._passed = self._filled, len(self._tasks)

    def _end_trips(self, slot: int) -> None:
        trips = self._trips.take(round(slot * self._slot_s, 6))
        if self._tables:
            self._tables.add_events("trips", trips)
