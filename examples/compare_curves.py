"""Learning curves of groups of trainings, and how soon each reaches a given held-out reward.

python examples/compare_curves.py curves.png 2.6 'fl-mad3qn=runs/fl-*' 'mad3qn=runs/alone-*'

vectwin train offload --episodes 2 --set training.lap_episodes=1 --out runs/a   # short
python examples/compare_curves.py curves.png 2.6 'fl-mad3qn=runs/a'             # short
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vectwin.tools.report.intervals import mean_and_margin

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#777777")


def main(picture, goal, *groups):
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for group, colour in zip(groups, COLOURS, strict=False):
        name, _, pattern = group.partition("=")
        logs = sorted(Path().glob(f"{pattern}/training.json"))
        curves = [json.loads(log.read_text())["curve"] for log in logs]
        episodes = np.array([point["episodes"] for point in curves[0]])
        rewards = np.array([[point["held_out"] for point in curve] for curve in curves])
        reached = [int(episodes[r][0]) if r.any() else None for r in rewards >= float(goal)]
        print(f"{name} reaches {goal} in episodes {reached}; it ends at {rewards[:, -1].round(3)}")
        mean, margin = np.transpose([mean_and_margin(column) for column in rewards.T])
        axes.plot(episodes, mean, c=colour, label=name)
        axes.fill_between(episodes, mean - margin, mean + margin, color=colour, alpha=0.15, lw=0)
    axes.set(xlabel="episodes", ylabel="mean reward on held-out seeds", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=2, loc="lower right")
    figure.savefig(picture, dpi=150)


if __name__ == "__main__":
    main(*sys.argv[1:])
