"""Settings from what users write: config files, flags and KEY=VALUE pairs.

On the way they are `Choices`: a flat dictionary of dotted keys, holding only what was chosen.
"""

import math
import re
import reprlib
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from operator import attrgetter
from pathlib import Path, PurePath
from typing import Any, Literal, get_args, get_origin

import msgspec
import tomli_w
from msgspec import Struct

from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.graphs import in_order
from vectwin.twin.settings.limits import MAX_CONFIG_BYTES, MAX_EVENTS, MAX_KEY_PARTS, check_size
from vectwin.twin.settings.open_keys import (
    OPEN_TABLES,
    PLUGIN_KEYS,
    ROLE_KEYS,
    check_named,
    is_argument,
    is_open,
    is_policy_path,
    open_choices,
    open_value,
    source_key,
    spelt_open,
)
from vectwin.twin.settings.presets import MAST_HEIGHT_M, PRESETS, RADIO_PROFILES
from vectwin.twin.settings.schema import Closure, Graph, Section, Settings, Surge, TaskClass
from vectwin.twin.settings.task_classes import (
    CLASS_FIELDS,
    GivenClass,
    check_classes,
    class_key,
    size_step,
    spelt_class_key,
    whole_classes,
)

type Choices = dict[str, Any]

PATH_KEYS = (
    *("map", "offload", "dispatch", "rsu.sites", "radio.gain_map", "traffic.trace"),
    *("federation.key", *PLUGIN_KEYS),
)
"""Settings that may name a file, as may a named policy's source and checkpoint."""
_MARKERS = {"map": "map.json"} | dict.fromkeys((*ROLE_KEYS, "source"), "best.safetensors")
# tomllib takes quadratic time and memory over the parts of one dotted key.
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:{_PART}){{{MAX_KEY_PARTS}}}")


def _fields(section: type[Section], prefix: str) -> Iterator[tuple[str, msgspec.structs.FieldInfo]]:
    for field in msgspec.structs.fields(section):
        if isinstance(field.default, Section):
            yield from _fields(type(field.default), f"{prefix}{field.name}.")
        elif prefix + field.name not in OPEN_TABLES:
            yield prefix + field.name, field


FIELDS = dict(_fields(Settings, ""))


def is_path_key(key: str) -> bool:
    return key in PATH_KEYS or is_policy_path(key)


def meaning(key: str) -> str:
    return str(get_args(FIELDS[key].type)[1].description)


def allowed(key: str) -> str:
    """The values that a setting takes, in words."""
    return _in_words(FIELDS[key].type)


def _in_words(annotated: Any) -> str:
    kind, meta = get_args(annotated)
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(get_args(kind))
    if kind in (int, float):
        return f"a {'whole ' * (kind is int)}number from {meta.ge:.10g} to {meta.le:.10g}"
    if table := _table_in(annotated):
        return "a list of tables with " + ", ".join(table.__struct_encode_fields__)
    if Graph in get_args(kind):
        return "a file"
    if kind is str and meta.max_length:
        return f"text of 1 to {meta.max_length} characters"
    return {bool: "true or false", str: "text"}.get(kind, "a list")


def _table_in(annotated: Any) -> type[Struct] | None:
    """The kind of table that a setting lists, if it is such a list."""
    kind = get_args(annotated)[0]
    item = get_args(kind)[0] if get_origin(kind) is tuple else None
    return item if isinstance(item, type) and issubclass(item, Struct) else None


def checked(chosen: Mapping[str, Any]) -> Choices:
    """Nested or dotted keys as `Choices`, each a known setting with a value in its range."""
    choices: Choices = {}
    for written, value in _flattened(chosen, ""):
        if is_open(written):
            key = spelt_open(written)
        elif class_key(written):
            key = spelt_class_key(written)
        elif (key := _spelt(written)) not in FIELDS:
            raise _unknown_setting(written)
        if key in choices:
            raise InputError(f"{key} is set twice")
        if is_open(key):
            choices[key] = open_value(key, value)
            continue
        if isinstance(value, str) and key not in PATH_KEYS and not _is_graph_key(key):
            value = value.strip().lower()
        field = FIELDS.get(key) or CLASS_FIELDS[key.rpartition(".")[2]]
        choices[key] = _converted(key, value, field.type)
    return choices


