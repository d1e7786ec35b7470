"""The parked vehicles that lend their CPUs. They stand along the streets, and hinder no traffic."""

import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.twin.formats import VEHICLE_SAMPLE, parked_number
from vectwin.twin.radio.pathloss import CAR_HEIGHT_M
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.settings.schema import Settings


def parked_names(settings: Settings) -> list[str]:
    """No other vehicle has such a name, as SUMO allows no space in one."""
    return [f"parked {index}" for index in range(settings.v2v.parked * settings.v2v.enabled)]


def parked_vehicles(city: Map, settings: Settings) -> Rows:
    """A VEHICLE_SAMPLE for each, evenly at random outside tunnels. A larger count adds to them."""
    parked = np.zeros(len(parked_names(settings)), VEHICLE_SAMPLE)
    if len(parked):
        roads, rng = city.roads, np.random.default_rng(key_of(settings.seed, "parking"))
        which, along = rng.random((len(parked), 2)).T
        ends_m = np.cumsum(roads.length_m * ~roads.tunnel)
        lines = roads.lines[ends_m.searchsorted(which * ends_m[-1])]
        points = shapely.line_interpolate_point(lines, along, normalized=True)
        parked["x"], parked["y"] = shapely.get_coordinates(points).round(2).T
        parked["key"] = [key_of(settings.seed, f"parked/{index}") for index in range(len(parked))]
        parked["vehicle"], parked["height_m"] = parked_number(np.arange(len(parked))), CAR_HEIGHT_M
    return parked
