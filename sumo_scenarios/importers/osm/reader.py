"""The streets and buildings of one area, streamed out of an OpenStreetMap file of any size.

Nodes, ways and relations are read in a pass each and kept in plain dictionaries. osmium's own
location index and area assembler need a sorted file with positive ids, which editors do not save.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import osmium

from vectwin.sumo_scenarios.importers.box import WORLD, Box
from vectwin.sumo_scenarios.xml_stream import (
    children,
    compression,
    declared_encoding,
    first_bytes,
    root_of,
    write_elements,
)
from vectwin.twin.runtime.errors import InputError

MAX_NODES = 2_000_000
MAX_REFERENCES = 6_000_000  # by ways to nodes, and by relations to their members
# What may be read whole. With a box to cut out, a file may be of any size.
MAX_PACKED_BYTES = 50e6
MAX_XML_BYTES = 500e6
MARGIN_M = 500.0  # nodes this far outside the box complete the ways that cross its edge

type Tags = dict[str, str]
type LonLat = tuple[float, float]


class Way(NamedTuple):
    nodes: list[int]
    tags: Tags


class Member(NamedTuple):
    kind: str  # n, w or r
    ref: int
    role: str


class Relation(NamedTuple):
    members: list[Member]
    tags: Tags


@dataclass(frozen=True)
class Extract:
    box: Box | None  # where to clip, if the user or the file says
    nodes: dict[int, LonLat] = field(default_factory=dict)
    controls: dict[int, Tags] = field(default_factory=dict)  # signals, signs and crossings
    ways: dict[int, Way] = field(default_factory=dict)
    relations: dict[int, Relation] = field(default_factory=dict)

    @property
    def area(self) -> Box:
        return self.box or WORLD

    @property
    def reach(self) -> Box:
        """Where nodes are kept."""
        return self.box.grown(MARGIN_M) if self.box else WORLD

    def gaps(self, way: Way) -> list[int]:
        """The absent nodes of a way that come next to one inside the box."""
        steps = [*itertools.pairwise(way.nodes), *itertools.pairwise(reversed(way.nodes))]
        ends = ((self.nodes.get(a), b) for a, b in steps if b not in self.nodes)
        return [absent for place, absent in ends if place and self.area.contains(*place)]


@dataclass(frozen=True)
class _Source:
    path: Path
    readable: Path  # the same in an encoding that osmium knows
    format: str
    bounds: Box | None
    deleted: set[tuple[str, int]]

    def read(self, kind: osmium.osm.osm_entity_bits, *keys: str) -> Iterator[Any]:
        """The live objects of one kind, with one of `keys` if any are given."""
        objects = osmium.FileProcessor(_file(self.readable, self.format), kind)
        if keys:
            objects.with_filter(osmium.filter.KeyFilter(*keys))
        if self.format == "pbf":
            return iter(objects)
        return (found for found in objects if (found.type_str(), found.id) not in self.deleted)


def is_pbf(path: Path) -> bool:
    return first_bytes(path)[6:15] == b"OSMHeader"


def read_extract(path: Path, box: Box | None, work: Path) -> Extract:
    """`work` is a folder for scratch."""
    limit = MAX_PACKED_BYTES if is_pbf(path) or compression(path) else MAX_XML_BYTES
    if box is None and path.stat().st_size > limit:
        raise InputError(f"{path} is over {limit / 1e6:.0f} MB; cut a district out with --bbox")
    try:
        source = _open_pbf(path) if is_pbf(path) else _open_xml(path, box, work)
        extract = Extract(box or source.bounds)
        if box:
            _check_overlap(path, box, source.bounds)
        _read_nodes(source, extract)
        _read_ways(source, extract)
        _read_far_nodes(source, extract)
        _read_relations(source, extract)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        fault = "truncated" if re.search("EOF|truncated", str(error)) else "damaged"
        raise InputError(f"{path} is {fault}: {error}") from error
    return extract


def _file(path: Path, file_format: str) -> osmium.io.File:
    # Absolute, or osmium would download a file whose name starts with "http:".
    return osmium.io.File(str(path.absolute()), file_format)


def _open_pbf(path: Path) -> _Source:
    declared = osmium.FileProcessor(_file(path, "pbf")).header.box()
    return _Source(path, path, "pbf", _as_box(declared), set())


def _as_box(box: osmium.osm.Box) -> Box | None:
    low, high = box.bottom_left, box.top_right
    return Box(low.lon, low.lat, high.lon, high.lat) if box.valid() else None


def _open_xml(path: Path, box: Box | None, work: Path) -> _Source:
    """Find what osmium passes over: JOSM's deletions and Overpass's word that it gave up."""
    declared, deleted = [], set()
    for element in children(path, float("inf") if box else MAX_XML_BYTES):
        if element.get("action") == "delete" or element.get("visible") == "false":
            deleted.add((element.tag[0], int(element.get("id", ""))))
        elif element.tag == "bounds":
            sides = ("minlon", "minlat", "maxlon", "maxlat")
            declared.append(Box(*(float(element.get(side, "")) for side in sides)))
        elif element.tag == "bound":  # as Osmosis writes it
            declared.append(Box._make(map(float, element.get("box", "").split(","))).swapped())
        elif element.tag == "remark" and "error" in (remark := (element.text or "").strip()):
            raise InputError(f"{path} is incomplete; Overpass said: {remark[:300]}")
    bounds = None
    if declared:  # JOSM declares one box for each download
        west, south, east, north = zip(*declared, strict=True)
        bounds = Box(min(west), min(south), max(east), max(north))
    readable = path
    if declared_encoding(path) not in ("utf-8", None):
        write_elements(readable := work / "utf-8.osm", root_of(path), children(path))
    return _Source(path, readable, f"osm.{compression(readable)}".rstrip("."), bounds, deleted)


def _check_overlap(path: Path, box: Box, covered: Box | None) -> None:
    if covered is None or box.overlaps(covered):
        return
    advice = f"the file covers {covered}"
    if box.swapped().overlaps(covered):
        advice = f"longitude and latitude are swapped; try {box.swapped()}"
    raise InputError(f"--bbox {box} lies outside {path}: {advice}")


def _read_nodes(source: _Source, extract: Extract) -> None:
    west, south, east, north = extract.reach
    for node in source.read(osmium.osm.NODE):
        place = node.location
        if south <= (lat := place.lat) <= north and west <= (lon := place.lon) <= east:
            extract.nodes[node.id] = lon, lat
            _check_count(source, extract)
    if extract.box and not extract.nodes:
        covered = osmium.osm.Box(osmium.osm.Location(), osmium.osm.Location())
        for node in source.read(osmium.osm.NODE):
            covered.extend(node.location)
        _check_overlap(source.path, extract.box, _as_box(covered))
    for node in source.read(osmium.osm.NODE, "highway"):
        if node.id in extract.nodes:
            extract.controls[node.id] = dict(node.tags)


def _read_ways(source: _Source, extract: Extract) -> None:
    """Every way that touches the area. Untagged ones may be the walls of a building relation."""
    references = 0
    for way in source.read(osmium.osm.WAY):
        nodes = [node.ref for node in way.nodes]
        if nodes and way.nodes[0].location.valid():
            _adopt_inline_nodes(way, extract)
            _check_count(source, extract)
        if not extract.nodes.keys().isdisjoint(nodes):
            _check_references(source, references := references + len(nodes))
            wanted = "highway" in way.tags or "building" in way.tags
            extract.ways[way.id] = Way(nodes, dict(way.tags) if wanted else {})


def _adopt_inline_nodes(way: Any, extract: Extract) -> None:
    """Overpass's `out geom` puts coordinates in the ways and lists no nodes."""
    places = {node.ref: (node.lon, node.lat) for node in way.nodes if node.location.valid()}
    reach = extract.reach
    if any(reach.contains(*place) for place in places.values()):
        extract.nodes.update(places)


