"""The base station: averages the agents' weights, and dispatches jobs to leases."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from vectwin.bridge import protocol
from vectwin.controllers.catalog import hosted_policy
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.city_market import FEATURES, LAYOUT, SCHEDULE, CityMarket, fit_misses
from vectwin.controllers.dispatchers import Dispatcher, make_guide
from vectwin.controllers.federation import average
from vectwin.controllers.values import History, Tables
from vectwin.twin.arrays import Floats, Rows
from vectwin.twin.errors import RunError
from vectwin.twin.rounds import BID, OFFER, WHEREABOUTS, Round
from vectwin.twin.settings import Settings

if TYPE_CHECKING:
    from vectwin.controllers.guides import GuideTraining

OFFER_MEMORY = 0.9
"""The share of an RSU's usual offers that is kept from one epoch to the next."""


class BaseStation:
    """Training `distance` is a survey: it has nothing to learn but the tables."""

    def __init__(self, policy: str = "") -> None:
        """Serves `policy`, or else the one that each run names."""
        self._name = policy
        self._training: GuideTraining | None = None
        self._history: History | None = None

    def answer(self, message: protocol.Message) -> protocol.Message:
        match message:
            case protocol.Dispatch(slot, bids, offers, fleet):
                arrays = map(
                    np.frombuffer, (bids, offers, fleet), (BID, OFFER, WHEREABOUTS), strict=True
                )
                return protocol.Orders(slot, self.decide(Round(*arrays)).tobytes())
            case protocol.Update(_, samples, weights):
                by_agent = np.frombuffer(weights, np.float32).reshape(len(samples), -1)
                return protocol.Model(average(by_agent, samples).tobytes())
            case protocol.Start():
                self._start(message)
                return protocol.Ready(protocol.VERSION)
            case protocol.Save() if self._history:
                self._history.end_episode(time_is_up=False)
                misses = fit_misses(np.frombuffer(self._offers, OFFER))
                return protocol.Checkpoint(self._history.fit()._replace(misses=misses).to_bytes())
            case protocol.EndEpisode() if self._training:
                return protocol.Done(updates=self._training.end_episode(time_is_up=False))
            case protocol.Save(resumable) if self._training:
                return protocol.Checkpoint(self._training.save(resumable).to_bytes())
            case protocol.Checkpoint(content) if self._training:
                self._training.restore(from_bytes(content, Path("the saved state")))
                return protocol.Done()
        raise RunError(f"unexpected {type(message).__name__} message")

    def reflect(self) -> None:
        pass

    def decide(self, state: Round) -> Rows:
        """An ORDER for each bid."""
        self._rounds += 1
        share = max(1 - OFFER_MEMORY, 1 / self._rounds)
        self._usual_offers += share * (state.offers["slices"] - self._usual_offers)
        market = CityMarket(state, self._usual_offers, self._dispatcher.tables.misses, self._terms)
        decision = self._dispatcher.decide(market)
        if self._history:
            self._history.add(market, decision.struck)
            self._offers += state.offers.tobytes()
        return market.orders(decision)

    def _start(self, start: protocol.Start) -> None:
        settings, tables = (
            msgspec.convert(start.settings, Settings),
            Tables.from_bytes(start.tables),
        )
        self._terms, self._rounds, self._offers = settings.jobs, 0, bytearray()
        self._usual_offers: Floats = np.zeros(settings.rsus)
        algorithm, guide = self._name or settings.dispatch, None
        if not start.train:
            algorithm, weights = hosted_policy("dispatch", algorithm)
            guide = make_guide(algorithm, weights, LAYOUT, settings.seed)
        elif algorithm == "distance":
            self._history = History()
        else:
            from vectwin.controllers.guides import GuideTraining

            guide = self._training = self._training or GuideTraining(
                algorithm, LAYOUT, FEATURES, SCHEDULE, settings.seed
            )
            self._training.begin_episode(tables, settings.seed)
        self._dispatcher = Dispatcher(algorithm, tables, settings.jobs.matcher, guide)
