"""The charts of delays, drops and seeds, from the `means` of one run or of many."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from vectwin.tools.report.drawing import COLOURS, fill_style, line_style, name_rows
from vectwin.tools.report.measures import COMPLETION, DROPPED, Measure
from vectwin.twin.runtime.arrays import Floats

DELAY_AXES: dict[str, Any] = {
    "xlabel": "Delay (s)",
    "ylabel": "Tasks completed within it (%)",
    "xlim": (0, None),
    "ylim": (0, 102),
}
DELAY_CAPTION = "Share of the ended tasks that completed within a delay. Drops make up the rest."
DROPS_CAPTION = "Why tasks were dropped."
DROPS_LABEL = "Dropped (% of ended tasks)"
PLACES_CAPTION = "Where tasks were sent."
PLACES_LABEL = "Tasks (%)"


def plot_delays(
    axes: Axes, table: pl.DataFrame, percentiles: Sequence[Measure], number: int
) -> Line2D:
    """A curve through the mean percentiles, up to the completion rate. Returns a legend entry."""
    rows = {metric: values for metric, *values in table["metric", "mean", "margin"].rows()}
    delay_s, margin_s = np.array([rows[measure.key] for measure in percentiles], float).T
    completed = rows[COMPLETION][0] or 0
    percent = np.array([completed * float(measure.name) for measure in percentiles])
    style = line_style(number)
    axes.fill_betweenx(
        percent, delay_s - margin_s, delay_s + margin_s, color=style["color"], alpha=0.18, lw=0
    )
    face = "white" if "partial" in table.columns and table["partial"].any() else style["color"]
    axes.plot(delay_s, percent, markevery=(number % 2, 2), mfc=face, **style)
    return Line2D([], [], **style)


def plot_stacks(axes: Axes, names: list[str], parts: Mapping[str, Floats]) -> dict[str, Patch]:
    """A bar for each name, in which the `parts` follow each other. Returns the legend's entries."""
    left, entries = np.zeros(len(names)), {}
    for number, (part, widths) in enumerate(parts.items()):
        axes.barh(range(len(names)), widths, 0.7, left, **fill_style(number))
        entries[part], left = Patch(**fill_style(number)), left + widths
    name_rows(axes, names)
    return entries


def plot_shares(
    axes: Axes, bars: dict[str, pl.DataFrame], shares: Sequence[Measure]
) -> dict[str, Patch]:
    """A bar of stacked shares for each table. One of drops has the interval of their total."""

    def column(key: str, name: str) -> Floats:
        values = [(table.filter(metric=key)[name] * 100).first() for table in bars.values()]
        return np.array(values, float)

    parts = {share.name: np.nan_to_num(column(share.key, "mean")) for share in shares}
    entries = plot_stacks(axes, list(bars), parts)
    at, left = np.arange(len(bars)), np.sum(list(parts.values()), axis=0)
    axes.errorbar(
        left, at, xerr=column(DROPPED, "margin"), fmt="none", c="black", lw=0.8, capsize=2
    )
    for row, table in enumerate(bars.values()):
        if table["partial"].any():
            mark = " †" if table["n"].sum() else " no result"
            axes.annotate(mark, (left[row], row), va="bottom" if table["n"].sum() else "center")
    return entries


def plot_seeds(axes: Axes, values: pl.Series, row: pl.DataFrame, title: str) -> None:
    """With only the seed to vary: how the runs are spread, and their mean with its interval."""
    mean, margin = row["mean", "margin"].to_numpy()[0]
    ordered = np.sort(values.drop_nulls().to_numpy())
    percent = np.linspace(0, 100, len(ordered) + 1)
    axes.step([ordered[0], *ordered], percent, where="post", c=COLOURS[0], label="Seeds")
    axes.axvline(mean, c="black", ls="--", lw=0.8, label="Mean")
    if len(ordered) > 1:
        axes.axvspan(mean - margin, mean + margin, color="0.87", zorder=0, label="Its 95% interval")
    axes.set(xlabel=title, ylabel="Seeds at or below it (%)")
    axes.figure.legend(loc="outside upper center", ncols=3)
