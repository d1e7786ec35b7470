"""A user's class that learns: its agents, their rounds of federation and their checkpoints.

docs/learners.md is the manual. In a checkpoint, the arrays of agent n are named `n/...`.
"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from vectwin.bridge import protocol
from vectwin.bridge.connections.host_group import HostGroup
from vectwin.bridge.connections.transport import Connection, DirectConnection
from vectwin.bridge.protocol import Role
from vectwin.bridge.wire_settings import from_wire
from vectwin.controllers.catalog import USER, user_checkpoint
from vectwin.controllers.checkpoints import FORMAT, About, Weights, from_bytes, read_weights
from vectwin.controllers.interface import Question
from vectwin.controllers.offloading.aggregation import blend, takes_part
from vectwin.controllers.offloading.checkpoint_shares import AgentShares
from vectwin.controllers.serving.user_policy import UserController, name_of
from vectwin.twin.formats import TASK
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.state_trees import packed, unpacked
from vectwin.twin.settings.schema import NamedPolicy, Settings

type Answerer = Callable[[protocol.Message], protocol.Message]

_SAVING, _FEDERATING = ("state_dict", "load_state_dict"), ("get_weights", "set_weights")
_log = logging.getLogger(__name__)


def _has(policy: object, methods: tuple[str, ...]) -> bool:
    return all(callable(getattr(policy, name, None)) for name in methods)


def _is_per_rsu(policy: object) -> bool:
    return bool(getattr(policy, "per_rsu", False))


class UserHost(UserController):
    """Serves a plain policy itself. A learner's messages it passes on to that learner's agents."""

    def __init__(
        self,
        role: Role,
        policy: object,
        arguments: dict[str, Any] | None = None,
        checkpoint: Path | None = None,
    ) -> None:
        super().__init__(role, policy, arguments)
        self._checkpoint = checkpoint
        self._agents: Answerer | None = None
        self._learns, self._fault = False, ""

    @classmethod
    def of(cls, role: Role, policy: NamedPolicy) -> Self:
        return cls(role, policy.source, policy.args, user_checkpoint(policy))

    def _answer(self, message: protocol.Message) -> protocol.Message:
        if isinstance(message, protocol.Start) and (message.first or not self._learns):
            settings, self._agents, self._fault = from_wire(message), None, ""
            self._learns = self._role == "offload" and (message.train or settings.learn)
            self._class = self._loaded(settings)
            self._agents = self._agents_for(message, settings)
        if self._agents and not isinstance(message, protocol.Update):
            return self._agents(message)
        return super()._answer(message)

    def _start(self, settings: Settings) -> None:
        self._policy = self._made(self._class)
        self._hook("on_start", settings)

    def _agents_for(self, start: protocol.Start, settings: Settings) -> Answerer | None:
        policy, label, learns = self._class, self._label, self._learns
        if (learns or self._checkpoint) and not _has(policy, _SAVING):
            raise InputError(
                f"the policy {label} needs the methods state_dict() and load_state_dict() to "
                + ("be trained, or to run with --learn" if learns else "start from a checkpoint")
            )
        per_rsu = self._role == "offload" and _is_per_rsu(policy)
        if not (per_rsu or _has(policy, _SAVING)):
            return None
        if per_rsu and not isinstance(policy, type):
            raise InputError(f"{label} has an agent per RSU, so give its class and not an object")
        if learns and start.hosts > 1 and not per_rsu:
            raise InputError(f"the learner {label} is one agent, so it takes no further hosts")
        federates = per_rsu and _has(policy, _FEDERATING)
        if learns and settings.plugins.aggregate and not federates:
            _log.warning("warning: %s does not federate, so plugins.aggregate is not used", label)
        weights = _users_weights(self._checkpoint) if self._checkpoint else None
        if not per_rsu or start.host >= settings.rsus:
            return _Agent(self, policy, weights, None).answer
        rsus = range(start.host, settings.rsus, start.hosts)
        agents: list[Connection] = [
            DirectConnection(f"its agent at RSU {rsu}", _Agent(self, policy, weights, rsu))
            for rsu in rsus
        ]
        group = HostGroup(agents, Settings(), AgentShares(len(rsus), len(rsus)))
        return lambda message: group.ask(message, protocol.Message)

    def call_for[Result](self, when: str, what: str, function: Callable[[], Result]) -> Result:
        """All agents share the host's thread, which is of no more use once one of them has hung."""
        if not self._fault:
            try:
                self._when = when
                return self._call(what, function)
            except RunError as error:
                self._fault = str(error)
        raise RunError(self._fault)


def _users_weights(path: Path) -> Weights:
    if (weights := read_weights(path)).about.algorithm != USER:
        raise InputError(f"{path} holds '{weights.about.algorithm}', not a learner of your own")
    return weights


