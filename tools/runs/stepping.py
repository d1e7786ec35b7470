"""A run that its caller steps, and whose caller may stand in for a controller."""

import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from vectwin.bridge import protocol
from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Role
from vectwin.bridge.recording.recorder import Recorder
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.runs.controllers import Given
from vectwin.tools.runs.run import completed, open_run
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError, RunError

CALLER = "caller:step"
"""What the settings name as the policy that the caller stands in for."""


class CallerConnection(Connection):
    """Holds a question until the caller has answered it."""

    name = "the caller"

    def __init__(self, role: Role) -> None:
        self._role = role
        self.question: protocol.Slot | protocol.Dispatch | None = None

    def send(self, message: protocol.Message) -> None:
        match message:
            case protocol.Slot() | protocol.Dispatch():
                self.question = message
                self._reply: protocol.Message = protocol.Actions(message.slot, b"")
            case protocol.Start():
                self._reply = protocol.Ready(protocol.VERSION)
            case protocol.EndEpisode():
                agents = self._role == "offload"
                self._reply = protocol.Update([], [], b"", 0) if agents else protocol.Done()
            case protocol.Update():
                self._reply = federated_model(message)
            case _:
                raise RunError(f"unexpected {type(message).__name__} message")

    def answer(self, content: bytes) -> None:
        assert self.question
        kind = protocol.Actions if self._role == "offload" else protocol.Orders
        self._reply, self.question = kind(self.question.slot, content), None

    def _answer(self) -> protocol.Message:
        return self._reply

    def close(self) -> None:
        pass


class Stepper:
    """Rests in the middle of a slot, with its questions put. Has a `summary` once it is over."""

    def __init__(
        self,
        scenario: Scenario,
        given: Given,
        folder: Path | None = None,
        recorder: type[Recorder] = Recorder,
    ) -> None:
        stack = ExitStack()
        self._session = stack.enter_context(open_run(scenario, folder, True, given, recorder))
        self._release = weakref.finalize(self, stack.close)  # for a caller that never closes
        self.twin, self.recorder = self._session.loop.twin, self._session.loop.recorder
        self.summary: dict[str, Any] | None = None
        try:
            self._begin_slot()
        except BaseException:
            self._release()
            raise

    @property
    def done(self) -> bool:
        return not self._release.alive

    def step(self) -> Rows:
        """End the slot and begin the next. Returns the TASK rows that ended."""
        if self.done:
            raise InputError("the run is over")
        try:
            ended = self._session.end_slot()
            self._begin_slot()
        except BaseException as error:
            self._abort(error)
            raise
        return ended

    def close(self) -> None:
        self._abort(KeyboardInterrupt())

    def _begin_slot(self) -> None:
        if not self._session.begin_slot():
            try:
                self.summary = self._session.finish()
            finally:
                self._release()
            completed(self.summary)

    def _abort(self, error: BaseException) -> None:
        try:
            if not self.done:
                self.summary = self._session.abort(error)
        finally:
            self._release()
