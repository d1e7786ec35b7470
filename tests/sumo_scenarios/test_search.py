"""Against scipy's Dijkstra, on one `Search` that is used again and again."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.traffic.shortest_path import Search, back_to_source, explore
from vectwin.twin.formats import NOBODY

GRAPH = open_map("kotka").roads.graph(u_turns=True)
PAIRS = np.random.default_rng(1).integers(GRAPH.shape[0], size=(40, 2)).tolist()


def test_a_limited_search_reaches_just_the_edges_within_the_limit():
    search = Search.of(GRAPH)
    for source, _ in PAIRS:
        reached = explore(search, GRAPH.data, source, 0.0, 90.0, NOBODY, np.zeros((0, 0)))
        expected_s = dijkstra(GRAPH, indices=source, limit=90.0)
        assert sorted(reached) == np.flatnonzero(expected_s < np.inf).tolist()
        assert search.time_s == pytest.approx(expected_s)


def test_landmarks_find_the_fastest_route_in_slower_traffic_and_search_less():
    slower, search = GRAPH.copy(), Search.of(GRAPH)
    slower.data *= np.random.default_rng(2).uniform(1, 1.2, GRAPH.nnz)
    landmarks_s, searched = dijkstra(GRAPH, indices=PAIRS[0] + PAIRS[1]).T.copy(), np.zeros(2)
    for source, target in PAIRS:
        for which, marks_s in enumerate((np.zeros((0, 0)), landmarks_s)):
            reached = explore(search, slower.data, source, 0.0, np.inf, target, marks_s)
            searched[which] += len(reached)
            route = back_to_source(search, target)[::-1]
            assert (route[0], route[-1]) == (source, target)
            fastest_s = dijkstra(slower, indices=source)[target]
            assert slower[route[:-1], route[1:]].sum() == pytest.approx(fastest_s)
    assert searched[1] < searched[0]
