"""Every dispatch policy: a weight to match by, and perhaps a way to reposition those left idle."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vectwin.controllers.dispatch.matching import MATCHERS
from vectwin.controllers.dispatch.problem import (
    DispatchProblem,
    Idle,
    Pairs,
    chance_of_a_match,
    match_pairs,
)
from vectwin.controllers.dispatch.value_tables import ValueTables, advantage
from vectwin.twin.runtime.arrays import Ints

type Repositioner = Callable[[DispatchProblem, Pairs, Idle], Ints]
"""Gives each idle vehicle a move. One is made for each episode, and may remember."""


class Decision(NamedTuple):
    matched: Pairs
    repositioned: Ints  # bidders
    moves: Ints


class Dispatcher(NamedTuple):
    """`distance` and `greedy` match by their own weights, and all others by the advantage."""

    algorithm: str
    tables: ValueTables
    matcher: str = "exact"
    repositioner: Repositioner | None = None

    def decide(self, problem: DispatchProblem) -> Decision:
        pairs = problem.pairs
        if self.algorithm == "distance":
            weights = -pairs.distance
        elif self.algorithm == "greedy":
            weights = pairs.profit
        else:
            weights = advantage(self.tables.values, pairs, problem.now[pairs.bidder])
        matched = match_pairs(problem, weights, MATCHERS[self.matcher])
        if not self.repositioner:
            return Decision(matched, np.zeros(0, int), np.zeros(0, int))
        idle = problem.idle(matched)
        return Decision(matched, idle.bidder, self.repositioner(problem, matched, idle))


def cover(problem: DispatchProblem, matched: Pairs, idle: Idle) -> Ints:
    """In turn, each takes the move that wins it most of the expected offers, net of its cost."""
    moves, supply = np.zeros(len(idle.bidder), int), idle.supply
    for i in np.flatnonzero(idle.allowed[:, 1:].any(axis=1)):
        reach = idle.reach[i]
        supply = supply - reach[0]
        gain = idle.worth[i] * chance_of_a_match(reach, supply, idle.need) - idle.cost[i]
        moves[i] = np.where(idle.allowed[i], gain, -np.inf).argmax()
        supply = supply + reach[moves[i]]
    return moves


def wander(seed: int) -> Repositioner:
    """Any allowed move: the control that shows what repositioning is worth beyond mere detours."""
    rng = np.random.default_rng(seed)
    return lambda problem, matched, idle: (idle.allowed * rng.random(idle.allowed.shape)).argmax(1)
