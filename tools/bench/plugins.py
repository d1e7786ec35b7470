"""The default run's workload and reward as plug-ins, to time what a plug-in costs."""

from typing import Any

import numpy as np

from vectwin.twin.plugins.reward import Ended
from vectwin.twin.plugins.workload import Draws, Vehicles
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.settings.schema import Settings


def workload(slot: int, vehicles: Vehicles, draws: Draws, settings: Settings) -> dict[str, Any]:
    counts = draws.poisson("count", settings.tasks.rate_per_s * settings.slot_s)
    row = np.repeat(np.arange(len(vehicles)), counts)
    return {
        "row": row,
        "offset_s": draws.uniform("time", row) * settings.slot_s,
        "size_bits": 1e6 + 1e5 * np.floor(91 * draws.uniform("size", row)),
    }


def reward(ended: Ended, settings: Settings) -> Floats:
    cost = ended.battery * ended.delay_s + (1 - ended.battery) * ended.energy_j
    return np.asarray(np.where(ended.completed, settings.tasks.reward - cost, -ended.energy_j))
