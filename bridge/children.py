"""Child processes that are watched while they run and always ended."""

import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vectwin.sumo_scenarios.sumo_binaries import complaint
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.runtime.files import scratch
from vectwin.twin.runtime.processes import spawn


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
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):  # of what it never read
                pipe.close()


class Children:
    """The processes of one run, and the private folder for their sockets and files."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self.folder = self._cleanup.enter_context(scratch())
        self._running: list[Child] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._running:
            self.end(self._running[-1])
        self._cleanup.close()

    def start(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        log: Path | None = None,
        vital: bool = True,
        piped: bool = False,
    ) -> Child:
        """Start a process that prints to `log`, or else to our standard error.

        With `piped`, its standard input and output are pipes to this process.
        """
        with log.open("wb") if log else open(2, "wb", closefd=False) as output:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} if piped else {}
            process = spawn(command, env=environment, stderr=output, **{"stdout": output} | pipes)
        self._running.append(Child(name, process, log, vital))
        return self._running[-1]

    def check(self) -> None:
        for child in self._running:
            if child.vital:
                child.check()

    def end(self, child: Child) -> None:
        child.end()
        self._running.remove(child)
