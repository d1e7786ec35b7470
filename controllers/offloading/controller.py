"""The offloading host: answers each slot's observation with its policy's actions."""

from pathlib import Path
from typing import Protocol

import numpy as np

from vectwin.bridge import protocol
from vectwin.bridge.wire_settings import from_wire
from vectwin.controllers.catalog import OFFLOAD_HEURISTICS, hosted_policy
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.offloading import heuristics
from vectwin.controllers.offloading.learner import LearningAgents
from vectwin.controllers.offloading.networks import TrainedAgents
from vectwin.twin.formats import OBSERVATION, TASK
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import InputError, RunError


class BuiltInPolicy(Protocol):
    def act(self, observation: Rows) -> Ints:
        """One allowed action for each OBSERVATION row."""


class OffloadingController:
    _policy: BuiltInPolicy

    def __init__(self, policy: str = "") -> None:
        """Serves `policy`, or else the one that each run names."""
        self._name = policy
        self._learner: LearningAgents | None = None
        self._update_due = False

    def answer(self, message: protocol.Message) -> protocol.Message:
        learner = self._learner
        match message:
            case protocol.Slot(slot, observation, outcomes):
                if learner:
                    learner.remember(np.frombuffer(outcomes, TASK))
                    self._update_due = True
                actions = self._policy.act(np.frombuffer(observation, OBSERVATION))
                return protocol.Actions(slot, actions.tobytes())
            case protocol.Start():
                self._start(message)
                return protocol.Ready(protocol.VERSION, wants_outcomes=bool(self._learner))
            case protocol.EndEpisode() if learner:
                return learner.end_episode()
            case protocol.Model(weights=model) if learner:
                learner.adopt(np.frombuffer(model, np.float32))
            case protocol.Save(resumable) if learner:
                return protocol.Checkpoint(learner.save(resumable).to_bytes())
            case protocol.Checkpoint(content) if learner:
                learner.restore(from_bytes(content, Path("the saved state")))
            case _:
                raise RunError(f"unexpected {type(message).__name__} message")
        return protocol.Done()

    def after_reply(self) -> None:
        if self._learner and self._update_due:
            self._update_due = False
            self._learner.update()

    def _start(self, start: protocol.Start) -> None:
        settings = from_wire(start)
        if start.first:
            self._learner = None
        name = self._name or settings.offload
        algorithm, weights = (name, None) if start.train else hosted_policy("offload", name)
        if algorithm in OFFLOAD_HEURISTICS:
            if settings.learn:
                raise InputError(f"--learn needs a learner, and '{algorithm}' is a heuristic")
            self._policy = getattr(heuristics, OFFLOAD_HEURISTICS[algorithm])(settings)
        elif weights and not settings.learn:
            self._policy = TrainedAgents(weights, settings)
        else:
            rsus = range(start.host, settings.rsus, start.hosts)
            self._learner = self._learner or LearningAgents(algorithm, settings, rsus, weights)
            self._learner.begin_run(settings)
            self._policy = self._learner
        self._policy.act(np.frombuffer(b"", OBSERVATION))  # loads its kernels before the clock runs
