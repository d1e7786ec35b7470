"""Sums over a whole run, by second for the charts and by place for the heat map.

Each part is read once, so following a run costs the same however long it has gone on.
"""

from typing import Any

import numpy as np
import polars as pl

from vectwin.tools.viewer.recording import Recording

CELL_M = 25.0


class Seconds:
    """A task counts in the second in which it ended. `in_flight` is the change in their number."""

    def __init__(self, run: Recording) -> None:
        self._run, self._parts = run, 0
        self._sums = pl.DataFrame()
        self._in_flight: Any = 0

    def __call__(self) -> pl.DataFrame:
        if batches := list(self._run.batches(self._parts)):
            sums = pl.concat([self._sums, *map(self._of, batches)], how="diagonal")
            self._sums = sums.group_by("second").sum().sort("second")
            self._parts = batches[-1].stop
        return self._sums

    def _of(self, parts: range) -> pl.DataFrame:
        slots = self._run.read("slots", parts, ["slot", "completed", "dropped", "in_flight"])
        before, self._in_flight = self._in_flight, slots["in_flight"].last() or 0
        slots = slots.with_columns(
            pl.col("in_flight") - pl.col("in_flight").shift(fill_value=before)
        )
        # Tasks are in the order in which they ended, and those still under way come last.
        ended_in = np.repeat(slots["slot"], slots["completed"] + slots["dropped"])
        tasks = self._run.read("tasks", parts, ["status", "delay_s", "energy_j"])
        if len(tasks) < len(ended_in):
            raise pl.exceptions.NoDataError("some of the tasks are missing")
        tasks = tasks.head(len(ended_in)).with_columns(slot=ended_in)
        rsus = self._run.read("rsus", parts, ["slot", "density", "task_share", "leased_share"])
        second = self._run.second
        sums = [
            slots.group_by(second).agg(pl.col("completed", "dropped", "in_flight").sum()),
            tasks.group_by(second).agg(
                pl.col("delay_s").filter(status="completed").sum(), pl.col("energy_j").sum()
            ),
            rsus.cast({pl.Float32: pl.Float64})
            .group_by(second)
            .agg(
                pl.col("density").sum(),
                load=(pl.col("task_share") + pl.col("leased_share")).sum(),
                rsu_slots=pl.len(),
            ),
        ]
        return pl.concat(sums, how="diagonal").group_by("second").sum()


class Misses:
    """Dropped tasks, by the square in which their vehicle was tracked nearest to their arrival."""

    def __init__(self, run: Recording) -> None:
        self._run, self._parts = run, 0
        self._cells = pl.DataFrame(schema=dict.fromkeys(("column", "row", "misses"), pl.Int64))

    def __call__(self) -> dict[str, Any]:
        for parts in self._run.batches(self._parts):
            cells = pl.concat([self._cells, self._of(parts)])
            self._cells, self._parts = cells.group_by("column", "row").sum(), parts.stop
        return {"cell_m": CELL_M, "cells": self._cells.sort("misses", "column", "row")}

    def _of(self, parts: range) -> pl.DataFrame:
        run, (first, end) = self._run, self._run.span(parts)
        tasks = run.read("tasks", parts, ["slot", "vehicle", "status"])
        dropped = tasks.filter(pl.col("status").cast(pl.String).str.starts_with("dropped"))
        tracks = run.tracks(first - run.deadline_slots - run.track_slots, end)
        placed = dropped.sort("slot").join_asof(
            tracks.select("slot", "vehicle", "x", "y").collect(),
            on="slot",
            by="vehicle",
            strategy="nearest",
            check_sortedness=False,
        )
        cells = placed.drop_nulls().group_by(
            column=pl.col("x") // CELL_M, row=pl.col("y") // CELL_M
        )
        return cells.len("misses").cast(pl.Int64)
