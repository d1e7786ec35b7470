"""How a vehicle with no destination drives: by a random turn at each junction."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from vectwin.sumo_scenarios.maps.roads import Roads
from vectwin.sumo_scenarios.traffic.shortest_path import Search
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.draws import Purpose, uniform
from vectwin.twin.runtime.jit import kernel

RELUCTANCE = 0.02
"""The odds of a U-turn, and those of a turn into a street that only a U-turn leads out of."""
RECENT_EDGES, BOREDOM = 30, 0.2
"""A street among the last so many has these odds."""


def u_turn_s(roads: Roads, graph: csr_array) -> Floats:
    """[T] what drivers hold against each turn of `roads.graph(u_turns=True)`."""
    return np.asarray(graph.data - np.repeat(roads.travel_s, np.diff(graph.indptr)))


def turn_odds(roads: Roads, graph: csr_array) -> Floats:
    """[T] of an unguided driver, who favours wide and fast roads, and shuns dead ends."""
    _, labels = connected_components(roads.graph(u_turns=False), connection="strong")
    through = labels == np.bincount(labels, roads.length_m * roads.core).argmax()
    odds = roads.lanes * np.minimum(roads.limit_mps, 14.0) * np.where(through, 1, RELUCTANCE)
    turning = np.where(u_turn_s(roads, graph) > 0, RELUCTANCE, 1)
    return np.asarray((odds * roads.core)[graph.indices] * turning)


@kernel
def wander(
    search: Search, odds: Floats, travel_s: Floats, first: int, span_s: float, key: int, draw: int
) -> Ints:
    """The edges of a walk from `first` by the `odds` [T] of turns, which takes about `span_s`."""
    edges, left_s = [np.int32(first)], span_s - travel_s[first]
    while True:
        chosen, total = np.int32(0), 0.0
        for turn in range(search.start[edges[-1]], search.start[edges[-1] + 1]):
            onto, weight = search.onto[turn], odds[turn]
            for back in range(max(len(edges) - RECENT_EDGES, 0), len(edges)):
                weight *= BOREDOM if edges[back] == onto else 1.0
            total += weight
            lot = uniform(key, Purpose.TURN, draw, len(edges) * len(odds) + turn)
            if lot * total < weight:  # which leaves each with a chance in proportion to its weight
                chosen = onto
        if total == 0 or (left_s < travel_s[chosen] / 2 and len(edges) > 1):
            return np.array(edges)
        edges.append(chosen)
        left_s -= travel_s[chosen]