def _spelt(written: object) -> str:
    return str(written).strip().lower().replace("-", "_")


def _flattened(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping) and not _is_one_value(_spelt(f"{prefix}{name}"), value):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _is_one_value(key: str, table: Mapping[str, Any]) -> bool:
    """A graph, an event or a class, and not a table of further keys."""
    if key == "tasks.classes" and table:  # which may also hold a table for each NAME
        return not all(isinstance(it, Mapping) and "subtasks" not in it for it in table.values())
    return key in FIELDS or (_is_graph_key(key) and key != "tasks.classes.graph")


def _is_graph_key(key: str) -> bool:
    return key.startswith("tasks.") and key.endswith(".graph")


def _unknown_setting(written: str) -> InputError:
    name = _spelt(written).rpartition(".")[2]
    if name in FIELDS:
        return InputError(f"unknown setting '{written}'; '{name}' goes above the first [table]")
    if elsewhere := [f"'{key}'" for key in FIELDS if key.endswith(f".{name}")]:
        return InputError(f"unknown setting '{written}'; did you mean {' or '.join(elsewhere)}?")
    if get_close_matches(_spelt(written), FIELDS):
        return unknown("setting", written, FIELDS)
    return InputError(f"unknown setting '{written}'; 'vectwin settings' lists them all")


def _converted(key: str, value: Any, annotated: Any) -> Any:
    kind, table, items = get_args(annotated)[0], _table_in(annotated), value
    if Graph in get_args(kind) and isinstance(value, str | PurePath):
        return str(value)  # a file, which `anchored` reads
    if Graph in get_args(kind) and isinstance(value, Mapping | Graph):
        return _graph(key, value)
    if get_origin(kind) is tuple and isinstance(value, Mapping | Struct | str):
        items = [value] if value != "" else []  # one thing is a list of one
    if table and isinstance(items, list | tuple):
        if len(items) > MAX_EVENTS:
            raise InputError(f"{key} has {len(items):,} tables, and the limit is {MAX_EVENTS:,}")
        if all(isinstance(item, Mapping | Struct) for item in items):
            return tuple(_table(f"{key}[{i}]", item, table) for i, item in enumerate(items))
    if get_origin(kind) is Literal and isinstance(value, str):
        items = value.strip().lower()
    try:
        return msgspec.convert(items, annotated, strict=False)
    except msgspec.ValidationError:
        what = get_args(annotated)[1].description
        raise InputError(
            f"{key} must be {_in_words(annotated)} ({what}), not {reprlib.repr(value)}"
        ) from None


def _table(where: str, table: Mapping[str, Any] | Struct, kind: type[Struct]) -> Any:
    """One table of a list: an event, a class of tasks, or a part of a graph."""
    fields, values = {field.encode_name: field for field in msgspec.structs.fields(kind)}, {}
    given = msgspec.to_builtins(table) if isinstance(table, Struct) else table
    for written, value in given.items():
        if (name := _spelt(written)) not in fields:
            raise InputError(f"{where}: {unknown('key', str(written), fields)}")
        values[fields[name].name] = _converted(f"{where}.{name}", value, fields[name].type)
    for name, field in fields.items():
        if field.required and field.name not in values:
            raise InputError(f"{where} needs {name}, {_in_words(field.type)}")
    event = (GivenClass if kind is TaskClass else kind)(**values)
    if isinstance(event, Closure | Surge) and (event.x or event.y) and not event.radius_m:
        raise InputError(f"{where} has x and y, and so needs a radius_m above 0")
    if isinstance(event, Closure) and not (event.edges or event.radius_m):
        raise InputError(f"{where} needs edges, or a circle: x, y and radius_m")
    return event


