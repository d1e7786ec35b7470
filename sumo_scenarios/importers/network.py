"""The steps that every importer shares: shape a SUMO network, then describe the finished map."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.buildings import write_buildings
from vectwin.sumo_scenarios.maps.map import (
    BUILDINGS,
    FORMAT,
    NET,
    Map,
    MapInfo,
    Projection,
    SumoConfig,
    Terrain,
    write_info,
)
from vectwin.sumo_scenarios.maps.roads import Roads, read_roads
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.sumo_scenarios.xml_stream import children, elements, root_of, write_elements
from vectwin.twin.runtime.arrays import Rows

OSM_AUTHORS = "© OpenStreetMap contributors"
OSM_CREDIT = f"{OSM_AUTHORS}, ODbL 1.0"
DEFAULT_VEHICLES = 50
VEHICLES_PER_KM = 3.0  # of connected road, each direction counted
HIGHWAY_MPS = 22.0  # 80 km/h
MAX_TRIMS = 5
NO_BUILDINGS = "there are no buildings, so line of sight is drawn by chance"


class Report(msgspec.Struct, frozen=True):
    """What an import kept and cut, and what its user should check."""

    notes: list[str]
    warnings: list[str]
    sources: list[Path]  # every file that was read


def netconvert(work: Path, arguments: Sequence[str]) -> None:
    """Write `work`/NET, with U-turns only where a car has no other way on."""
    common = ["--no-turnarounds.except-deadend", "--xml-validation", "never", "--no-warnings"]
    run_program("netconvert", [*arguments, *common, "--output-file", NET], work)


def trim_to_core(work: Path, roads: Roads) -> Roads:
    """Cut `work`/NET down to the roads that can all reach each other."""
    # netconvert works out the turns again after each cut, which can strand a few more edges.
    for _ in range(MAX_TRIMS):
        if roads.core.all():
            break
        core = [roads.ids[edge] for edge in np.flatnonzero(roads.core)]
        (work / "core.txt").write_text("\n".join(core), encoding="utf-8")
        netconvert(work, ["--sumo-net-file", NET, "--keep-edges.input-file", "core.txt"])
        roads = read_roads(work / NET)
    return roads


def store_network(work: Path, folder: Path) -> None:
    """Copy without netconvert's dated comment, so that the same input gives the same digest."""
    stream = elements(work / NET)
    write_elements(folder / NET, next(stream), stream)


def read_projection(net: Path) -> Projection | None:
    location = next((element for element in children(net) if element.tag == "location"), None)
    definition = "!" if location is None else location.get("projParameter", "!")
    if location is None or not definition.startswith("+"):  # "!" and "-" are not on the globe
        return None
    x, y, *_ = map(float, location.get("netOffset", "0,0").split(","))
    return Projection(definition, (x, y))


def count_signals(net: Path) -> int:
    return len({element.get("id") for element in children(net) if element.tag == "tlLogic"})


def road_km(roads: Roads) -> float:
    return float(roads.length_m.sum()) / 1000


def finish_map(
    folder: Path,
    roads: Roads,
    buildings: Rows,
    *,
    name: str,
    attribution: str,
    vehicles: int | None = None,
    terrain: Terrain | None = None,
    scenario: SumoConfig | None = None,
) -> Map:
    """Add the buildings and map.json to a folder that has its network."""
    roads.check(f"'{name}'")
    lane_m = roads.length_m * roads.lanes
    mostly_fast = lane_m[roads.limit_mps >= HIGHWAY_MPS].sum() > lane_m.sum() / 2
    room = int(VEHICLES_PER_KM * roads.length_m[roads.core].sum() / 1000)
    west, south, east, north = shapely.total_bounds(roads.lines).tolist()
    info = MapInfo(
        format=FORMAT,
        name=name,
        attribution=attribution,
        lefthand=root_of(folder / NET).get("lefthand", "").lower() in ("true", "1"),
        vehicles=vehicles or min(max(room, 1), DEFAULT_VEHICLES),
        terrain=terrain or ("highway" if mostly_fast and not len(buildings) else "urban"),
        bounds_m=(west, south, east, north),
        projection=read_projection(folder / NET),
        scenario=scenario,
    )
    write_buildings(folder / BUILDINGS, buildings)
    write_info(folder, info)
    return Map(folder, info)
