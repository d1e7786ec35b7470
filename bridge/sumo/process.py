"""SUMO in a private process, which runs ahead of the bridge and listens on no port."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Any

import msgspec

from vectwin.bridge.children import Children
from vectwin.bridge.sumo import server
from vectwin.bridge.sumo.connection import SumoConnection, stopped
from vectwin.bridge.sumo.driver import Plan, Step
from vectwin.bridge.sumo.server import Calls, Failure, Request, Results
from vectwin.sumo_scenarios.sumo_binaries import environment
from vectwin.twin.runtime.errors import RunError

START_S = 20.0
"""The least time that Python and SUMO get to load, however short `timeout_s` is."""
_GLANCE_S = 0.1
_REPLIES = msgspec.msgpack.Decoder(server.Reply.__value__)


class RefusalError(Exception):
    pass


class FatalError(Exception):
    pass


class ProcessConnection(SumoConnection):
    """SUMO loads while the caller gets ready; the first use waits for it."""

    Refusal: type[Exception] = RefusalError

    def __init__(self, options: list[str], log: Path, children: Children, timeout_s: float) -> None:
        # -P keeps the user's own modules in the working folder from shadowing ours.
        command = [sys.executable, "-P", "-m", server.__name__, *options]
        self._child = children.start("SUMO", command, environment(), log, piped=True)
        process = self._child.process
        assert process.stdin
        assert process.stdout
        self._requests, self._replies = process.stdin, process.stdout
        self.api = _Api(self._call)
        self._children, self._log = children, log
        self._timeout_s, self._limit_s = timeout_s, max(timeout_s, START_S)
        self._loaded = self._timed_out = False
        self._turns = 0  # odd while the bridge waits for SUMO
        threading.Thread(target=self._watch, daemon=True).start()

    def begin(self, plan: Plan) -> None:
        self._send(plan)

    def next_step(self) -> Step:
        step: Step = self._receive()
        return step

    def ask_each(self, getter: str, vehicles: Sequence[str]) -> list[Any]:
        return self._calls("vehicle", getter, [[name] for name in vehicles]) if vehicles else []

    def _call(self, domain: str, function: str, *arguments: Any) -> Any:
        return self._calls(domain, function, [list(arguments)])[0]

    def _calls(self, domain: str, function: str, arguments: list[list[Any]]) -> list[Any]:
        self._send(Calls(domain, function, arguments))
        results: Results = self._receive()
        return results.values

    def _send(self, request: Request) -> None:
        if not self._loaded:
            self._receive()
            self._loaded, self._limit_s = True, self._timeout_s
        self._waiting(server.write_message, self._requests, request)

    def _receive(self) -> Any:
        reply = self._waiting(server.read_message, self._replies, _REPLIES)
        if isinstance(reply, Failure):
            raise (RefusalError if reply.refusal else FatalError)(reply.cause)
        return reply

    def _waiting(self, transfer: Callable[..., Any], *arguments: Any) -> Any:
        self._turns += 1
        try:
            return transfer(*arguments)
        finally:
            self._turns += 1

    def _watch(self) -> None:
        """Pipes have no portable time-out, so a SUMO that keeps the bridge waiting is killed.

        It counts glances and not the clock's time, which goes on while Ctrl-Z pauses the bridge.
        """
        process, turn, glances = self._child.process, 0, 0
        while process.returncode is None:
            time.sleep(_GLANCE_S)
            glances = glances + 1 if turn == self._turns and turn % 2 else 0
            turn = self._turns
            if glances * _GLANCE_S >= self._limit_s:
                self._timed_out = True
                process.kill()
                return

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (RefusalError, FatalError) as error:
            raise stopped(self._log, error) from None
        except BrokenPipeError:
            if not self._timed_out:
                with suppress(TimeoutExpired):
                    self._child.process.wait(self._timeout_s)
                self._child.check()
            raise RunError(f"SUMO did not answer within {self._limit_s:g} s") from None

    def close(self) -> None:
        self._children.end(self._child)


class _Api:
    """Turns `api.vehicle.getRoute(name)` into `call("vehicle", "getRoute", name)`."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def __getattr__(self, name: str) -> _Api:
        return _Api(partial(self._call, name))

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)
