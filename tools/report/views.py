"""Which runs share a figure. Settings are never averaged over: each is drawn, or held fixed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vectwin.tools.report.drawing import MAX_SERIES
from vectwin.tools.report.grid import Grid

MAX_VIEWS, MAX_ROWS = 6, 40
"""Sets of figures in a report, and marks down the side of one figure."""


class View(NamedTuple):
    x: str | None
    numeric: bool
    held: dict[str, Any]
    shown: dict[str, list[Any]]
    """The values of `x` and of the grid's `series`."""

    def rows(self, table: pl.DataFrame) -> pl.DataFrame:
        among = (pl.col(axis).is_in(values) for axis, values in self.shown.items())
        return table.filter(True, *among, **self.held)


def spread[Value](values: Sequence[Value], most: int) -> list[Value]:
    """At most `most` of the values, at even steps from the first to the last."""
    places = np.linspace(0, len(values) - 1, min(most, len(values)))
    return [values[round(place)] for place in places]


def choose_views(runs: pl.DataFrame, grid: Grid) -> tuple[list[View], list[str]]:
    """Also says what they leave out."""
    if not grid.xs:
        return [View(None, False, {}, {})], []
    points = runs.group_by(grid.axes, maintain_order=True).agg(
        done=(pl.col("status") == "complete").any()
    )
    found = [(x, rows) for x, rows in _slices(points, grid) if rows["done"].any()]
    views, left_out = [], {}
    if len(found) > MAX_VIEWS:
        left_out[""] = f"{MAX_VIEWS} of the {len(found):,} combinations of the other settings"

    def limited(rows: pl.DataFrame, axis: str, most: int) -> list[Any]:
        values = rows[axis].unique(maintain_order=True).to_list()
        if len(values) > most:
            left_out[axis] = f"{most} of the {len(values):,} values of {axis}"
        return spread(values, most)

    for x, rows in spread(found, MAX_VIEWS):
        shown = {grid.series: limited(rows, grid.series, MAX_SERIES)} if grid.series else {}
        lines, numeric = max(map(len, shown.values()), default=1), rows[x].dtype.is_numeric()
        if numeric:
            shown[x] = sorted(set(rows[x]))
        else:
            shown[x] = limited(rows, x, MAX_ROWS // lines)
        held = {axis: rows[axis][0] for axis in grid.axes if axis not in shown}
        views.append(View(x, numeric, held, shown))
    return views, list(left_out.values())


def _slices(points: pl.DataFrame, grid: Grid) -> Iterator[tuple[str, pl.DataFrame]]:
    """An x, and the points that differ only in it and in the series, until each point is in one.

    One x does for a full grid. A union of grids may vary another axis in each of its parts.
    """
    points, new = points.with_row_index("point"), set(range(len(points)))
    for x, least in (*((x, 2) for x in grid.xs), (grid.xs[0], 1)):
        held = ["all", *(axis for axis in grid.axes if axis not in (x, grid.series))]
        for rows in points.with_columns(all=0).partition_by(held) if new else ():
            if rows[x].n_unique() >= least and not new.isdisjoint(rows["point"]):
                new.difference_update(rows["point"])
                yield x, rows
