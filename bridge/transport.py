"""The bridge's line to one controller: a direct call, or ZeroMQ to a child process."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import msgspec
import zmq

from vectwin.bridge.children import Children
from vectwin.bridge.protocol import MAX_BYTES, Controller, Failure, Message, decode, encode
from vectwin.twin.errors import InputError, RunError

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
    """Starts `command` with the address that it is to answer at as its last argument."""

    def __init__(
        self, name: str, command: Sequence[str], children: Children, timeout_s: float
    ) -> None:
        self.name, self._children, self._timeout_s = name, children, timeout_s
        address = f"ipc://{children.folder}/{id(self):x}"
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        self._child = children.start(name, [*command, address], os.environ | threads)
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        self._socket.linger, self._socket.maxmsgsize = 0, MAX_BYTES
        self._socket.rcvtimeo, self._socket.reconnect_ivl = 100, 5  # ms
        self._socket.connect(address)

    def send(self, message: Message) -> None:
        self._socket.send(encode(message))

    def _answer(self) -> Message:
        deadline = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            try:
                answer: Message = decode(self._socket.recv())
            except zmq.Again:
                self._children.check()
            except msgspec.DecodeError as error:
                raise RunError(f"{self.name} sent a malformed message: {error}") from None
            else:
                return answer
        raise RunError(f"{self.name} did not answer within {self._timeout_s:g} s (timeout_s)")

    def close(self) -> None:
        self._socket.close()
        self._children.end(self._child)
