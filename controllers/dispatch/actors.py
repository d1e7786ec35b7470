"""The vehicles' side of MARDDPG, in numpy: to act on weights needs no torch, which loads slowly."""

from typing import NamedTuple

import numpy as np

from vectwin.controllers.catalog import MARDDPG_VARIANTS, MarddpgVariant
from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.dispatch.policies import Repositioner
from vectwin.controllers.dispatch.problem import MOVES, Idle
from vectwin.controllers.dispatch.route_features import FEATURES, OWN, PER_ROUTE, Choice, describe
from vectwin.controllers.dispatch.routing import Router, RoutingProblem
from vectwin.twin.formats import ROUTES
from vectwin.twin.runtime.arrays import Bools, Floats, Ints


class Actors:
    """They act through one episode, as the `Networks` with these weights would."""

    def __init__(
        self, weights: Weights, features: int, moves: int, inputs: int, outputs: int
    ) -> None:
        """The actor takes the message and `inputs` figures, and gives `outputs` scores."""
        hidden, message, _ = MARDDPG_VARIANTS[weights.about.algorithm]

        def layer(name: str, inputs: int, outputs: int) -> _Linear:
            weight = weights.array(name.format("weight"), outputs, inputs).astype(np.float32)
            return _Linear(weight.T, weights.array(name.format("bias"), outputs).astype(np.float32))

        self._first = layer("actor.0.{}", message + inputs, hidden)
        self._second = layer("actor.2.{}", hidden, hidden)
        self._last = layer("actor.4.{}", hidden, outputs)
        self._embed = layer("embed.{}", features + moves, message)
        self._from_news = layer("lstm.{}_ih_l0", message + 1, 4 * message)
        self._from_message = layer("lstm.{}_hh_l0", message, 4 * message)
        self._one_hot = np.eye(moves, dtype=np.float32)
        self._message = self._cell = np.zeros(message, np.float32)

    def scores(self, inputs: Floats) -> Floats:
        """The actor's outputs, under the current message."""
        message = np.broadcast_to(self._message, (len(inputs), len(self._message)))
        hidden = self._first(np.hstack([message, inputs])).clip(min=0)
        return self._last(self._second(hidden).clip(min=0))

    def tell(self, seen: Floats, moves: Ints, fleet: int) -> None:
        """Put a step into the next one's message, by one step of the LSTM."""
        embedded = np.tanh(self._embed(np.hstack([seen, self._one_hot[moves]])))
        mean, share = embedded.sum(axis=0) / max(len(seen), 1), len(seen) / max(fleet, 1)
        news = np.append(mean, np.float32(share))
        gates = (self._from_news(news) + self._from_message(self._message)).reshape(4, -1)
        admit, keep, _, emit = (1 + np.tanh(gates / 2)) / 2  # the logistic function
        self._cell = keep * self._cell + admit * np.tanh(gates[2])
        self._message = emit * np.tanh(self._cell)


class _Linear(NamedTuple):
    weight: Floats  # [input, output]
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.weight + self.bias


class MovingActors(Actors):
    def __init__(self, weights: Weights, moves: int = MOVES) -> None:
        features = weights.array("embed.weight", None, None).shape[1] - moves
        super().__init__(weights, features, moves, features, moves)

    def act(self, seen: Floats, allowed: Bools, fleet: int, noise: Floats | float = 0.0) -> Ints:
        """Each idle vehicle's move, the best once `noise` is added to the actor's logits."""
        moves: Ints = (np.where(allowed, self.scores(seen), -1e9) + noise).argmax(axis=1)
        self.tell(seen, moves, fleet)
        return moves


class RoutingActors(Actors):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights, FEATURES, ROUTES, len(OWN) + len(PER_ROUTE), 1)

    def correction(self, seen: Floats) -> Floats:
        """[chooser, ROUTES] to the worth that the rule gives each route."""
        own = seen[:, : len(OWN)].repeat(ROUTES, axis=0)
        by_route = np.hstack([own, seen[:, len(OWN) :].reshape(-1, len(PER_ROUTE))])
        return self.scores(by_route).reshape(-1, ROUTES)

    def choose(self, problem: RoutingProblem, choice: Choice, noise: Floats | float = 0.0) -> Ints:
        routes = problem.choose(choice.unit * (self.correction(choice.seen) + noise))
        self.tell(choice.seen, routes[problem.choosers], len(routes))
        return routes


def seen_by(variant: MarddpgVariant, idle: Idle) -> Floats:
    return (idle.whereabouts if variant.as_printed else idle.features).astype(np.float32)


def trained_repositioner(weights: Weights, layout: str) -> Repositioner:
    weights.check_layout(layout)
    actors, variant = MovingActors(weights), MARDDPG_VARIANTS[weights.about.algorithm]
    return lambda problem, _, idle: actors.act(
        seen_by(variant, idle), idle.allowed, problem.fleet_size
    )


def trained_router(weights: Weights) -> Router:
    actors = RoutingActors(weights)
    return lambda problem: actors.choose(problem, describe(problem))
