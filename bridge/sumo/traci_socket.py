"""The `sumo` or `sumo-gui` program, behind its TraCI socket."""

import socket
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Any

import numpy as np
import traci

from vectwin.bridge.children import Children
from vectwin.bridge.sumo.connection import SumoConnection
from vectwin.bridge.sumo.driver import Changes, Driver, Plan, Step
from vectwin.bridge.sumo.traci_step import (
    SIMULATION_VARIABLES,
    VEHICLE_VARIABLES,
    read_step,
    request_step,
)
from vectwin.sumo_scenarios.sumo_binaries import environment, program
from vectwin.twin.runtime.errors import RunError


class TraciConnection(SumoConnection):
    # Importing libsumo replaces the class in `traci.exceptions`, but not this one.
    Refusal: type[Exception] = traci.connection.TraCIException

    def __init__(
        self, options: list[str], log: Path, children: Children, timeout_s: float, gui: bool
    ) -> None:
        self._children, self._timeout_s = children, timeout_s
        self._start([program("sumo-gui" if gui else "sumo"), *options], log)
        if not gui:  # where the user may pause for as long as they like
            limit = struct.pack("ll", int(timeout_s), int(timeout_s % 1 * 1e6))
            self.api._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)
        with self.explained():
            self._driver = _SubscribingDriver(self.api)

    def _start(self, command: list[str], log: Path, tries: int = 3) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._child = self._children.start(
            "SUMO", [*command, "--remote-port", str(port)], environment(), log
        )
        deadline = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline:
            with suppress(traci.connection.FatalTraCIError):
                self.api = traci.connect(port, numRetries=0, host="127.0.0.1")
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

    def begin(self, plan: Plan) -> None:
        self._driver.begin(plan)
        request_step(self.api._socket)

    def next_step(self) -> Step:
        step = self._driver.step()
        if not step.last:
            request_step(self.api._socket)
        return step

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


class _SubscribingDriver(Driver):
    """Reads by subscription, which spares a round trip per vehicle."""

    def __init__(self, api: Any) -> None:
        super().__init__(api)
        api.simulation.subscribe(SIMULATION_VARIABLES)
        self._subscribed: Sequence[str] = ()
        self._keys: list[bytes] = []

    def _advance(self) -> Changes:
        changes, self._latest = read_step(self._api._socket)
        return changes

    def _read(self, vehicles: Sequence[str]) -> bytes:
        if vehicles is not self._subscribed:
            self._subscribed, self._keys = vehicles, list(map(str.encode, vehicles))
            self._subscribe()
        packed = b"".join(map(self._latest.__getitem__, self._keys))
        return np.frombuffer(packed, ">f8").astype(float).tobytes()

    def _subscribe(self) -> None:
        vehicle = self._api.vehicle
        for key in self._latest.keys() - self._keys:
            vehicle.unsubscribe(key.decode())
        for key in self._keys:
            if key not in self._latest:
                vehicle.subscribe(key.decode(), VEHICLE_VARIABLES)
                (x, y), speed = vehicle.getSubscriptionResults(key.decode()).values()
                self._latest[key] = struct.pack("!3d", x, y, speed)
        vehicle.getAllSubscriptionResults().clear()
