"""SUMO's API in two forms: over a TraCI socket to a child process, or inside this process."""

import socket
import struct
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout, suppress
from itertools import chain
from operator import add
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Any, Protocol

import numpy as np
import traci

from vectwin.bridge.children import Children
from vectwin.bridge.traffic.traci_step import (
    SIMULATION_VARIABLES,
    VEHICLE_VARIABLES,
    Changes,
    read_step,
    request_step,
)
from vectwin.sumo_scenarios.sumo_binaries import complaint, environment, program
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.errors import RunError


class SumoConnection(Protocol):
    api: Any
    Refusal: type[Exception]
    """What `api` raises for a command that SUMO rejects."""

    def begin_step(self) -> None:
        """`api` must be left alone from here until `end_step`."""

    def end_step(self) -> Changes: ...

    def watch(self, vehicle: str) -> None:
        """Announce that `read` will ask for this vehicle."""

    def read(self, vehicles: Sequence[str]) -> tuple[Floats, Floats]:
        """Positions [2 N] and speeds [N]. Both are hugely negative off the road."""

    def explained(self) -> AbstractContextManager[None]:
        """A context in which SUMO's failures become a `RunError` with their cause."""

    def close(self) -> None: ...


class TraciConnection:
    """Reads by subscription, which spares a round trip per vehicle."""

    # Importing libsumo replaces the class in `traci.exceptions`, but not this one.
    Refusal: type[Exception] = traci.connection.TraCIException

    def __init__(
        self, options: list[str], folder: Path, children: Children, gui: bool, timeout_s: float
    ) -> None:
        self._children, self._timeout_s = children, timeout_s
        self._start([program("sumo-gui" if gui else "sumo"), *options], folder / "sumo.log")
        if not gui:  # where the user may pause for as long as they like
            limit = struct.pack("ll", int(timeout_s), int(timeout_s % 1 * 1e6))
            self.api._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)
        with self.explained():
            self.api.simulation.subscribe(SIMULATION_VARIABLES)

    def _start(self, command: list[str], log: Path, tries: int = 3) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._child = self._children.start(
            "SUMO", [*command, "--remote-port", str(port)], environment(), log
        )
        deadline = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            with suppress(traci.connection.FatalTraCIError):
                self.api: Any = traci.connect(port, numRetries=0, host="127.0.0.1")
                return None
            try:
                self._children.check()
            except RunError as error:
                if tries == 1 or "Address already in use" not in str(error):
                    raise
                self._children.end(self._child)  # another run took the port first
                return self._start(command, log, tries - 1)
            time.sleep(0.005)
        raise RunError(f"SUMO did not open its port within {self._timeout_s:g} s")

    def begin_step(self) -> None:
        request_step(self.api._socket)

    def end_step(self) -> Changes:
        changes, self._latest = read_step(self.api._socket)
        return changes

    def watch(self, vehicle: str) -> None:
        self.api.vehicle.subscribe(vehicle, VEHICLE_VARIABLES)
        (x, y), speed = self.api.vehicle.getSubscriptionResults(vehicle).values()
        self.api.vehicle.getAllSubscriptionResults().clear()
        self._latest[vehicle.encode()] = struct.pack("!3d", x, y, speed)

    def read(self, vehicles: Sequence[str]) -> tuple[Floats, Floats]:
        packed = b"".join(map(self._latest.__getitem__, map(str.encode, vehicles)))
        rows = np.frombuffer(packed, ">f8").reshape(-1, 3)
        return rows[:, :2].astype(float).ravel(), rows[:, 2].astype(float)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except self.Refusal as error:
            raise RunError(f"SUMO refused a command: {error}") from None
        except traci.connection.FatalTraCIError, ConnectionError, BlockingIOError:
            with suppress(TimeoutExpired):
                self._child.process.wait(1)
            self._child.check()
            raise RunError(f"SUMO did not answer within {self._timeout_s:g} s") from None

    def close(self) -> None:
        self._children.end(self._child)
        if self.api._socket:
            self.api._socket.close()


class LibsumoConnection:
    """Reads with plain getters, which are quicker than subscriptions when there is no socket."""

    def __init__(self, options: list[str], folder: Path) -> None:
        try:
            with redirect_stdout(sys.stderr):  # it prints a warning if pyarrow is installed
                import libsumo
        except ImportError as error:
            raise RunError(f"cannot load libsumo: {complaint(str(error)) or error}") from None
        if libsumo.simulation.isLoaded():
            raise RunError("libsumo runs one simulation per process; use --sumo traci for a second")
        self.api: Any = libsumo
        self.Refusal: type[Exception] = libsumo.TraCIException
        self._log = folder / "sumo.log"
        with self.explained():
            libsumo.start(["sumo", *options, "--error-log", str(self._log)])

    def begin_step(self) -> None:
        pass

    def end_step(self) -> Changes:
        simulation = self.api.simulation
        simulation.step()
        return Changes(
            simulation.getDepartedIDList(),
            simulation.getArrivedIDList(),
            simulation.getStartingTeleportNumber(),
        )

    def watch(self, vehicle: str) -> None:
        pass

    def read(self, vehicles: Sequence[str]) -> tuple[Floats, Floats]:
        getters = self.api._libsumo  # without their wrappers, which take a quarter of the time
        positions = map(getters.vehicle_getPosition, vehicles)
        speeds = map(getters.vehicle_getSpeed, vehicles)
        # In one pass, so that SUMO still has each vehicle in the CPU's cache for its speed.
        values = chain.from_iterable(map(add, positions, zip(speeds), strict=True))
        rows = np.fromiter(values, float, 3 * len(vehicles)).reshape(-1, 3)
        return rows[:, :2].flatten(), rows[:, 2].copy()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (self.Refusal, self.api.FatalTraCIError) as error:
            self.close()  # which frees libsumo for another run, and flushes its log
            logged = self._log.read_text(errors="replace") if self._log.exists() else ""
            raise RunError(f"SUMO stopped: {complaint(logged) or error}") from None

    def close(self) -> None:
        if self.api.simulation.isLoaded():
            self.api.close()
