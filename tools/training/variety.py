"""Outages, surges and cruising vehicles at random, so that a dispatcher meets them in training."""

import numpy as np

from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.settings.parsing import Choices

CRUISING = 0.5
SURGE_RADIUS_M = 300.0


def varied(scenario: Scenario, seed: int) -> Scenario:
    """The episode of this seed. A schedule or a share that the user has set stays as it is."""
    settings, rng = scenario.settings, np.random.default_rng([seed, 2])
    has_outage, has_surge, cruises = rng.random(3) < settings.training.varied_episodes

    def span() -> dict[str, float]:
        start_s = rng.uniform(0, settings.duration / 2)
        return {"start_s": start_s, "end_s": start_s + settings.duration / 2}

    choices: Choices = {"seed": seed}
    if has_outage and not settings.events.outages:
        choices["events.outages"] = [{"rsu": int(rng.integers(settings.rsus))} | span()]
    if has_surge and not (settings.events.surges or settings.plugins.workload):
        middles = scenario.map.roads.middles
        x, y = middles[rng.integers(len(middles))].tolist()
        circle = {"x": x, "y": y, "radius_m": SURGE_RADIUS_M, "factor": rng.uniform(1.5, 2.5)}
        choices["events.surges"] = [circle | span()]
    if cruises and not settings.traffic.cruising and settings.traffic.demand != "scenario":
        choices["traffic.cruising"] = CRUISING
    return scenario.changed(choices)
