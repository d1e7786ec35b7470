"""The uplink SINR that a car can expect along a map's streets."""

from typing import NamedTuple

import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.maps.roads import Roads
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.links import assign_channels, heard_within_m
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.settings.params import RadioParams


class Signal(NamedTuple):
    rsu: Ints  # [P] the strongest in range, or NOBODY
    sinr_db: Floats  # [P] NaN where there is none


def street_pieces(roads: Roads, length_m: float) -> Floats:
    """[P, 2, 2] the ends of straight pieces of every edge, and of the turns between edges."""
    lines = np.concatenate([roads.lines, roads.turn_lines])
    lines = shapely.segmentize(lines[shapely.length(lines) > 0], length_m)
    corners, line = shapely.get_coordinates(lines, return_index=True)
    return np.asarray(np.stack([corners[:-1], corners[1:]], axis=1)[line[:-1] == line[1:]])


def uplink_signal(scenario: Scenario, points: Floats) -> Signal:
    """Of a lone sender at each of `points` [P, 2], at the strongest RSU in its range.

    Every other cell on that RSU's channel has one sender too, whose power at the RSU is the mean
    over the points that its cell serves.
    """
    sites, walls = scenario.sites, scenario.map.walls
    radio = RadioParams.of(scenario.settings, footprints=len(walls) > 0)
    listening = sites.copy()
    listening["radius_m"] = heard_within_m(sites, radio.interference)
    heard = reception_on(scenario.map, listening, points, scenario.settings, scenario.gain_map)
    site, point = heard["site"], heard["point"]
    received_w = radio.power_w * 10 ** (heard["gain_db"].astype(float) / 10)

    apart_m = np.hypot(points[point, 0] - sites["x"][site], points[point, 1] - sites["y"][site])
    in_range = np.flatnonzero(apart_m <= sites["radius_m"][site])
    strongest_first = in_range[np.argsort(-received_w[in_range], kind="stable")]
    best = strongest_first[np.unique(point[strongest_first], return_index=True)[1]]
    rsu = np.full(len(points), NOBODY)
    rsu[point[best]] = site[best]

    channel, cell = assign_channels(sites, scenario.settings.radio.reuse), rsu[point]
    others = (
        (cell != NOBODY) & (cell != site) & (channel[cell] == channel[site]) & radio.interference
    )
    cell_points = np.bincount(site[best], minlength=len(sites))
    shares_w = received_w[others] / cell_points[cell[others]]
    interference_w = np.bincount(site[others], shares_w, minlength=len(sites))

    sinr_db = np.full(len(points), np.nan)
    sinr = received_w[best] / (radio.noise_w + interference_w[site[best]])
    sinr_db[point[best]] = 10 * np.log10(np.maximum(sinr, 1e-30))
    return Signal(rsu, sinr_db)
