"""What a policy may decide beside a task's place, and within which bounds."""

import numpy as np

from vectwin.twin.formats import ALLOCATION, Requests
from vectwin.twin.runtime.arrays import Bools, Rows
from vectwin.twin.settings.schema import Settings

LEAST_WEIGHT, MOST_WEIGHT = 1e-6, 1e6


def usual_allocations(count: int, settings: Settings) -> Rows:
    """Whole tasks, with equal weights and at full power."""
    return np.array([(1.0, 1.0, settings.vehicle.transmit_power_w)], ALLOCATION).repeat(count)


def allocation_fault(allocations: Rows, requests: Requests, settings: Settings) -> str | None:
    """What is wrong with the first ALLOCATION that is not allowed, worded to follow "gave"."""
    fraction, weight, power_w = (allocations[field] for field in ALLOCATION.names or ())
    most_w, scheduler = settings.vehicle.transmit_power_w, settings.rsu.scheduler
    all_divisible = all(kind.divisible for kind in settings.task_classes)
    divisible = requests.details["divisible"] if len(requests.details) else all_divisible
    rules: tuple[tuple[str, Bools, str], ...] = (
        ("fraction", (fraction >= 0) & (fraction <= 1), "it must be from 0 to 1"),
        (
            "fraction",
            divisible | (fraction == 1) | (fraction == 0),
            "its class is not divisible; set tasks.divisible=true",
        ),
        (
            "cpu_weight",
            (weight >= LEAST_WEIGHT) & (weight <= MOST_WEIGHT),
            f"it must be from {LEAST_WEIGHT:g} to {MOST_WEIGHT:g}",
        ),
        (
            "cpu_weight",
            (weight == 1) | (scheduler == "fair"),
            f"weights need rsu.scheduler=fair, and {scheduler} serves one task at a time",
        ),
        (
            "power_w",
            (power_w > 0) & (power_w <= most_w * (1 + 1e-6)),  # which single precision may exceed
            f"it must be above 0 and at most vehicle.transmit_power_w, {most_w:g}",
        ),
    )
    for field, holds, rule in rules:
        if not holds.all():
            row = holds.argmin()
            return f"the {field} {allocations[field][row]:g} for row {row}, but {rule}"
    return None
