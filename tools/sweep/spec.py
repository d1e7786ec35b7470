"""A sweep file, with each of its keys and values checked."""

import math
import os
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from vectwin.bridge.protocol import Role
from vectwin.controllers.catalog import LEARNERS, is_user_class
from vectwin.tools.sweep.store import Label, flattened
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.open_keys import is_open, spelt_open
from vectwin.twin.settings.parsing import FIELDS, Choices, anchored, checked, read_toml, written
from vectwin.twin.settings.schema import Graph
from vectwin.twin.settings.task_classes import class_key, spelt_class_key

MAX_RUNS = 100_000
_RANGE = re.compile(r"\s*(\d{1,10})\s*\.\.\s*(\d{1,10})\s*")


class Value(NamedTuple):
    setting: Any
    label: Label  # as the file has it, where a path is not yet absolute


class TrainingSpec(NamedTuple):
    """A `[train.NAME]` table."""

    role: Role
    algorithm: str  # one of our learners, or a named policy
    episodes: int | None
    each: list[str]  # the axes whose every value gets a training of its own
    choices: Choices


class Spec(NamedTuple):
    base: dict[str, Value]
    grids: list[dict[str, list[Value]]]
    trainings: dict[str, TrainingSpec]
    tables: bool
    files: list[Path]  # that the user's policies read
    folder: Path  # of the file

    @property
    def axes(self) -> list[str]:
        return list(dict.fromkeys(axis for grid in self.grids for axis in grid))

    def points(self) -> Iterator[dict[str, Value]]:
        for grid in self.grids:
            for values in product(*grid.values()):
                yield self.base | dict(zip(grid, values, strict=True))


class _File(msgspec.Struct):
    base: dict[str, Any] = {}
    grid: dict[str, Any] | Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)] = {}
    train: dict[str, dict[str, Any]] = {}
    policy: dict[str, Any] = {}
    tables: bool = False
    files: list[str] = []


class _Training(msgspec.Struct):
    algo: str
    episodes: Annotated[int, msgspec.Meta(ge=1, le=10**7)] | None = None
    each: tuple[str, ...] = ("seed",)


def read_spec(path: Path) -> Spec:
    table = _lowered(read_toml(path))
    try:
        return _spec(table, path.parent)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None


def label_of(setting: Any) -> Label:
    if isinstance(setting, Graph) and setting.name:
        return setting.name
    return setting if type(setting) in (int, float, str) else written(setting)


def _spec(table: dict[str, Any], folder: Path) -> Spec:
    for key in table.keys() - set(_File.__struct_fields__):
        if any(name.partition(".")[0] == key for name in FIELDS):
            raise InputError(f"{key} is a setting, so it belongs under [base] or [grid]")
        raise unknown("key", key, _File.__struct_fields__)
    file = msgspec.convert(table, _File)
    chosen = checked({"policy": file.policy}) | checked(file.base)
    trainings = {
        name.lower(): _training_spec(name, given, chosen, folder)
        for name, given in file.train.items()
    }

    def value(key: str, given: Any) -> Value:
        setting = checked({key: given})[key]
        if key in LEARNERS and (setting.lower() in trainings or _source(setting) in chosen):
            return Value(setting.lower(), setting.lower())
        return Value(_anchored({key: setting}, folder)[key], label_of(setting))

    base = {key: value(key, given) for key, given in chosen.items()}
    lists = [dict(_lists(g)) for g in (file.grid if isinstance(file.grid, list) else [file.grid])]
    if (runs := sum(math.prod(map(len, grid.values())) for grid in lists)) > MAX_RUNS:
        raise InputError(f"the grid has {runs:,} runs, and a sweep at most {MAX_RUNS:,}")
    grids = [{key: [value(key, v) for v in values] for key, values in g.items()} for g in lists]
    for grid in grids:
        for key, values in grid.items():
            if len(set(values)) < len(values):
                raise InputError(f"[grid] {key} lists a value twice")
    # Not resolved: a policy looks for a link where the link is.
    paths = [Path(os.path.normpath(folder.resolve() / Path(n).expanduser())) for n in file.files]
    for missing in (path for path in paths if not path.exists()):
        raise InputError(f"files: {missing} is not a file or a folder")
    found = (each for path in paths for each in (path, *sorted(path.rglob("*"))))
    files = [each for each in found if each.is_file() and "__pycache__" not in each.parts]
    return Spec(base, grids, trainings, file.tables, files, folder.resolve())


def _lists(grid: dict[str, Any]) -> Iterator[tuple[str, list[Any] | range]]:
    for key, values in flattened(grid):
        if isinstance(values, str) and (ends := _RANGE.fullmatch(values)):
            values = range(int(ends[1]), int(ends[2]) + 1)
        if not isinstance(values, list | range) or not values:
            raise InputError(
                f'[grid] {key} must be a list of values, or a range such as "1..10"; '
                "a single value belongs under [base]"
            )
        yield _setting(key), values


def _source(policy: str) -> str:
    return f"policy.{policy.lower()}.source"


def _training_spec(name: str, table: dict[str, Any], base: Choices, folder: Path) -> TrainingSpec:
    """A user's class becomes the policy NAME in `base`, as only a named one takes a checkpoint."""
    table = {"algo": name} | _lowered(table)
    given = {key: table.pop(key) for key in _Training.__struct_fields__ if key in table}
    try:
        training = msgspec.convert(given, _Training)
        for key in table:
            if not (
                is_open(key)
                or class_key(key)
                or any(key in (k, k.partition(".")[0]) for k in FIELDS)
            ):
                _setting(key, *_Training.__struct_fields__)
        algorithm = training.algo.lower()
        if is_user_class(training.algo):
            if base.setdefault(_source(name), training.algo) != training.algo:
                raise InputError(f"[policy.{name}] has another source; leave algo out")
            algorithm = name.lower()
        source = base.get(_source(algorithm), algorithm)
        for role, learners in LEARNERS.items():
            if source.lower() in learners or is_user_class(source):
                each, choices = (
                    list(map(_setting, training.each)),
                    _anchored(checked(table), folder),
                )
                return TrainingSpec(role, algorithm, training.episodes, each, choices)
        raise unknown("algo", source, sum(LEARNERS.values(), ()))
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"[train.{name}]: {error}") from None


def _anchored(choices: Choices, folder: Path) -> Choices:
    """Files are looked for beside the sweep file, and then in the working folder."""
    choices = anchored(anchored(choices, folder), Path.cwd())
    if more := choices.get("training.more_maps"):
        choices["training.more_maps"] = tuple(_anchored({"map": m}, folder)["map"] for m in more)
    return choices


def _setting(given: str, *others: str) -> str:
    if is_open(given):
        return spelt_open(given)
    if class_key(given):
        return spelt_class_key(given)
    if (key := given.strip().lower().replace("-", "_")) not in FIELDS:
        raise unknown("setting", given, [*others, *FIELDS])
    return key


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}
