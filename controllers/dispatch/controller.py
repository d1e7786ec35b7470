"""The base station: averages the agents' weights, dispatches jobs and routes vehicles."""

from pathlib import Path
from typing import cast

import numpy as np

from vectwin.bridge import protocol
from vectwin.bridge.wire_settings import from_wire
from vectwin.controllers.catalog import hosted_policy
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.dispatch import factory
from vectwin.controllers.dispatch.city import LAYOUT, CityHistory, CityProblem
from vectwin.controllers.dispatch.matching import load_solver
from vectwin.controllers.dispatch.policies import Dispatcher, Repositioner
from vectwin.controllers.dispatch.routing import Router, RoutingProblem
from vectwin.controllers.dispatch.value_tables import ValueTables
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.twin.formats import CELL, OFFER, ORDER, SITE, Round
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.errors import RunError

OFFER_MEMORY = 0.9
"""The share of an RSU's usual offers that is kept from one epoch to the next."""


class DispatchController:
    def __init__(self, history: CityHistory | None = None) -> None:
        """Serves the policy that each run names, and notes its rounds in any `history`."""
        self._history = history
        self._training: factory.CityTraining | None = None

    def answer(self, message: protocol.Message) -> protocol.Message:
        match message:
            case protocol.Dispatch():
                orders = self.decide(state := message.round())
                routes = self._router(self._routing(state, orders)) if self._router else b""
                return protocol.Orders(message.slot, orders.tobytes(), bytes(routes))
            case protocol.Update():
                return federated_model(message)
            case protocol.Start():
                self._start(message)
                return protocol.Ready(protocol.VERSION, wants_itineraries=bool(self._router))
            case protocol.EndEpisode() if self._training:
                return protocol.Done(updates=self._training.end_episode(time_is_up=False))
            case protocol.Save(resumable) if self._training:
                return protocol.Checkpoint(self._training.save(resumable).to_bytes())
            case protocol.Checkpoint(content) if self._training:
                saved = from_bytes(content, Path("the saved state"))
                self._training = factory.make_training(self._settings.dispatch, 0, saved)
                return protocol.Done()
        raise RunError(f"unexpected {type(message).__name__} message")

    def after_reply(self) -> None:
        pass

    def decide(self, state: Round) -> Rows:
        """An ORDER for each bid."""
        self._rounds += 1
        share = max(1 - OFFER_MEMORY, 1 / self._rounds)
        self._usual_offers += share * (state.offers["slices"] - self._usual_offers)
        misses, prudent = self._dispatcher.tables.misses, bool(self._router)
        problem = CityProblem(state, self._usual_offers, misses, self._settings, prudent)
        decision = self._dispatcher.decide(problem)
        if self._history:
            self._history.add(problem, decision.matched, state.offers)
        return problem.orders(decision)

    def _routing(self, state: Round, orders: Rows) -> RoutingProblem:
        return RoutingProblem(state, orders, self._usual_offers, self._cpu_hz, self._settings)

    def _start(self, start: protocol.Start) -> None:
        settings, tables = from_wire(start), ValueTables.from_bytes(start.tables)
        self._settings, self._rounds = settings, 0
        self._usual_offers: Floats = np.zeros(settings.rsus)
        self._cpu_hz = np.frombuffer(start.sites, SITE)["cpu_hz"]
        algorithm, repositioner = settings.dispatch, None
        self._router: Router | None = None
        if start.train:
            training = self._training = self._training or factory.make_training(
                algorithm, settings.seed
            )
            training.begin_episode(tables, settings.seed)
            if training.layout == LAYOUT:
                repositioner = cast(Repositioner, training)
            else:
                self._router = cast(Router, training)
        else:
            algorithm, weights = hosted_policy("dispatch", algorithm)
            if factory.routes(algorithm, weights):
                self._router = factory.make_router(weights)
            else:
                repositioner = factory.make_repositioner(algorithm, weights, LAYOUT, settings.seed)
        self._dispatcher = Dispatcher(algorithm, tables, settings.jobs.matcher, repositioner)
        if algorithm != "none":
            load_solver()
        if self._router:
            self._rehearse()

    def _rehearse(self) -> None:
        """Route nobody, so that the kernels are compiled before the clock starts."""
        offers, cells = (bytes(row.itemsize * len(self._cpu_hz)) for row in (OFFER, CELL))
        state = protocol.Dispatch(0, b"", offers, b"", cells=cells).round()
        problem = self._routing(state, np.zeros(0, ORDER))
        problem.terms()
        problem.choose()
