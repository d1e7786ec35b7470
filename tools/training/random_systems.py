"""Training on random systems, so that one set of weights serves any equipment, load and tier."""

import dataclasses
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.training.job import HELD_OUT_SEEDS, Iteration
from vectwin.tools.training.offloading import OffloadTraining
from vectwin.twin.settings.parsing import Choices, checked
from vectwin.twin.settings.presets import PRESETS
from vectwin.twin.settings.schema import Settings

SYSTEM_EPISODES = 3
HELD_OUT_SYSTEMS, HELD_OUT_S = 4, 30.0
_SCHEDULERS = {"fair": 0.7, "fifo": 0.05, "priority": 0.05, "edf": 0.1, "srpt": 0.1}


class RandomSystemsTraining(OffloadTraining):
    """Maps and systems take turns within a lap, as agents forget what they have not met lately."""

    score_name = "completion rate"

    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Iteration:
        parts = []
        for at in range(0, len(episodes), SYSTEM_EPISODES):
            own = episodes[at : at + SYSTEM_EPISODES]
            parts.append(super().lap(own, -(-own.start // SYSTEM_EPISODES), tick)[1:])
        return Iteration(None, *map(sum, zip(*parts, strict=True)))

    def _scenario_of(self, place: int, lap: int) -> Scenario:
        drawn = _drawn(self.scenarios[place], [self.settings.seed, lap])
        return drawn.changed({"training.lap_episodes": SYSTEM_EPISODES})

    def score(self, scenario: Scenario) -> float:
        seed, plan = HELD_OUT_SEEDS[0], self.settings.training
        load, salt = (plan.min_load + plan.max_load) / 2, int(scenario.map.digest[:8], 16)
        systems = (_drawn(scenario, [seed, salt, number]) for number in range(HELD_OUT_SYSTEMS))
        return fmean(self._held_out(s, seed, load, HELD_OUT_S, "completion_rate") for s in systems)


def _drawn(scenario: Scenario, seeds: list[int]) -> Scenario:
    drawn = scenario.changed(drawn_system(scenario.settings, np.random.default_rng(seeds)))
    sites = scenario.sites.copy()
    sites["cpu_hz"] *= drawn.settings.rsu.cpu_ghz / scenario.settings.rsu.cpu_ghz
    return dataclasses.replace(drawn, sites=sites)


def drawn_system(settings: Settings, rng: np.random.Generator) -> Choices:
    """Changes to `settings`. Most stay near them, and some go far beyond."""

    def factor(chance: float, low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))) ** (rng.random() < chance))

    def equipment() -> float:
        return factor(0.6, 0.6, 1.6) if rng.random() < 0.7 else factor(1, 0.2, 30)

    is_mixed, tasks = rng.random() < 0.25, settings.tasks
    system: dict[str, Any] = {
        "rsu.cpu_ghz": min(settings.rsu.cpu_ghz * equipment(), 1e5),
        "radio.band_mhz": float(np.clip(settings.radio.band_mhz * equipment(), 0.1, 1e4)),
        "rsu.scheduler": str(rng.choice(list(_SCHEDULERS), p=list(_SCHEDULERS.values()))),
        "backhaul.enabled": rng.random() < (0.8 if is_mixed else 0.2),
        "cloud.enabled": rng.random() < (0.8 if is_mixed else 0.2),
        "cloud.rtt_ms": settings.cloud.rtt_ms * factor(0.3, 0.2, 2),
        "v2v.enabled": rng.random() < (0.8 if is_mixed else 0.35),
        "v2v.parked": int(rng.choice([0, 100, 100, 300])),
    }
    down = rng.random(settings.rsus) < rng.choice([0, 0, 0, 0.25, 0.6])
    system["events.outages"] = [{"rsu": int(rsu)} for rsu in np.flatnonzero(down)]
    if is_mixed:
        system |= {key: PRESETS["mixed"][key] for key in ("tasks.classes", "tasks.reward")}
        system["tasks.load"] = 0.75 * tasks.load
    else:
        system["tasks.deadline_s"] = min(tasks.deadline_s * factor(0.25, 0.4, 2.5), 60)
        system["tasks.cycles_per_bit"] = tasks.cycles_per_bit * factor(0.25, 0.4, 2.5)
        system["tasks.result_mbit"] = tasks.result_mbit + tasks.min_mbit * (rng.random() < 0.1)
    return checked(system)
