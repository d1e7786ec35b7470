"""Building outlines, stored as SUMO polygons so that sumo-gui draws the same file."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.sizes import FARTHEST_M
from vectwin.sumo_scenarios.xml_stream import children, write_elements
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.errors import InputError

# SUMO's polygons have no holes, so each follows its building as a polygon in the ground's colour.
BUILDING = {"type": "building", "color": "217,208,201", "fill": "1", "layer": "-2"}
COURTYARD = {"type": "courtyard", "color": "white", "fill": "1", "layer": "-1"}

# Values of OSM's `building` key that a street-level radio link passes under or through.
OPEN_KINDS = frozenset({"no", "roof", "canopy", "carport", "bridge", "underground"})
MIN_AREA_M2 = 1.0


def ring_of(polygon: Element) -> Floats:
    """[N, 2] the corners of a SUMO polygon, without heights."""
    try:
        corners = [corner.split(",")[:2] for corner in polygon.get("shape", "").split()]
        ring = np.array(corners, dtype=np.float64).reshape(len(corners), 2)
        if not (np.abs(ring) < FARTHEST_M).all():
            raise ValueError
        return ring
    except ValueError as error:
        raise InputError(f"polygon '{polygon.get('id')}' has a malformed shape") from error


def solid_polygons(outlines: Rows) -> Rows:
    """Valid polygons from outlines that may cross themselves, have many parts or have no area."""
    repaired = shapely.make_valid(outlines, method="structure", keep_collapsed=False)
    parts: Rows = shapely.get_parts(repaired)
    return parts.compress(shapely.area(parts) >= MIN_AREA_M2)


def walls_of(buildings: Rows) -> Floats:
    """[W, 4] x1, y1, x2, y2 of every side of every ring."""
    corners, ring = shapely.get_coordinates(shapely.get_rings(buildings), return_index=True)
    sides = np.hstack([corners[:-1], corners[1:]])[ring[:-1] == ring[1:]]
    return np.ascontiguousarray(sides[(sides[:, :2] != sides[:, 2:]).any(axis=1)])


def read_buildings(path: Path) -> Rows:
    outlines: list[list[Floats]] = []
    for polygon in children(path):
        ring = ring_of(polygon)
        if len(ring) < 4:
            raise InputError(f"{path}: polygon '{polygon.get('id')}' is not a closed ring")
        if outlines and polygon.get("type") == COURTYARD["type"]:
            outlines[-1].append(ring)
        else:
            outlines.append([ring])
    return np.array([shapely.Polygon(outer, holes) for outer, *holes in outlines], dtype=object)


def write_buildings(path: Path, buildings: Rows) -> None:
    def polygons() -> Iterator[Element]:
        for number, building in enumerate(buildings):
            for hole, ring in enumerate([building.exterior, *building.interiors]):
                shape = " ".join(f"{x:.2f},{y:.2f}" for x, y in shapely.get_coordinates(ring))
                name = f"building{number}.{hole}" if hole else f"building{number}"
                style = COURTYARD if hole else BUILDING
                yield Element("poly", {"id": name, **style, "shape": shape})

    write_elements(path, Element("additional"), polygons())
