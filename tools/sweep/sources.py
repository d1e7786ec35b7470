"""The user's files behind a setting. What comes with vectwin is already on every worker."""

from modulefinder import ModuleFinder
from pathlib import Path

from vectwin.bridge.protocol import Role
from vectwin.controllers.catalog import (
    BEST,
    LEARNERS,
    UserPolicy,
    find_policy,
    is_address,
    user_policy,
)
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import INFO
from vectwin.tools.sweep.bundles import Source
from vectwin.twin.runtime.errors import InputError

_REPLAYED = ("manifest.json", "config.toml", "slots/*", "tracks/*")


def find_source(data: list[Path], key: str, value: str) -> Source | None:
    """`data` are what the user's policies read. Further maps have the keys "map 0" and on."""
    for role in LEARNERS:
        if key == role:
            return _policy(role, value, data)
    path = Path(value)
    if key.startswith("map"):
        if not path.is_absolute():
            return None
        city = open_map(value)
        return Source.of(city.folder, [*city.files, city.folder / INFO])
    if value and not path.exists():
        raise InputError(f"{key}: {value} does not exist")
    if value and path.is_dir():
        return Source.of(path, [file for pattern in _REPLAYED for file in path.glob(pattern)])
    return Source.at(path) if value else None


def _policy(role: Role, name: str, data: list[Path]) -> Source | None:
    if is_address(name):
        raise InputError(f"a controller at {name} serves one run at a time, and so no sweep")
    if policy := user_policy(name):
        return _user_class(policy, data)
    if not find_policy(role, name).weights or name.lower() in LEARNERS[role]:
        return None
    return Source.at(Path(name, BEST) if Path(name).is_dir() else Path(name))


def _user_class(policy: UserPolicy, data: list[Path]) -> Source:
    """Its file, and each module or whole package beside it that is imported. None of it is run."""
    place = policy.source.name if policy.source.parent == policy.root else policy.module
    entry = f"{place}:{policy.name}"
    if policy.installed:  # on the workers too, so there is nothing to send
        return Source.of(policy.root, [policy.source], entry)._replace(names=())
    finder = ModuleFinder([str(policy.root)])
    try:
        finder.run_script(str(policy.source))
    except SyntaxError as error:
        raise InputError(f"cannot load the policy {entry}: {error}") from None
    files = [policy.source, *(file for file in data if file.is_relative_to(policy.root))]
    for top in {
        name.partition(".")[0] for name in [policy.module, *finder.modules, *finder.badmodules]
    }:
        if top.isidentifier():
            files += [*policy.root.glob(f"{top}.py"), *(policy.root / top).rglob("*.py")]
    return Source.of(policy.root, files, entry)
