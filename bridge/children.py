"""Child processes that are watched while they run and always ended."""

import ctypes
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vectwin.sumo_scenarios.programs import complaint
from vectwin.twin.errors import RunError

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


def _die_with_parent() -> None:
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@dataclass(frozen=True)
class Child:
    name: str
    process: subprocess.Popen[bytes]
    log: Path | None
    vital: bool  # the run cannot go on without it

    def check(self) -> None:
        """Raise the cause if the process has ended."""
        status = self.process.poll()
        if status is None:
            return
        if status < 0:
            raise RunError(f"{self.name} was killed by {signal.Signals(-status).name}")
        cause = complaint(self.log.read_text(errors="replace")) if self.log else ""
        raise RunError(f"{self.name} stopped: {cause or f'exit status {status}'}")

    def end(self) -> None:
        # No child holds anything worth saving, and SUMO can ignore a politer signal.
        self.process.kill()
        self.process.wait()


class Children:
    """The processes of one run, and the private folder for their sockets and files."""

    def __init__(self) -> None:
        # Not under TMPDIR: an ipc path ends at 107 characters, and SUMO splits one at commas.
        self._folder = tempfile.TemporaryDirectory(prefix="vectwin-", dir="/tmp")
        self.folder = Path(self._folder.name)
        self._running: list[Child] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._running:
            self.end(self._running[-1])
        self._folder.cleanup()

    def start(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        log: Path | None = None,
        vital: bool = True,
    ) -> Child:
        """Start a process that prints to `log`, or else to our standard error."""
        with log.open("wb") if log else open(2, "wb", closefd=False) as output:
            process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is ours to handle
                preexec_fn=_die_with_parent,
            )
        self._running.append(Child(name, process, log, vital))
        return self._running[-1]

    def check(self) -> None:
        for child in self._running:
            if child.vital:
                child.check()

    def end(self, child: Child) -> None:
        child.end()
        self._running.remove(child)
