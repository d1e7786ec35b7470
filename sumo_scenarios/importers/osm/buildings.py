"""The buildings of an OpenStreetMap extract that stand in the way of a street-level radio."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from vectwin.sumo_scenarios.importers.osm.reader import Extract, Tags, Way
from vectwin.sumo_scenarios.maps.buildings import OPEN_KINDS, solid_polygons
from vectwin.sumo_scenarios.maps.map import Projection
from vectwin.twin.runtime.arrays import Rows

HEADROOM_M = 4.0  # a building that starts this high spans the street


class Buildings(NamedTuple):
    polygons: Rows
    incomplete: int  # left out because the file lacks part of the outline


def blocks_radio(tags: Tags) -> bool:
    sunk = _number(tags, "layer") < 0 and _number(tags, "building:levels") <= 0
    buried = sunk or "underground" in (tags.get("location"), tags.get("parking"))
    raised = _number(tags, "min_height") >= HEADROOM_M or _number(tags, "building:min_level") >= 1
    return tags.get("building", "no") not in OPEN_KINDS and not buried and not raised


def _number(tags: Tags, key: str) -> float:
    found = re.match(r"-?\d+(\.\d+)?", tags.get(key, ""))
    return float(found[0]) if found else 0.0


def find_buildings(extract: Extract, projection: Projection) -> Buildings:
    outlines, incomplete = [], 0
    for walls in _walls_of_each(extract):
        lines = [
            [extract.nodes[node] for node in way.nodes]
            for way in walls
            if way and len(way.nodes) > 1 and all(node in extract.nodes for node in way.nodes)
        ]
        if len(lines) < len(walls):
            # Those at the rim of what was read are cut too, but were never wanted.
            corners = (extract.nodes.get(node) for way in walls if way for node in way.nodes)
            incomplete += any(place and extract.area.contains(*place) for place in corners)
        elif len(lines) > 1:
            outlines.append(shapely.build_area(shapely.MultiLineString(lines)))
        elif lines and len(lines[0]) > 3 and lines[0][0] == lines[0][-1]:
            outlines.append(shapely.polygons(lines[0]))
    placed = shapely.transform(np.array(outlines, dtype=object), projection.from_lonlat)
    return Buildings(solid_polygons(placed), incomplete)


def _walls_of_each(extract: Extract) -> Iterator[list[Way | None]]:
    """The ways that outline each building, with None for one that the file lacks."""
    outer_walls: set[int] = set()
    for _, relation in sorted(extract.relations.items()):
        if relation.tags.get("type") == "multipolygon" and blocks_radio(relation.tags):
            members = [member for member in relation.members if member.kind == "w"]
            outer_walls.update(member.ref for member in members if member.role != "inner")
            yield [extract.ways.get(member.ref) for member in members]
    for way_id, way in sorted(extract.ways.items()):
        if way_id not in outer_walls and blocks_radio(way.tags):
            yield [way]
