"""A run's Parquet tables. Each is a folder of parts, and a part appears whole or not at all."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vectwin.bridge.mobility import Trip
from vectwin.bridge.steering import Reroute
from vectwin.twin.arrays import Rows
from vectwin.twin.jobs import JOB, JobStatus
from vectwin.twin.layouts import NOBODY, TASK, Status
from vectwin.twin.records import RSU_SLOT, SLOT, TRACK

PART_S, PART_BYTES = 2.0, 32 * 2**20
"""Rows wait for the disk for this long on the wall clock, or until there are this many."""

_LAYOUTS = {"tasks": TASK, "jobs": JOB, "slots": SLOT, "rsus": RSU_SLOT, "tracks": TRACK}
_STATUSES = {"tasks": Status, "jobs": JobStatus}
_MAY_BE_NOBODY = ("agent", "rsu", "matched_slot")
_EVENTS = {"reroutes": Reroute, "trips": Trip}


class Tables:
    def __init__(self, folder: Path) -> None:
        self._folder, self._parts = folder, 0
        self._names = pl.Series(dtype=pl.String)
        self._clear()

    def _clear(self) -> None:
        self._rows = {table: bytearray() for table in _LAYOUTS}
        self._events: dict[str, list[Any]] = {table: [] for table in _EVENTS}
        self._written_at = time.monotonic()

    def add(self, table: str, rows: Rows) -> None:
        self._rows[table] += rows.tobytes()

    def add_events(self, table: str, events: list[Reroute] | list[Trip]) -> None:
        self._events[table] += events

    def is_due(self) -> bool:
        waited_s = time.monotonic() - self._written_at
        return waited_s > PART_S or sum(map(len, self._rows.values())) > PART_BYTES

    def write(self, names: Sequence[str]) -> None:
        """Write a part of every table that has new rows. `names` are the vehicles'."""
        self._names.extend(pl.Series(names[len(self._names) :], dtype=pl.String))
        parts = {table: self._readable(table) for table in _LAYOUTS}
        for table, kind in _EVENTS.items():
            parts[table] = pl.DataFrame(self._events[table], kind.__annotations__, orient="row")
        self._clear()
        for table, part in parts.items():
            if len(part) or not self._parts:
                # Written outside the table's folder, where no reader comes across half a part.
                unfinished = self._folder / ".partial"
                part.write_parquet(unfinished, compression="lz4")
                (self._folder / table).mkdir(exist_ok=True)
                unfinished.rename(self._folder / table / f"{self._parts:06}.parquet")
        self._parts += 1

    def _readable(self, table: str) -> pl.DataFrame:
        """With names for numbers and statuses, and nulls for NOBODY."""
        rows = np.frombuffer(self._rows[table], _LAYOUTS[table])
        columns = {field: pl.Series(rows[field].copy()) for field in rows.dtype.names or ()}
        if "vehicle" in columns:
            columns["vehicle"] = self._names.gather(columns["vehicle"])
        if "status" in columns:
            statuses = [status.name.lower() for status in _STATUSES[table]]
            columns["status"] = pl.Series(statuses, dtype=pl.Enum(statuses)).gather(
                columns["status"]
            )
        nullable = [field for field in _MAY_BE_NOBODY if field in columns]
        return pl.DataFrame(columns).with_columns(pl.col(nullable).replace(NOBODY, None))
