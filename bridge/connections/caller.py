"""The connection to a caller who steps a run, and stands in for one of its controllers."""

from collections.abc import Callable

from vectwin.bridge import protocol
from vectwin.bridge.connections.transport import Connection
from vectwin.twin.runtime.errors import RunError

CALLER = "caller:step"
"""What the settings name as the policy that the caller stands in for."""


class CallerConnection(Connection):
    """Holds a question until the caller has answered it.

    In the base station's place, it answers the agents' weights with their `aggregate`.
    """

    name = "the caller"

    def __init__(
        self,
        role: protocol.Role,
        aggregate: Callable[[protocol.Update], protocol.Model],
        wants_options: bool = False,
    ) -> None:
        self._role, self._aggregate = role, aggregate
        self._ready = protocol.Ready(
            protocol.VERSION, False, wants_options, wants_options, wants_service=role == "dispatch"
        )
        self.question: protocol.Slot | protocol.Dispatch | None = None

    def send(self, message: protocol.Message) -> None:
        match message:
            case protocol.Slot() | protocol.Dispatch():
                self.question = message
                self._reply: protocol.Message = protocol.Actions(message.slot, b"")
            case protocol.Start():
                self._reply = self._ready
            case protocol.EndEpisode():
                agents = self._role == "offload"
                self._reply = protocol.Update([], [], b"", 0) if agents else protocol.Done()
            case protocol.Update():
                self._reply = self._aggregate(message)
            case _:
                raise RunError(f"unexpected {type(message).__name__} message")

    def answer(self, reply: protocol.Actions | protocol.Orders) -> None:
        self._reply, self.question = reply, None

    def _answer(self) -> protocol.Message:
        return self._reply

    def close(self) -> None:
        pass
