"""SUMO as a library in this process."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Self

from vectwin.bridge.sumo.connection import SumoConnection, stopped
from vectwin.bridge.sumo.driver import Driver, Plan, Step
from vectwin.sumo_scenarios.sumo_binaries import complaint
from vectwin.twin.runtime.errors import RunError

_TAKEN = threading.Lock()
"""Held by the one simulation that libsumo can have in a process."""


class LibsumoConnection(SumoConnection):
    @classmethod
    def if_free(cls, options: list[str], log: Path) -> Self | None:
        """Nothing while libsumo has a simulation, be it ours or the user's own."""
        connection = cls(log)
        with ExitStack() as cleanup:
            if not _TAKEN.acquire(blocking=False):
                return None
            cleanup.callback(_TAKEN.release)
            if connection.api.simulation.isLoaded():
                return None
            cleanup.callback(connection._unload)
            connection._cleanup = cleanup
            with connection.explained():
                connection.api.start(["sumo", *options, "--error-log", str(log)])
                connection._driver = Driver(connection.api)
            connection._cleanup = cleanup.pop_all()
        return connection

    def __init__(self, log: Path) -> None:
        try:
            with redirect_stdout(sys.stderr):  # it prints a warning if pyarrow is installed
                import libsumo
        except ImportError as error:
            raise RunError(f"cannot load libsumo: {complaint(str(error)) or error}") from None
        self.api, self.Refusal, self._log = libsumo, libsumo.TraCIException, log
        self._cleanup: ExitStack
        self._driver: Driver

    def begin(self, plan: Plan) -> None:
        self._driver.begin(plan)

    def next_step(self) -> Step:
        return self._driver.step()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (self.Refusal, self.api.FatalTraCIError) as error:
            self.close()  # which frees libsumo for another run, and flushes its log
            raise stopped(self._log, error) from None

    def close(self) -> None:
        self._cleanup.close()

    def _unload(self) -> None:
        if self.api.simulation.isLoaded():
            self.api.close()
