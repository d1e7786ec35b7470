"""The Gymnasium environment: one agent decides every task of a slot."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from vectwin.controllers.interface import Observation
from vectwin.tools.api.choices import Base
from vectwin.tools.envs.episodes import TrainedPolicy
from vectwin.tools.envs.offloading import OffloadEpisodes
from vectwin.twin.runtime.arrays import Bools, Floats, Ints


class OffloadEnv(gymnasium.Env[Floats, Ints]):
    """`base` and `choices` are those of `run`. With `traces`, that many traffics are replayed."""

    def __init__(
        self,
        base: Base = None,
        *,
        rows: int | None = None,
        traces: int = 0,
        render_mode: str | None = None,  # which libraries pass; there is nothing to render
        **choices: Any,
    ) -> None:
        self._episodes = OffloadEpisodes(base, choices, False, rows, traces)
        self.settings, self.rows = self._episodes.settings, self._episodes.rows
        self.observation_space, self.action_space = self._episodes.spaces()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        seed = self._episodes.first_seed if seed is None else seed
        super().reset(seed=None if seed is None else int(seed))
        features, masks, _ = self._episodes.reset(seed, self.np_random)
        self._mask: Bools = masks[0]
        return features[0], {"mask": self._mask}

    def step(self, action: Ints) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        (features, masks, _), rewards = self._episodes.step(np.asarray(action)[None])
        self._mask, summary = masks[0], self._episodes.summary
        info = {"mask": self._mask, "summary": summary} if summary else {"mask": self._mask}
        return features[0], float(rewards[0]), False, bool(summary), info

    def close(self) -> None:
        self._episodes.close()

    def action_masks(self) -> Bools:
        """As sb3-contrib's MaskablePPO asks for them."""
        return self._mask.flatten()

    @property
    def question(self) -> Observation:
        """This slot's tasks as a policy in `run` sees them."""
        question: Observation = self._episodes.question
        return question

    def padded(self, actions: ArrayLike) -> Ints:
        """What `step` takes, from one action for each task of `question`."""
        return np.asarray(self._episodes.padded(actions)[0])

    def as_policy(self, predict: Callable[[Floats], ArrayLike]) -> TrainedPolicy:
        """A policy for `run`, from a function of this environment's observation."""
        return TrainedPolicy(
            self._episodes, lambda features: np.asarray(predict(features[0]))[None]
        )
