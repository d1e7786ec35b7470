"""The base station: averages the agents' weights, and dispatches jobs to leases."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec
import numpy as np

from vectwin.bridge import protocol
from vectwin.controllers.catalog import find_policy
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.dispatchers import Distance
from vectwin.controllers.federation import average
from vectwin.twin.arrays import Rows
from vectwin.twin.errors import RunError
from vectwin.twin.jobs import JOB
from vectwin.twin.rounds import BID, WHEREABOUTS, Round
from vectwin.twin.settings import Settings

if TYPE_CHECKING:
    from vectwin.controllers.guided import GuidedTraining


class DispatchPolicy(Protocol):
    def decide(self, state: Round) -> Rows:
        """An ORDER for each bid."""


class BaseStation:
    _policy: DispatchPolicy

    def __init__(self) -> None:
        self._training: GuidedTraining | None = None

    def answer(self, message: protocol.Message) -> protocol.Message:
        match message:
            case protocol.Dispatch(slot, bids, offers, fleet, ended):
                state = Round(
                    slot,
                    np.frombuffer(bids, BID),
                    np.frombuffer(offers, np.int32),
                    np.frombuffer(fleet, WHEREABOUTS),
                    np.frombuffer(ended, JOB),
                )
                return protocol.Orders(slot, self._policy.decide(state).tobytes())
            case protocol.Update(_, samples, weights):
                by_agent = np.frombuffer(weights, np.float32).reshape(len(samples), -1)
                return protocol.Model(average(by_agent, samples).tobytes())
            case protocol.Start():
                self._start(message)
                return protocol.Ready(protocol.VERSION)
            case protocol.EndEpisode() if self._training:
                return protocol.Done(updates=self._training.end_episode())
            case protocol.Save(resumable) if self._training:
                return protocol.Checkpoint(self._training.save(resumable).to_bytes())
            case protocol.Checkpoint(content) if self._training:
                self._training.restore(from_bytes(content, Path("the saved state")))
                return protocol.Done()
        raise RunError(f"unexpected {type(message).__name__} message")

    def reflect(self) -> None:
        pass

    def _start(self, start: protocol.Start) -> None:
        settings = msgspec.convert(start.settings, Settings)
        weights = None if start.train else find_policy("dispatch", settings.dispatch).weights
        if not weights and not start.train:
            self._policy = Distance(settings.jobs)  # under `none`, no round ever comes
            return
        # Only now, since torch takes a second to load.
        from vectwin.controllers.guided import Guided, GuidedTraining

        if weights:
            self._policy = Guided.load(weights, settings, start.map_digest)
        else:
            self._policy = self._training = self._training or GuidedTraining(settings.seed)
            self._training.begin_run(settings, start.map_digest)
