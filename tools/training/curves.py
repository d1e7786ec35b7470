"""A training's learning curve, as a picture and for TensorBoard."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from vectwin.tools.local_paths import short_name
from vectwin.tools.training.trainer import Log, Point
from vectwin.twin.runtime.files import staged


def draw_curve(log: Log, score_name: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes, episodes = figure.subplots(), [point.episodes for point in log.curve]
    axes.plot(
        episodes, [p.held_out for p in log.curve], "o-", ms=3, c="#0072b2", label="held-out seeds"
    )
    exploring = np.array([p.training for p in log.curve], float)
    axes.plot(episodes, exploring, "--", c="#e69f00", label="while training")
    policy = log.choices[log.role]
    label = log.choices.get(f"policy.{policy.lower()}.label") or short_name(policy)
    axes.set(xlabel="episodes", ylabel=score_name, xlim=(0, None))
    axes.set_title(label, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with staged(path) as unfinished:
        figure.savefig(unfinished, dpi=150)


def tensorboard_writer(folder: Path, score_name: str) -> Callable[[Point], None]:
    from tensorboardX import SummaryWriter

    def write(point: Point) -> None:
        with SummaryWriter(str(folder), filename_suffix=f".{point.episodes}") as writer:
            writer.add_scalar(f"{score_name}/held out", point.held_out, point.episodes)
            if point.training is not None:
                writer.add_scalar(f"{score_name}/training", point.training, point.episodes)

    return write
