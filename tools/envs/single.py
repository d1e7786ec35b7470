"""The Gymnasium environment: one agent decides every task."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from vectwin.controllers.interface import Decision, Observation
from vectwin.tools.api.choices import Base
from vectwin.tools.envs.episodes import TrainedPolicy, episode_seed
from vectwin.tools.envs.graph import Graph
from vectwin.tools.envs.offloading import OffloadEpisodes
from vectwin.tools.envs.padding import Padded
from vectwin.twin.runtime.arrays import Bools, Floats
from vectwin.twin.runtime.errors import InputError


class OffloadEnv(gymnasium.Env[Floats, Any]):
    """`base` and `choices` are those of `run`. docs/environments.md explains the rest."""

    def __init__(
        self,
        base: Base = None,
        *,
        step: str = "slot",
        rows: int | None = None,
        traces: int = 0,
        allocate: str | Sequence[str] | None = None,
        render_mode: str | None = None,  # which libraries pass; there is nothing to render
        **choices: Any,
    ) -> None:
        episodes = OffloadEpisodes(base, choices, "one", rows, traces, step, allocate)
        self._episodes, self.settings, self.rows = episodes, episodes.settings, episodes.rows
        self.feature_names, self.option_names = episodes.feature_names, episodes.option_names
        self.observation_space, self.action_space = episodes.spaces()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        seed = self._episodes.first_seed if seed is None else seed
        super().reset(seed=None if seed is None else int(seed))
        return self._seen(self._episodes.reset(episode_seed(seed, self.np_random)))

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        page, rewards = self._episodes.step(np.asarray(action)[None])
        observation, info = self._seen(page)
        if summary := self._episodes.summary:
            info["summary"] = summary
        return observation, float(rewards[0]), False, bool(summary), info

    def _seen(self, page: Padded) -> tuple[Floats, dict[str, Any]]:
        self._mask: Bools = self._episodes.squeezed(page.mask)[0]
        info = {} if self._episodes.fields else {"action_mask": self._mask.astype(np.int8)}
        return self._episodes.squeezed(page.features)[0], info

    def close(self) -> None:
        self._episodes.close()

    def action_masks(self) -> Bools:
        """As sb3-contrib's MaskablePPO asks for them."""
        return self._mask.flatten()

    def mask_of(self, observations: ArrayLike) -> Bools:
        """The action masks that go with any observations, for the function of `as_policy`."""
        return self._episodes.mask_of(observations)

    def state(self) -> Floats:
        """All RSUs and vehicles as they truly are."""
        return self._episodes.state()

    def graph(self) -> Graph:
        """The same, with their positions and links."""
        return self._episodes.graph()

    @property
    def question(self) -> Observation:
        """This slot's tasks as a policy in `run` sees them."""
        question: Observation = self._episodes.question
        return question

    def padded(self, actions: Decision | ArrayLike) -> Any:
        """What `step` takes, from a policy's answer to `question`."""
        return self._episodes.padded(actions)[0]

    def as_policy(self, predict: Callable[[Floats], ArrayLike]) -> TrainedPolicy:
        """A policy for `run`, from a function of this environment's observation."""
        return TrainedPolicy(self._episodes, lambda seen: np.asarray(predict(seen[0]))[None])


def registered_env(**arguments: Any) -> OffloadEnv:
    """For `gymnasium.make`, whose copies cannot be told apart. One seed would make them alike."""
    if "seed" in arguments:
        raise InputError(
            f"give the seed to reset(seed={arguments['seed']}), which gives each copy its own"
        )
    env = OffloadEnv(**arguments)
    env._episodes.first_seed = None  # that of a config file
    return env
