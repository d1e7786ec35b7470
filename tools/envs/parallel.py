"""The PettingZoo environments: each RSU is an agent, and all act at once."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from vectwin.controllers.interface import BreachError
from vectwin.tools.api.choices import Base
from vectwin.tools.envs.dispatch import DispatchEpisodes
from vectwin.tools.envs.episodes import Episodes, TrainedPolicy
from vectwin.tools.envs.offloading import OffloadEpisodes
from vectwin.twin.runtime.arrays import Bools, Floats, Ints

type Observations = dict[str, Floats]
type Infos = dict[str, dict[str, Any]]


class _RsuAgents(ParallelEnv):  # type: ignore[misc]
    """`base` and `choices` are those of `run`. With `traces`, that many traffics are replayed."""

    _kind: ClassVar[type[Episodes]]

    def __init__(
        self,
        base: Base = None,
        *,
        rows: int | None = None,
        traces: int = 0,
        render_mode: str | None = None,  # which libraries pass; there is nothing to render
        **choices: Any,
    ) -> None:
        self._episodes = episodes = self._kind(base, choices, True, rows, traces)
        self.settings, self.rows, self.render_mode = episodes.settings, episodes.rows, None
        self.possible_agents = [f"rsu_{number}" for number in range(episodes.agents)]
        self.agents: list[str] = []
        self._spaces = {agent: episodes.spaces() for agent in self.possible_agents}
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        seed = self._episodes.first_seed if seed is None else seed
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        features, masks, _ = self._episodes.reset(seed, self._rng)
        self.agents = self.possible_agents.copy()
        return self._by_agent(features), self._infos(masks)

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        self._episodes.running()
        (features, masks, _), rewards = self._episodes.step(self._stacked(actions))
        agents, infos, summary = self.possible_agents, self._infos(masks), self._episodes.summary
        if summary:
            self.agents = []
            infos = {agent: info | {"summary": summary} for agent, info in infos.items()}
        ends = dict.fromkeys(agents, False), dict.fromkeys(agents, bool(summary))
        return self._by_agent(features), self._by_agent(rewards.tolist()[1:]), *ends, infos

    def render(self) -> None:
        pass

    def close(self) -> None:
        self._episodes.close()
        self.agents = []

    @property
    def question(self) -> Any:
        """All agents' rows as a policy in `run` sees them: an `Observation`, or `Bids`."""
        return self._episodes.question

    def padded(self, actions: ArrayLike) -> dict[str, Ints]:
        """What `step` takes, from one action for each row of `question`."""
        return self._by_agent(self._episodes.padded(actions))

    def as_policy(
        self, predict: Callable[[Observations], Mapping[str, ArrayLike]]
    ) -> TrainedPolicy:
        """A policy for `run`, from a function of this environment's observations."""
        return TrainedPolicy(
            self._episodes, lambda seen: self._stacked(predict(self._by_agent(seen)))
        )

    def _by_agent(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=False))

    def _infos(self, masks: Bools) -> Infos:
        pairs = zip(self.possible_agents, masks, strict=False)
        return {agent: {"mask": mask} for agent, mask in pairs}

    def _stacked(self, actions: Mapping[str, ArrayLike]) -> Ints:
        try:
            return np.array([actions[agent] for agent in self.possible_agents])
        except KeyError as error:
            raise BreachError(f"there is no action for the agent {error}") from None
        except ValueError:
            raise BreachError(f"each agent's action must have the shape {(self.rows,)}") from None


class OffloadParallelEnv(_RsuAgents):
    """Each RSU decides the new tasks of the vehicles that it serves. A step is a slot."""

    metadata: ClassVar[dict[str, Any]] = {"name": "vectwin_offload_v0", "render_modes": []}
    _kind = OffloadEpisodes


class DispatchParallelEnv(_RsuAgents):
    """Each RSU decides the bids of the vehicles that meet it first. A step is a round."""

    metadata: ClassVar[dict[str, Any]] = {"name": "vectwin_dispatch_v0", "render_modes": []}
    _kind = DispatchEpisodes
