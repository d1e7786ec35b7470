"""The vector environment: worlds on recorded traffic, which compiled code steps on each core."""

import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from vectwin.bridge.replayed_worlds import read_traces
from vectwin.controllers.interface import whole_numbers
from vectwin.tools.api.choices import Base
from vectwin.tools.envs.continuous import decoded
from vectwin.tools.envs.episodes import MAX_VALUES, TrainedPolicy, episode_seed
from vectwin.tools.envs.graph import Graph, graph_of, state_of
from vectwin.tools.envs.offloading import OffloadEpisodes
from vectwin.tools.envs.shard import Shard
from vectwin.tools.envs.single import OffloadEnv
from vectwin.twin.formats import ALLOCATION
from vectwin.twin.runtime.arrays import Bools, Floats
from vectwin.twin.runtime.errors import InputError

WORLDS_PER_THREAD = 8
"""With fewer, waking a thread costs about as much as it saves."""

type Infos = dict[str, Any]


class NotReplayableError(InputError):
    """Each world would need a run of its own, as when its traffic depends on what it does."""


class OffloadVectorEnv(VectorEnv[Floats, Any, Any]):
    """World i goes as an `OffloadEnv` with the same arguments does after `reset(seed=seed + i)`."""

    def __init__(
        self,
        num_envs: int,
        base: Base = None,
        *,
        step: str = "slot",
        rows: int | None = None,
        traces: int = 0,
        allocate: str | Sequence[str] | None = None,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,  # which libraries pass; there is nothing to render
        **choices: Any,
    ) -> None:
        episodes = OffloadEpisodes(base, choices, "one", rows, traces, step, allocate)
        _check_count("num_envs", num_envs, MAX_VALUES // (episodes.rows * episodes.features))
        self._episodes, self.settings, self.rows = episodes, episodes.settings, episodes.rows
        self.feature_names, self.option_names = episodes.feature_names, episodes.option_names
        self.num_envs, self._mode = num_envs, AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self._mode, "render_modes": []}
        self.single_observation_space, self.single_action_space = episodes.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.threads = _threads(episodes, num_envs, threads)
        recorded = read_traces(episodes.scenario, _trace_paths(episodes), self.settings.slots + 1)
        self._slots = min(self.settings.slots, recorded.slots)
        bounds = [num_envs * part // self.threads for part in range(self.threads + 1)]
        self._parts = [slice(*ends) for ends in pairwise(bounds)]
        self._shards = [Shard(episodes, recorded, end - start) for start, end in pairwise(bounds)]
        self._pool: ThreadPoolExecutor | None = None
        self._rngs = [np.random.default_rng() for _ in range(num_envs)]
        self._over: Bools | None = None  # the worlds whose episode has ended, once there are any
        self.seeds = np.zeros(num_envs, np.int64)
        """Of each world's present episode."""

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Infos | None = None
    ) -> tuple[Floats, Infos]:
        """`options["reset_mask"]` may say which worlds to reset."""
        seed = self._episodes.first_seed if seed is None else seed
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else seed + world for world in range(self.num_envs)]
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), bool)
        if len(seed) != self.num_envs or chosen.shape != (self.num_envs,):
            raise InputError(
                f"seeds and a reset_mask need one value for each of {self.num_envs} worlds"
            )
        over = np.zeros(self.num_envs, bool) if chosen.all() else self._begun() & ~chosen
        for world in np.flatnonzero(chosen).tolist():
            if (own := seed[world]) is not None:
                self._rngs[world] = np_random(int(own))[0]
            self.seeds[world] = episode_seed(own, self._rngs[world])
        self._episodes.first_seed = None
        observations = self._play(chosen)
        self._over = over
        return observations, self._infos()

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Bools, Bools, Infos]:
        over, (options, allocations) = self._begun(), self._checked(actions)
        if self._mode == AutoresetMode.DISABLED and over.any():
            raise InputError(f"the episode of world {over.argmax()} is over; reset it")
        self._draw_seeds(over)
        observations = self._play(
            over, lambda s, part: s.step(~over[part], options[part], allocations[part])
        )
        scores = self._gathered(lambda shard: shard.scores)
        ended = self._gathered(lambda shard: shard.worlds.clocks)["slot"] == self._slots
        infos, self._over = self._infos(), ended
        if self._episodes.is_capped and scores["overflow"].any():
            warnings.warn(self._episodes.overflow_warning("task"), stacklevel=2)
        if ended.any():
            infos |= _flagged({"summary": _summaries(scores, ended)}, ended)
        if ended.any() and self._mode == AutoresetMode.SAME_STEP:
            last = np.full(self.num_envs, None)
            for world in np.flatnonzero(ended):
                last[world] = observations[world]
            self._draw_seeds(ended)
            observations, self._over = self._play(ended), np.zeros_like(ended)
            infos = self._infos() | _flagged({"final_obs": last, "final_info": infos}, ended)
        return observations, scores["reward"].copy(), np.zeros_like(ended), ended.copy(), infos

    def _checked(self, actions: ArrayLike) -> tuple[Any, Any]:
        """The options and the allocations [world, row]."""
        episodes = self._episodes
        given = episodes.by_row(actions, self.num_envs)
        if episodes.fields:
            return decoded(given, self._masks, episodes.fields, self.settings)
        if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= episodes.actions:
            whole_numbers(given.ravel(), given.size, "row", episodes.actions)
        return np.array(given, np.int64, order="C"), np.zeros((self.num_envs, 0), ALLOCATION)

    def _draw_seeds(self, worlds: Bools) -> None:
        for world in np.flatnonzero(worlds):
            self.seeds[world] = episode_seed(None, self._rngs[world])

    def _play(self, starting: Bools, step: Callable[[Shard, slice], None] | None = None) -> Floats:
        """Let each shard `step`, and start its share of the episodes. Returns the observations."""
        episodes, shape = self._episodes, (self.num_envs, self.rows)
        pages = np.empty((*shape, episodes.features), np.float32)
        masks = self._masks = np.empty((*shape, episodes.actions), bool)

        def play(shard: Shard, part: slice) -> None:
            if step:
                step(shard, part)
            if worlds := np.flatnonzero(starting[part]).tolist():
                shard.start({world: int(self.seeds[part][world]) for world in worlds})
            shard.show(pages[part], masks[part])

        own, *others = (
            partial(play, *pair) for pair in zip(self._shards, self._parts, strict=True)
        )
        if others and not self._pool:
            self._pool = ThreadPoolExecutor(len(others), "worlds")
        futures = list(map(self._pool.submit, others)) if self._pool else []
        try:
            own()
            for future in futures:
                future.result()
        except BaseException:
            self._over = None  # the worlds may be in the middle of a slot
            wait(futures)
            raise
        return episodes.squeezed(pages)

    def _gathered(self, rows_of: Callable[[Shard], Any]) -> Any:
        parts = [rows_of(shard) for shard in self._shards]
        return np.frombuffer(b"".join(part.tobytes() for part in parts), parts[0].dtype)

    def _begun(self) -> Bools:
        if self._over is None:
            raise InputError("there are no episodes under way; call reset()")
        return self._over

    def _infos(self) -> Infos:
        if self._episodes.fields:
            return {}
        masks = self._episodes.squeezed(self._masks).astype(np.int8)
        return _flagged({"action_mask": masks}, np.ones(self.num_envs, bool))

    def action_masks(self) -> Bools:
        return self._masks.reshape(self.num_envs, -1).copy()

    def mask_of(self, observations: ArrayLike) -> Bools:
        """The action masks that go with any observations, for the function of `as_policy`."""
        return self._episodes.mask_of(observations)

    def state(self) -> Floats:
        """[world, ...] as that of `OffloadEnv`."""
        self._begun()
        scenario, seats = self._episodes.scenario, self._episodes.vehicles
        worlds = (s.worlds.topology(n) for s in self._shards for n in range(len(s.scores)))
        return np.stack([state_of(world, scenario, seats) for world in worlds])

    def graphs(self) -> list[Graph]:
        """Each world's, as that of `OffloadEnv`."""
        self._begun()
        return [
            graph_of(worlds.topology(n), self._episodes.scenario, worlds.rows["vehicle"][n, :count])
            for worlds in (shard.worlds for shard in self._shards)
            for n, count in enumerate(worlds.clocks["requests"])
        ]

    def as_policy(self, predict: Callable[[Floats], ArrayLike]) -> TrainedPolicy:
        """A policy for `run`, from a function of one world's observation."""
        return TrainedPolicy(self._episodes, lambda seen: np.asarray(predict(seen[0]))[None])

    def close_extras(self, **_: Any) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = self._over = None

    def __getstate__(self) -> Infos:
        """A copy starts threads of its own."""
        return vars(self) | {"_pool": None}


