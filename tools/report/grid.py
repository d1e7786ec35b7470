"""The part that each axis of a sweep plays in its report."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from vectwin.tools.report.drawing import labels, written
from vectwin.tools.report.measures import in_words
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.open_keys import is_argument
from vectwin.twin.settings.task_classes import class_key

_POLICIES = ("offload", "dispatch")
_TITLES = {
    "offload": "Offloading policy",
    "dispatch": "Dispatch policy",
    "rsus": "RSUs",
    "duration": "Duration (s)",
    "tasks.rate_per_s": "Tasks per vehicle (1/s)",
    "jobs.price_per_gcycle": "Price (cents/Gcycle)",
    "jobs.detour_cost_per_s": "Detour cost (cents/s)",
    "jobs.miss_cost": "Cost of a missed task (cents)",
}
_UNITS = {
    "dbm_per_hz": "dBm/Hz", "db": "dB", "ghz": "GHz", "mhz": "MHz", "mbit": "Mbit",
    "gcycles": "Gcycles", "hour": "h", "m": "m", "ms": "ms", "s": "s", "w": "W", "mbps": "Mbit/s",
}  # fmt: skip


class Grid(NamedTuple):
    values: dict[str, list[Any]]
    """Of each axis that has several, in the order of the sweep file. `seed` is not among them."""
    compared: str | None
    """The axis whose other values are set against `baseline`."""
    baseline: Any
    xs: list[str]
    """The axes to plot against, the best first."""
    series: str | None

    @property
    def axes(self) -> list[str]:
        return list(self.values)

    @property
    def baseline_label(self) -> str:
        (label,) = labels([self.baseline])
        return label if self.compared in _POLICIES else f"{self.compared} = {label}"


def axis_title(key: str) -> str:
    """Such as "RSU radius (m)" for rsu.radius_m."""
    if is_argument(key):
        return key.split(".", 3)[3]  # as the user's code calls it
    if named := class_key(key):
        own = _TITLES.get(f"tasks.{named[1]}") or axis_title(named[1])
        return f"{named[0]}: {own[0].lower()}{own[1:]}"
    name = key.replace(".", "_")
    ending = next((ending for ending in _UNITS if name.endswith(f"_{ending}")), "")
    words = in_words(name.removesuffix(f"_{ending}")).replace("cpu", "CPU")
    return _TITLES.get(key, f"{words} ({_UNITS[ending]})" if ending else words)


def selected(runs: pl.DataFrame, axes: Sequence[str], where: Sequence[str]) -> pl.DataFrame:
    """The runs that have, on each axis that a KEY=VALUE of `where` names, one of its values."""
    wanted: dict[str, list[Any]] = {}
    for condition in where:
        key, equals, text = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes KEY=VALUE, not '{condition}'")
        axis = _axis(key, axes)
        wanted.setdefault(axis, []).append(_value(runs[axis], text))
    for axis, values in wanted.items():
        runs = runs.filter(pl.col(axis).is_in(values))
    if where and runs.is_empty():
        raise InputError(f"no run of this sweep has {' and '.join(where)}")
    return runs


def lay_out(runs: pl.DataFrame, axes: Sequence[str], baseline: str | None, x: str | None) -> Grid:
    values = {axis: runs[axis].unique(maintain_order=True).to_list() for axis in axes}
    values = {axis: own for axis, own in values.items() if axis != "seed" and len(own) > 1}

    def as_x(axis: str) -> tuple[bool, bool, int]:
        """How well an axis does along the bottom of a figure. The worst does best as its lines."""
        return runs[axis].dtype.is_numeric(), axis not in _POLICIES, len(values[axis])

    def as_compared(axis: str) -> tuple[int, ...]:
        return axis != "offload", axis != "dispatch", axis == x, *as_x(axis)

    x = x if x is None else _axis(x, list(values))
    ranked = sorted(values, key=as_compared)
    compared = ranked[0] if ranked else None
    value = values[compared][0] if compared else None
    if baseline is not None:
        compared, value = _baseline(runs, ranked, baseline)
    others = sorted((axis for axis in values if axis != compared), key=as_x, reverse=True)
    xs = [x] if x else others or ranked
    series = next((axis for axis in (compared, *ranked) if axis not in xs), None)
    return Grid(values, compared, value, xs, series)


def _baseline(runs: pl.DataFrame, axes: list[str], text: str) -> tuple[str, Any]:
    """From KEY=VALUE, or from a bare value of the first of `axes` that has it."""
    if not axes:
        raise InputError("--baseline has nothing to compare: no setting but the seed varies")
    named = {written(value): (axis, value) for axis in axes[::-1] for value in runs[axis].unique()}
    key, equals, value = text.partition("=")
    if text in named:
        return named[text]
    axis = _axis(key, axes) if equals else axes[0]
    return axis, _value(runs[axis], value if equals else text)


def _axis(key: str, axes: Sequence[str]) -> str:
    if not axes:
        raise InputError(f"'{key}' does not vary in this sweep")
    if key.strip() not in axes:
        raise unknown("axis", key, axes)
    return key.strip()


def _value(column: pl.Series, text: str) -> Any:
    values = {written(value): value for value in column.unique(maintain_order=True)}
    number = pl.Series([text.strip()]).cast(pl.Float64, strict=False).item()
    name = written(number) if column.dtype.is_numeric() and number is not None else text.strip()
    if name not in values:
        raise unknown(f"value of {column.name}", text, values)
    return values[name]
