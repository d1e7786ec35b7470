"""The settings whose keys users choose: named policies, and the arguments of policies and plug-ins.

In `Choices` they are dotted keys like any other, such as `policy.mine.args.clip`. So a flag can
override one argument, and a sweep can vary it.
"""

import math
import re
import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.schema import NamedPolicy, Plugins, Settings

OPEN_TABLES = ("policy", "plugins.args")
PLUGIN_KEYS = tuple(f"plugins.{kind}" for kind in Plugins.__struct_fields__ if kind != "args")
ROLE_KEYS = ("offload", "dispatch")
MAX_DEPTH = 8
"""Of lists in lists, or tables in tables."""

_OPEN = re.compile(r"(?i)\s*(policy|plugins\.args)(\.|\s*\Z)")
_ARGUMENT = re.compile(r"(?i)\s*(policy\.[^.]+\.args|plugins\.args\.[^.]+)\.")
_NAME = re.compile(r"[\w-]+")
_POLICY_PATH = re.compile(r"policy\.[^.]+\.(source|checkpoint)")
_POLICY_KEYS = NamedPolicy.__struct_fields__


def is_open(key: str) -> bool:
    return bool(_OPEN.match(key))


def is_argument(key: str) -> bool:
    return bool(_ARGUMENT.match(key))


def is_policy_path(key: str) -> bool:
    return bool(_POLICY_PATH.fullmatch(key))


def owner(key: str) -> str:
    """Of an open key: `policy.NAME`, or the setting that names the plug-in."""
    table, first, second, *_ = key.split(".")
    return f"policy.{first}" if table == "policy" else f"plugins.{second}"


def spelt_open(written: str) -> str:
    """An open key in lower case, but for the name of an argument, which Python code must match."""
    parts = written.strip().split(".")
    head, argument = [part.lower() for part in parts[:3]], parts[3:]
    if head[0] == "policy":
        if len(head) < 3 or not _NAME.fullmatch(head[1]):
            raise InputError(f"'{written}' is no setting; a named policy has policy.NAME.source")
        if head[2] not in _POLICY_KEYS:
            raise InputError(f"[policy.{head[1]}]: {unknown('key', parts[2], _POLICY_KEYS)}")
    elif len(head) < 3 or f"plugins.{head[2]}" not in PLUGIN_KEYS:
        kinds = ", ".join(key.removeprefix("plugins.") for key in PLUGIN_KEYS)
        raise InputError(f"'{written}' is no setting; write plugins.args.KIND.NAME, for {kinds}")
    key = ".".join(head)
    if head[0] == "policy" and head[2] != "args":
        if argument:
            raise InputError(f"{key} must be text, not a table")
    elif not (0 < len(argument) <= MAX_DEPTH and all(argument)):
        raise InputError(f"{key} must be a table of arguments, such as {{clip = 0.2}}")
    return ".".join([*head, *argument])


def open_value(key: str, value: Any, depth: int = 0) -> Any:
    """With tuples for lists, so that it can be hashed like the value of any other setting."""
    if isinstance(value, str):
        return value
    if not is_argument(key):
        raise InputError(f"{key} must be text, not {reprlib.repr(value)}")
    if isinstance(value, list | tuple) and depth < MAX_DEPTH:
        return tuple(open_value(key, item, depth + 1) for item in value)
    if (isinstance(value, int) and abs(value) < 2**63) or (
        isinstance(value, float) and math.isfinite(value)
    ):
        return value
    raise InputError(
        f"{key} must be text, a finite number, true, false or a list of those, "
        f"not {reprlib.repr(value)}"
    )


def open_choices(settings: Settings) -> dict[str, Any]:
    tables = {"policy": msgspec.to_builtins(settings.policy), "plugins.args": settings.plugins.args}
    return {key: open_value(key, value) for key, value in dotted(tables)}


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values in a table and in the tables within it, with their names joined by dots."""
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def check_named(choices: Mapping[str, Any]) -> None:
    """Each named policy needs a source, and no argument is both a value and a table."""
    for key in filter(is_open, choices):
        if key.endswith(".source") and is_policy_path(key) and choices[key].lower() == "none":
            raise InputError(f"{key} cannot be none, which is no policy; write dispatch = 'none'")
        if key.startswith("policy.") and not choices.get(f"{owner(key)}.source"):
            raise InputError(f'[{owner(key)}] needs a source, such as source = "ppo.py:PPO"')
        table = key
        while is_argument(table := table.rpartition(".")[0]):
            if table in choices:
                raise InputError(f"{table} has a value, so {key} cannot be set")


def fresh_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """A copy for users' code to keep or change, with lists as they were written."""
    return msgspec.msgpack.decode(msgspec.msgpack.encode(arguments), type=dict[str, Any])


def source_key(choices: Mapping[str, Any], role: str) -> str:
    """The key that says what the policy of `role` is: a named policy's source, or `role`."""
    key = f"policy.{choices.get(role, '').lower()}.source"
    return key if key in choices else role


def source_in(choices: Mapping[str, Any], role: str) -> str:
    """Empty if none was chosen."""
    return str(choices.get(source_key(choices, role), ""))


def is_used(key: str, choices: Mapping[str, Any]) -> bool:
    """Whether the policy or the plug-in to which an open key belongs is chosen."""
    if key.startswith("policy."):
        return any(source_key(choices, role) == f"{owner(key)}.source" for role in ROLE_KEYS)
    return bool(choices.get(owner(key)))


def argument_files(choices: Mapping[str, Any]) -> dict[str, Path]:
    """The arguments in use that name a file, which is then an input like any other."""
    texts = {k: v for k, v in choices.items() if is_argument(k) and isinstance(v, str)}
    paths = {key: Path(text) for key, text in texts.items() if is_used(key, choices)}
    return {key: path for key, path in paths.items() if path.is_absolute() and path.is_file()}


def without_unused(choices: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in choices.items() if not is_open(k) or is_used(k, choices)}
