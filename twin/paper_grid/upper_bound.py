"""What a dispatcher that knew every offer in advance could at most earn on the paper's grid."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array

from vectwin.twin.paper_grid.world import (
    CELLS,
    DISTANCE,
    NEIGHBOUR,
    OFFERS,
    RANGE,
    STEPS,
    GridWorld,
)


def clairvoyant_bound(world: GridWorld) -> float:
    """A flow of vehicles through (step, cell), along free moves and along offers' arcs.

    Each offer carries one vehicle at most. Vehicles may be split, so this bounds from above.
    """
    nodes, offers = STEPS * CELLS, world.offers
    step, cell = np.divmod(np.arange(nodes), CELLS)
    is_open = (offers["opens"] <= step[:, None]) & (step[:, None] <= offers["closes"])
    pickup = DISTANCE[cell[:, None], offers["cell"]]
    origin, offer = np.nonzero(is_open & (pickup <= RANGE))
    profit = offers["profit"][offer]
    done = (step[origin] + pickup[origin, offer] + profit) * CELLS + offers["end"][offer]

    tails = np.concatenate([origin, np.repeat(np.arange(nodes), NEIGHBOUR.shape[1])])
    heads = np.concatenate([done, ((step[:, None] + 1) * CELLS + NEIGHBOUR[cell]).ravel()])
    arcs, inside = np.arange(len(tails)), np.flatnonzero(heads < nodes)
    # A node sends on no more than it receives, and an offer is served no more than once.
    rows = np.concatenate([tails, heads[inside], nodes + offer])
    columns = np.concatenate([arcs, inside, arcs[: len(offer)]])
    signs = np.repeat([1, -1, 1], [len(arcs), len(inside), len(offer)])
    limits = np.concatenate([np.bincount(world.cell, minlength=nodes), np.ones(OFFERS)])
    gains = np.pad(profit, (0, len(arcs) - len(offer)))
    matrix = coo_array((signs, (rows, columns)), shape=(len(limits), len(arcs)))
    return float(-linprog(-gains, matrix, limits, method="highs-ipm").fun)
