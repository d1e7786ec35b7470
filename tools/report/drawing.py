"""Figures for a paper's column. Series differ in marker and dashes as well as in colour."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

COLUMN_IN, PAGE_IN, HEIGHT_IN = 3.5, 7.16, 2.4
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#e69f00", "#cc79a7", "#56b4e9", "#777777")
"""Okabe and Ito's, with grey for their yellow."""
FILLS = ("#56b4e9", "#e69f00", "#f0e442", "#009e73", "#ffffff", "#cc79a7", "#bbbbbb", "#d55e00")
"""The lighter of theirs, on which a hatch shows in greyscale."""
MARKERS = "os^DvP<X>p*h"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))
HATCHES = ("", "/////", ".....", "\\\\\\\\\\", "xxxxx", "|||||", "-----", "+++++")
MAX_SERIES = len(MARKERS)
MAX_MARKED = 15
"""A line of more points has a band for its interval, and markers on only some."""
LABEL_LENGTH = 26
_TICK_IN = 0.24

_STYLE: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.labelsize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handlelength": 3,
    "legend.columnspacing": 1.2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "hatch.linewidth": 0.4,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
    "text.parse_math": False,  # a $ in a user's path is a dollar sign
}


@contextmanager
def figure(
    stem: Path, width_in: float = COLUMN_IN, height_in: float = HEIGHT_IN
) -> Iterator[Figure]:
    """A figure to draw on, which is then saved as `stem` with .png and with .pdf."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        drawn = Figure((width_in, height_in), layout="constrained")
        yield drawn
        stem.parent.mkdir(parents=True, exist_ok=True)
        drawn.savefig(f"{stem}.png")
        drawn.set_layout_engine("none")  # it is laid out by now, and that is half of the work
        drawn.savefig(f"{stem}.pdf", metadata={"CreationDate": None})


def line_style(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": MARKERS[number % len(MARKERS)],
        "linestyle": DASHES[number % len(DASHES)],
    }


def fill_style(number: int) -> dict[str, Any]:
    return {
        "facecolor": FILLS[number % len(FILLS)],
        "hatch": HATCHES[(number + number // len(FILLS)) % len(HATCHES)],
        "edgecolor": "black",
        "linewidth": 0.4,
    }


def written(value: object) -> str:
    """A setting's value as text."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value).lower() if isinstance(value, bool) else str(value) or '""'


def labels(values: Sequence[object]) -> list[str]:
    """Short and distinct. A long path keeps its end."""
    texts = [" ".join(written(value).split()) for value in values]
    short = [t if len(t) <= LABEL_LENGTH else "…" + t[1 - LABEL_LENGTH :] for t in texts]
    if len(set(short)) == len(short):
        return short
    return [f"{number}: {text}" for number, text in enumerate(short, 1)]


def add_legend(drawn: Figure, entries: Mapping[str, Line2D | Patch], title: str = "") -> None:
    """Above the plots, where it hides nothing. The figure grows to make room."""
    width_in, height_in = drawn.get_size_inches()
    entry_in = 0.5 + 0.058 * max(map(len, entries), default=0)
    rows = -(-len(entries) // max(int(width_in / entry_in), 1))
    if not rows:
        return
    drawn.set_size_inches(width_in, height_in + 0.15 * (rows + bool(title)))
    drawn.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=-(-len(entries) // rows),
        title=title or None,
        title_fontsize=7,
    )


def plot_means(
    axes: Axes,
    table: pl.DataFrame,
    x: str,
    series: str | None = None,
    order: Sequence[object] = (),
) -> dict[str, Line2D]:
    """Draw the `mean` and `margin` of one metric over the numbers in `x`, a line for each series.

    A series takes its style from its place in `order`, so that it can keep it across figures.
    A point is hollow where the table has a true `partial`. Returns the entries for `add_legend`.
    """
    entries = {}
    for label, style, rows in _series(table, series, order):
        rows = rows.sort(x)
        at, (mean, margin) = rows[x].to_numpy(), rows["mean", "margin"].to_numpy().T
        every = 1 if len(rows) <= MAX_MARKED else len(rows) // 8
        (entries[label],) = axes.plot(at, mean, markevery=every, **style)
        if every == 1:
            axes.errorbar(at, mean, margin, **_whiskers(style))
        else:
            band = {"color": style["color"], "alpha": 0.18, "linewidth": 0}
            axes.fill_between(at, mean - margin, mean + margin, **band)
        _hollow(axes, rows, at, mean, style)
    _fit_ticks(axes, np.unique(table[x].to_numpy()))
    return entries


def _fit_ticks(axes: Axes, values: Any) -> None:
    """Ticks at the sorted `values` if there is room, on a log scale if they grow by factors."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    places = values
    if len(values) > 2 and low > 0 and high >= 50 * low and middle <= high / 5:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        places = np.log(values)
    elif values.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    width_in = axes.bbox.width / axes.figure.dpi
    if np.all(np.diff(places) * width_in >= np.ptp(places) * _TICK_IN):
        axes.set_xticks(values, [f"{value:g}" for value in values])


def plot_categories(
    axes: Axes,
    table: pl.DataFrame,
    category: str,
    series: str | None = None,
    order: Sequence[object] = (),
) -> dict[str, Line2D]:
    """As `plot_means`, for a column of names. They go down the side, with the means across."""
    names, entries = table[category].unique(maintain_order=True).to_list(), {}
    lines = list(_series(table, series, order))
    for number, (label, style, rows) in enumerate(lines):
        shift = 0.8 * ((number + 0.5) / len(lines) - 0.5)
        at = np.array([names.index(name) for name in rows[category]]) + shift
        mean, margin = rows["mean", "margin"].to_numpy().T
        (entries[label],) = axes.plot(mean, at, style["marker"], color=style["color"])
        axes.errorbar(mean, at, xerr=margin, **_whiskers(style))
        _hollow(axes, rows, mean, at, style)
    name_rows(axes, labels(names))
    return entries


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the heights 0, 1, ... from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _series(
    table: pl.DataFrame, series: str | None, order: Sequence[object]
) -> Iterator[tuple[str, dict[str, Any], pl.DataFrame]]:
    if series is None:
        yield "", line_style(0), table
        return
    order = order or table[series].unique(maintain_order=True).to_list()
    for number, (value, label) in enumerate(zip(order, labels(order), strict=True)):
        if len(own := table.filter(pl.col(series) == pl.lit(value))):
            yield label, line_style(number), own


def _whiskers(style: dict[str, Any]) -> dict[str, Any]:
    return {"fmt": "none", "ecolor": style["color"], "elinewidth": 0.7, "capsize": 1.5}


def _hollow(axes: Axes, rows: pl.DataFrame, x: Any, y: Any, style: dict[str, Any]) -> None:
    if "partial" in rows.columns and (partial := rows["partial"].to_numpy()).any():
        axes.plot(
            x[partial], y[partial], style["marker"], c=style["color"], mfc="white", ms=5, zorder=3
        )
