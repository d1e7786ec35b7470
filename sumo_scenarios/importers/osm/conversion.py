"""A map from OpenStreetMap data."""

import shutil
from pathlib import Path

import numpy as np
import shapely

from vectwin.sumo_scenarios.importers import network
from vectwin.sumo_scenarios.importers.box import Box
from vectwin.sumo_scenarios.importers.network import NO_BUILDINGS, Report, road_km
from vectwin.sumo_scenarios.importers.osm.buildings import find_buildings
from vectwin.sumo_scenarios.importers.osm.driving_side import keeps_left
from vectwin.sumo_scenarios.importers.osm.reader import read_extract
from vectwin.sumo_scenarios.importers.osm.streets import clip_streets, tunnel_edges, write_streets
from vectwin.sumo_scenarios.maps.map import NET
from vectwin.sumo_scenarios.maps.roads import read_roads
from vectwin.sumo_scenarios.sumo_binaries import HOME
from vectwin.twin.runtime.errors import InputError, RunError

# SUMO's road types, then the 50 km/h limits that stand in where a street is untagged.
TYPE_FILES = ("osmNetconvert.typ.xml", "osmNetconvertUrbanDe.typ.xml")
NETCONVERT_OPTIONS = (
    *("--osm-files", "streets.osm", "--type-files", ",".join(TYPE_FILES)),
    *("--keep-edges.by-vclass", "passenger"),
    "--geometry.remove",
    # A tunnel's edges say that they are one, and end at its portals.
    *("--osm.all-attributes", "--osm.extra-attributes", "tunnel"),
    *("--geometry.remove.keep-edges.input-file", "tunnels.txt"),
    "--junctions.join",
    "--roundabouts.guess",
    "--osm.turn-lanes",
    # Mappers put signals at the stop lines. Move them to the junction; drop pedestrian lights.
    "--tls.guess-signals",
    "--tls.discard-simple",
    "--tls.join",
)
MAX_STREETS = 50_000
BUILDING_MARGIN_M = 150.0  # further than this beyond the roads' bounds, none is in a link's way
WARN_CUT_SHARE = 0.3


def import_osm(
    source: Path, folder: Path, work: Path, *, name: str, box: Box | None, lefthand: bool | None
) -> Report:
    """Fill `folder` from `source`, with `work` for scratch. `lefthand` None asks the location."""
    extract = read_extract(source, box, work)
    streets = clip_streets(extract)
    if not streets.ways:
        where = f" inside {extract.box}" if extract.box else ""
        raise InputError(f"{source} has no roads that cars may use{where}")
    if len(streets.ways) > MAX_STREETS:
        raise InputError(
            f"{source} has {len(streets.ways):,} streets and the limit is {MAX_STREETS:,}; "
            "choose a smaller area with --bbox"
        )
    lon, lat = np.median(list(streets.nodes.values()), axis=0)
    left = keeps_left(lon, lat) if lefthand is None else lefthand

    write_streets(work / "streets.osm", streets, extract)
    (work / "tunnels.txt").write_text("\n".join(tunnel_edges(streets)), encoding="utf-8")
    for type_file in TYPE_FILES:
        shutil.copy(HOME / "data" / "typemap" / type_file, work)
    try:
        network.netconvert(work, [*NETCONVERT_OPTIONS, "--lefthand", str(left)])
    except RunError as error:
        if "No edges loaded" not in str(error):
            raise
        raise InputError(f"{source} has no roads that cars may use") from error
    drawn, drawn_signals = read_roads(work / NET), network.count_signals(work / NET)
    if not drawn.ids or drawn.core.sum() < 2:
        raise InputError(
            f"the roads in {source} form no loop for cars to drive; take a larger area"
        )
    roads = network.trim_to_core(work, drawn)
    network.store_network(work, folder)

    projection = network.read_projection(folder / NET)
    assert projection is not None  # netconvert puts OSM data in its UTM zone
    buildings, incomplete = find_buildings(extract, projection)
    reach = shapely.box(*shapely.total_bounds(roads.lines)).buffer(BUILDING_MARGIN_M)
    buildings = buildings[shapely.intersects(reach, buildings)]
    network.finish_map(folder, roads, buildings, name=name, attribution=network.OSM_CREDIT)

    signals = network.count_signals(folder / NET)
    cut_km = max(road_km(drawn) - road_km(roads), 0)
    tunnel_km = roads.length_m[roads.tunnel].sum() / 1000
    place = f"{abs(lat):.2f} {'N' if lat >= 0 else 'S'}, {abs(lon):.2f} {'E' if lon >= 0 else 'W'}"
    reason = f"as is the rule at {place}" if lefthand is None else "as you asked"
    notes = [
        f"Kept {road_km(roads):.1f} km of road, {signals} signals and {len(buildings)} buildings.",
        f"Cut {cut_km:.1f} km of road and {max(drawn_signals - signals, 0)} signals that cars "
        "could not both reach and leave.",
        *([f"{tunnel_km:.2f} km of the road is in tunnels, out of reach."] if tunnel_km else []),
        *([f"Clipped to {extract.box}."] if extract.box else []),
        f"Traffic keeps {'left' if left else 'right'}, {reason}.",
    ]
    mapped_signals = sum(
        tags["highway"] == "traffic_signals" and node in streets.nodes
        for node, tags in extract.controls.items()
    )
    checks = {
        f"{cut_km / road_km(drawn):.0%} of the road was cut; a larger area would connect more": (
            cut_km > WARN_CUT_SHARE * road_km(drawn)
        ),
        f"{streets.broken} streets name nodes that the file lacks, and end there": streets.broken,
        f"{incomplete} buildings lack part of their outline, and are left out": incomplete,
        f"none of the {mapped_signals} mapped signals is at a junction, so the map has none": (
            mapped_signals and not signals
        ),
        NO_BUILDINGS: not len(buildings),
    }
    return Report(notes, [warning for warning, applies in checks.items() if applies], [source])
