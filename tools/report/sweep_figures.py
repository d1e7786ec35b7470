"""A sweep's figures. Settings are never averaged over: each is drawn, or held at one value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from vectwin.tools.intervals import means
from vectwin.tools.report import charts, figures
from vectwin.tools.report.document import Document
from vectwin.tools.report.figures import add_legend, labels, written
from vectwin.tools.report.grid import Grid, axis_title, spread
from vectwin.tools.report.measures import Measure, delay_percentiles

MAX_SETS, MAX_PANELS, MAX_ROWS = 6, 3, 40
"""Sets of figures, panels in one, and marks down its side."""

_DRAWN = (
    *("tasks.completion_rate", "tasks.mean_delay_s", "tasks.mean_energy_j", "tasks.mean_cost"),
    *("fairness.jain_index", "dispatch.total_profit", "dispatch.response_rate"),
)
_DRAWN_WITHOUT_DIFFERENCES = (
    *("tasks.mean_reward", "fairness.p10_completion_rate", "rsu_load.mean", "rsu_load.max"),
    *("dispatch.detour_s", "dispatch.mean_approach_m"),
)


class SweepFigures:
    def __init__(self, page: Document, runs: pl.DataFrame, grid: Grid) -> None:
        self._page, self._grid = page, grid
        self._numeric = bool(grid.x and runs[grid.x].dtype.is_numeric())
        self._shown = dict(grid.values)
        if grid.series:
            self._limit(grid.series, figures.MAX_SERIES)
        self._lines = self._shown[grid.series] if grid.series else []
        if grid.x and not self._numeric:
            self._limit(grid.x, MAX_ROWS // max(len(self._lines), 1))
        self._runs = self._within(runs)

        sets = runs.filter(status="complete").select(grid.held).unique(maintain_order=True)
        self._sets = spread(sets.to_dicts(), MAX_SETS) or [{}]
        if len(sets) > MAX_SETS:
            self._left_out(MAX_SETS, len(sets), f"combinations of {', '.join(grid.held)}")

    def draw(self, topic: str, table: pl.DataFrame, measures: list[Measure]) -> None:
        """`table` has the `means` of the topic's `measures`."""
        if topic == "delays":
            self._delays()
        if topic == "drops" and (causes := measures[1:]):
            self._drops(table, causes)
        for measure in measures:
            if measure.key in _DRAWN + _DRAWN_WITHOUT_DIFFERENCES:
                self._means(table, measure, paired=False)

    def draw_differences(self, table: pl.DataFrame, measures: list[Measure]) -> None:
        for measure in measures:
            if measure.key in _DRAWN:
                self._means(table, measure, paired=True)

    def _limit(self, axis: str, most: int) -> None:
        values = self._grid.values[axis]
        if len(values) > most:
            self._shown[axis] = spread(values, most)
            self._left_out(most, len(values), f"values of {axis}")

    def _left_out(self, shown: int, count: int, what: str) -> None:
        self._page.warnings.append(
            f"The figures show {shown} of the {count:,} {what}, and the tables all. "
            "To draw others, choose them with --where KEY=VALUE."
        )

    def _within(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(True, *(pl.col(axis).is_in(own) for axis, own in self._shown.items()))

    def _each_set(
        self, table: pl.DataFrame, mark: str = "A hollow marker"
    ) -> Iterator[tuple[str, str, pl.DataFrame]]:
        """The end of its file names, the end of its captions, and its rows of some `means`."""
        table = self._within(table).with_columns(partial=pl.col("n") < self._grid.seeds)
        for number, held in enumerate(self._sets, 1):
            rows = table.filter(True, **held)
            if rows["n"].sum():
                said = ", ".join(f"{axis} = {written(value)}" for axis, value in held.items())
                text = f" With {said}." if held else ""
                if (rows["partial"] & (rows["n"] > 0)).any():
                    text += f" {mark} lacks some seeds."
                yield f"-{number}" * (len(self._sets) > 1), text, rows

    def _means(self, table: pl.DataFrame, measure: Measure, paired: bool) -> None:
        grid, title = self._grid, measure.title(paired)
        table = table.filter(metric=measure.key).with_columns(
            pl.col("mean", "margin") * measure.scale
        )
        name = measure.key.replace(".", "-").replace("_", "-") + "-difference" * paired
        caption = measure.name + ", with 95% intervals" * (grid.seeds > 1) + "."
        if paired:
            title += f",\nless that of {labels([grid.baseline])[0]}"
            caption = f"Paired difference: {caption}"
        for ending, text, rows in self._each_set(table):
            height_in = figures.HEIGHT_IN
            if grid.x and not self._numeric:
                row_in = 0.12 + 0.09 * max(len(self._lines), 1)
                height_in = 0.6 + 0.15 * paired + row_in * rows[grid.x].n_unique()
            with self._page.figure(name + ending, caption + text, height_in=height_in) as drawn:
                axes = drawn.subplots()
                if not grid.x:
                    _plot_seeds(axes, self._runs[measure.key] * measure.scale, rows, title)
                    continue
                if self._numeric:
                    entries = figures.plot_means(axes, rows, grid.x, grid.series, self._lines)
                    axes.set(xlabel=axis_title(grid.x), ylabel=title)
                else:
                    entries = figures.plot_categories(axes, rows, grid.x, grid.series, self._lines)
                    axes.set(xlabel=title)
                if paired:
                    (axes.axhline if self._numeric else axes.axvline)(0, c="0.4", lw=0.6, zorder=1)
                if grid.series:
                    add_legend(drawn, entries, axis_title(grid.series))

    def _panels(self, rows: pl.DataFrame) -> dict[str, dict[str, pl.DataFrame]]:
        """The rows by panel, for a few values of x, and then by the label of their series."""
        grid = self._grid

        def split(table: pl.DataFrame, axis: str | None, most: int) -> dict[str, pl.DataFrame]:
            if not axis:
                return {"": table}
            values: list[Any] = spread(self._shown[axis], most)
            parts = (table.filter(pl.col(axis) == pl.lit(value)) for value in values)
            return dict(zip(labels(values), parts, strict=True))

        if not grid.series or not grid.x:
            return {"": split(rows, grid.x, figures.MAX_SERIES)}
        title = axis_title(grid.x) + (": " if self._numeric else ":\n")
        return {
            title + label: split(panel, grid.series, figures.MAX_SERIES)
            for label, panel in split(rows, grid.x, MAX_PANELS).items()
        }

    def _delays(self) -> None:
        percentiles = delay_percentiles(self._runs.columns)
        keys = [charts.COMPLETION, *(measure.key for measure in percentiles)]
        caption = charts.DELAY_CAPTION
        if self._grid.seeds > 1:
            caption += " Bands are the 95% intervals of the percentiles."
        for ending, text, rows in self._each_set(means(self._runs, self._grid.axes, keys)):
            panels, entries = self._panels(rows), {}
            with self._page.figure(f"delays{ending}", caption + text, _width_in(panels)) as drawn:
                row = drawn.subplots(1, len(panels), sharey=True, squeeze=False)[0]
                for axes, (title, curves) in zip(row, panels.items(), strict=True):
                    for number, (label, table) in enumerate(curves.items()):
                        if table["n"].sum():
                            entries[label] = charts.plot_delays(axes, table, percentiles, number)
                    axes.set(title=title, xlim=(0, None), ylim=(0, 102), **charts.DELAY_LABELS)
                    axes.label_outer()
                if lines := self._grid.series or self._grid.x:
                    add_legend(drawn, entries, axis_title(lines))

    def _drops(self, table: pl.DataFrame, causes: list[Measure]) -> None:
        caption = "Why tasks were dropped"
        caption += ", with the 95% interval of the total." if self._grid.seeds > 1 else "."
        for ending, text, rows in self._each_set(table, "A bar with †"):
            panels = self._panels(rows)
            size_in = _width_in(panels), 0.9 + 0.24 * max(map(len, panels.values()))
            with self._page.figure(f"drops{ending}", caption + text, *size_in) as drawn:
                row = drawn.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
                for axes, (title, bars) in zip(row, panels.items(), strict=True):
                    entries = charts.plot_drops(axes, bars, causes)
                    axes.set(title=title, xlabel=charts.DROPS_LABEL)
                if lines := self._grid.series or self._grid.x:
                    row[0].set_ylabel(axis_title(lines))
                row[0].set_xlim(0, None)
                add_legend(drawn, entries)


def _width_in(panels: dict[str, Any]) -> float:
    return figures.PAGE_IN if len(panels) > 1 else figures.COLUMN_IN


def _plot_seeds(axes: Axes, values: pl.Series, row: pl.DataFrame, title: str) -> None:
    """With only the seed to vary: how the runs are spread, and their mean with its interval."""
    mean, margin = row["mean", "margin"].to_numpy()[0]
    ordered = np.sort(values.drop_nulls().to_numpy())
    percent = np.linspace(0, 100, len(ordered) + 1)
    axes.step([ordered[0], *ordered], percent, where="post", c=figures.COLOURS[0], label="seeds")
    axes.axvline(mean, c="black", ls="--", lw=0.8, label="mean")
    if len(ordered) > 1:
        axes.axvspan(mean - margin, mean + margin, color="0.87", zorder=0, label="its 95% interval")
    axes.set(xlabel=title, ylabel="Seeds at or below it (%)")
    axes.figure.legend(loc="outside upper center", ncols=3)
