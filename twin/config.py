"""Settings from what users write: config files, flags and KEY=VALUE pairs.

On the way they are `Choices`: a flat dictionary of dotted keys, holding only what was chosen.
"""

import math
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args, get_origin

import msgspec
import tomli_w

from vectwin.twin.errors import InputError, unknown
from vectwin.twin.settings import MAST_HEIGHT_M, PRESETS, SLOT_S, Section, Settings

Choices: TypeAlias = dict[str, Any]

PATH_KEYS = ("map", "offload", "dispatch", "rsu.sites", "traffic.trace", "federation.key")
"""Settings that may name a file."""
_MARKERS = {"map": "map.json", "offload": "best.safetensors", "dispatch": "best.safetensors"}


def _fields(section: type[Section], prefix: str) -> Iterator[tuple[str, msgspec.structs.FieldInfo]]:
    for field in msgspec.structs.fields(section):
        if isinstance(field.default, Section):
            yield from _fields(type(field.default), f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field


FIELDS = dict(_fields(Settings, ""))


def meaning(key: str) -> str:
    return str(get_args(FIELDS[key].type)[1].description)


def allowed(key: str) -> str:
    """The values that a setting takes, in words."""
    kind, meta = get_args(FIELDS[key].type)
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(get_args(kind))
    if kind in (int, float):
        return f"a {'whole ' * (kind is int)}number from {meta.ge:.10g} to {meta.le:.10g}"
    return {bool: "true or false", str: "text"}.get(kind, "a list")


def checked(chosen: Mapping[str, Any]) -> Choices:
    """Nested or dotted keys as `Choices`, each a known setting with a value in its range."""
    choices: Choices = {}
    for written, value in chosen.items():
        key = written.strip().lower().replace("-", "_")
        if isinstance(value, Mapping):
            choices |= checked({f"{key}.{inner}": item for inner, item in value.items()})
            continue
        if key not in FIELDS:
            raise unknown("setting", written, FIELDS)
        if isinstance(value, str) and key not in PATH_KEYS:
            value = value.strip().lower()
        try:
            choices[key] = msgspec.convert(value, FIELDS[key].type, strict=False)
        except msgspec.ValidationError:
            raise InputError(
                f"{key} must be {allowed(key)} ({meaning(key)}), not {value!r}"
            ) from None
    return choices


def read_assignment(text: str) -> Choices:
    """One `--set KEY=VALUE`."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not '{text}'")
    if value.lstrip().startswith("["):
        with suppress(tomllib.TOMLDecodeError):
            return checked({key: tomllib.loads(f"value = {value}")["value"]})
    return checked({key: value.strip()})


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None


def checked_in(path: Path, table: Mapping[str, Any]) -> Choices:
    """The choices in a table of the file at `path`. Files are looked for beside it first."""
    try:
        return anchored(checked(table), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def anchored(choices: Choices, folder: Path) -> Choices:
    """Make absolute those of `choices` that are paths from `folder`, and not just names."""
    paths = {}
    for key in PATH_KEYS:
        if value := choices.get(key):
            file, colon, policy = value.partition(".py:")
            path = (folder / Path(file + colon[:-1]).expanduser()).resolve()
            # A bare word is a name, unless it is a folder of the right kind.
            marker = "" if set(value) & set("./") else _MARKERS.get(key, "")
            if (path / marker).exists():
                paths[key] = f"{path}:{policy}" if colon else str(path)
    return choices | paths


def resolve(choices: Choices, map_defaults: Choices | None = None) -> Settings:
    """Defaults, then the map's, then the preset's, then the user's `choices`."""
    merged = (map_defaults or {}) | PRESETS[choices.get("preset", "urban")] | choices
    if merged.get("radio.pathloss") in MAST_HEIGHT_M:
        merged.setdefault("rsu.height_m", MAST_HEIGHT_M[merged["radio.pathloss"]])
    merged = {key: field.default for key, field in FIELDS.items()} | merged
    _check_together(merged)
    nested: dict[str, Any] = {}
    for key, value in merged.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return msgspec.convert(nested, Settings)


def _check_together(values: Choices) -> None:
    for low in FIELDS:
        high = low.replace(".min_", ".max_")
        if high != low and high in values and values[low] > values[high]:
            raise InputError(f"{low} ({values[low]:g}) is above {high} ({values[high]:g})")
    if abs((slots := values["traffic.step_s"] / SLOT_S) - round(slots)) > 1e-6:
        raise InputError(f"traffic.step_s must be a multiple of the {SLOT_S} s slot")
    if values["traffic.trucks"] + values["traffic.buses"] > 1:
        raise InputError("traffic.trucks and traffic.buses add up to more than 1")
    if not all(math.isfinite(number) for spot in values["traffic.hot_spots"] for number in spot):
        raise InputError("traffic.hot_spots must hold finite numbers")
    if not sum(spot[3] for spot in values["traffic.hot_spots"]) <= 1:
        raise InputError("the shares of traffic.hot_spots add up to more than 1")
    if values["model.whole_slots"] and values["tasks.rate_per_s"] * SLOT_S > 1:
        raise InputError("tasks.rate_per_s is at most 10 with model.whole_slots: one task a slot")
    if values["gui"] and (values["sumo"] != "traci" or values["traffic.trace"]):
        raise InputError("--gui needs live traffic over --sumo traci")
    if values["traffic.trace"] and values["dispatch"] != "none":
        raise InputError("a recorded trace cannot be steered; use --dispatch none")


def as_choices(settings: Settings) -> Choices:
    return {key: attrgetter(key)(settings) for key in FIELDS}


def to_toml(settings: Settings) -> str:
    return tomli_w.dumps(msgspec.to_builtins(settings))


def written(value: Any) -> str:
    """A value as a config file has it, on one line."""
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