def _graph(where: str, table: Mapping[str, Any] | Graph) -> Graph:
    graph = _table(where, table, Graph)
    try:
        return in_order(graph)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _with_graphs(choices: Choices, folder: Path) -> Choices:
    """With each graph's content in place of its file's name, so that no run depends on the file."""

    def read(holder: Any) -> Any:
        if isinstance(holder, GivenClass):
            return msgspec.structs.replace(holder, graph=read(attrgetter("graph")(holder)))
        if not (holder and isinstance(holder, str)):
            return holder
        path = folder / Path(holder).expanduser()
        graph = _graph(str(path), read_toml(path))
        return msgspec.structs.replace(graph, name=graph.name or path.stem)

    found = {key: read(value) for key, value in choices.items() if _is_graph_key(key)}
    found["tasks.classes"] = tuple(map(read, choices.get("tasks.classes", ())))
    return choices | {key: found[key] for key in found.keys() & choices.keys()}


def read_assignment(text: str) -> Choices:
    """One `--set KEY=VALUE`. A list or a table is written as in TOML."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not '{text}'")
    if is_argument(key) and not value.startswith(("[", "{", '"')):
        with suppress(ValueError, InputError):  # what is no number and no boolean is text
            return checked({key: tomllib.loads(f"value = {value}")["value"]})
    if value.startswith(("[", "{", '"')):
        try:
            return checked({key: tomllib.loads(f"value = {value}")["value"]})
        except ValueError, RecursionError:
            if not is_path_key(_spelt(key)):
                raise InputError(
                    f"--set {key}: {reprlib.repr(value)} is not a list such as [1, 2] "
                    'or a table such as {start_s = 60, edges = ["a"]}'
                ) from None
    return checked({key: value})


def read_toml(path: Path) -> dict[str, Any]:
    text = ""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
        if len(text) > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over {MAX_CONFIG_BYTES >> 20} MiB, the limit of a config")
        if _DEEP_KEY.search(text):
            raise InputError(f"{path} has a key with more than {MAX_KEY_PARTS} parts")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not text in UTF-8; save it with that encoding") from None
    except (ValueError, RecursionError) as error:
        # Quoted in ASCII, which shows a no-break space or a curly quote for what it is.
        at = re.search(r"at line (\d+)", str(error))
        line = ": " + ascii(text.split("\n")[int(at[1]) - 1][:80]) if at else ""
        raise InputError(f"{path} is not TOML: {error}{line}") from None


def checked_in(path: Path, table: Mapping[str, Any]) -> Choices:
    """The choices in a table of the file at `path`. Files are looked for beside it first."""
    try:
        return anchored(checked(table), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def anchored(choices: Choices, folder: Path) -> Choices:
    """Make absolute those of `choices` that are paths from `folder`, and not just names."""
    paths = {}
    for key, value in choices.items():
        if is_argument(key) and isinstance(value, str) and set(value) & set("./"):
            with suppress(OSError, RuntimeError, ValueError):
                if (path := (folder / Path(value).expanduser()).resolve()).is_file():
                    paths[key] = str(path)
        elif is_path_key(key) and value and not _names_a_table(key, choices):
            file, colon, policy = value.partition(".py:")
            # A bare word is a name, unless it is a folder of the right kind.
            marker = "" if set(value) & set("./") else _MARKERS.get(key.split(".")[-1], "")
            with suppress(OSError, RuntimeError, ValueError):  # it cannot be a path
                path = (folder / Path(file + colon[:-1]).expanduser()).resolve()
                if (path / marker).exists():
                    paths[key] = f"{path}:{policy}" if colon else str(path)
    return _with_graphs(choices, folder) | paths


def _names_a_table(key: str, choices: Choices) -> bool:
    return key in ROLE_KEYS and source_key(choices, key) != key


def resolve(choices: Choices, map_defaults: Choices | None = None) -> Settings:
    """Defaults, then the map's, the preset's and the radio profile's, then the `choices`."""
    merged = (map_defaults or {}) | checked(PRESETS[choices.get("preset", "urban")])
    merged |= RADIO_PROFILES[choices.get("radio.profile", "tr37885")] | choices
    if merged.get("radio.pathloss") in MAST_HEIGHT_M:
        merged.setdefault("rsu.height_m", MAST_HEIGHT_M[merged["radio.pathloss"]])
    merged = {key: field.default for key, field in FIELDS.items()} | _with_graphs(merged, Path())
    sizes = (merged[f"tasks.{name}_mbit"] for name in ("min", "max", "step"))
    step_mbit = size_step("tasks", *sizes)
    _check_together(merged)
    check_named(merged)
    merged |= {"tasks.classes": whole_classes(merged), "tasks.step_mbit": step_mbit}
    merged = {key: value for key, value in merged.items() if not class_key(key)}
    settings = msgspec.convert(nested(merged), Settings)
    _check_slots(settings)
    check_classes(settings)
    check_size(settings)
    return settings


