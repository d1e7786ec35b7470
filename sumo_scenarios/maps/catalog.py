"""Maps by name: the bundled ones, folders, and files that are imported on the fly.

The importers are loaded only when something has to be built, so that a cached map opens quickly.
"""

import hashlib
import json
import logging
import os
from pathlib import Path

from filelock import FileLock

from vectwin.sumo_scenarios.maps.map import Map, file_digest, read_map
from vectwin.sumo_scenarios.maps.sanitise import check_confined
from vectwin.sumo_scenarios.maps.sizes import Grid, Road, parse_grid, parse_road
from vectwin.twin.runtime.cache import code_cache, package_folder
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.runtime.files import PARTIAL, scratch, staged

BUNDLED_FOLDER = package_folder("sumo_scenarios") / "bundled"
BUNDLED = {
    "helsinki": "City centre with signals and buildings",
    "kotka": "Suburb and motorway, with buildings",
    "berlin": "Adlershof, with signals and no buildings",
    "a10": "Motorway junction with its own demand",
    "grid": "City blocks; grows with the fleet, or grid:8x6",
    "road": "One two-way road at 10 m/s, or road:5000",
}


def open_map(name: str, vehicles: int | None = None) -> Map:
    """A bundled map, a map folder or an importable file. `vehicles` sizes a bare `grid`."""
    path = Path(name)
    family = name.partition(":")[0]
    if name in ("helsinki", "kotka"):
        return read_map(BUNDLED_FOLDER / name)
    if name in ("berlin", "a10"):
        return _built(name)
    if family in ("grid", "road") and (name == family or not path.exists()):
        return _built(parse_grid(name, vehicles) if family == "grid" else parse_road(name))
    if name and path.is_dir():
        found = read_map(path)
        check_confined(found)
        return found
    if path.is_file():
        return _imported(path)
    if path.suffix or os.sep in name:
        raise InputError(f"{name} does not exist")
    raise unknown("map", name, BUNDLED)


def _built(which: str | Grid | Road) -> Map:
    target = _cache_entry(repr(which).encode())
    if not target.exists():
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                from vectwin.sumo_scenarios.importers.built_in import build

                build(which, target)
    return read_map(target)


def _imported(source: Path) -> Map:
    """The cached import of a file, keyed by its contents and those of the files that it names.

    Which files those are comes out of the import, and is noted beside it for the next time.
    """
    note = _cache_entry(os.fsencode(source.name), file_digest(source)).with_suffix(".json")

    def entry() -> Path:
        named = [source.parent / name for name in json.loads(note.read_bytes())]
        return _cache_entry(note.name.encode(), *(file_digest(p) for p in named if p.is_file()))

    def is_cached() -> bool:
        return note.exists() and entry().exists()

    if not is_cached():
        with FileLock(note.with_suffix(".lock")), scratch(note.parent, PARTIAL) as parent:
            if not is_cached():
                from vectwin.sumo_scenarios.importers.files import import_file, new_map

                with new_map(parent / "map") as (folder, work):
                    report = import_file(source, folder, work)
                for warning in report.warnings:
                    logging.getLogger(__name__).warning("%s: %s", source.name, warning)
                names = [_as_named_by(source, path) for path in report.sources if path != source]
                with staged(note) as draft:
                    draft.write_text(json.dumps(names))
                if not entry().exists():
                    (parent / "map").rename(entry())
    return read_map(entry())


def _as_named_by(source: Path, path: Path) -> str:
    return str(path.relative_to(source.parent) if path.is_relative_to(source.parent) else path)


def _cache_entry(*keys: bytes) -> Path:
    digest = hashlib.sha256(b"\0".join(keys))
    return code_cache("maps", "twin", "sumo_scenarios") / digest.hexdigest()[:24]
