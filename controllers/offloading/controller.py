"""The offloading host: answers each slot's observation with its policy's actions."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from vectwin.bridge import protocol
from vectwin.bridge.wire_settings import from_wire
from vectwin.controllers.catalog import OFFLOAD_HEURISTICS, OFFLOAD_VARIANTS, hosted_policy
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.offloading.heuristics import Rule
from vectwin.controllers.offloading.learner import LearningAgents
from vectwin.controllers.offloading.mappo import Mappo
from vectwin.controllers.offloading.networks import TrainedAgents
from vectwin.controllers.offloading.option_learner import OptionLearners
from vectwin.controllers.offloading.option_scoring import TrainedScorers
from vectwin.twin.formats import ALLOCATION, NOBODY, TASK, Requests
from vectwin.twin.runtime.arrays import Bools, Ints, Rows
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.schema import Settings


class BuiltInPolicy(Protocol):
    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        """An allowed action for each row, and an ALLOCATION for each or none."""


class _NearbyOnly:
    """The agents choose between the vehicle and the RSUs in range. Other tasks stay local."""

    def __init__(self, agents: TrainedAgents | LearningAgents) -> None:
        self._agents, self._whole = agents, np.zeros(0, ALLOCATION)

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        rows, details, _ = requests
        if not len(details):
            return self._agents.act(rows), self._whole
        actions, near = np.zeros(len(rows), np.uint8), rows["agent"] != NOBODY
        actions[near] = self._agents.act(_taken(rows, near), _taken(details, near))
        return actions, self._whole


def _taken(rows: Rows, chosen: Bools) -> Rows:
    """Read-only, as on the wire, for which the kernels are compiled."""
    return np.frombuffer(rows.view(f"V{rows.itemsize}")[chosen].tobytes(), rows.dtype)


def open_rule(name: str, settings: Settings) -> Rule:
    rule: Rule = resolve_name(f"{__package__}.{OFFLOAD_HEURISTICS[name]}")(settings)
    return rule


class OffloadingController:
    _policy: BuiltInPolicy

    def __init__(self, policy: str = "") -> None:
        """Serves `policy`, or else the one that each run names."""
        self._name = policy
        self._learner: LearningAgents | OptionLearners | Mappo | None = None
        self._update_due = False

    def answer(self, message: protocol.Message) -> protocol.Message:
        learner = self._learner
        match message:
            case protocol.Slot(slot, outcomes=outcomes):
                if learner:
                    learner.remember(np.frombuffer(outcomes, TASK))
                    self._update_due = True
                actions, allocations = self._policy.act(message.requests())
                return protocol.Actions(slot, actions.tobytes(), allocations.tobytes())
            case protocol.Start():
                wants_options = self._start(message)
                return protocol.Ready(protocol.VERSION, bool(self._learner), wants_options)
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

    def _start(self, start: protocol.Start) -> bool:
        """Returns whether the policy wants options."""
        settings = from_wire(start)
        if start.first:
            self._learner = None
        name = self._name or settings.offload
        algorithm, weights = (name, None) if start.train else hosted_policy("offload", name)
        is_central = False
        if algorithm in OFFLOAD_HEURISTICS:
            if settings.learn:
                raise InputError(f"--learn needs a learner, and '{algorithm}' is a heuristic")
            self._policy = rule = open_rule(algorithm, settings)
            if (is_central := rule.is_central) and start.hosts > 1:
                raise InputError(f"'{algorithm}' decides all tasks together, and so takes one host")
        elif weights and not settings.learn:
            self._policy = (
                TrainedScorers(weights, settings)
                if OFFLOAD_VARIANTS[algorithm].scores_options
                else _NearbyOnly(TrainedAgents(weights, settings))
            )
        else:
            rsus, variant = (
                range(start.host, settings.rsus, start.hosts),
                OFFLOAD_VARIANTS[algorithm],
            )
            scorers = Mappo if variant.central else OptionLearners
            kind = scorers if variant.scores_options else LearningAgents
            learner = self._learner = self._learner or kind(algorithm, settings, rsus, weights)
            learner.begin_run(settings)
            self._policy = _NearbyOnly(learner) if isinstance(learner, LearningAgents) else learner
        empty = protocol.Slot(0, b"", b"")
        self._policy.act(empty.requests())  # loads its kernels before the clock starts
        if isinstance(self._policy, _NearbyOnly):  # for their details
            return len({kind.deadline_s for kind in settings.task_classes}) > 1
        return settings.needs_options or is_central or algorithm in OFFLOAD_VARIANTS
