"""How many connected vehicles an environment's spaces need room for."""

from contextlib import closing
from itertools import islice

import numpy as np

from vectwin.bridge.children import Children
from vectwin.bridge.session import open_traffic
from vectwin.bridge.traffic.source import frames
from vectwin.sumo_scenarios.scenario import Scenario

COUNTED_S = 900.0
"""Of a longer episode only the start is counted."""


def peak_vehicles(scenario: Scenario) -> int:
    """The size of a fleet, or else the most that a trace or the map's own demand has at once."""
    settings = scenario.settings
    if not settings.traffic.trace and settings.traffic.demand != "scenario":
        return settings.vehicles
    # One seed for all, so that the spaces are the same whichever seed the user chose.
    counted = scenario.changed({"seed": 0, "sumo": "process", "gui": False})
    with Children() as children, closing(open_traffic(counted, children)) as traffic:
        slots = settings.slots_in(min(settings.duration, COUNTED_S))
        start = islice(frames(traffic, settings.slot_s), slots)
        return max((int(np.count_nonzero(frame["key"])) for frame in start), default=0)
