"""Kuhn-Munkres matching of vehicles to offers."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from vectwin.twin.arrays import Floats, Ints


def exact(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """Which of the given pairs to make: as many as possible, and among those the heaviest."""
    if not len(weights):
        return np.zeros(0, int)
    count, width = rows.max() + 1, columns.max() + 1
    costs = 1 + weights.max() - weights
    # Each row has a column of its own to stay unmatched on, dearer than all pairs together.
    own = np.arange(count)
    entries = np.concatenate([costs, np.full(count, costs.max() * (count + 1))])
    places = np.concatenate([rows, own]), np.concatenate([columns, width + own])
    _, partner = min_weight_full_bipartite_matching(csr_array((entries, places)))
    return np.flatnonzero(partner[rows] == columns)
