"""A run's Parquet tables. Each is a folder of parts, and a part appears whole or not at all."""

import shutil
import time
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vectwin.bridge.recording.run_folder import write_parquet
from vectwin.bridge.recording.trips import TripRecord
from vectwin.bridge.traffic.rerouting import Reroute
from vectwin.sumo_scenarios.traffic.parked import parked_names
from vectwin.twin.formats import (
    JOB,
    NOBODY,
    RSU_SLOT,
    SLOT,
    STEP_RECORD,
    TASK_RECORD,
    TRACK,
    JobStatus,
    Place,
    Progress,
    Status,
    Work,
    parked_number,
)
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.schema import Settings

PART_S, PART_BYTES = 2.0, 32 * 2**20
"""Rows wait for the disk for this long on the wall clock, or until there are this many."""

_LAYOUTS = {"tasks": TASK_RECORD, "jobs": JOB, "slots": SLOT, "rsus": RSU_SLOT, "tracks": TRACK}
_STATUSES: dict[str, type[IntEnum]] = {"tasks": Status, "jobs": JobStatus}
_CODES: dict[str, type[IntEnum]] = {"place": Place, "work": Work, "progress": Progress}
_MAY_BE_NOBODY = ("agent", "rsu", "job_rsu", "matched_slot")
_EVENTS = {"reroutes": Reroute, "trips": TripRecord}
_SERVICE = {"slot": pl.Int64, "edge": pl.String, "miss_rate": pl.Float32, "rsu": pl.Int32}


class Tables:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._parts = folder, 0
        self._layouts = _LAYOUTS | ({"steps": STEP_RECORD} if settings.is_tiered else {})
        self._classes = [kind.name for kind in settings.task_classes]
        self._parked = pl.Series(parked_names(settings), dtype=pl.String)
        self._names, self._edges = pl.Series(dtype=pl.String), pl.Series(dtype=pl.String)
        self._clear()

    def _clear(self) -> None:
        self._rows = {table: bytearray() for table in self._layouts}
        self._events: dict[str, list[Any]] = {table: [] for table in _EVENTS}
        self._service = [pl.DataFrame(schema=_SERVICE)]
        self._bytes, self._due_at = 0, time.monotonic() + PART_S

    def add(self, table: str, rows: Rows) -> None:
        self._rows[table] += rows.tobytes()
        self._bytes += rows.nbytes

    def add_events(self, table: str, events: list[Reroute] | list[TripRecord]) -> None:
        self._events[table] += events

    def add_service(self, slot: int, edges: list[str], streets: Rows) -> None:
        if self._edges.is_empty():
            self._edges = pl.Series(edges)
        measures = (streets[field].copy() for field in ("miss_rate", "rsu"))
        columns = [np.full(len(edges), slot), self._edges, *measures]
        self._service.append(pl.DataFrame(dict(zip(_SERVICE, columns, strict=True))))
        self._bytes += 2 * streets.nbytes

    def is_due(self) -> bool:
        return self._bytes > PART_BYTES or time.monotonic() > self._due_at

    def write(self, names: Sequence[str]) -> None:
        """Write a part of every table that has new rows. `names` are the vehicles'."""
        self._names.extend(pl.Series(names[len(self._names) :], dtype=pl.String))
        parts = {table: self._readable(table) for table in self._layouts}
        for table, kind in _EVENTS.items():
            parts[table] = pl.DataFrame(self._events[table], kind.__annotations__, orient="row")
        service = pl.concat(self._service, rechunk=True)
        parts["service"] = service.with_columns(pl.col("rsu").replace(NOBODY, None))
        slots = parts.pop("slots")
        parts = {table: part for table, part in parts.items() if len(part) or not self._parts}
        try:
            # Last, and even if empty: it tells a reader that the other tables' parts are there.
            self._store(parts | {"slots": slots})
        except OSError as error:
            raise RunError(f"cannot write to {self._folder}: {error.strerror}") from None
        self._clear()
        self._parts += 1

    def _store(self, parts: dict[str, pl.DataFrame]) -> None:
        """Write all of `parts` aside before any appears, so that a full disk leaves none."""
        aside = self._folder / ".partial"
        aside.mkdir()
        try:
            for table, part in parts.items():
                (self._folder / table).mkdir(exist_ok=True)
                write_parquet(part, aside / table)
            for table in parts:
                (aside / table).rename(self._folder / table / f"{self._parts:06}.parquet")
        finally:
            shutil.rmtree(aside)

    def _readable(self, table: str) -> pl.DataFrame:
        """With names for numbers and statuses, and nulls for NOBODY."""
        rows = np.frombuffer(self._rows[table], self._layouts[table])
        columns = {field: pl.Series(rows[field].copy()) for field in rows.dtype.names or ()}
        if "vehicle" in columns:
            columns["vehicle"] = self._names.gather(columns["vehicle"])
        if "lender" in columns:
            columns["lender"] = self._lenders(rows["lender"])
        if "task_class" in columns:
            columns["task_class"] = _named(columns["task_class"], self._classes)
        codes = _CODES | ({"status": _STATUSES[table]} if table in _STATUSES else {})
        for field in codes.keys() & columns.keys():
            columns[field] = _named(columns[field], [code.name.lower() for code in codes[field]])
        nullable = [field for field in _MAY_BE_NOBODY if field in columns]
        return pl.DataFrame(columns).with_columns(pl.col(nullable).replace(NOBODY, None))

    def _lenders(self, numbers: Ints) -> pl.Series:
        """The names of moving and of parked vehicles."""
        names = pl.concat([self._names, self._parked, pl.Series([None], dtype=pl.String)])
        parked = np.where(numbers == NOBODY, len(self._parked), parked_number(numbers))
        return names.gather(np.where(numbers < 0, len(self._names) + parked, numbers))


def _named(codes: pl.Series, names: list[str]) -> pl.Series:
    return pl.Series(names, dtype=pl.Enum(names)).gather(codes)
