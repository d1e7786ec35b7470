"""A run's two controllers, and what passes between them."""

from typing import NamedTuple

from msgspec.structs import replace

from vectwin.bridge.connections.aggregator import Aggregator
from vectwin.bridge.connections.realtime import RealTimeConnection, WallClock
from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import VERSION, Done, EndEpisode, Model, Ready, Start, Update
from vectwin.bridge.wire_settings import to_wire
from vectwin.sumo_scenarios.scenario import Scenario


class Exchange(NamedTuple):
    updates: int  # that the agents made in the episode
    sent_bytes: int  # of weights, up and down


class Controllers:
    def __init__(
        self, offloading: Connection, station: Connection, clock: WallClock | None = None
    ) -> None:
        """The `clock` is that of their `RealTimeConnection`s, in a run that keeps real time."""
        self.clock = clock
        self.offloading, self.station, self._first = offloading, station, True
        self.aggregator: Aggregator | None = None

    def in_real_time(self, slot_s: float, timeout_s: float) -> Controllers:
        clock = WallClock(slot_s)
        offloading, station = (
            RealTimeConnection(connection, clock, timeout_s)
            for connection in (self.offloading, self.station)
        )
        return Controllers(offloading, station, clock)

    def start(
        self, scenario: Scenario, trainee: Connection | None = None, tables: bytes = b""
    ) -> None:
        """Let them get ready while the traffic warms up. `await_ready` takes their answers."""
        learns = trainee is self.offloading or scenario.settings.learn
        if self._first and learns and (plugin := scenario.plugin("aggregate")):
            self.aggregator = Aggregator(plugin)
        start = Start(
            VERSION,
            map_digest=scenario.map.digest,
            sites=scenario.sites.tobytes(),
            train=False,
            first=self._first,
            **to_wire(scenario.settings),
        )
        for connection, known in ((self.offloading, b""), (self.station, tables)):
            connection.send(replace(start, train=connection is trainee, tables=known))
        self._first = False

    def await_ready(self) -> Ready:
        """Returns what the two want."""
        station = self.station.receive(Ready)
        wants = {name: getattr(station, name) for name in ("wants_service", "wants_itineraries")}
        return replace(self.offloading.receive(Ready), **wants)

    def federate(self) -> Exchange:
        """End an episode: the agents' weights go to the base station, and their average back."""
        update = self.offloading.ask(EndEpisode(), Update)
        if not update.agents:
            return Exchange(update.updates, 0)
        aggregator = self.aggregator
        model = aggregator.merge(update) if aggregator else self.station.ask(update, Model)
        self.offloading.ask(model, Done)
        return Exchange(
            update.updates, len(update.weights) + len(update.agents) * len(model.weights)
        )
