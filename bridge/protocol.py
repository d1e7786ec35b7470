"""The messages between the bridge and a controller. docs/protocol.md is the specification.

The bridge asks and the controller answers, one MessagePack map each. An array travels as the
bytes of its packed rows; the layouts are in `vectwin.twin`.
"""

from contextlib import suppress
from typing import Any, Literal, Protocol

import msgspec
import numpy as np

from vectwin.twin.formats import (
    ACTIONS,
    DETAIL,
    NO_DETAILS,
    OBSERVATION,
    OPTION,
    ROUND,
    Requests,
    Round,
)

VERSION = 1
MAX_BYTES = 256 * 2**20
_NO_OPTIONS = np.frombuffer(b"", OPTION).reshape(0, ACTIONS)  # read-only, as are the others

Role = Literal["offload", "dispatch"]
"""Which of a run's two controllers. It is also the setting that names that one's policy."""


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
    tables: bytes = b""  # for our own base station: the value tables of the city
    newer_settings: dict[str, Any] = {}  # by dotted key; see `wire_settings`
    required: list[str] = []  # dotted keys, without which a controller would decide wrongly


class Ready(Message, frozen=True):
    version: int
    wants_outcomes: bool = False
    wants_options: bool = False
    wants_subtasks: bool = False  # with the options
    wants_service: bool = False  # a base station, the service map
    wants_itineraries: bool = False  # a base station that guides vehicles


class Slot(Message, frozen=True):
    """Answered by `Actions`."""

    slot: int
    observation: bytes  # OBSERVATION
    outcomes: bytes  # each TASK that ended in the last slot, if wanted
    details: bytes = b""  # a DETAIL for each observed row, if options are wanted
    options: bytes = b""  # OPTION [row, option], likewise

    @classmethod
    def of(cls, slot: int, requests: Requests, outcomes: bytes) -> Slot:
        rows, details, options = requests
        return cls(slot, rows.tobytes(), outcomes, details.tobytes(), options.tobytes())

    def requests(self) -> Requests:
        rows = np.frombuffer(self.observation, OBSERVATION)
        if not self.options:
            return Requests(rows, NO_DETAILS, _NO_OPTIONS)
        options = np.frombuffer(self.options, OPTION).reshape(len(rows), -1)
        return Requests(rows, np.frombuffer(self.details, DETAIL), options)


class Actions(Message, frozen=True):
    slot: int
    actions: bytes  # one byte for each observed task
    allocations: bytes = b""  # an ALLOCATION for each, or none


class Dispatch(Message, frozen=True):
    """A `Round`. Answered by `Orders`."""

    slot: int
    bids: bytes  # BID
    offers: bytes  # OFFER
    fleet: bytes  # WHEREABOUTS
    streets: bytes = b""  # STREET, if wanted
    cells: bytes = b""  # CELL, with the streets or the itineraries
    itineraries: bytes = b""  # ITINERARY, if wanted

    @classmethod
    def of(cls, slot: int, state: Round) -> Dispatch:
        return cls(slot, *(rows.tobytes() for rows in state))

    def round(self) -> Round:
        parts = self.bids, self.offers, self.fleet, self.streets, self.cells, self.itineraries
        return Round(*map(np.frombuffer, parts, ROUND, strict=True))


class Orders(Message, frozen=True):
    slot: int
    orders: bytes  # an ORDER for each bid
    routes: bytes = b""  # one byte for each itinerary, or none to leave every route as it is


class EndEpisode(Message, frozen=True):
    """To a learning controller. The agents answer with `Update`, the base station with `Done`."""


class Update(Message, frozen=True):
    """All that leaves the agents. Passed on to the base station, which answers with `Model`."""

    agents: list[int]  # that take part in this round
    samples: list[int]  # that each has gathered since its last round
    weights: bytes  # float32 [agent, parameter]
    updates: int  # gradient steps in the episode, summed over all agents

    def __post_init__(self) -> None:
        agents = len(self.agents)
        if len(self.samples) != agents or len(self.weights) % (4 * agents or len(self.weights) + 1):
            raise ValueError("an update needs a sample count and equal weights for each agent")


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


type AnyMessage = (
    Start | Ready | Slot | Actions | Dispatch | Orders | EndEpisode | Update | Model
    | Save | Checkpoint | Done | Failure
)  # fmt: skip

_ENCODER, _DECODER = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(AnyMessage)
_UNREADABLE = (msgspec.DecodeError, ValueError, OverflowError, RecursionError, MemoryError)


class WireError(Exception):
    """What is wrong with a message, worded to follow 'sent'."""


class _Versioned(msgspec.Struct):
    version: int


def encode(message: Message) -> bytes:
    return _within_limit(_ENCODER.encode(message))


def decode(content: bytes) -> Message:
    try:
        message: Message = _DECODER.decode(_within_limit(content))
    except _UNREADABLE as error:
        with suppress(*_UNREADABLE):  # another version may well have other fields
            _check_version(msgspec.msgpack.decode(content, type=_Versioned).version)
        raise WireError(f"a malformed message: {str(error)[:200]!a}") from None
    if isinstance(message, Start | Ready):
        _check_version(message.version)
    return message


def _within_limit(content: bytes) -> bytes:
    if len(content) > MAX_BYTES:
        raise WireError(f"a message of {len(content):,} bytes, over {MAX_BYTES >> 20} MiB")
    return content


def _check_version(version: int) -> None:
    if version != VERSION:
        raise WireError(f"a message in protocol version {version}, not {VERSION}")


class Controller(Protocol):
    def answer(self, message: Message) -> Message: ...

    def after_reply(self) -> None:
        """Work that can wait until the answer is on its way, such as learning."""
