"""Figures 4 to 6 of the offloading paper, under its own model and under ours."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vectwin.tools.report.drawing import PAGE_IN, add_legend, figure, plot_means
from vectwin.tools.report.intervals import means
from vectwin.tools.reproduce.claims import Claim, change, judge, where
from vectwin.tools.sweep import store
from vectwin.tools.training.trainer import read_log

MAPS = {"paper": "road", "urban": "helsinki"}
"""Each preset's: the paper's own two-way road, and real streets."""
OURS, LITERAL, AGENTS = "fl-mad3qn", "fl-mad3qn-literal", "fl-mad3qn-retrained"
RIVALS, UNFEDERATED = ["fl-dqn", "ddpg"], ["mad3qn", "madqn"]
POLICIES = [OURS, *RIVALS, LITERAL, "local", "full", "greedy"]
RATE = "tasks.rate_per_s"
CENTRE = {"vehicles": 50, "rsus": 8, "rsu.radius_m": 300.0, RATE: 3.0}
RSUS, FLEETS = [6, 8, 10], list(range(10, 101, 10))
RADII_M = [100.0, 150.0, 200.0, 250.0, 300.0]
ARRIVALS = range(100, 501, 100)
PERIODS_S = {"episode": 10, "second": 1}
"""The paper's arrival rate has no unit, so it is read both ways, for the whole fleet."""


def _rate(arrivals: int, period: str) -> float:
    return arrivals / PERIODS_S[period] / CENTRE["vehicles"]


def sweep(quick: bool) -> dict[str, Any]:
    rates = [_rate(arrivals, period) for period in PERIODS_S for arrivals in ARRIVALS]
    policies = [policy for policy in POLICIES if not quick or policy != LITERAL]
    lines = {RATE: rates, "vehicles": FLEETS, "rsus": RSUS, "rsu.radius_m": RADII_M}
    grids: list[dict[str, Any]] = [{"offload": policies, axis: lines[axis]} for axis in lines]
    grids += [{"offload": UNFEDERATED}] + [{"offload": [AGENTS], "rsus": RSUS}] * (not quick)
    seeds = [1, 2] if quick else [1, 2, 3]
    # Each radius gets the sites that suit it, and not those of the default radius.
    fixed = {"dispatch": "none", "duration": 30.0 if quick else 120.0, "rsu.replan": True}
    file: dict[str, Any] = {
        "base": CENTRE | fixed,
        "grid": [{"preset": [p], "map": [MAPS[p]], "seed": seeds} | g for p in MAPS for g in grids],
    }
    training = {
        "episodes": 600,
        "each": ["preset", "map", "seed"],
        "training.lap_episodes": 20,
        "training.min_load": min(rates) / CENTRE[RATE],
        "training.max_load": max(rates) / CENTRE[RATE],
        "training.leased_episodes": 0.0,
    }
    trainings = dict.fromkeys([OURS, *RIVALS, *UNFEDERATED], training) | {
        LITERAL: training | {"algo": OURS, "learner.local_keep": 0.995, "learner.target_keep": 0.0},
        AGENTS: training | {"algo": OURS, "each": ["preset", "map", "seed", "rsus"]},
    }
    return file if quick else file | {"train": trainings}


def claims(runs: pl.DataFrame) -> Iterator[Claim]:
    runs = _with_delays(runs)
    learners = [learner for learner in (OURS, LITERAL) if learner in runs["offload"]]
    for preset in MAPS:
        for learner in learners:
            for text, metric, point, figures in _claimed():
                for rival, paper in figures.items():
                    at = CENTRE | point | {"preset": preset, "offload": rival}
                    gains = change(runs, metric, at, {"offload": learner})
                    yield judge(f"{preset}, {learner}", f"{text}, against {rival}", paper, gains)


def _with_delays(runs: pl.DataFrame) -> pl.DataFrame:
    """A mean delay over no completed task is no figure."""
    return runs.with_columns(pl.when(pl.col("tasks.completed") > 0).then("tasks.mean_delay_s"))


