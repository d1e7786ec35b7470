"""Actions as numbers from -1 to 1: a score for each option, then each of a `Decision`'s fields.

One `Box` holds them all, since that is the only mixed action that every library accepts.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vectwin.controllers.interface import BreachError
from vectwin.twin.formats import ALLOCATION
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.allocations import usual_allocations

FIELDS: tuple[str, ...] = ALLOCATION.names or ()


def allocated_fields(settings: Settings, allocate: str | Sequence[str] | None) -> tuple[str, ...]:
    """Those that the agents decide. By default that is the fraction, if tasks can be split."""
    is_divisible = any(kind.divisible for kind in settings.task_classes)
    if allocate is None:
        return ("fraction",) * is_divisible
    if not isinstance(allocate, str | list | tuple):
        raise InputError(f"allocate must list some of {', '.join(FIELDS)}, not be {allocate!r}")
    fields = (allocate,) if isinstance(allocate, str) else tuple(allocate)
    for field in fields:
        if field not in FIELDS:
            raise unknown("field in allocate", str(field), FIELDS)
    if "fraction" in fields and not is_divisible:
        raise InputError("allocate names the fraction, which needs tasks.divisible=true")
    if "cpu_weight" in fields and settings.rsu.scheduler != "fair":
        raise InputError("allocate names cpu_weight, which needs rsu.scheduler=fair")
    return tuple(dict.fromkeys(fields))


def decoded(
    actions: ArrayLike, mask: Bools, fields: tuple[str, ...], settings: Settings
) -> tuple[Ints, Rows]:
    """The allowed option with the best score, and the ALLOCATION, for each row of the `mask`."""
    given = np.asarray(actions)
    if given.dtype.kind not in "biuf" or np.isnan(given).any():
        raise BreachError(f"an action holds {'NaN' if given.dtype.kind == 'f' else 'no numbers'}")
    numbers, options = given.astype(float).clip(-1, 1), mask.shape[-1]
    chosen = np.where(mask, numbers[..., :options], -2).argmax(axis=-1)
    allocations = usual_allocations(chosen.size, settings).reshape(chosen.shape)
    for column, field in enumerate(fields, options):
        number = numbers[..., column]
        if field == "fraction":
            allocations[field] = (number + 1) / 2
        else:  # a factor from 0.1 to 10 on the weight, and from 0.01 to 1 on the power
            allocations[field] *= 10 ** (number - (field == "power_w"))
    return chosen, allocations


def encoded(
    chosen: Ints, allocations: Rows, options: int, fields: tuple[str, ...], settings: Settings
) -> Floats:
    """The inverse of `decoded`, for [row] options and allocations."""
    numbers, usual = (
        np.full((len(chosen), options + len(fields)), -1.0),
        usual_allocations(1, settings),
    )
    numbers[np.arange(len(chosen)), chosen] = 1.0
    for column, field in enumerate(fields, options):
        if field == "fraction":
            numbers[:, column] = 2 * allocations[field] - 1
        else:
            numbers[:, column] = np.log10(allocations[field] / usual[field]) + (field == "power_w")
    return numbers.clip(-1, 1)
