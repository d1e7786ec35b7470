"""The training of MARDDPG to reposition, in either of its two variants."""

import numpy as np
import torch

from vectwin.controllers.catalog import MARDDPG_VARIANTS
from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.dispatch.actors import MovingActors, seen_by
from vectwin.controllers.dispatch.learning import Learning
from vectwin.controllers.dispatch.marddpg import Networks
from vectwin.controllers.dispatch.policies import cover
from vectwin.controllers.dispatch.problem import (
    MOVES,
    DispatchProblem,
    Idle,
    Pairs,
    TrainingSchedule,
)
from vectwin.controllers.dispatch.value_tables import look_up
from vectwin.twin.runtime.arrays import Ints


class RepositionerTraining(Learning[Networks]):
    """Repositions in one episode after another. It samples its moves, and notes the rewards."""

    def __init__(
        self, algorithm: str, layout: str, features: int, schedule: TrainingSchedule, seed: int
    ) -> None:
        variant = self._variant = MARDDPG_VARIANTS[algorithm]
        torch.manual_seed(seed)
        networks = Networks(
            3 if variant.as_printed else features, MOVES, variant.hidden, variant.message
        )
        super().__init__(networks, algorithm, layout, schedule)

    def _renew_actors(self, weights: Weights) -> None:
        self._actors = MovingActors(weights)

    def __call__(self, problem: DispatchProblem, matched: Pairs, idle: Idle) -> Ints:
        rounds = self._episodes // self._schedule.episodes
        chance = max(1 - 0.9 * rounds / self._schedule.exploring_rounds, 0.1)
        at_random = self._rng.random((len(idle.bidder), 1)) < chance
        noise = self._rng.gumbel(size=idle.allowed.shape) * np.where(at_random, 1e4, 1)
        if self._schedule.hinted:
            hints = cover(problem, matched, idle._replace(cost=idle.cost * self._rng.random()))
            hinted = self._rng.random((len(hints), 1)) < self._schedule.hinted * max(chance, 0.5)
            noise += 1e6 * hinted * np.eye(MOVES)[hints]
        seen = seen_by(self._variant, idle)
        moves = self._actors.act(seen, idle.allowed, problem.fleet_size, noise)
        chosen = np.arange(len(moves)), moves
        if self._variant.as_printed:
            density = look_up(self._tables.preference, idle.lands)
            rewards = np.sign(density[chosen] - density[:, 0])
        else:
            rewards = -idle.cost[chosen]
            # A match earns nothing if a vehicle that stayed idle could have had the same offer.
            wanted = problem.pairs.offer[np.isin(problem.pairs.bidder, idle.bidder)]
            earned = matched.profit / problem.unit * ~np.isin(matched.offer, wanted)
            self._episode.earned(problem.bidders[matched.bidder], earned)
        vehicles = problem.bidders[idle.bidder]
        self._episode.end_step(problem.fleet_size, vehicles, seen, idle.allowed, moves, rewards)
        return moves