def nested(choices: Choices) -> dict[str, Any]:
    """With a dictionary for each table, in place of the dotted keys."""
    tables: dict[str, Any] = {}
    for key, value in choices.items():
        *sections, name = key.split(".")
        table = tables
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    return tables


def _check_together(values: Choices) -> None:
    for low in FIELDS:
        high = low.replace(".min_", ".max_")
        if high != low and high in values and values[low] > values[high]:
            raise InputError(f"{low} ({values[low]:g}) is above {high} ({values[high]:g})")
    if values["traffic.trucks"] + values["traffic.buses"] > 1:
        raise InputError("traffic.trucks and traffic.buses add up to more than 1")
    if not all(math.isfinite(number) for spot in values["traffic.hot_spots"] for number in spot):
        raise InputError("traffic.hot_spots must hold finite numbers")
    if not sum(spot[3] for spot in values["traffic.hot_spots"]) <= 1:
        raise InputError("the shares of traffic.hot_spots add up to more than 1")
    if values["gui"] and (values["sumo"] == "libsumo" or values["traffic.trace"]):
        raise InputError("--gui needs live traffic, and SUMO outside this process")
    if values["traffic.trace"] and values["dispatch"] != "none":
        raise InputError("a recorded trace cannot be steered; use --dispatch none")
    if values["traffic.trace"] and values["events.closures"]:
        raise InputError("events.closures needs SUMO, as a recorded trace cannot be steered")


def _check_slots(settings: Settings) -> None:
    """What is counted in slots must fit them."""
    slot_s, imperfect = settings.slot_s, settings.imperfect
    if not settings.slots:
        raise InputError(f"duration ({settings.duration:g}) is shorter than slot_s ({slot_s:g})")
    whole = {"imperfect.observation_age_s": imperfect.observation_age_s}
    if settings.model.whole_slots:
        whole["with model.whole_slots, imperfect.decision_delay_s"] = imperfect.decision_delay_s
    for name, seconds in whole.items():
        # Loose enough for a slot such as 0.1 / 7 that is written with a few digits.
        if not math.isclose(seconds, settings.slots_in(seconds) * slot_s, rel_tol=1e-4):
            raise InputError(f"{name} must be a multiple of the {slot_s:g} s slot")
    for name, events in msgspec.structs.asdict(settings.events).items():
        for number, event in enumerate(events):
            if not settings.slots_of(event):
                raise InputError(
                    f"events.{name}[{number}] must end at least a slot after its start, "
                    f"{event.start_s:g} s; slot_s is {slot_s:g}"
                )


def as_choices(settings: Settings) -> Choices:
    return {key: attrgetter(key)(settings) for key in FIELDS} | open_choices(settings)


def to_toml(settings: Settings) -> str:
    return tomli_w.dumps(msgspec.to_builtins(settings))


def written(value: Any) -> str:
    """A value as a config file has it, on one line."""
    value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    return msgspec.json.encode(value).decode()
