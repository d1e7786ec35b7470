"""What keeps a plan from its target, found by lifting one limit after another in the twin.

The causes of drops do not tell: a task dies in its own vehicle when the uplink was too slow for it.
"""

import numpy as np

from vectwin.sumo_scenarios.rsus.sites import MAX_RADIUS_M
from vectwin.tools.plan.assessment import SCREENING_SEEDS, Assessment, outage
from vectwin.tools.plan.candidates import Candidates, Plan
from vectwin.tools.plan.goal import completion_rate
from vectwin.tools.plan.trials import Run, Trials
from vectwin.twin.settings.parsing import Choices
from vectwin.twin.settings.schema import Radio, Settings

LIMITS = {
    "coverage": "no RSU has a good link to the vehicle. Add candidates near the misses",
    "uplink": "the band is too narrow for its senders and their interference. Widen it",
    "cpu": "the RSUs' CPUs are too slow or too busy. Offer larger ones",
    "vehicles": "they miss these tasks even with perfect RSUs. Change their CPUs or their policy",
}
AMPLE_GHZ, MOST_GHZ = 1000.0, 1e5


def misses_by_limit(
    trials: Trials, settings: Settings, candidates: Candidates, plan: Plan, widened: Plan,
    found: Assessment,
) -> dict[str, float]:  # fmt: skip
    """The share of tasks that each of the LIMITS loses, in the plan's weakest case.

    It starts from the `widened` plan. Where RSUs are of little use the best plan has few, and
    coverage would get the blame.
    """
    (group, rsu), seeds = found.weakest, found.seeds[:SCREENING_SEEDS]
    sites = candidates.sites_of(widened)
    if rsu is not None:
        rsu = candidates.equipped(widened)[0].tolist().index(candidates.equipped(plan)[0][rsu])
    strong = sites.copy()
    strong["cpu_hz"] = np.clip(10 * sites["cpu_hz"], 1e9 * AMPLE_GHZ, 1e9 * MOST_GHZ)
    everywhere = strong.copy()
    everywhere["radius_m"] = MAX_RADIUS_M
    alone: Choices = outage(rsu) | {
        "radio.shared_band": False,
        "radio.interference": False,
        "radio.reuse": 1,
        "radio.uplink_share": 1.0,
        "radio.band_mhz": max(settings.radio.band_mhz, Radio().band_mhz),
    }
    noiseless = alone | {"radio.noise_dbm_per_hz": -220.0}
    steps = [
        ("", sites, outage(rsu)),
        ("uplink", sites, alone),
        ("cpu", strong, alone),
        ("coverage", everywhere, noiseless),
        ("uplink", everywhere, noiseless | {"radio.band_mhz": 1e4}),
    ]
    runs = [Run(lifted, seed, changes) for _, lifted, changes in steps for seed in seeds]
    done = trials.run("Finding the bottleneck", runs)
    rates = np.reshape([completion_rate(t, group) for t in done], (len(steps), -1)).mean(axis=1)
    reached, lost = np.maximum.accumulate(rates), dict.fromkeys(LIMITS, 0.0)
    for (limit, *_), gain in zip(steps[1:], np.diff(reached).tolist(), strict=True):
        lost[limit] += gain
    return lost | {"vehicles": float(1 - reached[-1])}
