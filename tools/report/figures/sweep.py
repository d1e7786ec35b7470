"""A sweep's figures: one of each kind for each of its views."""

import textwrap
from collections.abc import Iterator
from typing import Any

import polars as pl

from vectwin.tools.metric_names import METRIC
from vectwin.tools.report import drawing
from vectwin.tools.report.document import Document
from vectwin.tools.report.drawing import MAX_SERIES, add_legend, labels, written
from vectwin.tools.report.figures import charts
from vectwin.tools.report.grid import Grid, axis_title
from vectwin.tools.report.measures import Measure
from vectwin.tools.report.views import View, choose_views, spread

MAX_PANELS, MAX_CLASSES = 3, 6
_DRAWN_OF_A_CLASS = ("tasks.completion_rate", "tasks.mean_delay_s", "tasks.mean_energy_j")
"""Only the first also has its difference drawn."""
_DRAWN_WITH_DIFFERENCES = (
    *("tasks.completion_rate", "tasks.mean_delay_s", "tasks.mean_energy_j", "tasks.mean_cost"),
    *("fairness.jain_index", "dispatch.total_profit", "dispatch.response_rate"),
    *("grid.average_profit", "grid.overall_profit", "grid.pickup", "grid.response_rate"),
)
_DRAWN = (
    *_DRAWN_WITH_DIFFERENCES,
    *("tasks.mean_reward", "fairness.p10_completion_rate", "rsu_load.mean", "rsu_load.max"),
    *("dispatch.detour_s", "dispatch.mean_approach_m"),
)


