"""The ways by which a vehicle can pass an RSU: on its own route, or by the shortest detour."""

import heapq
from typing import NamedTuple

import numpy as np
import shapely

from vectwin.sumo_scenarios.roads import Roads
from vectwin.twin.arrays import Floats, Ints, Row, Rows
from vectwin.twin.channel import COVERED_BPS
from vectwin.twin.coverage import reception
from vectwin.twin.kernel import kernel
from vectwin.twin.layouts import NOBODY
from vectwin.twin.rounds import AHEAD, WAYS
from vectwin.twin.settings import EPOCH_S, Settings

HORIZON_S = 180.0
"""How far ahead a vehicle looks, and so the latest that a detour rejoins its route."""
COMMITTED_M = 60.0
"""A detour leaves the route no sooner than this, to give a driver room to change lanes."""

_STRETCH = np.dtype([("rsu", "i4"), ("begin", "f8"), ("end", "f8"), ("rate_bps", "f8")])
"""The part of an edge that an RSU covers, in shares of its length."""


class Streets(NamedTuple):
    """Lists by edge: `rows[start[e]:start[e + 1]]` belong to edge e. There are no U-turns."""

    travel_s: Floats
    length_m: Floats
    middle: Floats  # [E, 2]
    next_start: Ints
    next_edges: Ints
    previous_start: Ints
    previous_edges: Ints
    stretch_start: Ints
    stretches: Rows
    rsus: int


def survey_streets(roads: Roads, sites: Rows, walls: Floats, settings: Settings) -> Streets:
    points, edge_of = roads.sample(spacing_m=10.0)
    first_point = np.searchsorted(edge_of, np.arange(len(roads.ids) + 1))
    heard = reception(sites, points, walls, settings)
    heard = heard[heard["rate_bps"] >= COVERED_BPS]
    pair = edge_of[heard["point"]] * len(sites) + heard["site"]
    _, first, group, count = np.unique(
        pair, return_index=True, return_inverse=True, return_counts=True
    )
    edge = edge_of[heard["point"][first]]
    samples = np.diff(first_point)[edge]
    stretches = np.zeros(len(first), _STRETCH)
    stretches["rsu"] = heard["site"][first]
    stretches["begin"] = (heard["point"][first] - first_point[edge]) / samples
    stretches["end"] = stretches["begin"] + count / samples
    stretches["rate_bps"] = np.bincount(group, heard["rate_bps"]) / count
    forward = roads.graph(u_turns=False)
    backward = forward.T.tocsr()
    middle = shapely.line_interpolate_point(roads.lines, 0.5, normalized=True)
    return Streets(
        roads.travel_s,
        roads.length_m,
        shapely.get_coordinates(middle),
        forward.indptr,
        forward.indices,
        backward.indptr,
        backward.indices,
        np.searchsorted(edge, np.arange(len(roads.ids) + 1)),
        stretches,
        len(sites),
    )


@kernel
def _fastest(
    source: int, start: Ints, edges: Ints, travel_s: Floats, limit_s: float
) -> tuple[Floats, Ints]:
    """Dijkstra's times and parents out to `limit_s`. A time counts the edges at both ends.

    Compiled here because a call to scipy's costs several times the search itself.
    """
    time_s, parent = np.full(len(travel_s), np.inf), np.full(len(travel_s), NOBODY, np.int32)
    time_s[source] = travel_s[source]
    heap = [(time_s[source], np.int64(source))]
    while heap:
        so_far_s, edge = heapq.heappop(heap)
        if so_far_s > time_s[edge]:
            continue
        for other in edges[start[edge] : start[edge + 1]]:
            total_s = so_far_s + travel_s[other]
            if total_s < time_s[other] and total_s <= limit_s:
                time_s[other], parent[other] = total_s, edge
                heapq.heappush(heap, (total_s, np.int64(other)))
    return time_s, parent


