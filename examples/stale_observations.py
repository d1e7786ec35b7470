"""How offloading policies degrade as their observations age, with 95% intervals over seeds.

python examples/stale_observations.py --seeds 5                  # the figure in the docs
python examples/stale_observations.py --seeds 2 --duration 6     # short

It prints a table, and draws stale-observations.png and .pdf. No policy is retrained.
"""

from itertools import product
from multiprocessing import Pool

import numpy as np
import typer
from matplotlib.figure import Figure

from vectwin.tools import api

POLICIES = {
    "greedy": {"color": "#0072b2", "marker": "o"},
    "priced": {"color": "#e69f00", "marker": "s"},
    "fl-mad3qn": {"color": "#009e73", "marker": "^"},
    "fl-mad3qn-plus": {"color": "#d55e00", "marker": "D"},
}
AGES_S = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
METRICS = ("Tasks dropped, %", "Mean reward")


def measure(choices):
    """[policy, age, metric], all on one seed's traffic and tasks."""
    settings = api.make_settings(choices, dispatch="none", sumo="libsumo", in_process=True)
    # A track point in every slot makes the replays exact.
    recorded = api.run(settings, offload="local", record={"track_every_s": 0.1})
    replay, rows = api.make_settings(settings, traffic={"trace": recorded.folder}), []
    for policy, age_s in product(POLICIES, AGES_S):
        result = api.run(replay, offload=policy, imperfect={"observation_age_s": age_s})
        tasks = result.summary["tasks"]
        rows.append((100 * tasks["drop_rate"], tasks["mean_reward"]))
    return np.reshape(rows, (len(POLICIES), len(AGES_S), len(METRICS)))


def draw(means, margins):
    figure = Figure(figsize=(7.2, 2.8), layout="constrained")
    for metric, axes in enumerate(figure.subplots(1, len(METRICS))):
        for policy, (name, style) in enumerate(POLICIES.items()):
            line = means[policy, :, metric], margins[policy, :, metric]
            axes.errorbar(AGES_S, *line, label=name, ms=4, lw=1, capsize=2, **style)
        axes.set(xlabel="Age of the observations, s", ylabel=METRICS[metric])
        axes.spines[["top", "right"]].set_visible(False)
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=len(POLICIES), frameon=False)
    for suffix in ("png", "pdf"):
        figure.savefig(f"stale-observations.{suffix}", dpi=200)


def main(map: str = "helsinki", preset: str = "rush", seeds: int = 10, duration: float = 300.0):
    base = {"map": map, "preset": preset, "duration": duration}
    with Pool() as pool:
        results = np.array(pool.map(measure, [base | {"seed": 1 + n} for n in range(seeds)]))
    means, margins = np.apply_along_axis(api.mean_and_margin, 0, results)

    print(f"| {METRICS[0]} |", *(f"{age_s:g} s |" for age_s in AGES_S))
    print("|---" * (1 + len(AGES_S)) + "|")
    for policy, name in enumerate(POLICIES):
        intervals = zip(means[policy, :, 0], margins[policy, :, 0], strict=True)
        print(f"| `{name}` |", *(f"{mean:.1f} ± {margin:.1f} |" for mean, margin in intervals))
    draw(means, margins)


if __name__ == "__main__":
    typer.run(main)
