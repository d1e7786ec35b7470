"""Training MARDDPG, in a city or on the paper's grid."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from vectwin.bridge.protocol import Done, EndEpisode
from vectwin.bridge.session import open_loop
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.dispatch import city, route_features
from vectwin.controllers.dispatch.factory import routes
from vectwin.controllers.dispatch.paper_grid import FEATURES, LAYOUT, SCHEDULE, grid_tables, play
from vectwin.controllers.dispatch.policies import Dispatcher
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.paper_grid import FLEETS, check, scores
from vectwin.tools.runs.run import completed, run_scenario
from vectwin.tools.runs.value_fitting import fit_value_tables
from vectwin.tools.training.job import HELD_OUT_SEEDS, CityTraining, Iteration, TrainingJob
from vectwin.tools.training.variety import varied
from vectwin.twin.paper_grid.world import STEPS
from vectwin.twin.settings.open_keys import source_in
from vectwin.twin.settings.parsing import Choices, resolve
from vectwin.twin.settings.presets import QUICKEST


class DispatchTraining(CityTraining):
    """An episode is a run of its own on live SUMO, beside an offloading policy that is frozen."""

    role = "dispatch"
    score_name = "net profit less missed tasks"
    default_episodes = 150
    defaults: ClassVar[Choices] = QUICKEST | {
        "duration": 600.0,
        "traffic.step_s": 1.0,
        "training.lap_episodes": 25,
    }

    def __init__(self, choices: Choices, resources: ExitStack) -> None:
        super().__init__(choices, resources)
        world = route_features if routes(self.settings.source_of("dispatch"), None) else city
        self.critic_episodes = world.SCHEDULE.critic_episodes

    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Iteration:
        profits, slots, updates, started = [], 0, 0, time.perf_counter()
        for episode in episodes:
            scenario = self.scenarios[episode % len(self.scenarios)]
            scenario = varied(scenario, self.fresh_seed(f"episode/{episode}"))
            self.controllers.start(scenario, self.trainee, fit_value_tables(scenario))
            with open_loop(scenario, self.controllers, self.children) as loop:
                loop.run(scenario.settings.slots)
                profits.append(self._worth(loop.recorder.finish(loop.twin)))
                slots += loop.twin.slot
            updates += self.trainee.ask(EndEpisode(), Done).updates
            tick()
        return Iteration(fmean(profits), slots, time.perf_counter() - started, updates)

    def score(self, scenario: Scenario) -> float:
        runs = (run_scenario(varied(scenario, seed)) for seed in HELD_OUT_SEEDS[:4])
        return fmean(self._worth(completed(summary)) for summary in runs)

    def _worth(self, summary: dict[str, Any]) -> float:
        lost = self.settings.jobs.miss_cost * summary["tasks"]["dropped"]
        return float(summary["dispatch"]["total_profit"] - lost)


class GridTraining(TrainingJob):
    """The paper's three fleet sizes take turns, unless one is chosen."""

    role = "dispatch"
    score_name = "overall profit"
    default_episodes = 2400
    critic_episodes = SCHEDULE.critic_episodes
    defaults: ClassVar[Choices] = {"training.lap_episodes": 400}

    def __init__(self, choices: Choices, resources: ExitStack) -> None:
        from vectwin.controllers.dispatch.repositioning import RepositionerTraining  # loads torch

        run = self.settings = resolve(choices | {"dispatch": source_in(choices, "dispatch")})
        self._fleets = (run.vehicles,) if "vehicles" in choices else FLEETS
        check(run.dispatch, max(self._fleets))
        self._repositioner = RepositionerTraining(
            run.dispatch, LAYOUT, FEATURES, SCHEDULE, run.seed
        )

    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Iteration:
        profits, updates, started, run = [], 0, time.perf_counter(), self.settings
        for episode in episodes:
            vehicles = self._fleets[episode % len(self._fleets)]
            tables, seed = grid_tables(vehicles), self.fresh_seed(f"episode/{episode}")
            self._repositioner.begin_episode(tables, seed)
            dispatcher = Dispatcher(run.dispatch, tables, run.jobs.matcher, self._repositioner)
            profits.append(play(dispatcher, vehicles, seed).overall_profit)
            updates += self._repositioner.end_episode(time_is_up=True)
            tick()
        return Iteration(
            fmean(profits), STEPS * len(episodes), time.perf_counter() - started, updates
        )

    def evaluate(self, checkpoint: Path) -> float:
        seeds, matcher = HELD_OUT_SEEDS[:50], self.settings.jobs.matcher
        played = (scores(str(checkpoint), fleet, seeds, matcher) for fleet in self._fleets)
        return fmean(fmean(result["overall_profit"]) for result in played)

    def save(self, resumable: bool) -> bytes:
        return self._repositioner.save(resumable).to_bytes()

    def restore(self, state: bytes) -> None:
        self._repositioner.restore(from_bytes(state, Path("the saved state")))
