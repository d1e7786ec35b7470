"""What a lap of training and an evaluation consist of, for each of the two learners."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec
import numpy as np
from filelock import FileLock

from vectwin.bridge import run_folder, session
from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.protocol import Done, EndEpisode
from vectwin.bridge.transport import Line
from vectwin.controllers.checkpoints import Role
from vectwin.sumo_scenarios.stage import Stage
from vectwin.tools.run import run_stage
from vectwin.twin.config import Choices
from vectwin.twin.draws import key_of
from vectwin.twin.errors import InputError, RunError
from vectwin.twin.settings import EPISODE_SLOTS, SLOT_S
from vectwin.twin.storage import code_cache, staged
from vectwin.twin.world import Twin

# Seeds below a million are left to users, so that no run of theirs repeats a training's.
HELD_OUT_SEEDS = (1_000_000, 1_000_001)
TRAFFIC_SEEDS = range(1_000_100, 1_000_108)
_QUIET: Choices = {"in_process": True, "learn": False, "hosts": 1, "federation.addresses": ()}


class Lap(NamedTuple):
    training: float  # the score
    slots: int
    wall_s: float
    updates: int
    federated_bytes: int = 0


def _fresh_seed(stage: Stage, purpose: str) -> int:
    return 2_000_000 + key_of(stage.settings.seed, purpose) % 2_000_000_000


def _completed(summary: dict[str, Any]) -> dict[str, Any]:
    if summary["status"] == "interrupted":
        raise KeyboardInterrupt
    if summary["status"] == "failed":
        raise RunError(summary["cause"])
    return summary


class Course(ABC):
    role: Role
    score_name: str
    default_episodes: int
    defaults: Choices

    def __init__(self, controllers: Controllers, children: Children) -> None:
        self._controllers, self._children = controllers, children
        self.trainee: Line = (
            controllers.offloading if self.role == "offload" else controllers.station
        )

    @abstractmethod
    def lap(self, stage: Stage, episodes: range, number: int, tick: Callable[[], None]) -> Lap: ...

    @abstractmethod
    def evaluate(self, stage: Stage, checkpoint: Path) -> float:
        """The mean score on seeds that no training meets."""


class OffloadCourse(Course):
    """Episodes are consecutive windows of one stretch of traffic, each with a load of its own."""

    role = "offload"
    score_name = "mean reward"
    default_episodes = 1000
    defaults: Choices = {"sumo": "libsumo", "dispatch": "none"}  # noqa: RUF012
    EVALUATION_S = 60.0

    def lap(self, stage: Stage, episodes: range, number: int, tick: Callable[[], None]) -> Lap:
        settings, rounds = stage.settings, []
        choices: Choices = {"seed": _fresh_seed(stage, f"lap/{number}")}
        if not settings.training.live and not settings.traffic.trace:
            lap_s = settings.training.lap_episodes * EPISODE_SLOTS * SLOT_S
            seed = TRAFFIC_SEEDS[
                number // (1 + len(settings.training.more_maps)) % len(TRAFFIC_SEEDS)
            ]
            choices["traffic.trace"] = _cached_trace(stage, seed, lap_s)
        stage = stage.changed(choices)
        self._controllers.start(stage, self.trainee)
        with session.open_loop(stage, self._controllers, self._children) as loop:
            started = time.perf_counter()
            for episode in episodes:
                _vary_load(loop.twin, stage, episode)
                if not loop.run(EPISODE_SLOTS):
                    raise InputError(
                        f"the traffic ends after {loop.twin.slot} slots, within a lap; "
                        "lower training.lap_episodes"
                    )
                rounds.append(self._controllers.federate())
                tick()
            reward = loop.recorder.finish(loop.twin)["tasks"]["mean_reward"]
            updates, sent_bytes = map(sum, zip(*rounds, strict=True))
            return Lap(reward, loop.twin.slot, time.perf_counter() - started, updates, sent_bytes)

    def evaluate(self, stage: Stage, checkpoint: Path) -> float:
        settings, rewards = stage.settings, []
        plan = settings.training
        choices = _QUIET | {"offload": str(checkpoint), "duration": self.EVALUATION_S}
        # One seed at each quarter point of the range of loads.
        for seed, share in zip(HELD_OUT_SEEDS, (0.25, 0.75), strict=True):
            load = plan.min_load + share * (plan.max_load - plan.min_load)
            choices |= {"seed": seed, "tasks.rate_per_s": _task_rate(stage, load)}
            if not settings.traffic.trace:
                choices["traffic.trace"] = _cached_trace(stage, seed, self.EVALUATION_S)
            rewards.append(_completed(run_stage(stage.changed(choices)))["tasks"]["mean_reward"])
        return fmean(rewards)


class DispatchCourse(Course):
    """An episode is a run of its own on live SUMO, beside an offloading policy that is frozen."""

    role = "dispatch"
    score_name = "net profit"
    default_episodes = 150
    defaults: Choices = {  # noqa: RUF012
        "sumo": "libsumo",
        "in_process": True,
        "duration": 600.0,
        "traffic.step_s": 1.0,
        "training.lap_episodes": 25,
    }

    def lap(self, stage: Stage, episodes: range, number: int, tick: Callable[[], None]) -> Lap:
        profits, slots, updates, started = [], 0, 0, time.perf_counter()
        for episode in episodes:
            seeded = stage.changed({"seed": _fresh_seed(stage, f"episode/{episode}")})
            self._controllers.start(seeded, self.trainee)
            with session.open_loop(seeded, self._controllers, self._children) as loop:
                loop.run(stage.settings.slots)
                profits.append(loop.recorder.finish(loop.twin)["dispatch"]["total_profit"])
                slots += loop.twin.slot
            updates += self.trainee.ask(EndEpisode(), Done).updates
            tick()
        return Lap(fmean(profits), slots, time.perf_counter() - started, updates)

    def evaluate(self, stage: Stage, checkpoint: Path) -> float:
        choices = _QUIET | {"dispatch": str(checkpoint)}
        runs = (run_stage(stage.changed(choices | {"seed": seed})) for seed in HELD_OUT_SEEDS)
        return fmean(_completed(summary)["dispatch"]["total_profit"] for summary in runs)


COURSES: dict[Role, type[Course]] = {"offload": OffloadCourse, "dispatch": DispatchCourse}


def _task_rate(stage: Stage, load: float) -> float:
    most = 1 / SLOT_S if stage.settings.model.whole_slots else np.inf
    return min(load * stage.settings.tasks.rate_per_s, most)


def _vary_load(twin: Twin, stage: Stage, episode: int) -> None:
    """Mixed loads and random leases let one set of weights serve every preset and dispatcher."""
    plan, jobs = stage.settings.training, stage.settings.jobs
    rng = np.random.default_rng([stage.settings.seed, episode])
    rate_per_s = _task_rate(stage, rng.uniform(plan.min_load, plan.max_load))
    twin.rules = twin.rules._replace(task_rate_per_s=rate_per_s)
    slices = rng.integers(jobs.max_slices + 1, size=len(twin.rsus))
    leased_hz = np.minimum(slices * jobs.slice_ghz * 1e9, jobs.max_load * twin.rsus["cpu_hz"])
    twin.rsus["leased_hz"] = leased_hz * (rng.random() < plan.leased_episodes)


def _cached_trace(stage: Stage, seed: int, duration_s: float) -> str:
    """A run of the traffic alone that tracks every slot."""
    settings = stage.settings
    inputs = (stage.map.digest, settings.vehicles, settings.traffic, seed, duration_s)
    name = hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
    path = code_cache("traces", Path(session.__file__).parent) / name
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            choices = _QUIET | {"seed": seed, "duration": duration_s, "offload": "local"}
            choices |= {"tasks.rate_per_s": 0.0, "record.track_every_s": SLOT_S}
            with staged(path) as folder:
                _completed(run_stage(stage.changed(choices), run_folder.claim(folder, "trace")))
    return str(path)
