"""Processes that cannot outlive this one, however it ends."""

import ctypes
import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

_PR_SET_PDEATHSIG = 1
_prctl = getattr(ctypes.CDLL(None), "prctl", None)  # Linux alone has it


def spawn(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """`Popen` in a session of its own, so that Ctrl-C is ours to handle.

    Linux kills the child when the *thread* that started it ends. The caller's may end first, so
    each child gets a thread that lasts as long as it does.
    """
    started: Future[subprocess.Popen[bytes]] = Future()
    ours = os.getpid()
    options.setdefault("stdin", subprocess.DEVNULL)

    def die_with_parent() -> None:
        if _prctl:
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != ours:  # too late for the signal
            os._exit(1)

    def start_and_stay() -> None:
        try:
            process = subprocess.Popen(
                command,
                start_new_session=True,
                preexec_fn=die_with_parent,
                **options,
            )
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(process)
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)

    threading.Thread(target=start_and_stay, daemon=True).start()
    return started.result()


def is_stopped(process: subprocess.Popen[bytes]) -> bool:
    """Whether a signal has paused a child that has not been waited for."""
    found = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)
    return found is not None and found.si_code == os.CLD_STOPPED