class _Agent(UserController):
    """One object of the class, which lasts from lap to lap. It serves one RSU, or all."""

    def __init__(
        self, host: UserHost, policy: Any, weights: Weights | None, rsu: int | None
    ) -> None:
        super().__init__(host._role, policy, host._arguments)
        self._host, self._label, self._weights, self._rsu = host, host._label, weights, rsu
        self._federates = rsu is not None and _has(policy, _FEDERATING)
        self._episodes = self._samples = 0
        self._model: Floats | None = None  # of the last round
        self._sent: Floats | None = None  # if it takes part in this round

    def _call[Result](self, what: str, function: Callable[[], Result]) -> Result:
        return self._host.call_for(self._when, what, function)

    def _answer(self, message: protocol.Message) -> protocol.Message:
        match message:
            case protocol.Start():
                self._start(replace(from_wire(message), learn=self._host._learns))
                return self._ready()
            case protocol.Slot(outcomes=outcomes) if outcomes and self._rsu is not None:
                rows = np.frombuffer(outcomes, TASK)  # among which are some that had no agent
                if not (own := rows["agent"] == self._rsu).all():
                    message = replace(message, outcomes=rows[own].tobytes())
            case protocol.EndEpisode() if self._settings.learn:
                return self._end_episode()
            case protocol.Model(weights=model):
                self._adopt(np.frombuffer(model, np.float32))
                return protocol.Done()
            case protocol.Save():
                return protocol.Checkpoint(self._saved().to_bytes())
            case protocol.Checkpoint(content):
                self._restore(from_bytes(content, Path("the saved state")), resuming=True)
                return protocol.Done()
        return super()._answer(message)

    def _start(self, settings: Settings) -> None:
        self._when, self._settings = "before slot 0", settings
        if self._policy is None:
            self._key = key_of(settings.seed, f"agent/{self._rsu}")
            self._policy = self._made(self._given, settings=settings, rsu=self._rsu)
            if self._weights:
                self._restore(self._weights, resuming=False)
        self._hook("on_start", settings)

    def _act(self, question: Question, method: str = "act") -> Any:
        self._samples += len(question)
        return super()._act(question, method)

    def _end_episode(self) -> protocol.Update:
        episode, self._episodes = self._episodes, self._episodes + 1
        self._when, self._sent = f"after episode {self._episodes}", None
        steps = self._hook("on_episode_end")
        updates = int(steps) if isinstance(steps, int | np.integer) else 0
        chance = self._settings.federation.participation
        if not (self._federates and takes_part(self._key, episode, chance)):
            return protocol.Update([], [], b"", updates)
        self._sent, samples, self._samples = self._own_weights(), self._samples, 0
        return protocol.Update([self._rsu or 0], [samples], self._sent.tobytes(), updates)

    def _own_weights(self) -> Floats:
        given = self._hook("get_weights")
        try:
            weights = np.array(given.numpy(force=True) if hasattr(given, "detach") else given, "f4")
        except TypeError, ValueError, RuntimeError:
            weights = np.zeros(0, np.float32)
        if weights.ndim != 1 or not weights.size:
            fault = f"{given!r:.80}, not one flat array of numbers"
        elif not np.isfinite(weights).all():
            fault = "NaN or infinity, so the learner has diverged"
        else:
            return weights
        raise RunError(f"{self._when}, get_weights() returned {fault}")

    def _adopt(self, model: Floats) -> None:
        self._model = model.copy()
        if self._sent is not None:
            self._hook("set_weights", blend(self._sent, model, self._settings.learner.local_keep))

    def _saved(self) -> Weights:
        self._when, number = f"after episode {self._episodes}", self._rsu or 0
        try:
            arrays = packed(self._hook("state_dict"), f"{number}/state")
        except TypeError as error:
            raise RunError(f"what state_dict() returned cannot be saved: {error}") from None
        arrays |= packed([self._samples, self._model], f"{number}/rounds")
        name = name_of(self._given).rpartition(":")[2]
        return Weights(About(FORMAT, self._role, USER, name, self._episodes), arrays)

    def _restore(self, weights: Weights, resuming: bool) -> None:
        """Stored agents are dealt to the RSUs in turn. Federated ones run the global model."""
        try:
            stored = sorted({int(name.partition("/")[0]) for name in weights.arrays})
            own = self._rsu or 0
            number = own if own in stored else stored[own % len(stored)]
            state = unpacked(weights.arrays, f"{number}/state")
            samples, self._model = unpacked(weights.arrays, f"{number}/rounds")
        except TypeError, ValueError, ZeroDivisionError:
            raise InputError(f"the weights of {weights.about.layout} are damaged") from None
        self._when = f"on loading the weights of {weights.about.layout}"
        self._hook("load_state_dict", state)
        if resuming:
            self._episodes, self._samples = weights.about.episodes, samples
        elif self._federates and self._model is not None:
            self._hook("set_weights", self._model.copy())
