"""Other routes for a vehicle, and what each would bring: its time, its misses and its RSUs.

A vehicle with a destination gets the cheapest ways there under several costs of a street. One
without gets a way to each of the best places nearby, and then a walk among well served streets;
and a walk that spares the RSUs whose CPU is scarce.
"""

from typing import NamedTuple, cast

import numpy as np

from vectwin.sumo_scenarios.traffic.detours import first_fork
from vectwin.sumo_scenarios.traffic.shortest_path import Search, back_to_source, explore
from vectwin.sumo_scenarios.traffic.wandering import wander
from vectwin.twin.formats import NOBODY, PASSED, ROUTES
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel, lean_kernel

HORIZON_S = 240.0
"""How far ahead routes are compared, or up to three quarters more to reach a destination."""
CRUISE_S = 120.0
"""How far ahead a cruising vehicle's are."""
RESTLESSNESS = 0.15
"""To a cruising vehicle, a second on the way counts as this share of its tasks missed."""
STAY_S = 90.0
"""How long it expects to stay in the place that it goes to."""

_PRESENT = cast(int, np.int64(0))
"""Route 0. For a literal, numba would compile each kernel that takes it once more."""

PLACE = np.dtype([
    ("key", "i8"),  # of its draws
    ("first", "i8"),  # its route is `edges[first:end]`
    ("at", "i8"),  # the place in `edges` of the one that it is on
    ("end", "i8"),
    ("before", "i8"),  # `at` in the last round, or NOBODY
    ("done", "f8"),  # share of that edge that lies behind it
    ("speed_mps", "f8"),
    ("added_s", "f8"),  # to its planned time by all reroutes so far
    ("charged_s", "f8"),  # for those
    ("searches", "i8"),  # how many of the costs of a street to try
    ("last", "i8"),  # filled in: the other routes take the place of `edges[at : last + 1]`
    ("others", "i8"),  # filled in: how many other routes all the vehicles before it have
])  # fmt: skip


class Network(NamedTuple):
    """E edges and T turns, with U-turns."""

    search: Search
    u_turn_s: Floats  # [T]
    landmarks_s: Floats
    planned_s: Floats  # [E]
    length_m: Floats  # [E]


class Conditions(NamedTuple):
    """On the streets in this round."""

    time_s: Floats  # [E] as measured
    misses: Floats  # [E] of a vehicle that drives it
    outage_misses: Floats  # [E] of those
    served_s: Floats  # [E]
    rsu: Ints  # [E]
    costs: Floats  # [ROUTES - 1, T] of each turn and the edge after it, in seconds
    cruising_costs: Floats  # [T]
    prospects: Floats  # [E] share of its tasks that a vehicle loses that cruises on from there
    guided_odds: Floats  # [T] of a walk among well served streets
    sparing_odds: Floats  # [T] of one that spares busy RSUs


@lean_kernel
def count_passes(places: Rows, edges: Ints, passes: Floats, sightings: Floats) -> None:
    """Add the edges that vehicles have entered since the last round, and those they are on."""
    for place in places:
        if place.first <= place.before <= place.at:
            sightings[edges[place.at]] += 1
            for edge in edges[place.before + 1 : place.at + 1]:
                passes[edge] += 1


@lean_kernel
def improve_prospects(
    prospects: Floats, search: Search, losses: Floats, kept: Floats, bars: Floats, sweeps: int
) -> None:
    """Value iteration for driving on for ever. Beyond an edge, the future counts for `kept` [E].

    `losses` [E] are the shares of tasks lost on each, and `bars` [T] what each turn adds.
    """
    for _ in range(sweeps):
        for edge in range(len(prospects)):
            best = 2.0
            for turn in range(search.start[edge], search.start[edge + 1]):
                best = min(best, prospects[search.onto[turn]] + bars[turn])
            prospects[edge] = (1 - kept[edge]) * losses[edge] + kept[edge] * best


@inlined
def _turn(search: Search, edge: int, onto: int) -> int:
    """Or NOBODY, for one that only a scenario's vehicles may take."""
    for turn in range(search.start[edge], search.start[edge + 1]):
        if search.onto[turn] == onto:
            return turn
    return NOBODY


@inlined
def _sum_over_turns(search: Search, values: Floats, route: Ints) -> float:
    total = 0.0
    for i in range(1, len(route)):
        turn = _turn(search, route[i - 1], route[i])
        total += 0.0 if turn == NOBODY else values[turn]
    return total


@inlined
def _sum_over_edges(values: Floats, route: Ints) -> float:
    total = 0.0
    for edge in route:
        total += values[edge]
    return total


@lean_kernel
def _assess(
    row: Row, number: int, route: Ints, done: float, span_s: float, net: Network, now: Conditions
) -> None:
    """Fill in one route of an ITINERARY, for its first `span_s`."""
    clock_s, misses, outage_misses, met = 0.0, 0.0, 0.0, 0
    for i, edge in enumerate(route):
        share = min(1.0 if i else 1 - done, (span_s - clock_s) / now.time_s[edge])
        misses += share * now.misses[edge]
        outage_misses += share * now.outage_misses[edge]
        if now.rsu[edge] != NOBODY:
            k = 0
            while k < min(met, PASSED - 1) and row.rsu[number, k] != now.rsu[edge]:
                k += 1
            if k == met:
                row.rsu[number, k], row.meets_s[number, k], met = now.rsu[edge], clock_s, met + 1
            row.served_s[number, k] += share * now.served_s[edge]
        clock_s += share * now.time_s[edge]
        if clock_s >= span_s:
            break
    scale = row.exposure
    if row.cruising:  # walks end at slightly different times, and only the rate matters
        row.time_s[number], scale = span_s, scale * span_s / max(clock_s, 1.0)
    else:
        row.time_s[number] = clock_s + _sum_over_turns(net.search, net.u_turn_s, route)
    row.misses[number], row.outage_misses[number] = scale * misses, scale * outage_misses
    row.mask[number] = True


