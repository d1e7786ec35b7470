"""Every dispatch policy: a weight to match by, and perhaps a guide for those left idle."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.market import Deals, Idle, Market, chance_of_a_deal, strike
from vectwin.controllers.matching import MATCHERS
from vectwin.controllers.values import Tables, advantage
from vectwin.twin.arrays import Ints

type Guide = Callable[[Market, Deals, Idle], Ints]
"""Gives each idle vehicle a move. One is made for each episode, and may remember."""


class Decision(NamedTuple):
    struck: Deals
    guided: Ints  # bidders
    moves: Ints


class Dispatcher(NamedTuple):
    """`distance` and `greedy` match by their own weights, and all others by the advantage."""

    algorithm: str
    tables: Tables
    matcher: str = "exact"
    guide: Guide | None = None

    def decide(self, market: Market) -> Decision:
        deals = market.deals
        if self.algorithm == "distance":
            weights = -deals.distance
        elif self.algorithm == "greedy":
            weights = deals.profit
        else:
            weights = advantage(self.tables.values, deals, market.now[deals.bidder])
        struck = strike(market, weights, MATCHERS[self.matcher])
        if not self.guide:
            return Decision(struck, np.zeros(0, int), np.zeros(0, int))
        idle = market.idle(struck)
        return Decision(struck, idle.bidder, self.guide(market, struck, idle))


def cover(market: Market, struck: Deals, idle: Idle) -> Ints:
    """In turn, each takes the move that wins it most of the expected offers, net of its cost."""
    moves, supply = np.zeros(len(idle.bidder), int), idle.supply
    for i in np.flatnonzero(idle.allowed[:, 1:].any(axis=1)):
        reach = idle.reach[i]
        supply = supply - reach[0]
        gain = idle.worth[i] * chance_of_a_deal(reach, supply, idle.need) - idle.cost[i]
        moves[i] = np.where(idle.allowed[i], gain, -np.inf).argmax()
        supply = supply + reach[moves[i]]
    return moves


def wander(seed: int) -> Guide:
    """Any allowed move: the control that shows what guidance is worth beyond mere detours."""
    rng = np.random.default_rng(seed)
    return lambda market, struck, idle: (idle.allowed * rng.random(idle.allowed.shape)).argmax(1)


def make_guide(algorithm: str, weights: Weights | None, world: str, seed: int) -> Guide | None:
    """`world` is the layout of its market's features."""
    if weights:
        from vectwin.controllers.guides import trained_guide  # torch takes a second to load

        return trained_guide(weights, world)
    return {"cover": cover, "random": wander(seed)}.get(algorithm)
