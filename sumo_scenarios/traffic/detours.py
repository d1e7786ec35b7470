"""The ways by which a vehicle can pass an RSU: on its own route, or by the shortest detour."""

from typing import NamedTuple

import numpy as np

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.traffic.shortest_path import Search, back_to_source, explore
from vectwin.twin.formats import AHEAD, NOBODY, WAYS
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.radio.links import COVERED_BPS
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.schema import EPOCH_S, Settings

HORIZON_S = 180.0
"""How far ahead a vehicle looks, and so the latest that a detour rejoins its route."""
COMMITTED_M = 60.0
"""A detour leaves the route no sooner than this, to give a driver room to change lanes."""

_STRETCH = np.dtype(
    [("edge", "i4"), ("rsu", "i4"), ("begin", "f8"), ("end", "f8"), ("rate_bps", "f8")]
)
"""The part of an edge that an RSU covers, in shares of its length."""


class Streets(NamedTuple):
    """There are no U-turns. A search's times count the edges at both of its ends."""

    travel_s: Floats
    length_m: Floats
    middle: Floats  # [E, 2]
    forward: Search
    forward_s: Floats  # [T]
    backward: Search
    backward_s: Floats  # [T]
    stretch_start: Ints  # stretches[stretch_start[e] : stretch_start[e + 1]] are on edge e
    stretches: Rows


def street_coverage(
    city: Map, sites: Rows, settings: Settings, gains: GainMap | None = None
) -> Streets:
    roads, radio = city.roads, (settings.radio, settings.vehicle.transmit_power_w)
    inputs = (city.digest, sites, radio, gains and gains.digest)
    stretches = cached_array("stretches", inputs, lambda: _stretches(city, sites, settings, gains))
    graph = roads.graph(u_turns=False)
    forward, backward = Search.of(graph), Search.of(graph.T.tocsr())
    return Streets(
        roads.travel_s,
        roads.length_m,
        roads.middles,
        forward,
        roads.travel_s[forward.onto],
        backward,
        roads.travel_s[backward.onto],
        np.searchsorted(stretches["edge"], np.arange(len(roads.ids) + 1)),
        stretches,
    )


def _stretches(city: Map, sites: Rows, settings: Settings, gains: GainMap | None) -> Rows:
    roads = city.roads
    points, edge_of = roads.sample(spacing_m=10.0)
    first_point = np.searchsorted(edge_of, np.arange(len(roads.ids) + 1))
    heard = reception_on(city, sites, points, settings, gains)
    heard = heard[heard["rate_bps"] >= COVERED_BPS]
    pair = edge_of[heard["point"]] * len(sites) + heard["site"]
    _, first, group, count = np.unique(
        pair, return_index=True, return_inverse=True, return_counts=True
    )
    edge = edge_of[heard["point"][first]]
    samples = np.diff(first_point)[edge]
    stretches = np.zeros(len(first), _STRETCH)
    stretches["edge"], stretches["rsu"] = edge, heard["site"][first]
    stretches["begin"] = (heard["point"][first] - first_point[edge]) / samples
    stretches["end"] = stretches["begin"] + count / samples
    stretches["rate_bps"] = np.bincount(group, heard["rate_bps"]) / count
    return stretches


@kernel
def first_fork(length_m: Floats, route: Ints, done: float, speed_mps: float) -> int:
    """The place in `route` of the first edge at whose end the vehicle can still turn off."""
    left_m = max(COMMITTED_M, 5 * speed_mps) + done * length_m[route[0]]
    for place, edge in enumerate(route):
        left_m -= length_m[edge]
        if left_m <= 0:
            return place
    return len(route)


@kernel
def _rsus_along(streets: Streets, edges: Ints) -> Ints:
    """Those that cover any of `edges`, in order of number."""
    rsus = edges[:0]
    for edge in edges:
        for at in range(streets.stretch_start[edge], streets.stretch_start[edge + 1]):
            rsu = streets.stretches[at].rsu
            i = np.searchsorted(rsus, rsu)
            if i == len(rsus) or rsus[i] != rsu:
                rsus = np.concatenate((rsus[:i], np.full(1, rsu), rsus[i:]))
    return rsus


@kernel
def _passes(streets: Streets, route: Ints, done: float, rsus: Ints) -> Floats:
    """[rsus, 3] seconds until `route` meets its coverage, seconds inside, and bits sent there."""
    passes, clock_s = np.zeros((len(rsus), 3)), -done * streets.travel_s[route[0]]
    passes[:, 0] = np.inf
    for edge in route:
        for at in range(streets.stretch_start[edge], streets.stretch_start[edge + 1]):
            stretch = streets.stretches[at]
            i = np.searchsorted(rsus, stretch.rsu)
            if i == len(rsus) or rsus[i] != stretch.rsu:
                continue
            begin_s = max(clock_s + stretch.begin * streets.travel_s[edge], 0.0)
            dwell_s = clock_s + stretch.end * streets.travel_s[edge] - begin_s
            if dwell_s > 0 and begin_s <= min(HORIZON_S, passes[i, 0] + 3 * EPOCH_S):
                passes[i, 0] = min(passes[i, 0], begin_s)
                passes[i, 1] += dwell_s
                passes[i, 2] += dwell_s * stretch.rate_bps
        clock_s += streets.travel_s[edge]
        if clock_s > HORIZON_S:
            break
    return passes


