"""How offloading policies degrade as their observations age, with 95% intervals over seeds.

python examples/stale_observations.py                            # the figure in the docs
python examples/stale_observations.py --seeds 2 --duration 6     # short

It prints a table, and draws stale-observations.png and .pdf. No policy is retrained.
"""

from itertools import product
from multiprocessing import Pool
from pathlib import Path

import polars as pl
import typer

from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.report.figures.drawing import PAGE_IN, add_legend, figure, plot_means
from vectwin.tools.report.intervals import mean_and_margin
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.runs.traces import cached_trace

POLICIES = ("greedy", "priced", "fl-mad3qn", "fl-mad3qn-plus")
AGES_S = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
METRICS = {"dropped": "Covered tasks dropped, %", "reward": "Mean reward"}


def measure(choices):
    """Every policy at every age, on one seed's traffic and tasks."""
    scenario = build_scenario(choices | {"dispatch": "none", "sumo": "libsumo", "in_process": True})
    scenario, rows = scenario.changed({"traffic.trace": cached_trace(scenario)}), []
    for policy, age_s in product(POLICIES, AGES_S):
        aged = scenario.changed({"offload": policy, "imperfect.observation_age_s": age_s})
        tasks = run_scenario(aged)["tasks"]
        dropped = 100 * (1 - tasks["covered_completion_rate"])
        rows.append((policy, age_s, dropped, tasks["mean_reward"]))
    return pl.DataFrame(rows, ["policy", "age_s", *METRICS], orient="row")


def intervals(runs, metric):
    groups = runs.group_by("policy", "age_s", maintain_order=True)
    rows = [(*point, *mean_and_margin(seeds[metric].to_list())) for point, seeds in groups]
    return pl.DataFrame(rows, ["policy", "age_s", "mean", "margin"], orient="row")


def main(map: str = "helsinki", preset: str = "rush", seeds: int = 10, duration: float = 300.0):
    base = {"map": map, "preset": preset, "duration": duration}
    with Pool() as pool:
        runs = pl.concat(pool.map(measure, [base | {"seed": 1 + n} for n in range(seeds)]))

    print("| Covered tasks dropped, % |", " | ".join(f"{age_s:g} s" for age_s in AGES_S), "|")
    print("|---" * (1 + len(AGES_S)) + "|")
    for (policy,), rows in intervals(runs, "dropped").group_by("policy", maintain_order=True):
        cells = (f"{mean:.1f} ± {margin:.1f}" for mean, margin in rows["mean", "margin"].rows())
        print(f"| `{policy}` |", " | ".join(cells), "|")

    with figure(Path("stale-observations"), PAGE_IN) as drawn:
        for axes, (metric, label) in zip(drawn.subplots(1, 2), METRICS.items(), strict=True):
            entries = plot_means(axes, intervals(runs, metric), "age_s", "policy")
            axes.set(xlabel="Age of the observations, s", ylabel=label)
        add_legend(drawn, entries)


if __name__ == "__main__":
    typer.run(main)
