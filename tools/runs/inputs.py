"""The user's files behind a run's or a training's settings, and whether they have changed."""

import ast
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from vectwin.bridge.protocol import Role
from vectwin.bridge.recording import run_folder
from vectwin.controllers.catalog import (
    LEARNERS,
    UserPolicy,
    checkpoint_file,
    find_policy,
    user_policy,
)
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import file_digest
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import read_versioned
from vectwin.twin.settings.parsing import as_choices
from vectwin.twin.settings.schema import Settings

FORMAT, INPUTS = 1, "inputs.json"
_REPLAYED = ("manifest.json", "config.toml", "slots/*", "tracks/*")


class Inputs(msgspec.Struct, frozen=True):
    format: int
    digests: dict[str, str]  # by the setting that names the files, wherever they lie


def input_digests(settings: Settings, roles: tuple[Role, ...] = tuple(LEARNERS)) -> dict[str, str]:
    """Of the settings that name files. Of the policies, only those of `roles` count."""
    files: dict[str, list[Path]] = {r: _policy_files(r, getattr(settings, r)) for r in roles}
    named = {"rsu.sites": settings.rsu.sites, "traffic.trace": settings.traffic.trace}
    files |= {key: files_at(Path(path)) for key, path in named.items() if path}
    contents = {key: list(map(file_digest, found)) for key, found in files.items() if found}
    if Path(settings.map).is_absolute():
        contents["map"] = [open_map(settings.map).digest.encode()]
    return {key: hashlib.sha256(b"".join(parts)).hexdigest() for key, parts in contents.items()}


def write_inputs(folder: Path, digests: dict[str, str]) -> None:
    if digests:
        run_folder.write_json(folder / INPUTS, Inputs(FORMAT, digests))


def read_inputs(folder: Path) -> dict[str, str]:
    path = folder / INPUTS
    return read_versioned(path, Inputs, FORMAT, "a run").digests if path.exists() else {}


def policy_hashes(settings: Settings, roles: tuple[Role, ...]) -> dict[str, str]:
    """For a manifest: of each learner's weights and each user's file."""
    contents = {}
    for role in roles:
        policy = getattr(settings, role)
        algorithm, weights = find_policy(role, policy)
        if weights:
            contents[algorithm] = weights.to_bytes()
        elif found := user_policy(policy):
            contents[f"{found.module}:{found.name}"] = found.source.read_bytes()
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def changed_inputs(
    config: Path, scenario: Scenario, roles: tuple[Role, ...] = tuple(LEARNERS)
) -> list[str]:
    """If `config` is a run's own, a warning for each file that it names and that has changed."""
    folder, settings = config.parent, scenario.settings
    if config.name != "config.toml":
        return []
    try:
        manifest, before = run_folder.read_manifest(folder), run_folder.read_settings(folder)
    except InputError:  # the user wrote it
        return []
    values, earlier = as_choices(settings), as_choices(before)
    digests = input_digests(settings, roles)
    changed = {
        key for key, digest in read_inputs(folder).items() if digests.get(key, digest) != digest
    }
    changed |= {"map"} if manifest.map_digest != scenario.map.digest else set()
    for role in roles:
        if not set(policy_hashes(settings, (role,)).items()) <= manifest.weights.items():
            changed.add(role)
    return [
        f"{key} ({values[key]}) has changed since the run in {folder}, so the result may differ"
        for key in sorted(changed)
        if key in values and values[key] == earlier[key]
    ]


def files_at(path: Path) -> list[Path]:
    """A file itself, or of a run's folder what a replay reads."""
    return (
        sorted(f for pattern in _REPLAYED for f in path.glob(pattern)) if path.is_dir() else [path]
    )


def _policy_files(role: Role, name: str) -> list[Path]:
    if found := user_policy(name):
        return source_files(found)
    return [path] if (path := checkpoint_file(role, name)) else []


def source_files(policy: UserPolicy) -> list[Path]:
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