@kernel
def _detours(streets: Streets, part: Ints, budget_s: float) -> tuple[Ints, Floats]:
    """The edges that a way between the ends of `part` can take in, and the time that each adds."""
    travel_s, direct_s = streets.travel_s, 0.0
    for edge in part:
        direct_s += travel_s[edge]
    limit_s, first, last, blind = direct_s + budget_s, part[0], part[-1], np.zeros((0, 0))
    edges = explore(
        streets.forward, streets.forward_s, first, travel_s[first], limit_s, NOBODY, blind
    )
    explore(streets.backward, streets.backward_s, last, travel_s[last], limit_s, NOBODY, blind)
    aside, extra_s, count = edges.copy(), np.empty(len(edges)), 0
    for edge in edges:
        total_s = streets.forward.time_s[edge] + streets.backward.time_s[edge] - travel_s[edge]
        if total_s <= limit_s:
            aside[count], extra_s[count], count = edge, max(total_s - direct_s, 0.0), count + 1
    return aside[:count], extra_s[:count]


@kernel
def find_ways(
    bid: Row, streets: Streets, route: Ints, done: float, destination: int, steerable: bool
) -> tuple[int, list[Ints]]:
    """Fill in the ways of a BID whose vehicle is `done` of the way along `route[0]`.

    Returns `rejoin` and, for each way, the edges to drive in place of `route[: rejoin + 1]`.
    `rejoin` is at most `destination`, so no destination is lost.
    """
    travel_s = streets.travel_s
    exit_s = np.cumsum(travel_s[route]) - done * travel_s[route[0]]
    bid.remaining_s = exit_s[-1]
    for epoch in range(AHEAD):
        edge = route[np.searchsorted(exit_s[:-1], (epoch + 1) * EPOCH_S)]
        bid.ahead[epoch, 0], bid.ahead[epoch, 1] = streets.middle[edge]
    fork = first_fork(streets.length_m, route, done, bid.speed_mps)
    rejoin = min(int(np.searchsorted(exit_s, HORIZON_S)), destination)

    aside = route[:0]
    extra_s: Floats = np.zeros(0)
    if steerable and fork < rejoin:
        aside, extra_s = _detours(streets, route[fork : rejoin + 1], min(bid.budget_s, HORIZON_S))
    in_sight = route[: np.searchsorted(exit_s, HORIZON_S) + 2]
    rsus = _rsus_along(streets, np.concatenate((in_sight, aside)))

    passes = _passes(streets, route, done, rsus)
    detour_s, via = np.full(len(rsus), np.inf), np.full(len(rsus), NOBODY)
    for number, edge in enumerate(aside):
        for at in range(streets.stretch_start[edge], streets.stretch_start[edge + 1]):
            i = np.searchsorted(rsus, streets.stretches[at].rsu)
            if passes[i, 0] == np.inf and (extra_s[number], edge) < (detour_s[i], via[i]):
                detour_s[i], via[i] = extra_s[number], edge
    routes = [route[: rejoin + 1]] * len(rsus)
    for i in np.flatnonzero(via != NOBODY):
        there = back_to_source(streets.forward, via[i])[:0:-1]
        routes[i] = np.concatenate((route[:fork], there, back_to_source(streets.backward, via[i])))
        passes[i] = _passes(streets, routes[i], done, rsus)[i]

    nearest = np.argsort(passes[:, 0], kind="mergesort")[:WAYS]
    while len(nearest) and passes[nearest[-1], 0] == np.inf:
        nearest = nearest[:-1]
    bid.rsu[:], bid.meets_s[:] = NOBODY, np.inf
    for way, i in enumerate(nearest):
        approach_s, dwell_s, bits = passes[i]
        bid.rsu[way], bid.approach_s[way], bid.dwell_s[way] = rsus[i], approach_s, dwell_s
        bid.upload_s[way] = bid.size_bits / bits * dwell_s
        bid.reroute[way] = detour_s[i] < np.inf
        bid.detour_s[way] = detour_s[i] if bid.reroute[way] else 0.0
        others = _passes(streets, np.concatenate((routes[i], route[rejoin + 1 :])), done, rsus)
        for other in range(len(nearest)):
            bid.meets_s[way, other] = others[nearest[other], 0]
    return rejoin, [routes[i] for i in nearest]
