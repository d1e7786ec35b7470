"""Training the offloading agents."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from statistics import fmean
from typing import ClassVar

import numpy as np

from vectwin.bridge import session
from vectwin.sumo_scenarios.stage import Stage, set_stage
from vectwin.tools.cached_traces import cached_trace
from vectwin.tools.run import completed, run_stage
from vectwin.tools.training.course import HELD_OUT_SEEDS, CityCourse, Lap
from vectwin.twin.config import Choices, resolve
from vectwin.twin.errors import InputError
from vectwin.twin.limits import check_learning
from vectwin.twin.settings import EPISODE_SLOTS, SLOT_S
from vectwin.twin.world import Twin

TRAFFIC_SEEDS = range(1_000_100, 1_000_108)
EVALUATION_S = 60.0


class OffloadCourse(CityCourse):
    """A lap's episodes are windows of one stretch of traffic, each with a load of its own."""

    role = "offload"
    score_name = "mean reward"
    default_episodes = 1000
    defaults: ClassVar[Choices] = {"sumo": "libsumo", "dispatch": "none"}

    def __init__(self, choices: Choices, resources: ExitStack) -> None:
        check_learning(resolve(choices))
        if choices.keys().isdisjoint(("in_process", "hosts")):
            # This process and one more: on two cores a third would wait its turn in every slot.
            hosts = 2 if len(set_stage(choices).sites) > 1 else 1
            choices = choices | {"in_process": True, "hosts": hosts}
        super().__init__(choices, resources)
        self._can_replay = not self.settings.traffic.trace and not self.settings.alters_traffic

    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Lap:
        turn, place = divmod(number, len(self.stages))
        stage, plan, rounds = self.stages[place], self.settings.training, []
        choices: Choices = {"seed": self.fresh_seed(f"lap/{number}")}
        if not plan.live and self._can_replay:
            seed = TRAFFIC_SEEDS[turn % len(TRAFFIC_SEEDS)]
            lap_s = plan.lap_episodes * EPISODE_SLOTS * SLOT_S
            choices["traffic.trace"] = cached_trace(
                stage.changed({"seed": seed, "duration": lap_s})
            )
        stage = stage.changed(choices)
        self.controllers.start(stage, self.trainee)
        with session.open_loop(stage, self.controllers, self.children) as loop:
            started = time.perf_counter()
            for episode in episodes:
                _vary_load(loop.twin, stage, episode)
                if not loop.run(EPISODE_SLOTS):
                    raise InputError(
                        f"the traffic ends after {loop.twin.slot} slots, within a lap; "
                        "lower training.lap_episodes"
                    )
                rounds.append(self.controllers.federate())
                tick()
            reward = loop.recorder.finish(loop.twin)["tasks"]["mean_reward"]
            updates, sent_bytes = map(sum, zip(*rounds, strict=True))
            return Lap(reward, loop.twin.slot, time.perf_counter() - started, updates, sent_bytes)

    def score(self, stage: Stage) -> float:
        plan, rewards = self.settings.training, []
        # One seed at each quarter point of the range of loads.
        for seed, share in zip(HELD_OUT_SEEDS, (0.25, 0.75), strict=False):
            rate_per_s = _task_rate(stage, plan.min_load + share * (plan.max_load - plan.min_load))
            choices: Choices = {
                "seed": seed,
                "duration": EVALUATION_S,
                "tasks.rate_per_s": rate_per_s,
            }
            if self._can_replay:
                choices["traffic.trace"] = cached_trace(stage.changed(choices))
            rewards.append(completed(run_stage(stage.changed(choices)))["tasks"]["mean_reward"])
        return fmean(rewards)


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
