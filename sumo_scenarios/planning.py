"""Places RSUs one by one, each where it adds most to the rate that the traffic gets."""

import heapq
from collections.abc import Iterator
from typing import get_args

import numpy as np
from scipy.spatial import cKDTree

from vectwin.sumo_scenarios.caching import cached
from vectwin.sumo_scenarios.maps import Map
from vectwin.sumo_scenarios.pilot import deciding, traffic_points
from vectwin.sumo_scenarios.roads import Roads
from vectwin.twin.arrays import Floats, Rows
from vectwin.twin.channel import COVERED_BPS
from vectwin.twin.config import FIELDS
from vectwin.twin.coverage import reception
from vectwin.twin.errors import InputError
from vectwin.twin.layouts import SITE
from vectwin.twin.settings import Rsu, Settings

MAX_RSUS: int = get_args(FIELDS["rsus"].type)[1].le
ENOUGH = 2.0
"""Bit/s/Hz beyond which a point is better left as it is than improved."""
LONELY_M = 150.0
"""Where no junction is this near, an RSU may also stand by the road."""


def sites_at(points: Floats, rsu: Rsu) -> Rows:
    """SITE rows with the settings' equipment. `with_speed_limits` completes them."""
    sites = np.zeros(len(points), SITE)
    sites["x"], sites["y"] = points.T
    sites["height_m"], sites["radius_m"] = rsu.height_m, rsu.radius_m
    sites["cpu_hz"] = rsu.cpu_ghz * 1e9
    return sites


def with_speed_limits(sites: Rows, roads: Roads) -> Rows:
    """Give each site the mean limit of the lanes in its range, or of the nearest if it has none."""
    points, edge = roads.sample(spacing_m=20.0)
    tree, sites = cKDTree(points), sites.copy()
    for site in sites:
        at = (site["x"], site["y"])
        near = edge[tree.query_ball_point(at, site["radius_m"]) or [tree.query(at)[1]]]
        site["limit_mps"] = np.average(roads.limit_mps[near], weights=roads.lanes[near])
    return sites


def candidate_places(roads: Roads) -> Floats:
    roadside, _ = roads.sample(spacing_m=LONELY_M / 2)
    lonely = cKDTree(roads.junctions).query(roadside)[0] > LONELY_M
    return np.concatenate([roads.junctions, roadside[lonely]])


def covered_share(sites: Rows, city: Map, settings: Settings) -> float:
    """The share of vehicle time that the planner expects `sites` to cover."""
    points, weights = traffic_points(city, settings.traffic)
    return _share_covered(reception(sites, points, city.walls, settings), weights)


def _share_covered(heard: Rows, weights: Floats) -> float:
    return float(weights[np.unique(heard["point"][heard["rate_bps"] >= COVERED_BPS])].sum())


def plan_sites(city: Map, settings: Settings) -> Rows:
    """`settings.rsus` sites, or as many as `settings.rsu.coverage` takes, the most useful first."""
    radio = (settings.rsu, settings.radio, settings.vehicle.transmit_power_w)
    inputs = (deciding(city, settings.traffic), settings.rsus, radio)
    return cached("sites", inputs, lambda: _plan(city, settings))


def _plan(city: Map, settings: Settings) -> Rows:
    candidates = sites_at(candidate_places(city.roads), settings.rsu)
    target = settings.rsu.coverage
    if not target and settings.rsus > len(candidates):
        raise InputError(
            f"map '{city.info.name}' has room for {len(candidates)} RSUs, not {settings.rsus}"
        )
    if not target and not settings.rsus:
        return candidates[:0]
    points, weights = traffic_points(city, settings.traffic)
    heard = reception(candidates, points, city.walls, settings)
    by_site = np.split(heard, np.searchsorted(heard["site"], np.arange(1, len(candidates))))
    possible = _share_covered(heard, weights)
    if target > possible + 1e-9:
        raise InputError(
            f"rsu.coverage is {target:g}, but RSUs can cover at most {possible:.3f} of the traffic"
        )
    chosen, covered = [], np.zeros(len(points), bool)
    for site in _best_first(by_site, weights):
        chosen.append(site)
        covered[by_site[site]["point"]] |= by_site[site]["rate_bps"] >= COVERED_BPS
        if weights[covered].sum() >= target - 1e-9 if target else len(chosen) == settings.rsus:
            break
    return candidates[chosen]


def _best_first(by_site: list[Rows], weights: Floats) -> Iterator[int]:
    """The sites in greedy order. A site's worth only falls, so an old figure bounds it."""
    best = np.zeros(len(weights))
    # A trace of the gain keeps RSUs apart even when every point has enough.
    values = [
        np.minimum(rows["efficiency"], ENOUGH) + 1e-4 * (200 + rows["gain_db"]) for rows in by_site
    ]

    def worth(site: int) -> float:
        points = by_site[site]["point"]
        return float(weights[points] @ np.maximum(values[site] - best[points], 0))

    heap = [(-np.inf, site) for site in range(len(by_site))]
    while heap:
        _, site = heapq.heappop(heap)
        fresh = (-worth(site), site)
        if heap and fresh > heap[0]:
            heapq.heappush(heap, fresh)
            continue
        points = by_site[site]["point"]
        best[points] = np.maximum(best[points], values[site])
        yield site