def _check_count(name: str, count: object, most: int) -> None:
    if not (isinstance(count, int | np.integer) and 1 <= count <= most):
        raise InputError(f"{name} must be a whole number from 1 to {most}, not {count!r}")


def _threads(episodes: OffloadEpisodes, worlds: int, chosen: int | None) -> int:
    if chosen is not None:
        _check_count("threads", chosen, worlds)
    if episodes.settings.plugins.workload or episodes.settings.plugins.reward:
        if chosen not in (None, 1):
            raise InputError(
                "a workload or reward plug-in is called from one thread; set threads=1"
            )
        return 1
    # When a step is a task, few of the worlds end their slot in any one step.
    busy = worlds // (16 if episodes.is_by_row else 1)
    return chosen or max(min(os.process_cpu_count() or 1, busy // WORLDS_PER_THREAD), 1)


def _trace_paths(episodes: OffloadEpisodes) -> list[str]:
    settings = episodes.settings
    if settings.plugins.metrics or settings.realtime:
        raise NotReplayableError("the worlds keep no tables for plugins.metrics, and no real time")
    if episodes.traces:
        return [episodes.trace(number) for number in range(episodes.traces)]
    trace = settings.traffic.trace
    # Which of a floating-car file's vehicles are connected is drawn from the seed.
    is_fixed = trace and (Path(trace).is_dir() or settings.traffic.penetration == 1)
    if not is_fixed or settings.alters_traffic:
        raise NotReplayableError("the worlds replay traffic; give dispatch='none' and traces=8")
    return [trace]


def _flagged(infos: Infos, worlds: Bools) -> Infos:
    """With the entries by which Gymnasium tells the worlds that have each."""
    return infos | {f"_{key}": worlds.copy() for key in infos}


def _summaries(scores: Any, ended: Bools) -> Infos:
    def counts(*names: str) -> Infos:
        return {name: scores[name] * ended for name in names}

    mean = scores["total_reward"] / np.maximum(scores["completed"] + scores["dropped"], 1)
    tasks = _flagged(counts("completed", "dropped") | {"mean_reward": mean * ended}, ended)
    decisions = _flagged(counts("masked", "overflow"), ended)
    return _flagged({"tasks": tasks, "decisions": decisions}, ended)


def registered_envs(num_envs: int, **arguments: Any) -> VectorEnv[Floats, Any, Any]:
    """For `gymnasium.make_vec`. Where SUMO has to run, each world is an `OffloadEnv`."""
    try:
        return OffloadVectorEnv(num_envs, **arguments)
    except NotReplayableError:
        if "threads" in arguments:
            raise
    mode = arguments.pop("autoreset_mode", AutoresetMode.NEXT_STEP)
    envs = [OffloadEnv(**arguments) for _ in range(num_envs)]
    for world, env in enumerate(envs):
        if env._episodes.first_seed is not None:
            env._episodes.first_seed += world
    return SyncVectorEnv(
        [partial(envs.__getitem__, n) for n in range(num_envs)], autoreset_mode=mode
    )
