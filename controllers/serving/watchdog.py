"""Calls a user's code on a thread of its own, so that a hang can be reported and left behind."""

import ctypes
import sys
import threading
import traceback
import weakref
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from vectwin.twin.runtime.tracebacks import users_frames

THREAD_NAME = "vectwin policy"


class HangError(Exception):
    """Its text is the traceback of where the call had got to."""


class PolicyThread:
    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self._results: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self._thread = threading.Thread(
            target=_work, args=(self._calls, self._results), name=THREAD_NAME, daemon=True
        )
        self._thread.start()
        weakref.finalize(self, self._calls.put, None)

    def call[Result](self, function: Callable[[], Result], limit_s: float) -> Result:
        """Its result or its exception. After a `HangError`, the thread is of no more use."""
        self._calls.put(function)
        try:
            result: Result
            result, error = self._results.get(timeout=limit_s)
        except Empty:
            raise HangError(self._abandon()) from None
        except KeyboardInterrupt:
            self._abandon()
            raise
        if error:
            raise error
        return result

    def _abandon(self) -> str:
        number = self._thread.ident or 0
        stack = users_frames(list(traceback.walk_stack(sys._current_frames()[number]))[::-1])
        # Ends a loop that would otherwise spin on, and a sleep once that is over.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(number), ctypes.py_object(SystemExit)
        )
        self._calls.put(None)
        return f"Traceback (most recent call last):\n{''.join(stack.format())}".rstrip()


def _work(calls: SimpleQueue[Callable[[], Any] | None], results: SimpleQueue[Any]) -> None:
    while function := calls.get():
        try:
            results.put((function(), None))
        except BaseException as error:  # sys.exit() in a policy ends the policy, not us
            results.put((None, error))
        del function  # or its owner would never be collected
