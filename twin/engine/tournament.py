"""The soonest of many times that keep changing, as a binary tree in which the earlier one wins.

Node 1 is the root, and node n holds the winner of nodes 2 n and 2 n + 1. The lower number wins a
tie, however many there are.
"""

import numpy as np

from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.jit import inlined, kernel

_ENTRY = np.dtype([("time_s", "f8"), ("number", "i8")])


@kernel
def new_tournament(count: int) -> Rows:
    """Of the numbers below `count`, none of which has a time yet."""
    leaves = 1
    while leaves < count:
        leaves *= 2
    tree: Rows = np.empty(2 * leaves, _ENTRY)
    for entry in tree:
        entry.time_s, entry.number = np.inf, 0
    return tree


@inlined
def schedule(tree: Rows, number: int, time_s: float) -> None:
    """Give a number its time, or infinity for none."""
    node = len(tree) // 2 + number
    while node and (
        tree[node].time_s != time_s or (time_s < np.inf and tree[node].number != number)
    ):
        tree[node].time_s, tree[node].number = time_s, number
        left = node & ~1
        winner = tree[left + (tree[left + 1].time_s < tree[left].time_s)]
        node, time_s, number = node // 2, winner.time_s, winner.number


@inlined
def soonest(tree: Rows) -> tuple[int, float]:
    return tree[1].number, tree[1].time_s
