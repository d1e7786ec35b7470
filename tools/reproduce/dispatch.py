"""Figures 9 to 13 of the dispatch paper, on its own grid."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vectwin.tools import paper_grid
from vectwin.tools.report.drawing import (
    PAGE_IN,
    add_legend,
    figure,
    plot_categories,
    plot_means,
)
from vectwin.tools.report.intervals import means, paired_differences
from vectwin.tools.reproduce.claims import Claim, by_seed, change, judge, where

LEARNERS = ["marddpg-paper", "marddpg"]
POLICIES = ["distance", "greedy", "advantage", *LEARNERS]
FLEETS = list(paper_grid.FLEETS)
MATCHER, THEIRS, OTHERS = "jobs.matcher", "loser-km", ["km-drop", "exact"]
AVERAGE, OVERALL = "grid.average_profit", "grid.overall_profit"
PICKUP, DRIVEN, RESPONSE = "grid.pickup", "grid.driven", "grid.response_rate"
ABOUT = 5.0
"""Points by which a figure may miss the paper's "approximately 100%"."""


def sweep(quick: bool) -> dict[str, Any]:
    seeds = list(range(1, 4 if quick else 6))
    file = {
        "base": {"map": paper_grid.NAME, MATCHER: THEIRS},
        "grid": [
            {"vehicles": FLEETS, "dispatch": POLICIES, "seed": seeds},
            {"vehicles": FLEETS[:1], "dispatch": POLICIES[1:], MATCHER: OTHERS, "seed": seeds},
        ],
    }
    return file if quick else file | {"train": {learner: {} for learner in LEARNERS}}


def claims(runs: pl.DataFrame) -> Iterator[Claim]:
    def above(case: str, text: str, metric: str, point: dict[str, Any], **to: Any) -> Claim:
        return judge(case, text, None, change(runs, metric, {MATCHER: THEIRS} | point, to))

    for policy in POLICIES[1:]:
        for other in OTHERS:
            text = f"Fig. 9: average profit of {policy} with loser-km, against {other}"
            point = {"vehicles": 25, "dispatch": policy, MATCHER: other}
            yield above("matching", text, AVERAGE, point, **{MATCHER: THEIRS})
    for figure_and_metric, metric, policy, rival in (
        ("Fig. 10: average profit", AVERAGE, "greedy", "advantage"),
        ("Fig. 11: overall profit", OVERALL, "advantage", "greedy"),
        ("Fig. 11: overall profit", OVERALL, "advantage", "distance"),
        ("Fig. 12: pickup distance", PICKUP, "advantage", "distance"),
        ("Fig. 13: response rate", RESPONSE, "distance", "greedy"),
    ):
        text = f"{figure_and_metric} of {policy} over all fleets, against {rival}"
        yield above("weights", text, metric, {"dispatch": rival}, dispatch=policy)
    for learner in LEARNERS:
        for figure_and_metric, metric, fleet in (
            ("Fig. 11: overall profit", OVERALL, 25),
            ("Fig. 11: overall profit", OVERALL, 50),
            ("Fig. 12: distance driven", DRIVEN, 50),
            ("Fig. 13: response rate", RESPONSE, 50),
        ):
            text = f"{figure_and_metric} with {fleet} vehicles, against advantage"
            point = {"vehicles": fleet, "dispatch": "advantage"}
            yield above(learner, text, metric, point, dispatch=learner)
        point = {MATCHER: THEIRS, "dispatch": learner, "vehicles": 25}
        doubled = change(runs, OVERALL, point, {"vehicles": 50})
        yield judge(learner, "Fig. 11: overall profit with 50 vehicles, against 25", 60, doubled)
        response = 100 * by_seed(runs, RESPONSE, point | {"vehicles": 50})
        yield judge(learner, "Fig. 13: response rate with 50 vehicles", 100, response, ABOUT)


def draw(runs: pl.DataFrame, sweep_folder: Path, folder: Path) -> None:
    matched = where(runs, {"vehicles": 25, "dispatch": POLICIES[1:]})
    levels = means(matched, ["dispatch", MATCHER], [AVERAGE])
    gains = paired_differences(matched, ["dispatch"], [AVERAGE, OVERALL], MATCHER, THEIRS)
    with figure(folder / "figure-9", PAGE_IN, 2.2) as drawn:
        first, *rest = drawn.subplots(1, 3, sharey=True)
        entries = plot_categories(first, levels, "dispatch", MATCHER, [THEIRS, *OTHERS])
        first.set_xlabel("Average profit")
        for axes, metric, name in zip(
            rest, (AVERAGE, OVERALL), ("Average", "Overall"), strict=True
        ):
            axes.axvline(0, color="black", linewidth=0.6)
            rows = where(gains, {"metric": metric})
            plot_categories(axes, rows, "dispatch", MATCHER, [THEIRS, *OTHERS])
            axes.set_xlabel(f"{name} profit, less loser-km's")
        add_legend(drawn, entries)

    panels = {
        AVERAGE: "Fig. 10: average profit",
        OVERALL: "Fig. 11: overall profit",
        PICKUP: "Fig. 12: cells per pickup",
        DRIVEN: "Fig. 12: cells per vehicle",
        RESPONSE: "Fig. 13: response rate",
    }
    table = means(where(runs, {MATCHER: THEIRS}), ["dispatch", "vehicles"], list(panels))
    with figure(folder / "figures-10-to-13", PAGE_IN, 2.1) as drawn:
        for metric, axes in zip(panels, drawn.subplots(1, len(panels)), strict=True):
            rows = where(table, {"metric": metric})
            entries = plot_means(axes, rows, "vehicles", "dispatch", POLICIES)
            axes.set(xlabel="Vehicles", ylabel=panels[metric], xticks=FLEETS)
        add_legend(drawn, entries)
