"""Three ways to match vehicles (rows) to offers (columns).

Each takes the pairs that are in range, with their weights, and returns which of them to make.
All make as many pairs as possible, even at negative weights.
"""

from collections.abc import Callable
from importlib import import_module

import numpy as np
import scipy  # which loads a subpackage on first use

from vectwin.twin.runtime.arrays import Floats, Ints

type Matcher = Callable[[Ints, Ints, Floats], Ints]

SPLIT_ABOVE = 300
"""Pairs. A smaller problem is solved sooner than it is split."""


def exact(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """The heaviest of the largest matchings: Kuhn-Munkres with a big penalty out of range."""
    return _heaviest(rows, columns, weights + 1 + 2 * np.abs(weights).sum())


def km_drop(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """Kuhn-Munkres row by row, in which a row that finds no augmenting path is a loser.

    That keeps the earliest rows that can be matched together, whatever their weights, and matches
    those best. Both halves are exact assignments.
    """
    earliest = exact(rows, columns, -rows.astype(float))
    kept = np.flatnonzero(np.isin(rows, rows[earliest]))
    return kept[exact(rows[kept], columns[kept], weights[kept])]


def loser_km(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """Algorithm 1: after `km_drop`, losers take over the offers on which they gain, once."""
    held = km_drop(rows, columns, weights)
    to_beat = np.full(columns.max(initial=0) + 1, np.inf)
    to_beat[columns[held]] = weights[held]
    gains = weights - to_beat[columns]
    rivals = np.flatnonzero((gains > 0) & ~np.isin(rows, rows[held]))
    won = rivals[_heaviest(rows[rivals], columns[rivals], gains[rivals])]
    return np.sort(np.concatenate([held[~np.isin(columns[held], columns[won])], won]))


MATCHERS: dict[str, Matcher] = {"exact": exact, "km-drop": km_drop, "loser-km": loser_km}


def load_solver() -> None:
    """Ahead of the first round. It takes half a second, which a run without dispatch is spared."""
    import_module("scipy.optimize")


def _heaviest(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """The matching of the greatest sum of positive `weights`, one connected component at a time."""
    if len(weights) <= SPLIT_ABOVE:
        return np.sort(_assign(rows, columns, weights))
    first, nodes = rows.max() + 1, rows.max() + columns.max() + 2
    graph = scipy.sparse.coo_array((weights, (rows, first + columns)), shape=(nodes, nodes))
    component = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][rows]
    order = np.argsort(component, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(component[order])) + 1)
    return np.sort(np.concatenate([p[_assign(rows[p], columns[p], weights[p])] for p in parts]))


def _assign(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    rows, columns = _renumbered(rows), _renumbered(columns)
    # Offers are the fewer when it matters, and scipy wants the shorter side first.
    costs = np.zeros((columns.max(initial=-1) + 1, rows.max(initial=-1) + 1))
    costs[columns, rows] = -weights
    taker = np.full(len(costs), -1)
    taken, taker[taken] = scipy.optimize.linear_sum_assignment(costs)
    return np.flatnonzero(taker[columns] == rows)


def _renumbered(numbers: Ints) -> Ints:
    """From 0 and without gaps, in the same order."""
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
