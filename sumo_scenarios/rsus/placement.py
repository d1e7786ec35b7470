"""Places RSUs one by one, each where it adds most for the traffic."""

import heapq
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.spatial import cKDTree

from vectwin.sumo_scenarios.map_settings import map_defaults
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.maps.roads import Roads
from vectwin.sumo_scenarios.maps.sizes import MAX_RSUS
from vectwin.sumo_scenarios.rsus.traffic_density import traffic_points
from vectwin.twin.formats import SITE
from vectwin.twin.radio.gain_map import GainMap, Gains
from vectwin.twin.radio.links import COVERED_BPS
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import resolve
from vectwin.twin.settings.schema import Rsu, Settings

ENOUGH = 4 / 3
"""Bit/s/Hz, reached at 9.6 dB, beyond which a point is better left as it is than improved."""
LONELY_M, CROWDED_M = 150.0, 10.0
"""Where no junction is this near, an RSU may also stand by the road: usually, and at the least."""
TOLERANCE = 0.0005
"""On a coverage target. With shadowing, no number of RSUs is certain to cover everything."""


class _Reach(NamedTuple):
    """What one site gives the N traffic points in its range."""

    points: Ints  # [N]
    value: Floats  # [N] its share of ENOUGH, up to 1
    odds: Floats  # [N] of being covered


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


def candidate_places(city: Map, radius_m: float, at_least: int = 0) -> Floats:
    """[C, 2] junctions, and the roadside between them: more of it for short ranges or many RSUs."""
    roads, lonely_m = city.roads, min(LONELY_M, radius_m / 2)
    while True:
        roadside, _ = roads.sample(spacing_m=max(lonely_m / 2, CROWDED_M))
        lonely = cKDTree(roads.junctions).query(roadside)[0] > lonely_m
        places = np.concatenate([roads.junctions, roadside[lonely]])
        if city.tunnels:
            places = places[~city.tunnels.underground(places)]
        if len(places) >= at_least or lonely_m <= CROWDED_M:
            return places
        lonely_m /= 2


def covered_share(sites: Rows, city: Map, settings: Settings, gains: Gains | None = None) -> float:
    """The share of vehicle time that `sites` can be expected to cover."""
    points, weights = traffic_points(city, settings)
    reaches = _reaches(sites, points, city, settings, gains)
    return float(_coverages(reaches, weights).max(initial=0))


def planning_settings(city: Map, settings: Settings) -> Settings:
    """With the radio that the map and the preset imply, unless `rsu.replan` asks for the run's.

    Otherwise a change to the radio would also move the RSUs, and have two effects in one.
    """
    if settings.rsu.replan:
        return settings
    usual = resolve({"preset": settings.preset}, map_defaults(city, {}))
    return replace(
        settings,
        radio=usual.radio,
        vehicle=replace(settings.vehicle, transmit_power_w=usual.vehicle.transmit_power_w),
        rsu=replace(settings.rsu, radius_m=usual.rsu.radius_m, height_m=usual.rsu.height_m),
    )


def plan_sites(city: Map, settings: Settings, gains: Gains | None = None) -> Rows:
    """`settings.rsus` sites, or as many as `settings.rsu.coverage` takes, the most useful first.

    `gains` are part of the run's radio, and so count only with `rsu.replan`.
    """
    if not settings.rsu.coverage and not settings.rsus:
        return np.zeros(0, SITE)
    plan = _plan_by_coverage if settings.rsu.coverage else _plan_by_count
    planned, traffic = planning_settings(city, settings), traffic_points(city, settings)
    if gains and settings.rsu.replan:  # not cached, as nothing tells when a function has changed
        return plan(city, planned, gains, *traffic)
    radio = (planned.rsu, planned.radio, planned.vehicle.transmit_power_w)
    inputs = (city.digest, traffic, settings.rsus, radio)
    sites = cached_array("sites", inputs, lambda: plan(city, planned, None, *traffic))
    return sites_at(np.column_stack([sites["x"], sites["y"]]), settings.rsu)