def _check_count(source: _Source, extract: Extract) -> None:
    if len(extract.nodes) > MAX_NODES:
        raise InputError(
            f"{source.path} has over {MAX_NODES:,} nodes in the area; "
            "choose a smaller one with --bbox"
        )


def _check_references(source: _Source, count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(
            f"the ways or relations of {source.path} have over {MAX_REFERENCES:,} parts in the "
            "area; choose a smaller one with --bbox"
        )


def _read_far_nodes(source: _Source, extract: Extract) -> None:
    """The rare long straight that leaves the box and the margin in one segment needs its end."""
    if extract.box is None:
        return
    roads = (way for way in extract.ways.values() if "highway" in way.tags)
    if wanted := {node for way in roads for node in extract.gaps(way)}:
        for node in source.read(osmium.osm.NODE):
            if node.id in wanted:
                extract.nodes[node.id] = node.lon, node.lat


def _read_relations(source: _Source, extract: Extract) -> None:
    references = 0
    for relation in source.read(osmium.osm.RELATION, "building", "restriction"):
        members = [Member(member.type, member.ref, member.role) for member in relation.members]
        if any(member.kind == "w" and member.ref in extract.ways for member in members):
            _check_references(source, references := references + len(members))
            extract.relations[relation.id] = Relation(members, dict(relation.tags))
