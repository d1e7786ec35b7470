"""The motor vehicles of a floating-car file, checked and placed on a map."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.sizes import FARTHEST_M, MAX_VEHICLES
from vectwin.sumo_scenarios.traffic.departures import seconds
from vectwin.sumo_scenarios.traffic.fcd_files import Record, timesteps
from vectwin.sumo_scenarios.traffic.gaps import Snapshot, fill_gaps
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle
from vectwin.sumo_scenarios.xml_stream import children
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.errors import InputError

MAX_SPEED_MPS = 200.0
CHECKED_POSITIONS = 5000
ON_ROAD_M, ON_ROAD_SHARE = 15.0, 0.8
"""A trace belongs to a map if this share of its first positions is this near to a road."""
LANE_WIDTH_M = 3.2  # SUMO's default
HALTING_MPS = 0.1  # as SUMO has it
KERB_M = 0.5
"""A vehicle that stands this far outside its lane is parked."""
ON_LANE_SHARE = 0.99
"""Unless fewer of the moving vehicles are inside theirs: then the lanes are not the trace's."""


class _Reports(NamedTuple):
    snapshot: Snapshot
    lanes: list[str]  # of each row, or empty


def is_possible(rows: Floats) -> bool:
    """Of [N, 3] x, y and speed."""
    limits = FARTHEST_M, FARTHEST_M, MAX_SPEED_MPS
    return bool((np.abs(rows) <= limits).all() and (rows[:, 2] >= 0).all())


class FloatingCars:
    """What `sumo --fcd-output` wrote, in x and y or in longitude and latitude."""

    def __init__(self, path: Path, city: Map) -> None:
        if not path.is_file():
            raise InputError(f"traffic.trace: {path} does not exist")
        self._path, self._map = path, city
        self._in_degrees = self._is_in_degrees()
        self._is_beside = lru_cache(maxsize=2 * MAX_VEHICLES)(self._is_outside_lane)

    def snapshots(self) -> Iterator[Snapshot]:
        """At each of the file's times all that are in the traffic, whether they report or not."""
        return fill_gaps(map(self._with_parking, self._placed()))

    def span_s(self) -> tuple[float, float]:
        """The first and the last time at which a vehicle reports."""
        times_ms = [snapshot.time_ms for snapshot, _ in self._read() if snapshot.kinds]
        return times_ms[0] / 1000, times_ms[-1] / 1000

    def _read(self) -> Iterator[_Reports]:
        last_ms = -math.inf
        for time, vehicles in timesteps(self._path):
            try:
                reports = _reports(time, vehicles)
            except KeyError as error:
                raise InputError(
                    f"{self._path}: at time {time}, {error} is missing; "
                    "each vehicle needs id, x, y and speed"
                ) from None
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"{self._path}: at time {time}: {error}") from None
            if (time_ms := reports.snapshot.time_ms) <= last_ms:
                raise InputError(
                    f"{self._path}: time does not advance at {time_ms / 1000} s; "
                    "a trace must be in order of time"
                )
            last_ms = time_ms
            yield reports

    def _placed(self) -> Iterator[_Reports]:
        for reports in self._read():
            time_ms, _, rows = reports.snapshot
            if self._in_degrees:
                rows[:, :2] = self._map.from_lonlat(rows[:, :2])
                if not np.isfinite(rows).all():
                    raise InputError(
                        f"{self._path}: at {time_ms / 1000} s, a vehicle is not on Earth"
                    )
            yield reports

    def _with_parking(self, reports: _Reports) -> tuple[Snapshot, set[str]]:
        """The file does not say who is parked, but SUMO puts those beside their lane."""
        (_, kinds, rows), lanes = reports
        names = list(kinds)
        standing = (i for i in np.flatnonzero(rows[:, 2] < HALTING_MPS) if lanes[i])
        parked = {names[i] for i in standing if self._is_beside(lanes[i], *rows[i, :2])}
        return reports.snapshot, parked if parked and self._keeps_to_lanes else set()

    def _is_outside_lane(self, lane: str, x: float, y: float) -> bool:
        if lane not in self._lanes:
            return False
        shape, width_m = self._lanes[lane]
        line = shapely.linestrings([[*map(float, at.split(",")[:2])] for at in shape.split()])
        return bool(shapely.distance(line, shapely.points(x, y)) > width_m / 2 + KERB_M)

    @cached_property
    def _lanes(self) -> dict[str, tuple[str, float]]:
        """The shape and the width of each, outside the junctions."""
        edges = (edge for edge in children(self._map.net) if edge.get("function") != "internal")
        return {
            lane.attrib["id"]: (lane.attrib["shape"], float(lane.get("width", LANE_WIDTH_M)))
            for edge in edges
            for lane in edge.iter("lane")
            if " " in lane.get("shape", "").strip()
        }

    @cached_property
    def _keeps_to_lanes(self) -> bool:
        outside = (
            self._is_outside_lane(lane, x, y)
            for snapshot, lanes in self._placed()
            for lane, (x, y, speed_mps) in zip(lanes, snapshot.rows, strict=True)
            if speed_mps >= HALTING_MPS
        )
        checked = list(islice(outside, CHECKED_POSITIONS))
        return sum(checked) <= (1 - ON_LANE_SHARE) * len(checked)

    def _is_in_degrees(self) -> bool:
        """The file does not say. Most networks start at 0, 0, so only the roads can tell."""
        positions = (row[:2] for snapshot, _ in self._read() for row in snapshot.rows)
        points = np.array(list(islice(positions, CHECKED_POSITIONS)))
        if not len(points):
            raise InputError(f"{self._path} holds no motor vehicles")
        may_be = self._map.info.projection and np.abs(points).max() <= 180
        if may_be and self._on_roads(self._map.from_lonlat(points)):
            return True
        # Read as metres, a city's worth of degrees is one spot, which may well be on a road.
        is_one_spot = np.abs(points).max() <= 180 and 0 < np.ptp(points, axis=0).max() < 1
        if self._on_roads(points) and not is_one_spot:
            return False
        raise InputError(
            f"the vehicles in {self._path} are not on the roads of map '{self._map.info.name}'; "
            "give --map the network that they drove on"
        )

    def _on_roads(self, points: Floats) -> bool:
        roads = shapely.STRtree(self._map.roads.lines)
        near, _ = roads.query(shapely.points(points), "dwithin", ON_ROAD_M)
        return len(np.unique(near)) >= ON_ROAD_SHARE * len(points)


def _reports(time: str, vehicles: Iterable[Record]) -> _Reports:
    motors = (vehicle for vehicle in vehicles if is_motor_vehicle(vehicle.get("type") or ""))
    listed = {str(vehicle["id"]): vehicle for vehicle in islice(motors, MAX_VEHICLES + 1)}
    if len(listed) > MAX_VEHICLES:
        raise ValueError(f"there are more than the {MAX_VEHICLES:,} vehicles allowed")
    values = [float(vehicle[key]) for vehicle in listed.values() for key in ("x", "y", "speed")]
    rows = np.array(values).reshape(-1, 3)
    if not is_possible(rows):
        raise ValueError(f"x and y must be places, and speed from 0 to {MAX_SPEED_MPS:g} m/s")
    kinds = {name: vehicle.get("type") or "" for name, vehicle in listed.items()}
    lanes = [vehicle.get("lane") or "" for vehicle in listed.values()]
    return _Reports(Snapshot(round(1000 * seconds(time)), kinds, rows), lanes)
