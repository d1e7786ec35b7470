"""The messages between the bridge and a controller. docs/protocol.md is the specification.

The bridge asks and the controller answers, one MessagePack map each. An array travels as the
bytes of its packed rows; the layouts are in `vectwin.twin`.
"""

from typing import Any, Protocol, TypeAlias

import msgspec

VERSION = 1
MAX_BYTES = 256 * 2**20


class Message(msgspec.Struct, frozen=True, tag=str.lower):
    pass


class Start(Message, frozen=True):
    """Begins a run, or another one. Answered by `Ready`."""

    version: int
    settings: dict[str, Any]
    map_digest: str
    sites: bytes  # SITE
    train: bool  # learn, starting from untrained weights
    first: bool  # if not, a learner goes on with what it learnt in the last run
    host: int = 0  # of `hosts`: it serves the RSUs with this remainder
    hosts: int = 1
    tables: bytes = b""  # for our own base station: what a survey of the city found


class Ready(Message, frozen=True):
    version: int
    wants_outcomes: bool = False


class Slot(Message, frozen=True):
    """Answered by `Actions`."""

    slot: int
    observation: bytes  # OBSERVATION
    outcomes: bytes  # each TASK that ended in the last slot, if wanted


class Actions(Message, frozen=True):
    slot: int
    actions: bytes  # one byte for each observed task


class Dispatch(Message, frozen=True):
    """A `Round`. Answered by `Orders`."""

    slot: int
    bids: bytes  # BID
    offers: bytes  # OFFER
    fleet: bytes  # WHEREABOUTS


class Orders(Message, frozen=True):
    slot: int
    orders: bytes  # an ORDER for each bid


class EndEpisode(Message, frozen=True):
    """To a learning controller. The agents answer with `Update`, the base station with `Done`."""


class Update(Message, frozen=True):
    """All that leaves the agents. Passed on to the base station, which answers with `Model`."""

    agents: list[int]  # that take part in this round
    samples: list[int]  # that each has gathered since its last round
    weights: bytes  # float32 [agent, parameter]
    updates: int  # gradient steps in the episode, summed over all agents


class Model(Message, frozen=True):
    """The federated average. Passed on to the agents, which answer with `Done`."""

    weights: bytes  # float32 [parameter]


class Save(Message, frozen=True):
    """Asks a learning controller for its state. Answered by `Checkpoint`."""

    resumable: bool  # with all that it takes to go on learning


class Checkpoint(Message, frozen=True):
    """Sent to a learning controller, it restores that state, and is answered by `Done`."""

    content: bytes  # a safetensors file


class Done(Message, frozen=True):
    updates: int = 0  # gradient steps that the message set off


class Failure(Message, frozen=True):
    """May answer anything, and ends the run."""

    cause: str
    bad_input: bool = False


AnyMessage: TypeAlias = (
    Start | Ready | Slot | Actions | Dispatch | Orders | EndEpisode | Update | Model
    | Save | Checkpoint | Done | Failure
)  # fmt: skip

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(AnyMessage).decode


class Controller(Protocol):
    def answer(self, message: Message) -> Message: ...

    def reflect(self) -> None:
        """Work that can wait until the answer is on its way, such as learning."""
