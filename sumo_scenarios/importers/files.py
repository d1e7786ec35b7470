"""The way in for any file: tell what it is, then make its map all at once or not at all."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vectwin.sumo_scenarios.importers.box import Box
from vectwin.sumo_scenarios.importers.network import Report
from vectwin.sumo_scenarios.importers.osm.conversion import import_osm
from vectwin.sumo_scenarios.importers.osm.reader import is_pbf
from vectwin.sumo_scenarios.importers.sumocfg import import_scenario
from vectwin.sumo_scenarios.xml_stream import first_bytes, root_of
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import scratch, staged

SUMO_ROOTS = frozenset({"net", "configuration", "sumoConfiguration"})
SUFFIXES = re.compile(r"(\.(osm|pbf|xml|gz|bz2|net|sumo|cfg|sumocfg))+$", re.IGNORECASE)
ACCEPTED = "OpenStreetMap data (.osm, .gz, .bz2, .pbf) or a SUMO scenario (.sumocfg, .net.xml)"
# How the files that people mistake for maps begin.
IMPOSTORS = {
    rb"(?is)^.{0,200}<(!doctype html|html)": "is a web page, probably a server's error message",
    rb"^\s*[\[{]": "is JSON; export the data as OSM XML",
    rb"^PK\x03\x04": "is a zip archive; unpack it first",
    rb"^version https://git-lfs": "is a Git LFS pointer; run 'git lfs pull'",
    rb"^You requested too many nodes": "is openstreetmap.org's refusal of too large an area",
    rb"^\s*$": "is empty",
}


@contextmanager
def new_map(target: Path) -> Iterator[tuple[Path, Path]]:
    """Yield an empty folder that becomes `target` on success, and another for scratch."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists and is not an empty folder; choose another")
    with staged(target.resolve()) as folder, scratch(Path(tempfile.gettempdir())) as work:
        folder.mkdir()
        yield folder, work


def import_file(
    source: Path,
    folder: Path,
    work: Path,
    *,
    name: str | None = None,
    box: Box | None = None,
    lefthand: bool | None = None,
) -> Report:
    """Fill the `folder` of `new_map` from a file, whose contents say what kind it is."""
    name = name or SUFFIXES.sub("", source.name) or "map"
    name = name.encode(errors="replace").decode()  # a file's name need not be valid Unicode
    if _is_osm(source):
        return import_osm(source, folder, work, name=name, box=box, lefthand=lefthand)
    if box or lefthand is not None:
        raise InputError(f"--bbox and --drive-on are for OSM data; {source} is kept as it is")
    return import_scenario(source, folder, work, name=name)


def _is_osm(source: Path) -> bool:
    """False for a SUMO file. Anything else is refused."""
    if not source.is_file():
        raise InputError(
            f"{source} is not a file" if source.exists() else f"{source} does not exist"
        )
    if is_pbf(source):
        return True
    start = first_bytes(source)
    for pattern, verdict in IMPOSTORS.items():
        if re.search(pattern, start):
            raise InputError(f"{source} {verdict}")
    if b"<" not in start[:100]:
        raise InputError(f"{source} is not {ACCEPTED}")
    root = root_of(source).tag
    if root != "osm" and root not in SUMO_ROOTS:
        raise InputError(f"{source} holds <{root}>, not {ACCEPTED}")
    return root == "osm"