def candidate_sites(city: Map, rsu: Rsu, gains: Gains | None, at_least: int = 0) -> Rows:
    """A function can be asked about any place, but a gain map knows only its own sites."""
    if not isinstance(gains, GainMap):
        return sites_at(candidate_places(city, rsu.radius_m, at_least), rsu)
    sites = sites_at(gains.sites[:, :2], rsu)
    sites["height_m"] = gains.sites[:, 2]
    return sites


def _plan_by_count(
    city: Map, settings: Settings, gains: Gains | None, points: Floats, weights: Floats
) -> Rows:
    count = settings.rsus
    candidates = candidate_sites(city, settings.rsu, gains, count)
    if count > len(candidates):
        room = settings.radio.gain_map or f"map '{city.info.name}'"
        raise InputError(f"{room} has room for {len(candidates)} RSUs, not {count}")
    order = _best_first(_reaches(candidates, points, city, settings, gains), weights, by_rate=True)
    return candidates[list(islice(order, count))]


def _plan_by_coverage(
    city: Map, settings: Settings, gains: Gains | None, points: Floats, weights: Floats
) -> Rows:
    rsu = settings.rsu
    candidates = candidate_sites(city, rsu, gains)
    reaches = _reaches(candidates, points, city, settings, gains)
    order = list(islice(_best_first(reaches, weights, by_rate=False), MAX_RSUS))
    coverages = _coverages([reaches[site] for site in order], weights)
    for count, coverage in enumerate(coverages, 1):
        if coverage >= rsu.coverage - TOLERANCE:
            return candidates[order[:count]]
    raise InputError(
        f"rsu.coverage is {rsu.coverage:g}, but even {len(order)} RSUs would cover only "
        f"{coverages[-1]:.3f} of the traffic with {COVERED_BPS / 1e6:g} Mbit/s; lower it, or set "
        "rsu.replan=true and raise rsu.radius_m, radio.band_mhz or vehicle.transmit_power_w"
    )


def _reaches(
    sites: Rows, points: Floats, city: Map, settings: Settings, gains: Gains | None
) -> list[_Reach]:
    heard = reception_on(city, sites, points, settings, gains)
    bounds = np.searchsorted(heard["site"], np.arange(len(sites) + 1))
    by_site = [heard[first:end] for first, end in pairwise(bounds)]
    # A trace of the gain keeps RSUs apart even when every point has enough.
    values = [
        np.minimum(rows["efficiency"] / ENOUGH, 1) + 5e-5 * (200 + rows["gain_db"])
        for rows in by_site
    ]
    return [
        _Reach(rows["point"], value, rows["odds"])
        for rows, value in zip(by_site, values, strict=True)
    ]


def _coverages(reaches: list[_Reach], weights: Floats) -> Floats:
    """The expected coverage after each site is added. Links draw independently."""
    uncovered, added = weights.copy(), []
    for reach in reaches:
        added.append(uncovered[reach.points] @ reach.odds)
        uncovered[reach.points] *= 1 - reach.odds
    return np.cumsum(added)


def _best_first(reaches: list[_Reach], weights: Floats, *, by_rate: bool) -> Iterator[int]:
    """The sites in greedy order. A site's worth only falls, so an old figure bounds it."""
    best, uncovered = np.zeros(len(weights)), weights.copy()

    def worth(reach: _Reach) -> float:
        if by_rate:
            return float(weights[reach.points] @ np.maximum(reach.value - best[reach.points], 0))
        return float(uncovered[reach.points] @ reach.odds)

    heap = [(-np.inf, site) for site in range(len(reaches))]
    while heap:
        _, site = heapq.heappop(heap)
        reach = reaches[site]
        fresh = (-worth(reach), site)
        if heap and fresh > heap[0]:
            heapq.heappush(heap, fresh)
            continue
        best[reach.points] = np.maximum(best[reach.points], reach.value)
        uncovered[reach.points] *= 1 - reach.odds
        yield site
