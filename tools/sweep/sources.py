"""The user's files behind a setting. What comes with vectwin is already on every worker."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from vectwin.controllers.catalog import (
    LEARNERS,
    UserPolicy,
    checkpoint_file,
    is_address,
    is_user_class,
    user_checkpoint,
)
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import INFO
from vectwin.tools.runs.inputs import files_at, locate
from vectwin.tools.sweep.spec import Spec
from vectwin.tools.sweep.workers.bundles import Source
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.open_keys import PLUGIN_KEYS
from vectwin.twin.settings.schema import NamedPolicy

type Peers = tuple[tuple[str, str], ...]
"""The items of a run's `user_code`."""


def find_source(spec: Spec, key: str, value: str, peers: Peers) -> Source | None:
    """`key` is a setting, a role for a policy's source, or "checkpoint" for a user's learner."""
    if is_user_class(value) and key in (*LEARNERS, *PLUGIN_KEYS):
        return _user_code(spec, locate(key, value), peers)
    for role in LEARNERS:
        if key == role:
            if is_address(value):
                raise InputError(
                    f"a controller at {value} serves one run at a time, and so no sweep"
                )
            return Source.at(path) if (path := checkpoint_file(role, value)) else None
    if key == "checkpoint" and (path := user_checkpoint(NamedPolicy("", checkpoint=value))):
        return Source.at(path)
    if value and key in PLUGIN_KEYS:
        raise InputError(f"{key} must be file.py:name or module:name, not '{value}'")
    path = Path(value)
    if key == "map":
        if not path.is_absolute():
            return None
        city = open_map(value)
        return Source.of(city.folder, [*city.files, city.folder / INFO])
    if value and not path.exists():
        raise InputError(f"{key}: {value} does not exist")
    if value and path.is_dir():
        return Source.of(path, files_at(path))
    return Source.at(path) if value else None


def _user_code(spec: Spec, policy: UserPolicy, peers: Peers) -> Source:
    """Its source and the sweep's `files`, laid out as they are here. Those far away only count."""
    home = spec.folder if policy.installed else policy.root
    # A run's policies and plug-ins share one working folder, so each comes with the others' files.
    files = [file for peer in peers for file in _source_files(locate(*peer))]
    near = spec.folder if home.is_relative_to(spec.folder) else home
    sent = [f for f in files if f.is_relative_to(home) and not policy.installed]
    sent += [f for f in spec.files if f.is_relative_to(near)]
    root = Path(os.path.commonpath([home, *sent]))
    is_file = not policy.installed and policy.source.parent == policy.root
    entry = home.relative_to(root) / (policy.source.name if is_file else policy.module)
    return Source.of(root, sent, f"{entry.as_posix()}:{policy.name}", [*files, *spec.files])


def _source_files(policy: UserPolicy) -> list[Path]:
    """Its file, what it imports from beside it, and the files there that this code names."""
    if policy.installed:
        return [policy.source]
    found: set[Path] = set()
    pending = [policy.source, *_modules(policy.root, policy.module)]
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending += _mentioned(file, policy.root) if file.suffix == ".py" else []
    return sorted(found)


def _modules(root: Path, name: str) -> list[Path]:
    top = name.partition(".")[0]
    if not top.isidentifier() or top == "vectwin":
        return []
    return [*root.glob(f"{top}.py"), *(root / top).rglob("*.py")]


def _mentioned(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # which loading it reports
        return
    texts, outputs = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (path for alias in names for path in _modules(root, alias.name))
            case ast.ImportFrom(str(module), _, 0):
                yield from _modules(root, module)
            case ast.Call() if _is_writing(node):
                outputs |= set(ast.walk(node))
            case ast.Constant(str(text)) if node not in outputs:
                texts.add(text)
    # A path is often joined from parts: `Path(__file__).parent / "weights" / "ppo.pt"`.
    folders = {root, file.parent}
    folders |= {path for folder in folders for text in texts if (path := folder / text).is_dir()}
    paths = {Path(os.path.normpath(folder / text)) for folder in folders for text in texts}
    yield from (path for path in paths if path.is_relative_to(root) and path.is_file())


def _is_writing(call: ast.Call) -> bool:
    """Whether the files that it names are the policy's output, and so no input."""
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name != "open":
        return name.startswith(("save", "write", "dump", "to_csv"))
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(re.fullmatch("[wax][bt+]*", str(getattr(each, "value", ""))) for each in given)
