"""Training the offloading agents."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean
from typing import ClassVar

import numpy as np

from vectwin.bridge import session
from vectwin.bridge.connections.aggregator import PREFIX
from vectwin.bridge.replayed_worlds import TooLongError, read_traces
from vectwin.controllers.catalog import OFFLOAD_VARIANTS
from vectwin.controllers.checkpoints import Weights, from_bytes
from vectwin.sumo_scenarios.scenario import Scenario, build_scenario
from vectwin.tools.runs.run import completed, run_scenario
from vectwin.tools.runs.traces import cached_trace
from vectwin.tools.training.job import HELD_OUT_SEEDS, CityTraining, Iteration
from vectwin.tools.training.rollouts import LoopRollout, Rollout, WorldsRollout
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.limits import check_learning
from vectwin.twin.settings.parsing import Choices, resolve
from vectwin.twin.settings.schema import EPISODE_SLOTS

TRAFFIC_SEEDS = range(1_000_100, 1_000_108)
EVALUATION_S = 60.0
_STATE = Path("the saved state")


class OffloadTraining(CityTraining):
    """A lap's episodes are windows of one stretch of traffic, each with a load of its own."""

    role = "offload"
    score_name = "mean reward"
    default_episodes = 1000
    defaults: ClassVar[Choices] = {"sumo": "libsumo", "dispatch": "none"}

    def __init__(self, choices: Choices, resources: ExitStack) -> None:
        check_learning(settings := resolve(choices))
        if choices.keys().isdisjoint(("in_process", "hosts")):
            # This process and one more: on two cores a third would wait its turn in every slot.
            variant = OFFLOAD_VARIANTS.get(settings.source_of("offload"))
            is_apart = variant and not variant.central  # a user's class may be one agent too
            hosts = 2 if is_apart and len(build_scenario(choices).sites) > 1 else 1
            choices = choices | {"in_process": True, "hosts": hosts}
        super().__init__(choices, resources)
        self._can_replay = not self.settings.traffic.trace and not self.settings.alters_traffic
        plan = self.settings.training
        if plan.worlds > 1 and (plan.live or self.settings.realtime or not self._can_replay):
            raise InputError(
                "training.worlds replays cached traffic, and so cannot go with training.live, "
                "realtime, traffic.trace or road closures"
            )

    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Iteration:
        turn, place = divmod(number, len(self.scenarios))
        scenario, rounds = self._scenario_of(place, number), []
        others = (f"lap/{number}/{world}" for world in range(1, self.settings.training.worlds))
        seeds = [self.fresh_seed(purpose) for purpose in (f"lap/{number}", *others)]
        with self._rollout(scenario, turn, seeds, len(episodes)) as rollout:
            started = time.perf_counter()
            for episode in episodes:
                for world, seed in enumerate(seeds):
                    rollout.vary(world, *_drawn_load(scenario, seed, episode))
                if not rollout.run(EPISODE_SLOTS):
                    raise InputError(
                        f"the traffic ends after {rollout.slot} slots, within a lap; "
                        "lower training.lap_episodes"
                    )
                rounds.append(self.controllers.federate())
                tick()
            reward, slots = rollout.finish(), rollout.slot * len(seeds)
            updates, sent_bytes = map(sum, zip(*rounds, strict=True))
            return Iteration(reward, slots, time.perf_counter() - started, updates, sent_bytes)

    @contextmanager
    def _rollout(
        self, scenario: Scenario, turn: int, seeds: list[int], episodes: int
    ) -> Iterator[Rollout]:
        plan, traces = scenario.settings.training, None
        choices: Choices = {"seed": seeds[0]}
        if not plan.live and self._can_replay:
            lap_s = plan.lap_episodes * EPISODE_SLOTS * scenario.settings.slot_s
            turns = range(turn * len(seeds), (turn + 1) * len(seeds))[: len(TRAFFIC_SEEDS)]
            traffics = (TRAFFIC_SEEDS[number % len(TRAFFIC_SEEDS)] for number in turns)
            paths = [
                cached_trace(scenario.changed({"seed": s, "duration": lap_s})) for s in traffics
            ]
            choices["traffic.trace"] = paths[0]
            try:
                if not self.settings.realtime:
                    traces = read_traces(scenario, paths, episodes * EPISODE_SLOTS)
            except TooLongError as error:
                if len(seeds) > 1:  # a lone world can read its trace as it goes
                    raise InputError(f"{error}, by a lower training.lap_episodes") from None
        scenario = scenario.changed(choices)
        self.controllers.start(scenario, self.trainee)
        if traces:
            yield WorldsRollout(scenario, traces, seeds, self.controllers)
        else:
            with session.open_loop(scenario, self.controllers, self.children) as loop:
                yield LoopRollout(loop)

    def _scenario_of(self, place: int, lap: int) -> Scenario:
        return self.scenarios[place]

    def save(self, resumable: bool) -> bytes:
        content = super().save(resumable)
        if not (resumable and (aggregator := self.controllers.aggregator)):
            return content
        about, arrays = from_bytes(content, _STATE)
        return Weights(about, arrays | aggregator.save()).to_bytes()

    def restore(self, state: bytes) -> None:
        if aggregator := self.controllers.aggregator:
            about, arrays = from_bytes(state, _STATE)
            aggregator.restore(arrays)
            agents = {name: array for name, array in arrays.items() if not name.startswith(PREFIX)}
            state = Weights(about, agents).to_bytes()
        super().restore(state)

    def score(self, scenario: Scenario) -> float:
        plan, rewards = self.settings.training, []
        # One seed at each quarter point of the range of loads.
        for seed, share in zip(HELD_OUT_SEEDS, (0.25, 0.75), strict=False):
            load = plan.min_load + share * (plan.max_load - plan.min_load)
            rewards.append(self._held_out(scenario, seed, load, EVALUATION_S, "mean_reward"))
        return fmean(rewards)

    def _held_out(
        self, scenario: Scenario, seed: int, load: float, duration_s: float, figure: str
    ) -> float:
        choices: Choices = {
            "seed": seed,
            "duration": max(duration_s, 10 * scenario.settings.longest_deadline_s),
            "tasks.load": _load(scenario, load) * scenario.settings.tasks.load,
        }
        if self._can_replay:
            choices["traffic.trace"] = cached_trace(scenario.changed(choices))
        value: float | None = completed(run_scenario(scenario.changed(choices)))["tasks"][figure]
        if value is None:
            raise InputError("too few tasks end in a held-out run to score the agents by")
        return value


def _load(scenario: Scenario, factor: float) -> float:
    """In whole slots, no more than one task a slot."""
    if scenario.settings.plugins.workload:  # which alone decides the load
        return 1.0
    per_slot = scenario.settings.task_rate_per_s * scenario.settings.slot_s
    return min(factor, 1 / per_slot) if scenario.settings.model.whole_slots and per_slot else factor


def _drawn_load(scenario: Scenario, seed: int, episode: int) -> tuple[float, Floats]:
    """Mixed loads and random leases let one set of weights serve every preset and dispatcher."""
    plan, jobs = scenario.settings.training, scenario.settings.jobs
    rng = np.random.default_rng([seed, episode])
    load = _load(scenario, rng.uniform(plan.min_load, plan.max_load))
    slices = rng.integers(jobs.max_slices + 1, size=len(scenario.sites))
    return load, slices * jobs.slice_ghz * 1e9 * (rng.random() < plan.leased_episodes)
