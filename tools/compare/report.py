"""A comparison's page, with its tables and figures."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path

import msgspec
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vectwin.tools.compare.entrants import Entrant
from vectwin.tools.compare.standings import Interval, Row, Standing
from vectwin.tools.compare.suite import SUITE, VERSION
from vectwin.tools.compare.sweep_file import FULL, Size
from vectwin.tools.report import drawing
from vectwin.tools.report.document import Document

CLOSEST = 5
"""So many built-in policies are in the figure of paired differences."""
_COLUMNS = (
    "Fewer drops are paired by seed, against the best other built-in policy in each scenario. "
    "The gap is the drop rate less the bound. Times are of the wall clock."
)


def write_page(
    folder: Path, size: Size, entrants: Sequence[Entrant], rows: list[Row],
    overall: list[Standing], bounds: dict[str, float],
) -> None:  # fmt: skip
    page = Document(folder, "Offloading policies compared")
    page.facts["Suite"] = f"version {VERSION}, with {len(SUITE)} scenarios"
    page.facts["Runs"] = f"{size.duration_s:g} s each, on seeds {size.seeds[0]} to {size.seeds[-1]}"
    page.facts["Intervals"] = "95% over the seeds. All policies meet the same traffic and tasks"
    page.facts["Bound"] = "a drop rate that no policy can beat, even with full foresight"
    if size != FULL:
        page.warnings.append("These runs are too few and too short to quote. Leave out --quick.")
    own = {entrant.policy for entrant in entrants if not entrant.built_in}

    page.section("Over the suite")
    page.table(
        "overall", f"Means over the scenarios. {_COLUMNS}", as_text(overall), 1, _numbers(overall)
    )
    page.table(
        "drop_rates", "Tasks dropped, in % of all.", drop_table(rows, overall, bounds), 1,
        _numbers(rows),
    )  # fmt: skip

    page.section("Figures")
    caption = "Tasks dropped, with 95% intervals over the seeds. The dashed line is the bound."
    with page.figure("drop_rates", caption, *_size_in(overall)) as figure:
        panels = _plot(figure, rows, overall, own, attrgetter("drop_rate", "ci95"))
        figure.supxlabel("Dropped (% of tasks)")
        for name, axes in panels.items():
            axes.axvline(100 * bounds[name], c="black", ls="--", lw=0.8)
            axes.set_xlim(left=0)
    leading = [each for each in overall if each.policy not in own][:CLOSEST]
    shown = [each for each in overall if each.policy in own or each in leading]
    caption = "The leading policies against the best other built-in one, with paired 95% intervals."
    with page.figure("paired", caption, *_size_in(shown)) as figure:
        panels = _plot(figure, rows, shown, own, attrgetter("fewer_drops", "fewer_drops_ci95"))
        figure.supxlabel("Fewer drops (%)")
        for axes in panels.values():
            axes.axvline(0, c="black", lw=0.8)

    for name in bounds:
        case = [row for row in rows if row.scenario == name]
        page.section(name, f"{SUITE[name].about}. The bound is {100 * bounds[name]:.1f}%.")
        page.table(name, f"The scenario {name}. {_COLUMNS}", as_text(case), 1, _numbers(case))
    page.write_page()


def _percent(mean: float, ci95: Interval, sign: str = "") -> str:
    return f"{100 * mean:{sign}z.1f} ± {100 * (ci95[1] - mean):.1f}".replace("-", "\N{MINUS SIGN}")


def as_text(rows: Sequence[Standing]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "Policy": row.label,
            "Rank": f"{row.rank:.1f}".removesuffix(".0" * isinstance(row, Row)),
            "Dropped, %": _percent(row.drop_rate, row.ci95),
            "Fewer drops, %": _percent(row.fewer_drops, row.fewer_drops_ci95, "+"),
            "Gap, points": _percent(row.gap_to_bound, row.gap_ci95),
            "Energy, J": f"{row.mean_energy_j:.2f}",
            "Decision, µs": f"{1e6 * row.decision_s:,.1f}",
        }
        for row in rows
    )


def drop_table(rows: list[Row], overall: list[Standing], bounds: dict[str, float]) -> pl.DataFrame:
    cells = {(row.policy, row.scenario): _percent(row.drop_rate, row.ci95) for row in rows}
    lines = [[each.label, *(cells[each.policy, name] for name in bounds)] for each in overall]
    lines.insert(0, ["(bound)", *(f"{100 * bound:.1f}" for bound in bounds.values())])
    return pl.DataFrame(lines, ["Policy", *bounds], orient="row")


def _numbers(rows: Sequence[Standing]) -> pl.DataFrame:
    """With a column for each end of an interval."""
    table = pl.DataFrame(msgspec.json.decode(msgspec.json.encode(rows)))
    return table.select(
        pl.col(name).list.to_struct(fields=[f"{name}_low", f"{name}_high"]).struct.unnest()
        if name.endswith("ci95")
        else name
        for name in table.columns
    )


def _size_in(shown: list[Standing]) -> tuple[float, float]:
    return drawing.PAGE_IN, 1.3 + 0.28 * len(shown)


def _plot(
    figure: Figure, rows: list[Row], shown: list[Standing], own: set[str],
    estimate: Callable[[Row], tuple[float, Interval]],
) -> dict[str, Axes]:  # fmt: skip
    """A panel for each scenario, in which a user's policies stand out."""
    grid = figure.subplots(2, -(-len(SUITE) // 2), sharey=True, squeeze=False)
    panels = dict(zip(SUITE, grid.flat, strict=False))
    heights = {each.policy: height for height, each in enumerate(shown)}
    for row in (row for row in rows if row.policy in heights):
        (mean, ci95), is_own = estimate(row), row.policy in own
        panels[row.scenario].errorbar(
            100 * mean, heights[row.policy], xerr=100 * (ci95[1] - mean),
            fmt="D" if is_own else "o", c=drawing.COLOURS[is_own], ms=3, capsize=1.5,
        )  # fmt: skip
    for name, axes in panels.items():
        axes.set_title(name)
        drawing.name_rows(axes, drawing.labels([each.label for each in shown]))
    return panels
