"""A plan's page, with its map, figures and tables."""

from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.local_paths import without_folders
from vectwin.tools.maps.figure import INK, draw_map, frame_m
from vectwin.tools.plan.assessment import Assessment
from vectwin.tools.plan.bottleneck import LIMITS
from vectwin.tools.plan.candidates import UNUSED
from vectwin.tools.plan.goal import called
from vectwin.tools.plan.result import Planned, service
from vectwin.tools.plan.search import Scouted, Search
from vectwin.tools.plan.wording import percent, verdict
from vectwin.tools.report import drawing
from vectwin.tools.report.document import Document
from vectwin.twin.runtime.arrays import Floats, Rows

MOST_LABELS = 60
BLUE, RED = drawing.COLOURS[:2]


def write_page(
    folder: Path, scenario: Scenario, sites: Rows, result: Planned, found: Assessment,
    search: Search,
) -> None:  # fmt: skip
    page = Document(folder, f"A plan for {scenario.map.info.name}")
    facts = verdict(result, found, scenario.settings)
    page.facts |= {heading: without_folders(text) for heading, text in facts.items()}
    page.warnings += map(without_folders, result.warnings)
    group = found.weakest[0]

    page.section("The misses that remain")
    west, south, east, north = frame_m(scenario.map)
    aspect = (north - south) / (east - west)
    width_in = drawing.PAGE_IN / max(aspect, 1.0) ** 0.7
    caption = (
        f"The RSUs by their numbers, and the misses among {called(group)} while all are up. "
        "A circle's area follows the misses there, and a triangle's the CPU."
    )
    with page.figure("map", caption, width_in, width_in * aspect + 0.2) as figure:
        missed = search.counts(found.up, group)[1]
        _draw_plan(figure, scenario, sites, result, search.demand.points, missed)
    _add_causes(page, result, found)

    page.section("Cost against service level")
    caption = (
        "Every plan that the twin ran, with all RSUs up. The search's points are means of three "
        "seeds, and the line joins the best. The chosen plan has its interval on the fresh seeds."
    )
    with page.figure("cost", caption, 1.3 * drawing.COLUMN_IN, 2.8) as figure:
        _draw_costs(figure, search.scouted(), result, found)
    tried = pl.DataFrame(
        {
            "cost": each.cost,
            "rsus": int((each.plan != UNUSED).sum()),
            "completion_rate": each.rates[group],
        }
        for each in search.scouted()
    ).sort("cost")
    shown = [
        (f"{cost:,.0f}", f"{count}", f"{100 * rate:.1f}") for cost, count, rate in tried.rows()
    ]
    text = pl.DataFrame(shown, ["Cost", "RSUs", "Completed, %"], orient="row")
    page.table("tried", "The search's points.", text, 0, tried)

    if result.sites:
        page.section("Each site's load, and what its failure costs")
        _add_sites(page, result, found)
    page.write_page()


def _draw_plan(
    figure: Figure, scenario: Scenario, sites: Rows, result: Planned, points: Floats, missed: Floats
) -> None:
    axes = figure.subplots()
    draw_map(axes, scenario.map, signals=False)
    areas = 150 * missed / np.max([missed.max(), 0.02 * missed.sum(), 1])
    axes.scatter(points[:, 0], points[:, 1], areas, c=RED, alpha=0.65, lw=0, zorder=4)
    fills = ["white" if site.built else BLUE for site in result.sites]
    areas = 25 + 110 * sites["cpu_hz"] / sites["cpu_hz"].max(initial=1)
    axes.scatter(sites["x"], sites["y"], areas, c=fills, marker="^", ec=INK, lw=0.7, zorder=6)
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for rsu, site in enumerate(sites if len(sites) <= MOST_LABELS else ()):
        axes.annotate(
            str(rsu), (site["x"], site["y"]), (0, 7), textcoords="offset points", ha="center",
            weight="bold", path_effects=halo, zorder=7,
        )  # fmt: skip
    key = {"missed tasks": Line2D([], [], ls="", marker="o", c=RED, alpha=0.65, ms=6, mew=0)}
    for label, fill in {"new RSU": BLUE, "built already": "white"}.items():
        if fill in fills:
            key[label] = Line2D([], [], ls="", marker="^", c=fill, mec=INK, ms=7)
    drawing.add_legend(figure, key)