class SweepFigures:
    """Its tables are `means` or `paired_differences`, with the number of seeds `planned`."""

    def __init__(self, page: Document, runs: pl.DataFrame, grid: Grid) -> None:
        self._page, self._runs, self._grid = page, runs, grid
        self._views, left_out = choose_views(runs, grid)
        if left_out:
            page.warnings.append(
                f"The figures show {' and '.join(left_out)}; the tables have all. "
                "To draw others, choose them with --where KEY=VALUE."
            )

    def measures(self, table: pl.DataFrame, measures: list[Measure], paired: bool) -> None:
        drawn: tuple[str, ...] = _DRAWN_WITH_DIFFERENCES if paired else _DRAWN
        classes = list(dict.fromkeys(m.task_class for m in measures if m.task_class))
        if classes:
            drawn = _DRAWN_OF_A_CLASS[:1] if paired else _DRAWN_OF_A_CLASS
            measures = [m for m in measures if m.task_class in classes[:MAX_CLASSES]]
        if len(classes) > MAX_CLASSES and not paired:
            self._page.warnings.append(
                f"The figures show the first {MAX_CLASSES} of {len(classes)} classes; "
                "the tables have all."
            )
        for measure in measures:
            if measure.overall in drawn or METRIC.match(measure.key):
                scaled = pl.col("mean", "margin") * measure.scale
                self._measure(
                    table.filter(metric=measure.key).with_columns(scaled), measure, paired
                )

    def _measure(self, table: pl.DataFrame, measure: Measure, paired: bool) -> None:
        series, title = self._grid.series, textwrap.fill(measure.title(paired), 32)
        name = measure.stem + "-difference" * paired
        whose = f" of {measure.task_class.name}" if measure.task_class else ""
        caption = f"{measure.name}{whose}{', paired difference' * paired}."
        if measure.task_class:
            title = f"{labels([measure.task_class.name])[0]}:\n{title}"
        if paired:
            title += f",\nless that of {self._grid.baseline_label}"
        for view, ending, text, rows in self._each_view(table, "Intervals are 95%."):
            height_in = drawing.HEIGHT_IN
            if view.x and not view.numeric:
                row_in = 0.12 + 0.09 * (rows[series].n_unique() if series else 1)
                height_in = 0.6 + 0.15 * paired + max(row_in * rows[view.x].n_unique(), 1)
            with self._page.figure(name + ending, caption + text, height_in=height_in) as drawn:
                axes, order = drawn.subplots(), self._order(view, series)
                if not view.x:
                    charts.plot_seeds(axes, self._runs[measure.key] * measure.scale, rows, title)
                    continue
                if view.numeric:
                    entries = drawing.plot_means(axes, rows, view.x, series, order)
                    axes.set(xlabel=axis_title(view.x), ylabel=title)
                else:
                    entries = drawing.plot_categories(axes, rows, view.x, series, order)
                    axes.set(xlabel=title, ylabel=axis_title(view.x))
                if paired:
                    (axes.axhline if view.numeric else axes.axvline)(0, c="0.4", lw=0.6, zorder=1)
                if series:
                    add_legend(drawn, entries, axis_title(series))

    def delays(self, table: pl.DataFrame, percentiles: list[Measure]) -> None:
        intervals = "Bands are the 95% intervals of the percentiles."
        for view, ending, text, rows in self._each_view(table, intervals):
            panels, lines = self._panels(view, rows)
            caption, entries = charts.DELAY_CAPTION + text, {}
            with self._page.figure(f"delays{ending}", caption, _width_in(panels)) as drawn:
                row = drawn.subplots(1, len(panels), sharey=True, squeeze=False)[0]
                for axes, (title, panel) in zip(row, panels.items(), strict=True):
                    curves = _split(panel, lines, self._order(view, lines))
                    for number, (label, curve) in enumerate(curves.items()):
                        if curve["n"].sum():
                            entries[label] = charts.plot_delays(axes, curve, percentiles, number)
                    axes.set(title=title, **charts.DELAY_AXES)
                    axes.label_outer()
                if lines:
                    add_legend(drawn, entries, axis_title(lines))

    def drops(self, table: pl.DataFrame, causes: list[Measure]) -> None:
        texts = charts.DROPS_CAPTION, charts.DROPS_LABEL, "The 95% interval is of the total."
        self._stacked("drops", table, causes, *texts)

    def places(self, table: pl.DataFrame, places: list[Measure]) -> None:
        texts = charts.PLACES_CAPTION, charts.PLACES_LABEL, "The table has the intervals."
        self._stacked("places", table, places, *texts)

    def _stacked(
        self, name: str, table: pl.DataFrame, shares: list[Measure],
        caption: str, label: str, intervals: str,
    ) -> None:  # fmt: skip
        for view, ending, text, rows in self._each_view(table, intervals, "A bar with †"):
            panels, lines = self._panels(view, rows)
            values = spread(view.shown[lines], MAX_SERIES) if lines else []
            size_in = _width_in(panels), 0.9 + 0.24 * (max(len(values), 4) if lines else 1)
            with self._page.figure(name + ending, caption + text, *size_in) as drawn:
                row = drawn.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
                for axes, (title, panel) in zip(row, panels.items(), strict=True):
                    entries = charts.plot_shares(axes, _split(panel, lines, values), shares)
                    axes.set(title=title, xlabel=label)
                row[0].set(xlim=(0, None), ylabel=axis_title(lines) if lines else "")
                add_legend(drawn, entries)

    def _each_view(
        self, table: pl.DataFrame, intervals: str, mark: str = "A hollow marker"
    ) -> Iterator[tuple[View, str, str, pl.DataFrame]]:
        """With the end of its file names, the end of its captions, and its rows of `table`."""
        table = table.with_columns(partial=pl.col("n") < pl.col("planned"))
        for number, view in enumerate(self._views, 1):
            if (rows := view.rows(table))["n"].sum():
                held = ", ".join(f"{axis} = {written(value)}" for axis, value in view.held.items())
                text = f" With {held}." if held else ""
                text += f" {intervals}" if (rows["n"] > 1).any() else " One seed: no intervals."
                if (rows["partial"] & (rows["n"] > 0)).any():
                    text += f" {mark} lacks some seeds."
                yield view, f"-{number}" * (len(self._views) > 1), text, rows

    def _order(self, view: View, axis: str | None) -> list[Any]:
        """Where the styles suffice, a value has the same one in every view."""
        if not axis:
            return []
        every = self._grid.values[axis]
        return every if len(every) <= MAX_SERIES else spread(view.shown[axis], MAX_SERIES)

    def _panels(self, view: View, rows: pl.DataFrame) -> tuple[dict[str, pl.DataFrame], str | None]:
        """The rows of a few values of x by their titles, and the axis that varies in each."""
        if not view.x or not self._grid.series:
            return {"": rows}, view.x
        title = axis_title(view.x) + (": " if view.numeric else ":\n")
        panels = _split(rows, view.x, spread(view.shown[view.x], MAX_PANELS))
        return {title + label: panel for label, panel in panels.items()}, self._grid.series


def _split(table: pl.DataFrame, axis: str | None, values: list[Any]) -> dict[str, pl.DataFrame]:
    """By the labels of the `values`."""
    if not axis:
        return {"": table}
    parts = (table.filter(pl.col(axis) == pl.lit(value)) for value in values)
    return dict(zip(labels(values), parts, strict=True))


def _width_in(panels: dict[str, pl.DataFrame]) -> float:
    return drawing.PAGE_IN if len(panels) > 1 else drawing.COLUMN_IN
