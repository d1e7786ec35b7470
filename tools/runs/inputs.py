"""The user's files behind a run's or a training's settings, and whether they have changed."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import msgspec

from vectwin.bridge.protocol import Role
from vectwin.bridge.recording import run_folder
from vectwin.controllers.catalog import (
    LEARNERS,
    UserPolicy,
    checkpoint_file,
    find_policy,
    is_user_class,
    user_checkpoint,
    user_policy,
    weights_key,
)
from vectwin.controllers.serving.digests import Reads, current_digest, name_for, path_in
from vectwin.controllers.serving.reads import recording, with_digests
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import file_digest
from vectwin.sumo_scenarios.rsus.gains import gain_settings
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import read_versioned, scratch
from vectwin.twin.settings.open_keys import PLUGIN_KEYS, argument_files, source_in, source_key
from vectwin.twin.settings.parsing import Choices, as_choices
from vectwin.twin.settings.schema import Settings

FORMAT, INPUTS = 1, "inputs.json"
DATA_KEYS = ("rsu.sites", "radio.gain_map", "traffic.trace")
_GAIN_MAP = "gain map"
_REPLAYED = ("manifest.json", "config.toml", "slots/*", "tracks/*")


class Inputs(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int
    digests: dict[str, str]  # by the setting that names the files, wherever they lie
    reads: Reads = {}  # of the user's policies and plug-ins
    roots: dict[str, str] = {}  # the folder that each of those lay in


def user_code(choices: Choices, roles: tuple[Role, ...] = tuple(LEARNERS)) -> dict[str, str]:
    """The user's plug-ins and policies, by the setting that names each one's file or module."""
    named = {key: choices.get(key, "") for key in PLUGIN_KEYS}
    named |= {source_key(choices, role): source_in(choices, role) for role in roles}
    return {key: name for key, name in named.items() if is_user_class(name)}


def locate(key: str, name: str) -> UserPolicy:
    """Of an item of `user_code`."""
    found = user_policy(name, "plug-in" if key in PLUGIN_KEYS else "policy")
    assert found
    return found


def input_digests(settings: Settings, roles: tuple[Role, ...] = tuple(LEARNERS)) -> dict[str, str]:
    """Of the settings that name files. Of the policies, only those of `roles` count."""
    values = as_choices(settings)
    files = {key: [locate(key, name).source] for key, name in user_code(values, roles).items()}
    files |= {key: [path] for key, path in argument_files(values).items()}
    for role in roles:
        policy = settings.policy_of(role)
        if path := user_checkpoint(policy) or checkpoint_file(role, policy.source):
            files[weights_key(values, role)] = [path]
    named = {key: values[key] for key in DATA_KEYS}
    files |= {key: files_at(Path(path)) for key, path in named.items() if path}
    contents = {key: list(map(file_digest, found)) for key, found in files.items() if found}
    if Path(settings.map).is_absolute():
        contents["map"] = [open_map(settings.map).digest.encode()]
    return {key: hashlib.sha256(b"".join(parts)).hexdigest() for key, parts in contents.items()}


type InputsWriter = Callable[[Path, dict[str, str]], None]
"""Stores in a folder the digests that it is given, with what the policies have read so far."""


@contextmanager
def watched_inputs(
    choices: Choices, roles: tuple[Role, ...], earlier: Reads
) -> Iterator[InputsWriter]:
    """Record what the user's code reads, from before it is loaded."""
    code = user_code(choices, roles)
    found = {key: locate(key, name) for key, name in code.items()}
    if not found:
        yield lambda folder, digests: _write(folder, Inputs(FORMAT, digests))
        return
    roots = {key: str(policy.root) for key, policy in found.items()}
    # These are among the digests, which hold wherever the files lie.
    files = [*(policy.source for policy in found.values()), *argument_files(choices).values()]
    sources = {name_for(kind, file) for kind in ("file", "presence") for file in files}

    def write(folder: Path, digests: dict[str, str]) -> None:
        # Where a module is found depends on the search path, which the policy may have changed.
        reads = {
            name: digest
            for name, digest in heard.reads().items()
            if name not in sources and not name.startswith("module ")
        }
        _write(folder, Inputs(FORMAT, digests, with_digests(reads) | earlier, roots))

    with scratch() as aside, recording(tuple(code.values()), aside / "inputs") as heard:
        heard.journal.mkdir()
        yield write


def _write(folder: Path, inputs: Inputs) -> None:
    if inputs.digests:
        run_folder.write_json(folder / INPUTS, inputs)


def read_inputs(folder: Path) -> Inputs:
    path = folder / INPUTS
    return read_versioned(path, Inputs, FORMAT, "a run") if path.exists() else Inputs(FORMAT, {})


