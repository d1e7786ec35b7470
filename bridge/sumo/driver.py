"""Steps SUMO and reads its vehicles, by the same TraCI calls on every connection.

This also runs in SUMO's private process, which starts quickly because it imports nothing heavy.
"""

import struct
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import msgspec

ROW = struct.Struct("3d")
"""A vehicle's x, y and speed. SUMO gives a teleporting vehicle hugely negative ones."""
_PARKING = 1  # among a stop's flags


class Departure(NamedTuple):
    vehicle: str
    type: str
    edges: list[str]
    options: dict[str, str]  # of `vehicle.add`


class Plan(msgspec.Struct, array_like=True, tag=True):
    """What SUMO can do without hearing from the bridge again."""

    departures: list[Departure]
    unconnected: list[str]  # vehicles that need not be read any more
    steps: int
    stop_at_arrival: bool
    read: bool


class Newcomer(NamedTuple):
    vehicle_class: str
    driven_s: float  # above 0 for a vehicle of a saved state


class Step(msgspec.Struct, array_like=True, tag=True):
    time_s: float  # on SUMO's clock
    departed: dict[str, Newcomer]
    arrived: tuple[str, ...]
    parked: tuple[str, ...]
    unparked: tuple[str, ...]
    teleports: int
    vehicles: tuple[str, ...] | None  # whose rows these are, unless they are the last step's
    rows: bytes  # ROW
    last: bool  # of its plan


class Changes(NamedTuple):
    departed: tuple[str, ...]
    arrived: tuple[str, ...]
    parking: tuple[str, ...]
    unparking: tuple[str, ...]
    teleports: int


class Driver:
    """Over libsumo, where plain getters are quicker than subscriptions."""

    def __init__(self, api: Any) -> None:
        self._api, vehicle = api, api.vehicle
        self._mesoscopic = api.simulation.getOption("mesosim") == "true"
        self._time_ms = round(1000 * api.simulation.getTime())
        self._step_ms = round(1000 * api.simulation.getDeltaT())
        # SUMO reports no departure for the vehicles of a saved state.
        loaded = dict.fromkeys([*vehicle.getIDList(), *vehicle.getTeleportingIDList()])
        self._loaded = {
            name: self._newcomer(name, self._time_ms / 1000 - vehicle.getDeparture(name))
            for name in loaded
        }
        self._wanted = loaded
        self._parked = set(filter(self._is_parked, loaded))
        self._leaving: set[str] = set()
        self._told_parked: set[str] = set()
        self._vehicles: tuple[str, ...] = ()
        self._stale = True  # whether `_vehicles` has yet to follow a change

    def begin(self, plan: Plan) -> None:
        self._plan, self._steps_left = plan, plan.steps
        for name, kind, edges, options in plan.departures:
            self._api.route.add(name, edges)
            self._api.vehicle.add(name, name, kind, **options)
        # A mesoscopic position depends on when its edge was last read, so there all are read.
        if not self._mesoscopic:
            self._forget(plan.unconnected)

    def step(self) -> Step:
        """The plan's next step."""
        plan, changes = self._plan, self._advance()
        time_s, self._time_ms = self._time_ms / 1000, self._time_ms + self._step_ms
        departed, self._loaded = self._loaded, {}
        for name in changes.departed:
            if name not in changes.arrived:
                departed[name], self._wanted[name] = self._newcomer(name, 0.0), None
                self._stale = True
        self._forget(changes.arrived)
        if changes.parking or changes.unparking or self._leaving:
            self._follow_parking(changes)
        vehicles, rows = self._reading() if plan.read else (None, b"")
        parked: tuple[str, ...] = ()
        unparked: tuple[str, ...] = ()
        if self._parked != self._told_parked:
            parked = tuple(sorted(self._parked - self._told_parked))
            unparked = tuple(sorted(self._told_parked - self._parked))
            self._told_parked = self._parked.copy()
        self._steps_left -= 1
        last = not self._steps_left or (plan.stop_at_arrival and bool(changes.arrived))
        arrived, teleports = changes.arrived, changes.teleports
        return Step(time_s, departed, arrived, parked, unparked, teleports, vehicles, rows, last)

    def _newcomer(self, name: str, driven_s: float) -> Newcomer:
        return Newcomer(self._api.vehicle.getVehicleClass(name), driven_s)

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._wanted.pop(name, None)
            self._parked.discard(name)
            self._stale = True

    def _follow_parking(self, changes: Changes) -> None:
        """SUMO announces the end of parking a step before the stop ends."""
        self._parked.update(self._wanted.keys() & changes.parking)
        leaving = self._parked & {*self._leaving, *changes.unparking}
        self._leaving = set(filter(self._is_parked, leaving))
        self._parked -= leaving - self._leaving
        self._stale = True

    def _is_parked(self, name: str) -> bool:
        stops = self._api.vehicle.getStops(name, 1)
        return any(stop.stopFlags & _PARKING and stop.arrival >= 0 for stop in stops)

    def _reading(self) -> tuple[tuple[str, ...] | None, bytes]:
        changed, self._stale = self._stale, False
        if changed:
            skipped: Collection[str] = () if self._mesoscopic else self._parked
            self._vehicles = tuple(name for name in self._wanted if name not in skipped)
        rows = self._read(self._vehicles)
        if self._mesoscopic:  # which reports no parking
            read = zip(self._vehicles, ROW.iter_unpack(rows), strict=True)
            self._parked = {name for name, row in read if not row[2] and self._is_parked(name)}
        return self._vehicles if changed else None, rows

    def _advance(self) -> Changes:
        simulation = self._api.simulation
        simulation.step()
        return Changes(
            simulation.getDepartedIDList(),
            simulation.getArrivedIDList(),
            simulation.getParkingStartingVehiclesIDList(),
            simulation.getParkingEndingVehiclesIDList(),
            simulation.getStartingTeleportNumber(),
        )

    def _read(self, vehicles: Sequence[str]) -> bytes:
        getters = self._api._libsumo  # without their wrappers, which take a quarter of the time
        positions = map(getters.vehicle_getPosition, vehicles)
        speeds = map(getters.vehicle_getSpeed, vehicles)
        # In one pass, so that SUMO still has each vehicle in the CPU's cache for its speed.
        values = chain.from_iterable(map(add, positions, zip(speeds), strict=True))
        return struct.pack(f"{3 * len(vehicles)}d", *values)
