"""What past rounds say about each state, and the advantage of a match over waiting."""

from typing import NamedTuple

import msgspec
import numpy as np
import scipy

from vectwin.controllers.dispatch.problem import GONE, DispatchProblem, Pairs
from vectwin.twin.runtime.arrays import Floats, Ints, Rows

DISCOUNT = 0.9
"""Per step of the grid, or per epoch."""

ENTRY = np.dtype([("state", "<i8"), ("value", "<f8")])
"""A table is rows of these, in order of state."""


def look_up(table: Rows, states: Ints) -> Floats:
    """A state that was never seen is worth 0."""
    if not len(table):
        return np.zeros(states.shape)
    at = np.searchsorted(table["state"], states) % len(table)
    return np.where(table["state"][at] == states, table["value"][at], 0.0)


def spread(pairs: Pairs) -> Floats:
    """The present value of a profit that is earned evenly over the service."""
    return np.asarray(pairs.profit / pairs.steps * (1 - DISCOUNT**pairs.steps) / (1 - DISCOUNT))


def advantage(values: Rows, pairs: Pairs, now: Ints) -> Floats:
    """A = spread profit + gamma^dt V(after) - V(now), eq. 1."""
    later = DISCOUNT**pairs.steps * look_up(values, pairs.after)
    return np.asarray(spread(pairs) + later - look_up(values, now))


class ValueTables(NamedTuple):
    values: Rows = np.zeros(0, ENTRY)  # V
    preference: Rows = np.zeros(0, ENTRY)  # rho, the mean advantage of the matches made nearby
    misses: Floats = np.zeros(0)  # in a city: the share of an RSU's tasks that it drops, by load

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode([array.tobytes() for array in self])

    @classmethod
    def from_bytes(cls, content: bytes) -> ValueTables:
        parts = msgspec.msgpack.decode(content, type=list[bytes]) if content else []
        return cls(*(np.frombuffer(p, a.dtype) for p, a in zip(parts, cls(), strict=False)))


class History:
    """Rounds under a policy that never repositions, to fit `ValueTables` to."""

    def __init__(self) -> None:
        self._transitions: list[tuple[Ints, Floats, Ints, Ints]] = []  # from, profit, steps, to
        self._nearby: list[tuple[Ints, Ints, Pairs]] = []
        self._rounds: list[tuple[Ints, Ints, Floats, Ints, Ints]] = []

    def add(self, problem: DispatchProblem, matched: Pairs) -> None:
        order = np.argsort(problem.fleet)
        at = order[np.searchsorted(problem.fleet[order], problem.bidders[matched.bidder])]
        profit, steps = np.zeros(len(order)), np.ones(len(order), int)
        profit[at], steps[at] = spread(matched), matched.steps
        step = np.full(len(order), len(self._rounds))
        self._rounds.append((problem.fleet, step, profit, steps, problem.fleet_states))
        pair, states = problem.around(matched)
        self._nearby.append((states, problem.now[matched.bidder[pair]], matched.take(pair)))

    def end_episode(self, time_is_up: bool) -> None:
        """Unless `time_is_up`, it was only cut short, and what was under way is left out."""
        if self._rounds:
            vehicle, step, profit, steps, state = map(
                np.concatenate, zip(*self._rounds, strict=True)
            )
            moment = vehicle.astype(np.int64) * 2**24 + step
            order = np.argsort(moment)
            then = order[np.searchsorted(moment[order], moment + steps) % len(order)]
            target = np.where(moment[then] == moment + steps, state[then], GONE)
            whole = time_is_up | (step + steps < len(self._rounds))
            self._transitions.append((state[whole], profit[whole], steps[whole], target[whole]))
        self._rounds = []

    def fit(self) -> ValueTables:
        """V(s) is the mean, over the transitions that leave s, of profit + gamma^dt V(s')."""
        if not self._transitions:
            return ValueTables()
        origin, profit, steps, target = map(np.concatenate, zip(*self._transitions, strict=True))
        states, (source, sink) = np.unique([origin, target], return_inverse=True)
        visits = np.maximum(np.bincount(source, minlength=len(states)), 1)
        odds = DISCOUNT**steps / visits[source]
        chain = scipy.sparse.csr_array((odds, (source, sink)), (len(states),) * 2)
        earned = np.bincount(source, profit, len(states)) / visits
        values = np.zeros(len(states))
        for _ in range(200):  # by when the discount has shrunk any error a billionfold
            values = earned + chain @ values
        table = _table(states, values)

        near, now, pairs = zip(*self._nearby, strict=True)
        matched = Pairs._make(map(np.concatenate, zip(*pairs, strict=True)))
        states, which = np.unique(np.concatenate(near), return_inverse=True)
        gains = advantage(table, matched, np.concatenate(now))
        return ValueTables(table, _table(states, np.bincount(which, gains) / np.bincount(which)))


def _table(states: Ints, values: Floats) -> Rows:
    table = np.zeros(len(states), ENTRY)
    table["state"], table["value"] = states, values
    return table
