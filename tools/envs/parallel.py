"""The PettingZoo environments: each RSU or each vehicle is an agent, and all act at once."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from vectwin.controllers.interface import BreachError, Decision
from vectwin.tools.api.choices import Base
from vectwin.tools.envs.dispatch import DispatchEpisodes
from vectwin.tools.envs.episodes import Episodes, TrainedPolicy, episode_seed
from vectwin.tools.envs.graph import NODE_FEATURES, Graph
from vectwin.tools.envs.offloading import OffloadEpisodes
from vectwin.tools.envs.padding import LARGEST_FEATURE, Padded
from vectwin.twin.runtime.arrays import Bools, Floats, Ints
from vectwin.twin.runtime.errors import unknown

TEAMS = ("rsus", "vehicles")

type Observations = dict[str, Floats]
type Infos = dict[str, dict[str, Any]]


class _Agents(ParallelEnv):  # type: ignore[misc]
    def __init__(self, episodes: Episodes, is_discrete: bool = True) -> None:
        self._episodes, self._is_discrete = episodes, is_discrete
        self.settings, self.rows, self.render_mode = episodes.settings, episodes.rows, None
        self.possible_agents = episodes.names.copy()
        self.agents: list[str] = []
        self._spaces = {agent: episodes.spaces() for agent in self.possible_agents}
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][1]

    @cached_property
    def state_space(self) -> spaces.Space[Any]:
        nodes = self.settings.rsus + self._episodes.vehicles
        return spaces.Box(-LARGEST_FEATURE, LARGEST_FEATURE, (nodes * len(NODE_FEATURES),))

    def state(self) -> Floats:
        """All RSUs and vehicles as they truly are, for a central critic."""
        return self._episodes.state()

    def graph(self) -> Graph:
        """The same, with their positions and links."""
        return self._episodes.graph()

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        seed = self._episodes.first_seed if seed is None else seed
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        page = self._episodes.reset(episode_seed(seed, self._rng))
        self.agents = self.possible_agents.copy()
        return self._by_agent(self._episodes.squeezed(page.features)), self._infos(page)

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        self._episodes.running()
        page, rewards = self._episodes.step(self._stacked(actions))
        agents, infos, summary = self.possible_agents, self._infos(page), self._episodes.summary
        if summary:
            self.agents = []
            infos = {agent: info | {"summary": summary} for agent, info in infos.items()}
        ends = dict.fromkeys(agents, False), dict.fromkeys(agents, bool(summary))
        observations = self._by_agent(self._episodes.squeezed(page.features))
        return observations, self._by_agent(rewards.tolist()[1:]), *ends, infos

    def render(self) -> None:
        pass

    def close(self) -> None:
        self._episodes.close()
        self.agents = []

    @property
    def question(self) -> Any:
        """All agents' rows as a policy in `run` sees them: an `Observation`, or `Bids`."""
        return self._episodes.question

    def padded(self, actions: Decision | ArrayLike) -> dict[str, Any]:
        """What `step` takes, from a policy's answer to `question`."""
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

    def _infos(self, page: Padded) -> Infos:
        """Masks are in the form that a space's `sample` takes. TorchRL would observe other keys."""
        if not self._is_discrete:
            return {agent: {} for agent in self.possible_agents}
        masks: Any = self._episodes.squeezed(page.mask).astype(np.int8)
        if not self._episodes.is_by_row:
            used = np.bincount(page.places[page.places >= 0] // self.rows, minlength=len(masks))
            # An agent's empty rows share one array, which is far quicker to make and to copy.
            pairs = zip(masks, used.tolist(), strict=True)
            masks = ((*own[:count], *[own[-1]] * (self.rows - count)) for own, count in pairs)
        return self._by_agent({"action_mask": mask} for mask in masks)

    def _stacked(self, actions: Mapping[str, ArrayLike]) -> Ints:
        try:
            return np.array([actions[agent] for agent in self.possible_agents])
        except KeyError as error:
            raise BreachError(f"there is no action for the agent {error}") from None
        except ValueError:
            shape = self._episodes.action_shape
            raise BreachError(f"each agent's action must have the shape {shape}") from None


class OffloadParallelEnv(_Agents):
    """Each RSU decides the new tasks of the vehicles that it serves, or each vehicle its own.

    `base` and `choices` are those of `run`. docs/environments.md explains the rest.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "vectwin_offload_v0", "render_modes": []}

    def __init__(
        self,
        base: Base = None,
        *,
        agents: str = "rsus",
        step: str = "slot",
        rows: int | None = None,
        traces: int = 0,
        allocate: str | Sequence[str] | None = None,
        render_mode: str | None = None,  # which libraries pass; there is nothing to render
        **choices: Any,
    ) -> None:
        if agents not in TEAMS:
            raise unknown("agents", str(agents), TEAMS)
        episodes = OffloadEpisodes(base, choices, agents, rows, traces, step, allocate)
        super().__init__(episodes, is_discrete=not episodes.fields)
        self.feature_names, self.option_names = episodes.feature_names, episodes.option_names

    def mask_of(self, observations: ArrayLike) -> Bools:
        """The action masks that go with any observations, for the function of `as_policy`."""
        assert isinstance(self._episodes, OffloadEpisodes)
        return self._episodes.mask_of(observations)


class DispatchParallelEnv(_Agents):
    """Each RSU decides the bids of the vehicles that meet it first. A step is a round."""

    metadata: ClassVar[dict[str, Any]] = {"name": "vectwin_dispatch_v0", "render_modes": []}

    def __init__(
        self,
        base: Base = None,
        *,
        rows: int | None = None,
        traces: int = 0,
        render_mode: str | None = None,
        **choices: Any,
    ) -> None:
        super().__init__(DispatchEpisodes(base, choices, "rsus", rows, traces))