@inlined
def _horizon(route: Ints, is_stop: Ints, time_s: Floats) -> int:
    """The place in `route` at which other routes rejoin it."""
    clock_s, last = 0.0, 0
    for place, edge in enumerate(route):
        if clock_s > 1.75 * HORIZON_S:
            break
        if clock_s <= HORIZON_S or is_stop[place]:
            last = place
        clock_s += time_s[edge]
        if clock_s > HORIZON_S and is_stop[place]:
            break
    return last


@kernel
def _cheapest(route: Ints, is_stop: Ints, fork: int, costs: Floats, net: Network) -> Ints:
    """`route`, with the cheapest way from the fork to each stop in turn and to its end."""
    edges, search = route[: fork + 1], net.search
    for end in range(fork + 1, len(route)):
        if is_stop[end] or end == len(route) - 1:
            part, fork = route[fork : end + 1], end
            cost = _sum_over_turns(search, costs, part)
            explore(search, costs, part[0], 0.0, min(cost + 0.01, 1e9), part[-1], net.landmarks_s)
            if search.time_s[part[-1]] < cost - 0.01:
                part = back_to_source(search, part[-1])[::-1].copy()
            edges = np.concatenate((edges, part[1:]))
    return edges


@kernel
def _best_places(start: int, net: Network, now: Conditions) -> Ints:
    """The best edge to cruise from at each of the best RSUs. The search keeps the ways there."""
    search, limit = net.search, HORIZON_S * (RESTLESSNESS + max(now.prospects[start], 0.1))
    edges, scores = np.full(ROUTES - 2, NOBODY, np.int32), np.full(ROUTES - 2, np.inf)
    for edge in explore(search, now.cruising_costs, start, 0.0, limit, NOBODY, np.zeros((0, 0))):
        if now.rsu[edge] == NOBODY:
            continue
        rival = int(scores.argmax())
        for k in range(len(edges)):
            if edges[k] != NOBODY and now.rsu[edges[k]] == now.rsu[edge]:
                rival = k
        score = search.time_s[edge] + STAY_S * now.prospects[edge]
        if score < scores[rival]:
            edges[rival], scores[rival] = edge, score
    found: Ints = edges[edges != NOBODY]
    return found


@kernel
def _cruise(
    route: Ints, fork: int, goal: int, odds: Floats, net: Network, key: int, draw: int
) -> Ints:
    """`route` to the fork, the way to `goal` that was last searched, and a walk from there.

    It takes as long as `route`, so that guidance changes no vehicle's time on the road.
    """
    there = np.concatenate((route[:fork], back_to_source(net.search, goal)[:0:-1]))
    left_s = _sum_over_edges(net.planned_s, route) - _sum_over_edges(net.planned_s, there)
    if left_s <= 0:
        return route
    return np.concatenate((there, wander(net.search, odds, net.planned_s, goal, left_s, key, draw)))


@inlined
def _same(one: Ints, other: Ints) -> bool:
    if len(one) != len(other):
        return False
    place = 0
    while place < len(one) and one[place] == other[place]:
        place += 1
    return place == len(one)


@kernel
def find_alternatives(
    rows: Rows, places: Rows, edges: Ints, is_stop: Ints, net: Network, now: Conditions, slot: int
) -> list[Ints]:
    """Fill in the routes of each ITINERARY. Returns the edges of all but the present ones."""
    found = [edges[:0]]  # which tells numba the type
    found.pop()
    for number in range(len(rows)):
        row, place = rows[number], places[number]
        route, stops = edges[place.at : place.end], is_stop[place.at : place.end]
        if row.cruising:
            span_s = min(CRUISE_S, _sum_over_edges(now.time_s, route))
        else:
            span_s, route = np.inf, route[: _horizon(route, stops, now.time_s) + 1]
        place.last, place.others = place.at + len(route) - 1, len(found)
        _assess(row, _PRESENT, route, place.done, span_s, net, now)
        fork = first_fork(net.length_m, route, place.done, place.speed_mps)
        if not place.searches or fork >= len(route) - 1:
            continue
        planned_s = _sum_over_edges(net.planned_s, route)
        goals = _best_places(route[fork], net, now) if row.cruising else edges[:0]
        for k in range(len(goals) + 1 if row.cruising else place.searches):
            if row.cruising:
                goal = goals[k] if k < len(goals) else route[fork]
                odds = now.guided_odds if k < len(goals) else now.sparing_odds
                other, extra_s = _cruise(route, fork, goal, odds, net, place.key, slot + k), 0.0
            else:
                other = _cheapest(route, stops, fork, now.costs[k], net)
                extra_s = _sum_over_edges(net.planned_s, other) - planned_s
            is_new = not _same(other, route)
            for earlier in range(place.others, len(found)):
                is_new = is_new and not _same(other, found[earlier])
            if is_new and extra_s <= row.budget_s:
                found.append(other)
                choice = len(found) - place.others
                _assess(row, choice, other, place.done, span_s, net, now)
                row.detour_s[choice] = max(place.added_s + extra_s, 0.0) - place.charged_s
    return found
