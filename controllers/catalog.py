"""From what a user calls a policy to its algorithm and its weights. Nothing here imports torch."""

from pathlib import Path
from typing import NamedTuple

from vectwin.controllers.checkpoints import SHIPPED, Role, Weights, read_weights
from vectwin.twin.config import Choices
from vectwin.twin.errors import InputError, unknown

HEURISTICS: dict[Role, tuple[str, ...]] = {
    "offload": ("local", "full", "random", "greedy", "priced"),
    "dispatch": ("none", "distance", "greedy", "advantage", "cover", "random"),
}
LEARNERS: dict[Role, tuple[str, ...]] = {
    "offload": ("fl-mad3qn", "mad3qn", "madqn", "fl-dqn", "ddpg", "fl-mad3qn-plus"),
    "dispatch": ("marddpg", "marddpg-paper"),
}
LEARNING_DEFAULTS: dict[str, Choices] = {
    "fl-mad3qn-plus": {
        "learner.cpu_harm_price": 45.0,
        "learner.radio_harm_price": 5.0,
        "learner.completion_bonus": 8.0,
        "learner.discount": 0.7,
        "learner.buffer": 30_000,
    }
}
"""Where a learner departs from the paper's settings."""
BEST = "best.safetensors"
"""In a training's folder."""


class Policy(NamedTuple):
    algorithm: str
    weights: Weights | None


def find_policy(role: Role, name: str, shipped_for: str = "") -> Policy:
    """A heuristic, a learner with its shipped weights, a checkpoint or a training's folder."""
    if name.lower() in HEURISTICS[role]:
        return Policy(name.lower(), None)
    path = (
        SHIPPED / f"{shipped_for}{name.lower()}.safetensors"
        if name.lower() in LEARNERS[role]
        else Path(name)
    )
    path = path / BEST if name and path.is_dir() else path
    if not path.is_file():
        if path.suffix == ".safetensors":
            raise InputError(f"the checkpoint {path} does not exist")
        raise unknown(f"--{role} policy", name, HEURISTICS[role] + LEARNERS[role])
    weights = read_weights(path)
    if weights.about.role != role or weights.about.algorithm not in LEARNERS[role]:
        raise InputError(f"{path} holds '{weights.about.algorithm}', which is no --{role} policy")
    return Policy(weights.about.algorithm, weights)
