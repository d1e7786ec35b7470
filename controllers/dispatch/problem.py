"""A dispatch round as every policy sees it, on the paper's grid and in a city alike.

A *state* is a number for a vehicle's place and situation, by which the value table knows it.
"""

from typing import NamedTuple, Protocol

import numpy as np

from vectwin.controllers.dispatch.matching import Matcher
from vectwin.twin.runtime.arrays import Bools, Floats, Ints

MOVES = 5
GONE = -1
"""The state after the end of a trip, or of time."""


class Pairs(NamedTuple):
    """The pairs of a bidder and an offer that are in range."""

    bidder: Ints
    offer: Ints
    way: Ints  # by which the bidder gets there
    distance: Floats
    profit: Floats
    steps: Ints  # until the service is over
    after: Ints  # the state that it ends in

    def take(self, which: Ints) -> Pairs:
        return Pairs._make(column[which] for column in self)


class Idle(NamedTuple):
    """The N unmatched bidders, and their moves among P places. Move 0 changes nothing."""

    bidder: Ints  # [N]
    allowed: Bools  # [N, MOVES]
    cost: Floats  # [N, MOVES] in the problem's `unit`
    worth: Floats  # [N] of a match, likewise
    lands: Ints  # [N, MOVES] the state after the move
    reach: Floats  # [N, MOVES, P] how near the move brings it to each place, from 0 to 1
    need: Floats  # [P] offers to be expected there
    supply: Floats  # [P] summed reach of the vehicles that will compete, the idle ones' too
    whereabouts: Floats  # [N, 3] x, y and time, scaled
    features: Floats  # [N, F] all that is useful to know


class DispatchProblem(Protocol):
    unit: float
    """A typical match's profit."""
    bidders: Ints
    """The vehicles' numbers."""
    now: Ints
    """The bidders' states."""
    fleet: Ints
    """The numbers of all vehicles whose state is known, and those states."""
    fleet_states: Ints
    fleet_size: int
    capacity: Ints
    """How many matches each offer can take."""
    pairs: Pairs

    def idle(self, matched: Pairs) -> Idle: ...

    def around(self, matched: Pairs) -> tuple[Ints, Ints]:
        """Each of `matched`, by its index, with each state from which its offer was in range."""


class TrainingSchedule(NamedTuple):
    """How MARDDPG is trained on a kind of problem: in rounds of episodes, then updates."""

    episodes: int
    updates: int
    critic_rounds: int  # before the actor starts to learn
    exploring_rounds: int = 1  # over which random moves fall from all to a tenth
    hinted: float = 0.0  # share of moves left to a bolder `cover` at first, and half of it later

    @property
    def critic_episodes(self) -> int:
        return self.episodes * (self.critic_rounds + 1) - 1


def match_pairs(problem: DispatchProblem, weights: Floats, matcher: Matcher) -> Pairs:
    """The pairs that `matcher` picks, with a column for each unit of capacity."""
    pairs, capacity = problem.pairs, problem.capacity
    units = capacity[pairs.offer]
    pair = np.repeat(np.arange(len(units)), units)
    nth = np.arange(len(pair)) - (np.cumsum(units) - units)[pair]
    column = (np.cumsum(capacity) - capacity)[pairs.offer[pair]] + nth
    return pairs.take(pair[matcher(pairs.bidder[pair], column, weights[pair])])


def left_over(problem: DispatchProblem, matched: Pairs) -> Ints:
    return np.flatnonzero(np.bincount(matched.bidder, minlength=len(problem.bidders)) == 0)


def chance_of_a_match(reach: Floats, rivals: Floats, need: Floats) -> Floats:
    """If each place's offers are shared out by reach, and one of them is enough."""
    return np.asarray(-np.expm1(-(reach / (rivals + reach + 0.5)) @ need))
