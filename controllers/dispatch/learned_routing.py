"""MARDDPG in a city: `service`, plus a correction to the worth of each route that actors learn.

The correction starts at zero, so untrained weights decide as the rule does. The critic starts from
the rule's values too, and has only to learn where they are wrong.
"""

import numpy as np
import torch
from torch import Tensor

from vectwin.controllers.catalog import MARDDPG_VARIANTS
from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.dispatch.actors import RoutingActors
from vectwin.controllers.dispatch.learning import Learning
from vectwin.controllers.dispatch.marddpg import Networks, mlp
from vectwin.controllers.dispatch.route_features import (
    FEATURES,
    LAYOUT,
    OWN,
    PER_ROUTE,
    SCHEDULE,
    describe,
    earnings,
)
from vectwin.controllers.dispatch.routing import RoutingProblem
from vectwin.twin.formats import ROUTES
from vectwin.twin.runtime.arrays import Ints

ALGORITHM = "marddpg"
TEMPERATURE = 0.2
"""In training, a route is e times likelier than one that is worth this many units less."""


class RouteNetworks(Networks):
    """One actor and one critic judge each route in turn, so the routes' order means nothing."""

    def __init__(self) -> None:
        variant = MARDDPG_VARIANTS[ALGORITHM]
        super().__init__(FEATURES, ROUTES, variant.hidden, variant.message)
        inputs = variant.message + len(OWN) + len(PER_ROUTE)
        self.actor, self.critic = (mlp(inputs, variant.hidden, 1) for _ in range(2))
        for network in (self.actor, self.critic):
            for parameter in list(network.parameters())[-2:]:  # of the last layer
                torch.nn.init.zeros_(parameter)

    def correction(self, message: Tensor, seen: Tensor) -> Tensor:
        scores: Tensor = self.actor(_by_route(message, seen))
        return scores[..., 0]

    def logits(self, message: Tensor, seen: Tensor, allowed: Tensor) -> Tensor:
        return _tempered(_by_the_rule(seen) + self.correction(message, seen), allowed)

    def value(self, message: Tensor, seen: Tensor, move: Tensor) -> Tensor:
        errors: Tensor = self.critic(_by_route(message, seen))
        return ((_by_the_rule(seen) + errors[..., 0]) * move).sum(dim=1)

    def freedom(self, logits: Tensor, seen: Tensor, allowed: Tensor) -> Tensor:
        """Leaving the rule has a price, at which the actor follows the critic halfway."""
        apart = logits.log_softmax(dim=1) - _tempered(_by_the_rule(seen), allowed).log_softmax(1)
        return -TEMPERATURE * (logits.softmax(dim=1) * apart * allowed).sum(dim=1)


def _by_route(message: Tensor, seen: Tensor) -> Tensor:
    own = torch.cat([message, seen[:, : len(OWN)]], dim=1)[:, None].expand(-1, ROUTES, -1)
    return torch.cat([own, seen[:, len(OWN) :].unflatten(1, (ROUTES, len(PER_ROUTE)))], dim=2)


def _by_the_rule(seen: Tensor) -> Tensor:
    return seen[:, len(OWN) + PER_ROUTE.index("gain") :: len(PER_ROUTE)]


def _tempered(worth: Tensor, allowed: Tensor) -> Tensor:
    return (worth / TEMPERATURE).masked_fill(~allowed, -1e9)


class RouterTraining(Learning[RouteNetworks]):
    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        super().__init__(RouteNetworks(), ALGORITHM, LAYOUT, SCHEDULE)

    def _renew_actors(self, weights: Weights) -> None:
        self._actors = RoutingActors(weights)

    def __call__(self, problem: RoutingProblem) -> Ints:
        choice, rows = describe(problem), problem.rows[problem.choosers]
        for vehicles, cents in earnings(problem):
            self._episode.earned(vehicles, cents / choice.unit)
        noise = TEMPERATURE * self._rng.gumbel(size=(len(rows), ROUTES))
        routes = self._actors.choose(problem, choice, noise)
        moves = routes[problem.choosers]
        step = choice.seen, rows["mask"] != 0, moves, choice.booked[np.arange(len(rows)), moves]
        self._episode.end_step(len(routes), rows["vehicle"], *step)
        return routes