@kernel
def _through(via: int, before: Ints, after: Ints) -> Ints:
    """The edges from the root of one search, over `via`, to the root of the other."""
    path = [np.int32(via)]
    while before[path[-1]] != NOBODY:
        path.append(before[path[-1]])
    path.reverse()
    while after[path[-1]] != NOBODY:
        path.append(after[path[-1]])
    return np.array(path)


@kernel
def _passes(streets: Streets, route: Ints, done: float) -> Floats:
    """[RSU, 3] seconds until `route` meets its coverage, seconds inside, and bits sent there."""
    passes, clock_s = np.zeros((streets.rsus, 3)), -done * streets.travel_s[route[0]]
    passes[:, 0] = np.inf
    for edge in route:
        for at in range(streets.stretch_start[edge], streets.stretch_start[edge + 1]):
            stretch = streets.stretches[at]
            begin_s = max(clock_s + stretch.begin * streets.travel_s[edge], 0.0)
            dwell_s = clock_s + stretch.end * streets.travel_s[edge] - begin_s
            if dwell_s > 0 and begin_s <= min(HORIZON_S, passes[stretch.rsu, 0] + 3 * EPOCH_S):
                passes[stretch.rsu, 0] = min(passes[stretch.rsu, 0], begin_s)
                passes[stretch.rsu, 1] += dwell_s
                passes[stretch.rsu, 2] += dwell_s * stretch.rate_bps
        clock_s += streets.travel_s[edge]
        if clock_s > HORIZON_S:
            break
    return passes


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
    exit_m = np.cumsum(streets.length_m[route]) - done * streets.length_m[route[0]]
    fork = np.searchsorted(exit_m, max(COMMITTED_M, 5 * bid.speed_mps))
    rejoin = min(int(np.searchsorted(exit_s, HORIZON_S)), destination)

    passes = _passes(streets, route, done)
    detour_s, routes = np.full(streets.rsus, np.inf), [route[: rejoin + 1]] * streets.rsus
    if steerable and fork < rejoin:
        own_s = travel_s[route[fork : rejoin + 1]].sum()
        limit_s = own_s + min(bid.budget_s, HORIZON_S)
        to_s, before = _fastest(
            route[fork], streets.next_start, streets.next_edges, travel_s, limit_s
        )
        on_s, after = _fastest(
            route[rejoin], streets.previous_start, streets.previous_edges, travel_s, limit_s
        )
        via = np.full(streets.rsus, NOBODY)
        for edge in np.flatnonzero(to_s + on_s - travel_s <= limit_s):
            extra_s = max(to_s[edge] + on_s[edge] - travel_s[edge] - own_s, 0.0)
            for at in range(streets.stretch_start[edge], streets.stretch_start[edge + 1]):
                rsu = streets.stretches[at].rsu
                if passes[rsu, 0] == np.inf and extra_s < detour_s[rsu]:
                    detour_s[rsu], via[rsu] = extra_s, edge
        for rsu in np.flatnonzero(via != NOBODY):
            routes[rsu] = np.concatenate((route[:fork], _through(via[rsu], before, after)))
            passes[rsu] = _passes(streets, routes[rsu], done)[rsu]

    nearest = np.argsort(passes[:, 0], kind="mergesort")[:WAYS]
    for way in range(WAYS):
        bid.rsu[way], bid.meets_s[way, :] = NOBODY, np.inf
        if way < len(nearest) and passes[nearest[way], 0] < np.inf:
            rsu = nearest[way]
            approach_s, dwell_s, bits = passes[rsu]
            bid.rsu[way], bid.approach_s[way], bid.dwell_s[way] = rsu, approach_s, dwell_s
            bid.upload_s[way] = bid.size_bits / bits * dwell_s
            bid.reroute[way] = detour_s[rsu] < np.inf
            bid.detour_s[way] = detour_s[rsu] if bid.reroute[way] else 0.0
            others = _passes(streets, np.concatenate((routes[rsu], route[rejoin + 1 :])), done)
            for other in range(len(nearest)):
                bid.meets_s[way, other] = others[nearest[other], 0]
    return rejoin, [routes[rsu] for rsu in nearest]
