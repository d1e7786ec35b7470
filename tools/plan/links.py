"""The traffic as a few thousand points, and how well each candidate hears each of them."""

from itertools import batched
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.rsus.traffic_density import traffic_points
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.radio.gain_map import Gains
from vectwin.twin.radio.links import heard_within_m
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.settings.params import RadioParams

FINEST_M, MOST_POINTS = 15.0, 2500
FAINTEST_DB = -8.0
"""The SNR over the whole band below which a link neither serves nor disturbs."""


class Links(NamedTuple):
    """The L links of C candidates. Each candidate's are together, with those in range first."""

    first: Ints  # [C + 1]
    in_range_end: Ints  # [C]
    point: Ints  # [L]
    strength: Floats  # [L] the fourth root of the SNR, which a rate roughly follows


class Demand(NamedTuple):
    points: Floats  # [P, 2]
    shares: Floats  # [P] of the vehicles' time


def demand_of(scenario: Scenario) -> Demand:
    """Each square of traffic is stood for by its visited point that is nearest to its centre."""
    points, shares = traffic_points(scenario.map, scenario.settings)
    side_m = FINEST_M
    while (square := _squares(points, side_m)).max() >= MOST_POINTS:
        side_m *= 1.2
    totals = np.bincount(square, shares)
    centres = np.column_stack([np.bincount(square, shares * axis) / totals for axis in points.T])
    return Demand(points[cKDTree(points).query(centres)[1]], totals)


def _squares(points: Floats, side_m: float) -> Ints:
    return np.unique(points // side_m @ (1, 2.0**26), return_inverse=True)[1]


def links_of(scenario: Scenario, sites: Rows, points: Floats, gains: Gains | None) -> Links:
    settings, city = scenario.settings, scenario.map
    radio = RadioParams.of(settings, footprints=len(city.walls) > 0)
    listening = sites.copy()
    listening["radius_m"] = heard_within_m(sites, settings.radio.interference)
    found = []
    for batch in batched(range(len(sites)), 100, strict=False):
        heard = reception_on(city, listening[list(batch)], points, settings, gains)
        snr_db = heard["gain_db"] + 10 * np.log10(radio.power_w / radio.noise_w)
        kept = snr_db > FAINTEST_DB
        found.append((heard["site"][kept] + batch[0], heard["point"][kept], snr_db[kept]))
    site, point, snr_db = map(np.concatenate, zip(*found, strict=True))
    apart_m = np.hypot(sites["x"][site] - points[point, 0], sites["y"][site] - points[point, 1])
    in_range = apart_m <= sites["radius_m"][site]
    order, first = np.lexsort((~in_range, site)), np.searchsorted(site, np.arange(len(sites) + 1))
    ends = first[:-1] + np.bincount(site[in_range], minlength=len(sites))
    return Links(first, ends, point[order], 10 ** (snr_db[order].astype(float) / 40))