def _claimed() -> Iterator[tuple[str, str, dict[str, Any], dict[str, float | None]]]:
    def against(*figures: float) -> dict[str, float | None]:
        return dict(zip(RIVALS, figures, strict=True))

    yield "Fig. 4a: reward", "tasks.mean_reward", {}, dict.fromkeys(UNFEDERATED)
    for period in PERIODS_S:
        at, point = f"at 300 tasks per {period}", {RATE: _rate(300, period)}
        yield f"Fig. 5a: tasks completed {at}", "tasks.completed", point, against(18.06, 58.29)
        yield f"Fig. 5b: delay {at}", "tasks.mean_delay_s", point, against(-10.12, -18.20)
        busy = f"Fig. 5c: energy at 500 tasks per {period}"
        yield busy, "tasks.energy_j", {RATE: _rate(500, period)}, against(-9.08, -13.72)
        yield f"Fig. 5d: reward {at}", "tasks.mean_reward", point, against(18.25, 38.78)
    most, fleets = {"vehicles": 100}, {"vehicles": FLEETS}
    yield "Fig. 6a: completion with 50 vehicles", "tasks.completion_rate", {}, against(12.91, 12.91)
    yield "Fig. 6b: delay with 100 vehicles", "tasks.mean_delay_s", most, against(-11, -11)
    yield "Fig. 6c: energy over all fleets", "tasks.energy_j", fleets, against(-15.78, -24.03)
    yield "Fig. 6d: reward with 100 vehicles", "tasks.mean_reward", most, against(21, 21)


def draw(runs: pl.DataFrame, sweep_folder: Path, folder: Path) -> None:
    runs = _with_delays(runs).with_columns(
        completed=100 * pl.col("tasks.completion_rate"),
        energy=pl.col("tasks.energy_j") / 1000,
        fleet_rate=pl.col(RATE) * pl.col("vehicles"),
    )
    for period, period_s in PERIODS_S.items():
        line = where(runs, CENTRE | {RATE: [_rate(n, period) for n in ARRIVALS]})
        line = line.with_columns(x=pl.col("fleet_rate") * period_s)
        _draw_line(line, f"Tasks per {period}, whole fleet", folder / f"figure-5-per-{period}")
    for axis, values, label, name in (
        ("vehicles", FLEETS, "Vehicles", "figure-6"),
        ("rsus", RSUS, "RSUs", "rsus"),
        ("rsu.radius_m", RADII_M, "RSU radius (m)", "radius"),
    ):
        line = where(runs, CENTRE | {axis: values}).with_columns(x=pl.col(axis))
        _draw_line(line, label, folder / name)
    if AGENTS in runs["offload"]:
        _draw_curves(_curves(sweep_folder), folder)


def _draw_line(runs: pl.DataFrame, label: str, stem: Path) -> None:
    metrics = {
        "completed": "Completed (%)",
        "tasks.mean_delay_s": "Mean delay (s)",
        "energy": "Total energy (kJ)",
        "tasks.mean_reward": "Mean reward",
    }
    table = means(runs, ["preset", "offload", "x"], list(metrics))
    with figure(stem, PAGE_IN, 3.8) as drawn:
        for preset, row in zip(MAPS, drawn.subplots(2, 4, sharex=True), strict=True):
            for metric, axes in zip(metrics, row, strict=True):
                rows = where(table, {"preset": preset, "metric": metric})
                entries = plot_means(axes, rows, "x", "offload", POLICIES)
                axes.set_ylabel(metrics[metric])
            row[0].set_ylim(-3, 103)  # which an interval over few seeds can pass
            row[0].set_title(f"{preset} on {MAPS[preset]}", loc="left", fontweight="bold")
        drawn.supxlabel(label)
        add_legend(drawn, entries)


def _curves(sweep_folder: Path) -> pl.DataFrame:
    """The held-out reward of each training after each lap."""
    plan, rows = store.read_plan(sweep_folder), {}
    for entry in plan.runs:
        point = dict(zip(plan.axes, entry.point, strict=True))
        agents = point["rsus"] if point["offload"] == AGENTS else CENTRE["rsus"]
        for key in entry.trainings:
            rows[key, point["offload"]] = (point["preset"], point["offload"], f"{agents} agents")
    curves = [
        (*names, lap.episodes, lap.held_out)
        for (key, _), names in rows.items()
        for lap in read_log(sweep_folder / store.TRAININGS / key).curve
    ]
    return pl.DataFrame(curves, ["preset", "offload", "agents", "episodes", "reward"], orient="row")


def _draw_curves(curves: pl.DataFrame, folder: Path) -> None:
    learners = [OURS, *UNFEDERATED, LITERAL]
    for name, policies, series, order in (
        ("figure-4a", learners, "offload", learners),
        ("figure-4b", [AGENTS], "agents", [f"{count} agents" for count in RSUS]),
    ):
        table = means(
            where(curves, {"offload": policies}), ["preset", series, "episodes"], ["reward"]
        )
        with figure(folder / name, PAGE_IN) as drawn:
            for preset, axes in zip(MAPS, drawn.subplots(1, 2), strict=True):
                rows = where(table, {"preset": preset})
                entries = plot_means(axes, rows, "episodes", series, order)
                axes.set(xlabel="Episodes", ylabel="Mean reward on held-out seeds")
                axes.set_title(f"{preset} on {MAPS[preset]}", loc="left", fontweight="bold")
            add_legend(drawn, entries)
