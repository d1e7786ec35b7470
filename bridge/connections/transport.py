"""The bridge's connection to one controller: a direct call, or ZeroMQ to a child process."""

import math
import os
import re
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

import zmq

from vectwin.bridge.children import Child, Children
from vectwin.bridge.connections.sockets import Watch, open_socket, read_message
from vectwin.bridge.protocol import Controller, Failure, Message, WireError, encode
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.processes import is_stopped
from vectwin.twin.settings.schema import Settings

_GLANCE_MS = 100  # between two looks at the children while waiting
START_UP_S = 120.0
"""The least that a controller gets to load its code, however short `timeout_s` is."""
_LONGEST_CAUSE = 20_000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # which a terminal would obey
TUNING = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc returns a learner's temporary arrays to the system, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}


class Connection(ABC):
    """One message at a time. The bridge is free between `send` and `receive`."""

    name: str
    remote = False

    @abstractmethod
    def send(self, message: Message) -> None: ...

    @abstractmethod
    def _answer(self) -> Message: ...

    @abstractmethod
    def close(self) -> None: ...

    def answered_within(self, seconds: float) -> bool:
        return True

    def is_lost(self) -> bool:
        """Whether `answered_within` has found that no answer will ever come."""
        return False

    def receive[Answer: Message](self, expected: type[Answer]) -> Answer:
        answer = self._answer()
        if isinstance(answer, Failure):
            cause = _UNPRINTABLE.sub("?", answer.cause[-_LONGEST_CAUSE:])
            if answer.bad_input:
                raise InputError(f"{self.name}: {cause}" if self.remote else cause)
            raise RunError(f"{self.name} failed: {cause}")
        if not isinstance(answer, expected):
            raise RunError(f"{self.name} sent {type(answer).__name__}, not {expected.__name__}")
        return answer

    def ask[Answer: Message](self, message: Message, expected: type[Answer]) -> Answer:
        self.send(message)
        return self.receive(expected)


class DirectConnection(Connection):
    def __init__(self, name: str, controller: Controller) -> None:
        self.name, self._controller = name, controller

    def send(self, message: Message) -> None:
        self._reply = self._controller.answer(message)
        self._controller.after_reply()

    def _answer(self) -> Message:
        return self._reply

    def close(self) -> None:
        pass


class ZmqConnection(Connection):
    """To whatever answers at `address`, which is the given `child` if we started it."""

    def __init__(
        self, name: str, address: str, settings: Settings, children: Children, child: Child | None
    ) -> None:
        self.name, self._children, self._child = name, children, child
        self._timeout_s = settings.timeout_s
        self.remote, self._watch = not child, None if child else Watch()
        key_file = "" if child else settings.federation.key
        self._socket = open_socket(address, key_file, listen=False, watch=self._watch)
        self._socket.rcvtimeo = self._socket.sndtimeo = _GLANCE_MS
        self._fault, self._is_starting = "", bool(child)

    @classmethod
    def to_child(
        cls, name: str, command: Sequence[str], settings: Settings, children: Children, vital: bool
    ) -> ZmqConnection:
        """Start `command`, with the address that it is to answer at as its last argument."""
        address = f"ipc://{children.folder}/{uuid.uuid4().hex}"
        child = children.start(name, [*command, address], os.environ | TUNING, vital=vital)
        return cls(name, address, settings, children, child)

    def send(self, message: Message) -> None:
        try:
            self._socket.send(encode(message))
        except WireError as error:
            raise RunError(f"{self.name} cannot be sent {error}") from None
        except zmq.Again:  # ZeroMQ has given the connection up
            self._fault = (self._watch and self._watch.fault()) or "cannot be reached"

    def answered_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._fault:
            left_ms = max(math.ceil(1000 * (deadline - time.monotonic())), 0)
            if self._socket.poll(min(_GLANCE_MS, left_ms)):
                return True
            self._children.check()
            if self._child and self._child.process.poll() is not None:
                self._fault = "has stopped"
            elif self._watch and (fault := self._watch.fault()) and not self._socket.poll(0):
                self._fault = fault
            elif not left_ms:
                break
        return False

    def is_lost(self) -> bool:
        return bool(self._fault)

    def _await_start_up(self) -> None:
        """Until our child's first answer. Time in which a signal has paused it is no start-up."""
        self._is_starting, deadline = False, time.monotonic() + START_UP_S - self._timeout_s
        while self._child and time.monotonic() < deadline:
            if self.answered_within(0.1) or self._fault or is_stopped(self._child.process):
                return

    def _answer(self) -> Message:
        if self._is_starting:
            self._await_start_up()
        try:
            if not self._fault:
                with suppress(zmq.Again):  # most answers come at once, and this spares a poll
                    return read_message(self._socket)
            if self.answered_within(self._timeout_s):
                return read_message(self._socket)
        except WireError as error:
            raise RunError(f"{self.name} sent {error}") from None
        self._children.check()
        silence = f"did not answer within {self._timeout_s:g} s"
        if self._watch and not self._watch.has_connected:
            silence += ", and nothing accepts connections there"
        raise RunError(f"{self.name} {self._fault or silence}")

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        self._socket.close()
        if self._child:
            self._children.end(self._child)
