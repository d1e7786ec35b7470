"""Traffic as one frame per slot, from any source that samples it at its own pace."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, Protocol

import numpy as np

from vectwin.sumo_scenarios.maps.tunnels import Tunnels
from vectwin.sumo_scenarios.traffic.gaps import FASTEST_MPS
from vectwin.twin.formats import NOBODY, VEHICLE_SAMPLE
from vectwin.twin.radio.pathloss import CAR_HEIGHT_M, TALL_HEIGHT_M
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows, grown
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.jit import kernel


class Sample(NamedTuple):
    time_ms: float  # from the first counted slot
    seats: Rows  # VEHICLE_SAMPLE


class Trip(NamedTuple):
    vehicle: str
    connected: bool
    arrived_s: float  # from the first counted slot
    duration_s: float


class Route(NamedTuple):
    edges: Ints  # all of it, with the part already driven
    destinations: Ints  # as in `Tour`
    steerable: bool
    at: int  # the place in `edges` of the one that the vehicle is on
    position: tuple[float, float]
    cruising: bool


class SteerableTraffic(Protocol):
    """Traffic that is simulated as the run goes. It can be a step ahead of the slot's frame."""

    names: list[str]

    def run_ahead(self, slot: float) -> None:
        """Let it work towards `slot` at once. Until that frame is read, nothing may steer it."""

    def is_under_way(self, name: str) -> bool: ...

    def closed_edges(self) -> Bools | None:
        """[E], or nothing in a run without closures."""

    def routes(self, names: Sequence[str]) -> dict[str, Route]:
        """Of those that have not just arrived, parked or been teleported."""

    def set_route(self, name: str, old: Ints, new: Ints, destinations: Ints) -> bool:
        """Replace the `edges` of a vehicle's `Route`. Returns False if it is too late for that."""


class TrafficSource(Protocol):
    names: list[str]
    """Of the vehicles, by their numbers."""
    teleports: int
    trips: list[Trip]
    """Those that have ended since the list was last emptied, or that a replay will see end."""

    @property
    def steering(self) -> SteerableTraffic | None:
        """A trace has none."""

    def samples(self) -> Iterator[Sample]:
        """In order of time, until the traffic ends. The first is not later than 0."""

    def explain_absence(self, counted_s: float) -> str:
        """When it has vehicles, for a run that counted this long and met none."""

    def close(self) -> None: ...


def start_ms(slot: float, slot_s: float) -> float:
    """When a slot begins. To the nanosecond, so that a slot that begins with a step meets it."""
    return round(slot * (1000 * slot_s), 6)


def frames(traffic: TrafficSource, slot_s: float) -> Iterator[Rows]:
    """Each slot's VEHICLE_SAMPLE rows. Between samples, vehicles move in straight lines."""
    slot, time_ms, before = 0, 0.0, None
    for after in traffic.samples():
        before = before or after
        while time_ms <= after.time_ms:
            span_ms = after.time_ms - before.time_ms
            share = 1 - (after.time_ms - time_ms) / span_ms if span_ms else 1.0
            yield _blend(before.seats, after.seats, share, FASTEST_MPS * span_ms / 1000)
            slot += 1
            time_ms = start_ms(slot, slot_s)
        before = after


def through_tunnels(frames: Iterator[Rows], tunnels: Tunnels) -> Iterator[Rows]:
    """The same frames, which now say who is underground."""
    keys = np.zeros(0, np.int64)
    for frame in frames:
        points = np.column_stack([frame["x"], frame["y"]])
        frame["underground"] = tunnels.underground(points, np.isin(frame["key"], keys))
        keys = frame["key"][frame["underground"]]
        yield frame


@kernel
def _blend(before: Rows, after: Rows, share: float, farthest_m: float) -> Rows:
    frame = (after if share == 1 else before).copy()
    for number in range(len(frame)):
        seat, then = frame[number], after[number]
        if seat.key == then.key and math.hypot(then.x - seat.x, then.y - seat.y) <= farthest_m:
            seat.x += share * (then.x - seat.x)
            seat.y += share * (then.y - seat.y)
            seat.speed_mps += share * (then.speed_mps - seat.speed_mps)
        # The one rounding, after which no source can differ from another in the last digits.
        seat.x, seat.y = np.rint(seat.x * 100) / 100, np.rint(seat.y * 100) / 100
        seat.speed_mps = np.rint(seat.speed_mps * 100) / 100
    return frame


class RowAllocator:
    """Gives each connected vehicle a number, a key and the lowest free seat."""

    def __init__(self, seed: int, penetration: float) -> None:
        self.names: list[str] = []
        self.seated: dict[str, int] = {}
        self._seed, self._penetration = seed, penetration
        self._seats: Rows = np.zeros(0, VEHICLE_SAMPLE)
        self._free: list[int] = []
        self._numbers: dict[str, int] = {}
        self._expected: Sequence[str] = ()
        self._order: Ints | None = None

    def is_connected(self, name: str) -> bool:
        return key_of(self._seed, f"connected/{name}") / 2**63 < self._penetration

    def join(self, name: str, tall: bool) -> None:
        if not self._free:
            self._free = list(range(len(self._seats), int(1.25 * len(self._seats)) + 1))
            self._seats = grown(self._seats, self._free[-1] + 1)
        seat = self.seated[name] = heapq.heappop(self._free)
        height_m = TALL_HEIGHT_M if tall else CAR_HEIGHT_M
        number = self._numbers.setdefault(name, len(self.names))  # kept if it comes back
        if number == len(self.names):
            self.names.append(name)
        self._seats[seat] = (key_of(self._seed, name), 0, 0, 0, height_m, number, False)
        self._order = None

    def leave(self, name: str) -> None:
        if name in self.seated:
            heapq.heappush(self._free, self.seated.pop(name))
            self._order = None

    def expect(self, vehicles: Sequence[str]) -> None:
        """Say whose rows `fill` gets from now on. It skips those that have no seat."""
        self._expected, self._order = vehicles, None

    def fill(self, rows: Floats) -> Rows:
        """VEHICLE_SAMPLE rows by seat, from [N, 3] x, y and speed."""
        if self._order is None:
            seats = map(self.seated.get, self._expected, repeat(NOBODY))
            self._order = np.fromiter(seats, np.int64, len(self._expected))
        return _fill(self._seats, self._order, rows)


@kernel
def _fill(blank: Rows, order: Ints, rows: Floats) -> Rows:
    seats = np.zeros(len(blank), VEHICLE_SAMPLE)
    for i, number in enumerate(order):
        if number != NOBODY and rows[i, 0] > -1e9:  # SUMO puts a teleporting vehicle at -2^30
            seats[number] = blank[number]
            seat = seats[number]
            seat.x, seat.y, seat.speed_mps = rows[i, 0], rows[i, 1], rows[i, 2]
    return seats
