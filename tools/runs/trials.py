"""A run that keeps only what a planner needs: where tasks were missed, and each RSU's load."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from vectwin.bridge.recording.recorder import Recorder
from vectwin.controllers.serving.digests import Reads
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.runs.run import completed, open_run
from vectwin.tools.runs.traces import cached_trace
from vectwin.twin.formats import TASK_RECORD, Status
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.world import Twin

SQUARE_M = 5.0
SQUARE = np.dtype([
    ("x", "<f4"),
    ("y", "<f4"),
    ("task_class", "u1"),
    ("tasks", "<i4"),  # that ended while their vehicle was there
    ("missed", "<i4"),
])  # fmt: skip
LOOK_EVERY_S = 1.0


class Trial(msgspec.Struct, frozen=True):
    completion_rate: float | None
    classes: dict[str, float | None]  # the same for each
    drops: dict[str, int]  # by cause
    tasks: int  # that ended
    busy: list[float]  # the share of each RSU's CPU that tasks used
    vehicles: list[float]  # the mean number in each RSU's range
    packed_squares: bytes
    warnings: list[str]
    reads: Reads = {}  # of the user's code

    @property
    def squares(self) -> Rows:
        return np.frombuffer(self.packed_squares, SQUARE)


class _Surveyor(Recorder):
    def __init__(self, settings: Any, rsus: int, *others: Any) -> None:
        super().__init__(settings, rsus, *others)
        self._every = max(settings.slots_in(LOOK_EVERY_S), 1)
        self._places = np.full((0, 2), np.nan)  # by vehicle, at the last look
        self._ended = bytearray()
        self._rows, self._merged_bytes = bytearray(), 2**22  # SQUARE rows
        self.loads = np.zeros((2, rsus))

    def add_slot(self, twin: Twin, ended: Rows) -> None:
        super().add_slot(twin, ended)
        self._ended += ended.tobytes()
        if twin.slot % self._every == 0:
            self._look(twin)

    def _look(self, twin: Twin) -> None:
        seen, tasks = twin.whereabouts(), np.frombuffer(self._ended, TASK_RECORD)
        known = max(seen["vehicle"].max(initial=-1), tasks["vehicle"].max(initial=-1)) + 1
        if known > len(self._places):
            self._places = np.vstack([self._places, np.full((known, 2), np.nan)])
        self._places[seen["vehicle"]] = np.column_stack([seen["x"], seen["y"]])
        rows = np.zeros(len(tasks), SQUARE)
        rows["x"], rows["y"] = (self._places[tasks["vehicle"]] // SQUARE_M + 0.5).T * SQUARE_M
        rows["task_class"], rows["tasks"] = tasks["task_class"], 1
        rows["missed"] = tasks["status"] != Status.COMPLETED
        self._rows += rows[np.isfinite(rows["x"])].tobytes()
        self._ended = bytearray()
        if len(self._rows) > 2 * self._merged_bytes:
            self._rows = bytearray(self.squares())
            self._merged_bytes = max(self._merged_bytes, len(self._rows))

    def squares(self) -> bytes:
        rows = np.frombuffer(self._rows, SQUARE)
        order = np.lexsort((rows["task_class"], rows["y"], rows["x"]))
        rows, place = rows[order], ["x", "y", "task_class"]
        firsts = np.flatnonzero(np.append(True, rows[place][1:] != rows[place][:-1])[: len(rows)])
        merged = rows[firsts]
        for count in ("tasks", "missed"):
            merged[count] = np.add.reduceat(rows[count], firsts)
        return merged.tobytes()

    def _end_batch(self) -> None:
        slots = self._rsu_slots[: self._filled]
        self.loads += slots["task_share"].sum(axis=0), slots["vehicles"].sum(axis=0)
        super()._end_batch()


def play_trial(scenario: Scenario, progress: Callable[[int], None]) -> Trial:
    """On a cached trace, unless something steers the traffic. The result is that of any run."""
    if not scenario.settings.alters_traffic:
        scenario = scenario.changed({"traffic.trace": cached_trace(scenario)})
    session = open_run(scenario, recorder=_Surveyor)
    summary, surveyor = completed(session.run(progress)), session.loop.recorder
    assert isinstance(surveyor, _Surveyor)
    tasks, (busy, vehicles) = summary["tasks"], surveyor.loads / max(summary["slots"], 1)
    return Trial(
        tasks["completion_rate"],
        {name: each["completion_rate"] for name, each in summary["classes"].items()},
        tasks["drops"], tasks["completed"] + tasks["dropped"], busy.tolist(), vehicles.tolist(),
        surveyor.squares(), summary["warnings"],
    )  # fmt: skip
