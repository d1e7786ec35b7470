"""The streets that cars may use, clipped to the area and written as a small file for netconvert."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial import KDTree

from vectwin.sumo_scenarios.importers.box import DEGREE_M, Box
from vectwin.sumo_scenarios.importers.osm.reader import Extract, LonLat, Tags, Way
from vectwin.sumo_scenarios.importers.osm.speeds import speed_limit
from vectwin.sumo_scenarios.maps.roads import TUNNEL_KINDS
from vectwin.sumo_scenarios.xml_stream import write_elements

THROUGH_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
CAR_ROADS = (
    *THROUGH_ROADS,
    *(f"{road}_link" for road in THROUGH_ROADS),
    *("unclassified", "residential", "living_street"),
)
ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")  # the most specific first
CLOSED = frozenset({"no", "private", "agricultural", "forestry", "delivery", "psv", "bus"})

# Only what shapes traffic goes on. Exports also carry mappers' names and phone numbers.
WAY_KEYS = re.compile(
    r"highway|oneway|junction|layer|(lanes|turn:lanes)(:(for|back)ward)?|maxspeed:(for|back)ward"
)
CONTROLS = frozenset({"traffic_signals", "mini_roundabout"})

MAX_MEDIAN_M = 60.0  # between the loose ends of a divided road
TURNING_LOOP = {"highway": "unclassified", "oneway": "yes", "maxspeed": "30", "lanes": "1"}


@dataclass(frozen=True)
class OsmStreets:
    nodes: dict[int, LonLat]
    ways: dict[int, Way]
    pieces: dict[int, list[int]]  # the ways above that each of the extract's ways became
    broken: int  # ways that name nodes which the file lacks


def open_to_cars(tags: Tags) -> bool:
    access = next((tags[key] for key in ACCESS_KEYS if key in tags), "yes")
    return tags.get("highway") in CAR_ROADS and tags.get("area") != "yes" and access not in CLOSED


def clip_streets(extract: Extract) -> OsmStreets:
    fresh_ids = itertools.count(max([0, *extract.nodes, *extract.ways]) + 1)
    nodes: dict[int, LonLat] = {}
    ways: dict[int, Way] = {}
    pieces: dict[int, list[int]] = {}
    broken = 0
    for way_id, way in sorted(extract.ways.items()):
        if not open_to_cars(way.tags):
            continue
        broken += bool(extract.gaps(way))
        tags = _kept_tags(way.tags)
        for run in _runs_inside(way, extract, fresh_ids):
            # SUMO marks the opposite direction with a minus, so a way's own id cannot have one.
            piece = way_id if way_id > 0 and way_id not in ways else next(fresh_ids)
            pieces.setdefault(way_id, []).append(piece)
            ways[piece] = Way([node for node, _ in run], tags)
            nodes.update(run)
    for loop in _turning_loops(nodes, list(ways.values())):
        ways[next(fresh_ids)] = loop
    return OsmStreets(nodes, ways, pieces, broken)


def _kept_tags(tags: Tags) -> Tags:
    kept = {key: value for key, value in tags.items() if WAY_KEYS.fullmatch(key)}
    if tags.get("tunnel") in TUNNEL_KINDS or tags.get("location") == "underground":
        kept["tunnel"] = "yes"
    return kept | speed_limit(tags)


def tunnel_edges(streets: OsmStreets) -> Iterator[str]:
    """Every name that netconvert may give to a piece of a tunnel."""
    for way_id, way in streets.ways.items():
        if "tunnel" in way.tags:
            for piece in ("", *(f"#{number}" for number in range(len(way.nodes)))):
                yield from (f"{way_id}{piece}", f"-{way_id}{piece}")


def _runs_inside(
    way: Way, extract: Extract, fresh_ids: Iterator[int]
) -> list[list[tuple[int, LonLat]]]:
    """The unbroken stretches of a way within the box, with a new node where it crosses the edge."""
    runs: list[list[tuple[int, LonLat]]] = []
    for a, b in itertools.pairwise(way.nodes):
        if a == b or a not in extract.nodes or b not in extract.nodes:
            continue
        start, end = extract.nodes[a], extract.nodes[b]
        enter, leave = _shares_inside(start, end, extract.area)
        if enter >= leave:
            continue
        first = (a, start) if enter == 0 else (next(fresh_ids), _between(start, end, enter))
        last = (b, end) if leave == 1 else (next(fresh_ids), _between(start, end, leave))
        if not runs or runs[-1][-1] != first:
            runs.append([first])
        runs[-1].append(last)
    return runs


def _shares_inside(start: LonLat, end: LonLat, box: Box) -> tuple[float, float]:
    """How far along a segment it enters and leaves the box (Liang and Barsky's clipping)."""
    enter, leave = 0.0, 1.0
    for a, b, low, high in zip(start, end, box[:2], box[2:], strict=True):
        if a != b:
            near, far = sorted([(low - a) / (b - a), (high - a) / (b - a)])
            enter, leave = max(enter, near), min(leave, far)
        elif not low <= a <= high:
            return 1.0, 0.0
    return enter, leave


def _between(start: LonLat, end: LonLat, share: float) -> LonLat:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def _direction(tags: Tags) -> int:
    """1 for one way along the nodes, -1 for against them, 0 for both."""
    implied = "yes" if tags["highway"] in ("motorway", "motorway_link") else "no"
    return {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}.get(
        tags.get("oneway", implied), 0
    )


def _turning_loops(nodes: dict[int, LonLat], ways: list[Way]) -> Iterator[Way]:
    """Join the two halves of each divided road where the map ends, as at any other dead end.

    Otherwise nothing could enter one half or leave the other, and the main roads would be cut.
    """
    uses = Counter(node for way in ways for node in way.nodes)
    one_ways = [way.nodes[::step] for way in ways if (step := _direction(way.tags))]
    exits = [line[-2:] for line in one_ways if uses[line[-1]] == 1]
    entries = [line[:2] for line in one_ways if uses[line[0]] == 1]
    if not (exits and entries):
        return
    scale = DEGREE_M * np.array([math.cos(math.radians(nodes[exits[0][0]][1])), 1])
    out, back = (scale * [[nodes[a], nodes[b]] for a, b in ends] for ends in (exits, entries))
    near = KDTree(out[:, 1]).sparse_distance_matrix(KDTree(back[:, 0]), MAX_MEDIAN_M)
    joined: set[int] = set()
    for (i, j), _ in sorted(near.items(), key=lambda pair: (pair[1], pair[0])):
        leaving, entering = out[i, 1] - out[i, 0], back[j, 1] - back[j, 0]
        opposed = leaving @ entering < -0.7 * math.hypot(*leaving) * math.hypot(*entering)
        ends = [exits[i][1], entries[j][0]]
        if opposed and joined.isdisjoint(ends):
            joined.update(ends)
            yield Way(ends, TURNING_LOOP)


def write_streets(path: Path, streets: OsmStreets, extract: Extract) -> None:
    def objects() -> Iterator[Element]:
        for node, (lon, lat) in sorted(streets.nodes.items()):
            control = extract.controls.get(node, {}).get("highway")
            element = Element("node", id=str(node), lon=f"{lon:.7f}", lat=f"{lat:.7f}")
            yield _tagged(element, {"highway": control} if control in CONTROLS else {})
        for way_id, way in sorted(streets.ways.items()):
            element = Element("way", id=str(way_id))
            element.extend(Element("nd", ref=str(node)) for node in way.nodes)
            yield _tagged(element, way.tags)
        yield from _turn_restrictions(streets, extract)

    write_elements(path, Element("osm", version="0.6"), objects())


def _turn_restrictions(streets: OsmStreets, extract: Extract) -> Iterator[Element]:
    """Those at a node, which are all that netconvert reads, pointed at the clipped ways."""
    for number, (_, relation) in enumerate(sorted(extract.relations.items()), start=1):
        via = [ref for kind, ref, role in relation.members if (kind, role) == ("n", "via")]
        if "restriction" not in relation.tags or len(via) != 1:
            continue
        arms = {
            role: piece
            for kind, ref, role in relation.members
            for piece in streets.pieces.get(ref, [])
            if kind == "w" and via[0] in streets.ways[piece].nodes
        }
        if arms.keys() == {"from", "to"} and "motorcar" not in relation.tags.get("except", ""):
            element = Element("relation", id=str(number))
            SubElement(element, "member", type="node", ref=str(via[0]), role="via")
            for role, piece in arms.items():
                SubElement(element, "member", type="way", ref=str(piece), role=role)
            rule = relation.tags["restriction"]
            yield _tagged(element, {"type": "restriction", "restriction": rule})


def _tagged(element: Element, tags: Tags) -> Element:
    element.extend(Element("tag", k=key, v=value) for key, value in sorted(tags.items()))
    return element