def earlier_reads(folder: Path, code: Mapping[str, str]) -> Reads:
    """What the user's `code` read for the result in `folder`. It follows code that has moved."""
    stored = read_inputs(folder)
    moves = {
        Path(stored.roots[key]): locate(key, name).root
        for key, name in code.items()
        if key in stored.roots
    }
    return {_moved(name, moves): digest for name, digest in stored.reads.items() if moves}


def _moved(name: str, moves: dict[Path, Path]) -> str:
    if path := path_in(name):
        for old in sorted(moves, key=path.is_relative_to, reverse=True):
            if old != moves[old] and old.anchor == path.anchor:
                there = Path(os.path.normpath(moves[old] / os.path.relpath(path, old)))
                if path.is_relative_to(old) or there.exists():
                    return name_for(name.partition(" ")[0], there)
    return name


def changed_reads(reads: Reads) -> list[str]:
    """Each as the subject of a sentence."""
    changed = (name for name, digest in reads.items() if current_digest(name) != digest)
    shown = {str(path_in(name) or f"the {name}") for name in changed}
    return [f"{name}, which a policy reads," for name in sorted(shown)]


def policy_hashes(settings: Settings, roles: tuple[Role, ...]) -> dict[str, str]:
    """For a manifest: of each learner's weights and each user's file."""
    contents = {}
    for role in roles:
        policy = settings.policy_of(role)
        algorithm, weights = find_policy(role, policy.source)
        if weights:
            contents[algorithm] = weights.to_bytes()
        elif found := user_policy(policy.source):
            contents[f"{found.module}:{found.name}"] = found.source.read_bytes()
            if checkpoint := user_checkpoint(policy):
                contents[found.name] = checkpoint.read_bytes()
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def plugin_hashes(scenario: Scenario) -> dict[str, str]:
    """For a manifest: of each plug-in's file, each file that an argument names, and the gains."""
    values = as_choices(scenario.settings)
    files = {key: locate(key, name).source for key, name in user_code(values, roles=()).items()}
    hashes = {
        key: file_digest(file).hex() for key, file in (files | argument_files(values)).items()
    }
    return hashes | ({_GAIN_MAP: scenario.gain_digest} if scenario.gain_map else {})


def changed_inputs(
    config: Path, scenario: Scenario, roles: tuple[Role, ...] = tuple(LEARNERS)
) -> list[str]:
    """If `config` is a run's own, a warning for each thing that has changed since."""
    folder, settings = config.parent, scenario.settings
    if config.name != "config.toml":
        return []
    try:
        manifest, before = run_folder.read_manifest(folder), run_folder.read_settings(folder)
    except InputError:  # the user wrote it
        return []
    values, earlier = as_choices(settings), as_choices(before)
    digests = input_digests(settings, roles)
    stored = read_inputs(folder).digests
    changed = {key for key, digest in stored.items() if digests.get(key, digest) != digest}
    changed |= {"map"} if manifest.map_digest != scenario.map.digest else set()
    for role in roles:
        is_told = not changed.isdisjoint((source_key(values, role), weights_key(values, role)))
        if not (is_told or policy_hashes(settings, (role,)).items() <= manifest.weights.items()):
            changed.add(role)
    # A path-loss plug-in runs before anything is recorded, and its gains show what it has read.
    is_other = manifest.weights.get(_GAIN_MAP, "") != scenario.gain_digest
    if is_other and settings.plugins.pathloss and _radio(before) == _radio(settings):
        changed.add("plugins.pathloss")
    kept = {key for key in values if values[key] == earlier.get(key)}
    causes = [f"{key} ({values[key]})" for key in sorted(changed & kept)]
    code = {key: name for key, name in user_code(values, roles).items() if key in kept}
    causes += changed_reads(earlier_reads(folder, code))
    warnings = [
        f"{cause} has changed since the run in {folder}, so the result may differ"
        for cause in causes
    ]
    # The model of tasks changed with format 2, and that of dispatch with format 3.
    if manifest.format < (2 if earlier["dispatch"] == "none" else 3):
        cause = "an earlier release made it with another model, so the result will differ"
        warnings.append(f"the run in {folder} cannot be repeated exactly: {cause}")
    elif (release := manifest.versions.get("vectwin")) != version("vectwin"):
        warnings.append(f"the run in {folder} is from vectwin {release}, so the result may differ")
    return warnings


def _radio(settings: Settings) -> object:
    return gain_settings(settings), settings.map, settings.rsus, settings.rsu


def files_at(path: Path) -> list[Path]:
    """A file itself, or of a run's folder what a replay reads."""
    return (
        sorted(f for pattern in _REPLAYED for f in path.glob(pattern)) if path.is_dir() else [path]
    )
