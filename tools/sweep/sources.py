"""The user's files behind a setting. What comes with vectwin is already on every worker."""

import os
from pathlib import Path

from vectwin.controllers.catalog import LEARNERS, checkpoint_file, is_address, user_policy
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import INFO
from vectwin.tools.runs.inputs import files_at, source_files
from vectwin.tools.sweep.bundles import Source
from vectwin.tools.sweep.spec import Spec
from vectwin.twin.runtime.errors import InputError


def find_source(spec: Spec, key: str, value: str, peers: tuple[str, ...]) -> Source | None:
    """Further maps have the keys "map 0" and on. `peers` are the run's policies of the user's."""
    for role in LEARNERS:
        if key == role:
            if is_address(value):
                raise InputError(
                    f"a controller at {value} serves one run at a time, and so no sweep"
                )
            path = checkpoint_file(role, value)
            return Source.at(path) if path else _user_class(spec, value, peers)
    path = Path(value)
    if key.startswith("map"):
        if not path.is_absolute():
            return None
        city = open_map(value)
        return Source.of(city.folder, [*city.files, city.folder / INFO])
    if value and not path.exists():
        raise InputError(f"{key}: {value} does not exist")
    if value and path.is_dir():
        return Source.of(path, files_at(path))
    return Source.at(path) if value else None


def _user_class(spec: Spec, name: str, peers: tuple[str, ...]) -> Source | None:
    """Its source and the sweep's `files`, laid out as they are here. Those far away only count."""
    if not (policy := user_policy(name)):
        return None
    home = spec.folder if policy.installed else policy.root
    # A run's two policies share one working folder, so each comes with the other's files.
    files = [file for peer in filter(None, map(user_policy, peers)) for file in source_files(peer)]
    near = spec.folder if home.is_relative_to(spec.folder) else home
    sent = [f for f in files if f.is_relative_to(home) and not policy.installed]
    sent += [f for f in spec.files if f.is_relative_to(near)]
    root = Path(os.path.commonpath([home, *sent]))
    is_file = not policy.installed and policy.source.parent == policy.root
    entry = home.relative_to(root) / (policy.source.name if is_file else policy.module)
    return Source.of(root, sent, f"{entry}:{policy.name}", [*files, *spec.files])
