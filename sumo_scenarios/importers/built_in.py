"""The bundled maps that are made on first use: two generated, two from SUMO's own examples."""

import itertools
import math
import shutil
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from vectwin.sumo_scenarios.importers import network
from vectwin.sumo_scenarios.importers.files import new_map
from vectwin.sumo_scenarios.importers.sumocfg import import_scenario
from vectwin.sumo_scenarios.maps.map import NET
from vectwin.sumo_scenarios.maps.roads import Roads, read_roads
from vectwin.sumo_scenarios.maps.sizes import Grid, Road
from vectwin.sumo_scenarios.sumo_binaries import HOME
from vectwin.sumo_scenarios.xml_stream import write_elements

EXAMPLES = HOME / "tools" / "game"
EXAMPLE_CREDIT = f"{network.OSM_CREDIT}; network by Eclipse SUMO"
NO_POLYGONS = np.empty(0, dtype=object)

BLOCK_M = 150.0
SETBACK_M = 10.0  # from the middle of a street to the walls
STREET = {"numLanes": "1", "speed": "13.89"}
SIGNAL_CYCLE_S = 60
ROAD = {"numLanes": "2", "speed": "10"}
STRETCH_M = 100.0  # a road is many edges, so that trips can start and end along it

Point = tuple[float, float]


def build(which: str | Grid | Road, target: Path) -> None:
    with new_map(target) as (folder, work):
        if isinstance(which, Grid):
            _grid(which, folder, work)
        elif isinstance(which, Road):
            _road(which, folder, work)
        else:
            {"berlin": _berlin, "a10": _a10}[which](folder, work)


def _berlin(folder: Path, work: Path) -> None:
    shutil.copy(EXAMPLES / "DRT" / "osm.net.xml", work / "all.net.xml")
    cars = ["--keep-edges.by-vclass", "passenger", "--remove-edges.isolated"]
    network.netconvert(work, ["--sumo-net-file", "all.net.xml", *cars])
    roads = network.trim_to_core(work, read_roads(work / NET))
    network.store_network(work, folder)
    network.finish_map(folder, roads, NO_POLYGONS, name="berlin", attribution=EXAMPLE_CREDIT)


def _a10(folder: Path, work: Path) -> None:
    """The example is a game whose signals wait for the player, so they get timed programs."""
    shutil.copytree(EXAMPLES / "A10KW", work / "A10KW")
    shutil.copy(EXAMPLES / "input_additional.add.xml", work)
    config = Path(shutil.copy(EXAMPLES / "A10KW.sumocfg", work))
    network.netconvert(work, ["--sumo-net-file", "A10KW/osm.net.xml", "--tls.rebuild"])
    (work / NET).replace(work / "A10KW" / "osm.net.xml")
    import_scenario(config, folder, work, name="a10", attribution=EXAMPLE_CREDIT, terrain="highway")


def _grid(grid: Grid, folder: Path, work: Path) -> None:
    """Two-way streets with a signal at every crossroads, and a building on every block."""
    xs, ys = (BLOCK_M * np.arange(blocks + 1) for blocks in (grid.columns, grid.rows))
    streets = [[(x, y) for x in xs] for y in ys] + [[(x, y) for y in ys] for x in xs]
    crossroads = set(itertools.product(xs[1:-1], ys[1:-1]))
    roads = _lay_streets(folder, work, streets, STREET, crossroads)
    x, y = (corner.ravel() + SETBACK_M for corner in np.meshgrid(xs[:-1], ys[:-1]))
    side_m = BLOCK_M - 2 * SETBACK_M
    blocks = shapely.box(x, y, x + side_m, y + side_m)
    network.finish_map(
        folder, roads, blocks, name=grid.name, attribution="", vehicles=grid.vehicles
    )


def _road(road: Road, folder: Path, work: Path) -> None:
    """One straight two-way road, on which cars turn round at the ends."""
    xs = np.linspace(0, road.length_m, math.ceil(road.length_m / STRETCH_M) + 1)
    roads = _lay_streets(folder, work, [[(x, 0.0) for x in xs]], ROAD, set())
    network.finish_map(
        folder, roads, NO_POLYGONS, name=road.name, attribution="", vehicles=road.vehicles,
        terrain="highway",
    )  # fmt: skip


def _lay_streets(
    folder: Path, work: Path, streets: list[list[Point]], kind: dict[str, str], signals: set[Point]
) -> Roads:
    names = {point: f"{point[0]:.0f}x{point[1]:.0f}" for street in streets for point in street}

    def nodes() -> Iterable[Element]:
        for (x, y), name in names.items():
            control = "traffic_light" if (x, y) in signals else "priority"
            yield Element("node", id=name, x=f"{x:.2f}", y=f"{y:.2f}", type=control)

    def edges() -> Iterable[Element]:
        for street in streets:
            for a, b in [*itertools.pairwise(street), *itertools.pairwise(reversed(street))]:
                ends = {"from": names[a], "to": names[b]}
                yield Element("edge", {"id": f"{names[a]}-{names[b]}", **ends, **kind})

    write_elements(work / "nodes.xml", Element("nodes"), nodes())
    write_elements(work / "edges.xml", Element("edges"), edges())
    files = ["--node-files", "nodes.xml", "--edge-files", "edges.xml"]
    network.netconvert(work, [*files, "--tls.cycle.time", str(SIGNAL_CYCLE_S)])
    network.store_network(work, folder)
    return read_roads(folder / NET)
