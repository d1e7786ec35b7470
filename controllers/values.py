"""What a vehicle can expect to earn from a place, and the advantage of a deal over waiting."""

import numpy as np

from vectwin.controllers.market import Deals
from vectwin.twin.arrays import Bools, Floats, Ints
from vectwin.twin.rounds import AHEAD, Round
from vectwin.twin.settings import EPOCH_S

DISCOUNT = 0.9
"""Per epoch."""
ZONE_M = 300.0


def spread(profit: Floats, epochs: Ints) -> Floats:
    """The present value of a profit that is earned evenly over `epochs`."""
    return np.asarray(profit / epochs * (1 - DISCOUNT**epochs) / (1 - DISCOUNT))


def state_of(x: Floats, y: Floats, has_job: Bools | bool) -> Ints:
    """A number for a zone and for whether a job waits, which is its last bit."""
    return ((x // ZONE_M).astype(np.int64) * 2**20 + (y // ZONE_M).astype(np.int64)) * 2 + has_job


class ValueTable:
    """A state that was never seen is worth the mean of those with, or without, a job."""

    def __init__(self, states: Ints, values: Floats, known_map: bool = True) -> None:
        self.states, self.values, self._known_map = states, values, known_map
        has_job = states % 2
        self._means = np.bincount(has_job, values, 2) / np.maximum(np.bincount(has_job, None, 2), 1)

    def __call__(self, states: Ints) -> Floats:
        at = np.searchsorted(self.states, states) % len(self.states)
        seen = (self.states[at] == states) & self._known_map
        return np.where(seen, self.values[at], self._means[states % 2])

    def advantage(self, state: Round, deals: Deals) -> Floats:
        """A = spread profit + gamma^dt V(after the job) - V(now), eq. 1."""
        bids = state.bids[deals.bid]
        x, y = bids["ahead"][np.arange(len(bids)), np.minimum(deals.epochs, AHEAD) - 1].T
        drives_on = bids["remaining_s"] > deals.epochs * EPOCH_S
        after = self(state_of(x, y, bids["more_jobs"] > 0)) * drives_on
        now = self(state_of(bids["x"], bids["y"], True))
        return np.asarray(spread(deals.profit, deals.epochs) + DISCOUNT**deals.epochs * after - now)


class ValueLog:
    """The transitions of every vehicle, to fit a `ValueTable` to."""

    def __init__(self) -> None:
        self.transitions: list[tuple[int, float, int, int]] = []  # from, profit, epochs, to
        self.begin_run()

    def begin_run(self) -> None:
        self._open: dict[int, tuple[int, float, int, int]] = {}  # from, profit, epochs, due
        self._epoch = 0

    def add(self, state: Round, struck: Deals) -> None:
        fleet, self._epoch = state.fleet, self._epoch + 1
        states = state_of(fleet["x"], fleet["y"], np.isin(fleet["vehicle"], state.bids["vehicle"]))
        earned = zip(spread(struck.profit, struck.epochs), struck.epochs, strict=True)
        deals = dict(zip(state.bids["vehicle"][struck.bid], earned, strict=True))
        for vehicle, now in zip(fleet["vehicle"], states, strict=True):
            before = self._open.get(vehicle)
            if before and before[3] > self._epoch:
                continue
            if before:
                self.transitions.append((*before[:3], now))
            profit, epochs = deals.get(vehicle, (0.0, 1))
            self._open[vehicle] = (now, profit, epochs, self._epoch + epochs)

    def fit(self) -> ValueTable:
        """V(s) = the mean, over the transitions that leave s, of profit + gamma^dt V(s')."""
        origin, profit, epochs, target = map(
            np.array, zip(*self.transitions or [(0, 0, 1, 0)], strict=True)
        )
        states, numbers = np.unique([origin, target], return_inverse=True)
        values, visits = np.zeros(len(states)), np.bincount(numbers[0], None, len(states))
        for _ in range(150):  # by when the discount has shrunk any error ten-million-fold
            backups = profit + DISCOUNT**epochs * values[numbers[1]]
            values = np.bincount(numbers[0], backups, len(states)) / np.maximum(visits, 1)
        return ValueTable(states, values)
