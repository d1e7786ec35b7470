"""A run's map, its covered and its closed streets and its parked vehicles, as tables."""

from itertools import compress

import numpy as np
import polars as pl
import shapely

from vectwin.sumo_scenarios.map_settings import closed_edges
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.street_sinr import street_pieces
from vectwin.sumo_scenarios.traffic.parked import parked_names, parked_vehicles
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.cache import cached_array

PIECE_M = 10.0
LEAST_ODDS = 0.5
"""An RSU covers a piece of street if a car there is covered at least this often."""

_COVERED = np.dtype([("rsu", "<i4"), *((name, "<f4") for name in ("x1", "y1", "x2", "y2", "odds"))])


def map_tables(scenario: Scenario) -> dict[str, pl.DataFrame]:
    settings = scenario.settings
    inputs = (
        scenario.map.digest,
        scenario.sites.tobytes(),
        settings.radio,
        settings.vehicle,
        scenario.gain_digest,
        PIECE_M,
    )
    covered = cached_array("coverage", (*inputs, LEAST_ODDS), lambda: _covered(scenario))
    return {
        "map": _shapes(scenario.map),
        "coverage": pl.DataFrame(covered),
        "closures": _closures(scenario),
    } | ({"parked": _parked(scenario)} if parked_names(settings) else {})


def _parked(scenario: Scenario) -> pl.DataFrame:
    parked = parked_vehicles(scenario.map, scenario.settings)
    places = {axis: parked[axis].copy() for axis in "xy"}
    return pl.DataFrame({"vehicle": parked_names(scenario.settings), **places})


def _shapes(city: Map) -> pl.DataFrame:
    """A row for each road, each turn between two roads, and each ring of a building's walls."""
    roads = city.roads
    # A courtyard is left unfilled only if it winds against its outer wall.
    rings = shapely.get_rings(shapely.orient_polygons(city.buildings))
    kinds = [
        _lines("road", roads.lines).with_columns(
            edge=pl.Series(roads.ids, dtype=pl.String), lanes=roads.lanes
        ),
        _lines("turn", roads.turn_lines).with_columns(lanes=roads.lanes[roads.turns].min(axis=1)),
        _lines("building", rings),
    ]
    return pl.concat(kinds, how="diagonal")


def _lines(kind: str, lines: Rows) -> pl.DataFrame:
    corners, line = shapely.get_coordinates(lines, return_index=True)
    points = pl.DataFrame(corners.astype(np.float32), ["x", "y"], orient="row")
    grouped = points.with_columns(line=line).group_by("line", maintain_order=True).all()
    return grouped.with_columns(kind=pl.lit(kind)).select("kind", "x", "y")


def _covered(scenario: Scenario) -> Rows:
    pieces = street_pieces(scenario.map.roads, PIECE_M)
    middles, gains = pieces.mean(axis=1), scenario.gain_map
    heard = reception_on(scenario.map, scenario.sites, middles, scenario.settings, gains)
    heard = heard[heard["odds"] >= LEAST_ODDS]
    ends = pieces[heard["point"]].reshape(-1, 4).T
    return np.asarray(np.rec.fromarrays([heard["site"], *ends, heard["odds"]], dtype=_COVERED))


def _closures(scenario: Scenario) -> pl.DataFrame:
    roads = scenario.map.roads
    rows = [
        (closure.start_s, closure.end_s, list(compress(roads.ids, closed_edges(closure, roads))))
        for closure in scenario.settings.events.closures
    ]
    schema = {"start_s": pl.Float64(), "end_s": pl.Float64(), "edges": pl.List(pl.String)}
    return pl.DataFrame(rows, schema, orient="row")
