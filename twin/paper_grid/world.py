"""The dispatch paper's world: 9 x 9 cells, 20 steps and 100 offers that come and go.

An offer is used once. It pays its length L, the distance to where the vehicle is free again.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.runtime.arrays import Floats, Ints, Rows

SIDE, STEPS, OFFERS, RANGE = 9, 20, 100, 2
CELLS = SIDE**2
XY = np.column_stack(np.divmod(np.arange(CELLS), SIDE))
DISTANCE = np.abs(XY[:, None] - XY).sum(axis=2)
"""[cell, cell] Manhattan."""
NEIGHBOUR = np.clip(XY[:, None] + [(0, 0), (0, 1), (0, -1), (-1, 0), (1, 0)], 0, SIDE - 1) @ (
    SIDE,
    1,
)
"""[cell, move] after staying, or going up, down, left or right. A wall means staying."""

OFFER = np.dtype([(field, "i8") for field in ("cell", "end", "opens", "closes", "profit")])


def _truncated(rng: np.random.Generator, mean: Floats, spread: float, most: int) -> Ints:
    values = rng.normal(mean, spread)
    while (outside := (values < 0) | (values > most)).any():
        values[outside] = rng.normal(mean[outside], spread)
    return np.rint(values).astype(int)


def draw_offers(rng: np.random.Generator, count: int = OFFERS) -> Rows:
    """A third gather early around (3, 3), and the rest late around (6, 6)."""
    late, offers = rng.random(count) >= 1 / 3, np.zeros(count, OFFER)
    x, y = (_truncated(rng, 3.0 + 3 * late, 2, SIDE - 1) for _ in "xy")
    offers["cell"], offers["end"] = x * SIDE + y, rng.integers(CELLS, size=count)
    offers["opens"] = _truncated(rng, 5.0 + 10 * late, 3, STEPS - 1)
    offers["closes"] = offers["opens"] + _truncated(rng, np.full(count, 2.5), 2, 5)
    offers["profit"] = np.maximum(DISTANCE[offers["cell"], offers["end"]], 1)
    return offers


class Score(NamedTuple):
    """The paper's four metrics, and all the driving that its "pickup distance" includes."""

    average_profit: float
    overall_profit: float
    pickup: float  # cells to the offer, per match
    response_rate: float
    driven: float  # cells per vehicle, to offers and while idle


class GridWorld:
    def __init__(self, vehicles: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.offers = draw_offers(rng)
        self.cell = rng.integers(CELLS, size=vehicles)
        """Where each vehicle is, or will be when it is free."""
        self.free_at = np.zeros(vehicles, int)
        self.taken = np.zeros(OFFERS, bool)
        self.step = self._pickups = self._moves = 0

    def free(self) -> Ints:
        return np.flatnonzero(self.free_at <= self.step)

    def open_at(self, step: int) -> Ints:
        """The offers that are known by now and still open at `step`."""
        offers = self.offers
        return np.flatnonzero(
            (offers["opens"] <= self.step) & (step <= offers["closes"]) & ~self.taken
        )

    def advance(self, matched: Ints, offers: Ints, idle: Ints, moves: Ints) -> None:
        """The `matched` vehicles serve `offers`, booking the profit at once. The `idle` move."""
        served = self.offers[offers]
        pickup = DISTANCE[self.cell[matched], served["cell"]]
        self.taken[offers], self.cell[matched] = True, served["end"]
        self.free_at[matched] = self.step + pickup + served["profit"]
        moved = NEIGHBOUR[self.cell[idle], moves]
        self._pickups += int(pickup.sum())
        self._moves += int((moved != self.cell[idle]).sum())
        self.cell[idle] = moved
        self.step += 1

    def score(self) -> Score:
        matches, profit = int(self.taken.sum()), float(self.offers["profit"][self.taken].sum())
        driven = (self._pickups + self._moves) / max(len(self.cell), 1)
        each = max(matches, 1)
        return Score(profit / each, profit, self._pickups / each, matches / OFFERS, driven)
