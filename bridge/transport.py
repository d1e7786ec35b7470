"""The bridge's line to one controller: a direct call, or ZeroMQ to a child process."""

import os
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import msgspec
import zmq

from vectwin.bridge.children import Child, Children
from vectwin.bridge.protocol import Controller, Failure, Message, decode, encode
from vectwin.bridge.sockets import open_socket
from vectwin.twin.errors import InputError, RunError
from vectwin.twin.settings import Settings

_GLANCE_MS = 100  # between two looks at the children while waiting
_TUNING = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc returns a learner's temporary arrays to the system, and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}
Answer = TypeVar("Answer", bound=Message)


class Line(ABC):
    """One message at a time. The bridge is free between `send` and `receive`."""

    name: str

    @abstractmethod
    def send(self, message: Message) -> None: ...

    @abstractmethod
    def _answer(self) -> Message: ...

    @abstractmethod
    def close(self) -> None: ...

    def answered_within(self, seconds: float) -> bool:
        return True

    def receive(self, expected: type[Answer]) -> Answer:
        answer = self._answer()
        if isinstance(answer, Failure):
            if answer.bad_input:
                raise InputError(answer.cause)
            raise RunError(f"{self.name} failed: {answer.cause}")
        if not isinstance(answer, expected):
            raise RunError(f"{self.name} sent {type(answer).__name__}, not {expected.__name__}")
        return answer

    def ask(self, message: Message, expected: type[Answer]) -> Answer:
        self.send(message)
        return self.receive(expected)


class DirectLine(Line):
    def __init__(self, name: str, controller: Controller) -> None:
        self.name, self._controller = name, controller

    def send(self, message: Message) -> None:
        self._reply = self._controller.answer(message)
        self._controller.reflect()

    def _answer(self) -> Message:
        return self._reply

    def close(self) -> None:
        pass


class ZmqLine(Line):
    """To whatever answers at `address`, which is the given `child` if we started it."""

    def __init__(
        self, name: str, address: str, settings: Settings, children: Children, child: Child | None
    ) -> None:
        self.name, self._children, self._child = name, children, child
        self._timeout_s = settings.timeout_s
        self._socket = open_socket(address, "" if child else settings.federation.key, listen=False)
        self._socket.rcvtimeo = _GLANCE_MS

    @classmethod
    def to_child(
        cls, name: str, command: Sequence[str], settings: Settings, children: Children, vital: bool
    ) -> "ZmqLine":
        """Start `command`, with the address that it is to answer at as its last argument."""
        address = f"ipc://{children.folder}/{uuid.uuid4().hex}"
        child = children.start(name, [*command, address], os.environ | _TUNING, vital=vital)
        return cls(name, address, settings, children, child)

    def send(self, message: Message) -> None:
        self._socket.send(encode(message))

    def answered_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._socket.poll(int(min(_GLANCE_MS, 1000 * seconds))):
            self._children.check()
            if time.monotonic() >= deadline or (self._child and self._child.process.poll()):
                return False
        return True

    def _answer(self) -> Message:
        try:
            answer: Message = decode(self._socket.recv())
        except zmq.Again:
            if self.answered_within(self._timeout_s):
                return self._answer()
            self._children.check()
            raise RunError(f"{self.name} did not answer within {self._timeout_s:g} s") from None
        except msgspec.DecodeError as error:
            raise RunError(f"{self.name} sent a malformed message: {error}") from None
        return answer

    def close(self) -> None:
        self._socket.close()
        if self._child:
            self._children.end(self._child)