def _add_causes(page: Document, result: Planned, found: Assessment) -> None:
    def add(name: str, caption: str, heading: str, shares: dict[str, float]) -> None:
        numbers = pl.DataFrame({heading.lower(): list(shares), "share": list(shares.values())})
        text = pl.DataFrame({
            heading: [each.replace("_", " ") for each in shares],
            "Missed, %": [f"{100 * share:.2f}" for share in shares.values()],
        })  # fmt: skip
        page.table(name, caption, text, 1, numbers)

    drops = sum((Counter(trial.drops) for trial in found.up), Counter[str]())
    tasks = sum(trial.tasks for trial in found.up)
    if drops:
        shares = {cause: count / tasks for cause, count in drops.most_common()}
        add("drops", "All tasks, by the cause of their drop.", "Cause", shares)
    if result.limits:
        caption = "What lifting each limit saves in the twin, where the plan falls most short."
        add("limits", caption, "Limit", {limit: result.limits[limit] for limit in LIMITS})


def _draw_costs(figure: Figure, tried: list[Scouted], result: Planned, found: Assessment) -> None:
    axes, (group, rsu) = figure.subplots(), found.weakest
    costs, rates = np.array(sorted((each.cost, 100 * each.rates[group]) for each in tried)).T
    best = rates >= np.maximum.accumulate(rates)
    axes.plot(costs[best], rates[best], c=BLUE, lw=0.8)
    (dots,) = axes.plot(costs, rates, "o", c=BLUE, mfc="white")
    line = axes.axhline(100 * found.goal.targets[group], c="black", ls="--", lw=0.8)
    key = {"tried": dots, "target": line}
    for case in dict.fromkeys([None, rsu]):
        label, marker = ("chosen", "D") if case is None else ("its worst failure", "v")
        mean, margin = 100 * found.rates(group, case).mean(), 100 * found.margin(group, case)
        key[label] = axes.errorbar(result.cost, mean, margin, fmt=marker, c=RED, capsize=2).lines[0]
    axes.set(xlabel="Cost", ylabel=f"Completed (% of {drawing.labels([called(group)])[0]})")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params("x", nbins=5)
    drawing.add_legend(figure, key)


def _add_sites(page: Document, result: Planned, found: Assessment) -> None:
    group = found.weakest[0]
    losses = [found.loss(group, site.rsu) for site in result.sites]
    worst = sorted(result.sites, key=lambda site: -losses[site.rsu])[:MOST_LABELS]
    caption = "The sites whose failure costs most come first."
    with page.figure("sites", caption, drawing.PAGE_IN, 0.7 + 0.16 * len(worst)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        left.barh(range(len(worst)), [100 * site.cpu_load for site in worst], color=BLUE)
        right.barh(range(len(worst)), [100 * losses[site.rsu] for site in worst], color=RED)
        left.set(xlabel="CPU load (%)", xlim=(0, 100))
        right.set_xlabel("Completion rate lost while it is down (points)")
        names = [f"{site.rsu}: {site.name}".removesuffix(f": RSU {site.rsu}") for site in worst]
        left.set_ylabel("RSU")
        for axes in (left, right):
            drawing.name_rows(axes, [name[: drawing.LABEL_LENGTH] for name in names])
    text = pl.DataFrame(
        {
            "RSU": str(site.rsu),
            "Name": site.name + " (built)" * site.built,
            "CPU, GHz": f"{site.cpu_ghz:g}",
            "Cost": f"{site.cost:,.0f}",
            "CPU load, %": f"{100 * site.cpu_load:.0f}",
            "Vehicles in range": f"{site.vehicles:.1f}",
            "Completed while down, %": percent(service(found, group, site.rsu)),
            "Lost, points": f"{100 * losses[site.rsu]:z.1f}",
            "Seeds": str(len(found.down[site.rsu])),
        }
        for site in result.sites
    )
    numbers = pl.DataFrame(msgspec.to_builtins(result.sites)).with_columns(loss=pl.Series(losses))
    caption = (
        f"Failures are for {called(group)}, with the RSU down for a whole run. Each is paired with "
        "the run of the same seed, and has an interval if it ran on all seeds."
    )
    page.table("sites", caption, text, 2, numbers)
