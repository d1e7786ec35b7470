"""From the keys that a user gave each class of task to whole classes, and what these must be."""

import math
import re
from collections import Counter
from typing import Any

import msgspec
from msgspec.structs import asdict, fields

from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.limits import MAX_CLASSES
from vectwin.twin.settings.schema import Settings, TaskClass, Workload

GivenClass = msgspec.defstruct(
    "GivenClass",
    [(field.name, field.type, None) for field in fields(TaskClass)],
    module=__name__,
    frozen=True,
    omit_defaults=True,
)
"""A table of `tasks.classes` as it was written, with None for each key that it leaves out."""

CLASS_FIELDS = {field.name: field for field in fields(TaskClass) if field.name != "name"}

_CLASS_KEY = re.compile(r"(?is)\s*tasks\.classes\.(.*)")
_SIZE_STEPS = 90  # as in the default range of task sizes


def class_key(written: str) -> tuple[str, str] | None:
    """The name and the key in `tasks.classes.NAME.key`, which changes one class of the list."""
    if not (found := _CLASS_KEY.fullmatch(written)):
        return None
    name, _, key = found[1].rpartition(".")
    return name, key.strip().lower().replace("-", "_")


def spelt_class_key(written: str) -> str:
    name, key = class_key(written) or ("", "")
    if not name:
        raise InputError(f"'{written}' is no setting; write tasks.classes.NAME.KEY")
    if key not in CLASS_FIELDS:
        raise InputError(f"tasks.classes.{name}: {unknown('key', key, CLASS_FIELDS)}")
    return f"tasks.classes.{name}.{key}"


def class_choices(classes: tuple[TaskClass, ...]) -> dict[str, Any]:
    """Each of their keys, as `tasks.classes.NAME.key`."""
    return {f"tasks.classes.{c.name}.{k}": getattr(c, k) for c in classes for k in CLASS_FIELDS}


def whole_classes(values: dict[str, Any]) -> tuple[TaskClass, ...]:
    """`tasks.classes` among the dotted `values`, with the keys of [tasks] for those left out.

    A value of `tasks.classes.NAME.key` wins over both.
    """
    if (count := len(values["tasks.classes"])) > MAX_CLASSES:
        raise InputError(f"tasks.classes has {count:,} tables, and the limit is {MAX_CLASSES}")
    inherited, classes = {key: values[f"tasks.{key}"] for key in Workload.__struct_fields__}, []
    for number, given in enumerate(values["tasks.classes"]):
        keys: dict[str, Any] = inherited | {"name": f"class {number}"}
        keys |= {key: value for key, value in asdict(given).items() if value is not None}
        own = f"tasks.classes.{keys['name']}."
        keys |= {key: values[own + key] for key in CLASS_FIELDS if own + key in values}
        where = f"tasks.classes[{number}]"
        if keys["min_mbit"] > keys["max_mbit"]:
            raise InputError(
                f"{where}: min_mbit ({keys['min_mbit']:g}) is above max_mbit ({keys['max_mbit']:g})"
            )
        keys["step_mbit"] = size_step(where, keys["min_mbit"], keys["max_mbit"], keys["step_mbit"])
        classes.append(TaskClass(**keys))
    names = Counter(kind.name for kind in classes)
    if twice := [name for name in names if names[name] > 1]:
        raise InputError(f"tasks.classes has two classes named '{twice[0]}'")
    for name, key in filter(None, map(class_key, values)):
        if name not in names:
            cause = unknown("class", name, names) if names else "there are no classes"
            raise InputError(
                f"tasks.classes.{name}.{key}: {cause} "
                "(a new class is a [[tasks.classes]] table with a name)"
            )
    return tuple(classes)


def size_step(where: str, min_mbit: float, max_mbit: float, step_mbit: float) -> float:
    """The default step gives way where it would not reach the largest size."""
    span_mbit = max_mbit - min_mbit
    steps = span_mbit / step_mbit
    if steps <= 0 or math.isclose(steps, round(steps), rel_tol=1e-12):
        return step_mbit
    if step_mbit == Workload().step_mbit:
        return max(float(f"{span_mbit / _SIZE_STEPS:.12g}"), 1e-6)  # one bit at the least
    if steps < 1 - 1e-9 and step_mbit > 1e-6:
        raise InputError(
            f"{where}.step_mbit ({step_mbit:g}) is wider than the range from {where}.min_mbit "
            f"({min_mbit:g}) to {where}.max_mbit ({max_mbit:g}), so all tasks would be the smallest"
        )
    return step_mbit


def check_classes(settings: Settings) -> None:
    """What each class needs of the other settings."""
    for number, kind in enumerate(settings.task_classes):
        where = f"tasks.classes[{number}]" if settings.tasks.classes else "tasks"
        if kind.graph and kind.divisible:
            raise InputError(f"{where} has a graph and is divisible; it can be only one of the two")
        if settings.imperfect.decision_delay_s > kind.deadline_s - 1e-6:
            raise InputError(f"imperfect.decision_delay_s must be below {where}.deadline_s")
    is_periodic = any(kind.arrivals == "periodic" for kind in settings.task_classes)
    if settings.model.whole_slots and (settings.needs_options or is_periodic):
        raise InputError(
            "model.whole_slots is the offloading paper's model, which has no classes, periodic "
            "arrivals, results, graphs, divisible tasks, schedulers, backhaul, cloud or V2V; "
            "set model.whole_slots=false to use them"
        )
