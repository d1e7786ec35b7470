"""Fastest routes, at a cost that follows the part of the map searched and not the whole."""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.jit import kernel


class Search(NamedTuple):
    """A graph of T turns between E edges, and what the latest search of it found."""

    start: Ints  # [E + 1] turns start[e] to start[e + 1] leave edge e
    onto: Ints  # [T]
    time_s: Floats  # [E] infinite where it did not reach
    parent: Ints  # [E]
    reached: Ints  # [E] of which the first `size[0]` hold
    size: Ints  # [1]

    @classmethod
    def of(cls, graph: csr_array) -> Search:
        edges = graph.shape[0]
        parent, reached = np.zeros(edges, np.int32), np.zeros(edges, np.int32)
        start, onto = graph.indptr.astype(np.int32), graph.indices.astype(np.int32)
        return cls(start, onto, np.full(edges, np.inf), parent, reached, np.zeros(1, np.int64))


@kernel
def explore(
    search: Search, turn_s: Floats, source: int, begin_s: float, limit_s: float,
    target: int, landmarks_s: Floats,
) -> Ints:  # fmt: skip
    """Time the edges from `source` until `limit_s` or `target`, and return those reached.

    `landmarks_s` [E, L] are the least times from L edges. By the triangle inequality they bound the
    time left, which steers the search to `target` (A* with landmarks). With none, it is Dijkstra's.
    """
    time_s, reached = search.time_s, search.reached
    for edge in reached[: search.size[0]]:
        time_s[edge] = np.inf
    time_s[source], search.parent[source], reached[0], count = begin_s, NOBODY, source, 1
    heap = [(begin_s, begin_s, np.int64(source))]
    while heap:
        _, so_far_s, edge = heapq.heappop(heap)
        if edge == target:
            break
        if so_far_s > time_s[edge]:
            continue
        for turn in range(search.start[edge], search.start[edge + 1]):
            other, total_s = search.onto[turn], so_far_s + turn_s[turn]
            if total_s < time_s[other] and total_s <= limit_s:
                if time_s[other] == np.inf:
                    reached[count], count = other, count + 1
                time_s[other], search.parent[other], left_s = total_s, edge, 0.0
                for mark in range(landmarks_s.shape[1]):
                    left_s = max(left_s, landmarks_s[target, mark] - landmarks_s[other, mark])
                heapq.heappush(heap, (total_s + left_s, total_s, np.int64(other)))
    search.size[0] = count
    return reached[:count]


@kernel
def back_to_source(search: Search, edge: int) -> Ints:
    """The edges from one that the latest search reached back to its source, both included."""
    path = [np.int32(edge)]
    while search.parent[path[-1]] != NOBODY:
        path.append(search.parent[path[-1]])
    return np.array(path)


def corner_landmarks(graph: csr_array, edges: Ints, middles: Floats) -> Floats:
    """[E, 4] for `explore`: the least times from those of `edges` that lie farthest out."""
    x, y = middles[edges].T
    corners = edges[np.argmax([x + y, x - y, y - x, -x - y], axis=1)]
    return np.asarray(np.minimum(dijkstra(graph, indices=corners), 1e9).T.copy())
