"""The base station: averages the agents' weights, and dispatches jobs to leases."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vectwin.bridge import protocol
from vectwin.bridge.wire_settings import from_wire
from vectwin.controllers.catalog import hosted_policy
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.dispatch.city import FEATURES, LAYOUT, SCHEDULE, CityHistory, CityProblem
from vectwin.controllers.dispatch.factory import make_repositioner
from vectwin.controllers.dispatch.policies import Dispatcher
from vectwin.controllers.dispatch.value_tables import ValueTables
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.twin.formats import BID, OFFER, WHEREABOUTS, Round
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.errors import RunError

if TYPE_CHECKING:
    from vectwin.controllers.dispatch.repositioning import RepositionerTraining

OFFER_MEMORY = 0.9
"""The share of an RSU's usual offers that is kept from one epoch to the next."""


class DispatchController:
    def __init__(self, history: CityHistory | None = None) -> None:
        """Serves the policy that each run names, and notes its rounds in any `history`."""
        self._history = history
        self._training: RepositionerTraining | None = None

    def answer(self, message: protocol.Message) -> protocol.Message:
        match message:
            case protocol.Dispatch(slot, bids, offers, fleet):
                arrays = map(
                    np.frombuffer, (bids, offers, fleet), (BID, OFFER, WHEREABOUTS), strict=True
                )
                return protocol.Orders(slot, self.decide(Round(*arrays)).tobytes())
            case protocol.Update():
                return federated_model(message)
            case protocol.Start():
                self._start(message)
                return protocol.Ready(protocol.VERSION)
            case protocol.EndEpisode() if self._training:
                return protocol.Done(updates=self._training.end_episode(time_is_up=False))
            case protocol.Save(resumable) if self._training:
                return protocol.Checkpoint(self._training.save(resumable).to_bytes())
            case protocol.Checkpoint(content) if self._training:
                self._training.restore(from_bytes(content, Path("the saved state")))
                return protocol.Done()
        raise RunError(f"unexpected {type(message).__name__} message")

    def after_reply(self) -> None:
        pass

    def decide(self, state: Round) -> Rows:
        """An ORDER for each bid."""
        self._rounds += 1
        share = max(1 - OFFER_MEMORY, 1 / self._rounds)
        self._usual_offers += share * (state.offers["slices"] - self._usual_offers)
        problem = CityProblem(
            state, self._usual_offers, self._dispatcher.tables.misses, self._settings
        )
        decision = self._dispatcher.decide(problem)
        if self._history:
            self._history.add(problem, decision.matched, state.offers)
        return problem.orders(decision)

    def _start(self, start: protocol.Start) -> None:
        settings, tables = from_wire(start), ValueTables.from_bytes(start.tables)
        self._settings, self._rounds = settings, 0
        self._usual_offers: Floats = np.zeros(settings.rsus)
        algorithm = settings.dispatch
        if not start.train:
            algorithm, weights = hosted_policy("dispatch", algorithm)
            repositioner = make_repositioner(algorithm, weights, LAYOUT, settings.seed)
        else:
            from vectwin.controllers.dispatch.repositioning import RepositionerTraining

            repositioner = self._training = self._training or RepositionerTraining(
                algorithm, LAYOUT, FEATURES, SCHEDULE, settings.seed
            )
            self._training.begin_episode(tables, settings.seed)
        self._dispatcher = Dispatcher(algorithm, tables, settings.jobs.matcher, repositioner)
