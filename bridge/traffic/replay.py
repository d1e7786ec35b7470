"""Traffic that was recorded: the tracks of an earlier run, or SUMO's floating-car data."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl
import shapely

from vectwin.bridge.recording.run_folder import read_manifest, read_settings
from vectwin.bridge.traffic.source import SLOT_MS, RowAllocator, Sample, Trip
from vectwin.sumo_scenarios.maps.sizes import FARTHEST_M, MAX_VEHICLES
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle, is_tall
from vectwin.sumo_scenarios.xml_stream import children, root_of
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import slots_in

_BLOCK = 200  # samples that are unpacked at once
MAX_SEATS = 2 * MAX_VEHICLES  # a run keeps some spare
MAX_PART_ROWS = 20_000_000
MAX_SPEED_MPS = 200.0
_MEASURES = ("x", "y", "speed_mps", "height_m")
CHECKED_POSITIONS = 5000
ON_ROAD_M, ON_ROAD_SHARE = 15.0, 0.8
"""A trace belongs to a map if this share of its first positions is this near to a road."""


class RunTrace:
    """Exactly the run's traffic if it tracked every slot; otherwise straight lines in between."""

    steering = None

    def __init__(self, folder: Path, scenario: Scenario) -> None:
        if read_manifest(folder).map_digest != scenario.map.digest:
            raise InputError(f"{folder} was not recorded on map '{scenario.map.info.name}'")
        self.names: list[str] = []
        self.teleports = 0
        self.trips: list[Trip] = []
        self._folder, self._seed = folder, scenario.settings.seed
        self._every = slots_in(read_settings(folder).record.track_every_s)
        self._numbers: dict[str, int] = {}
        self._seats = 0

    def samples(self) -> Iterator[Sample]:
        last = -1
        for part in sorted((self._folder / "slots").glob("*.parquet")):
            slots = _read_part(part, slot=pl.Int64, teleports=pl.Int64)
            slots = slots.filter(pl.col("slot") % self._every == 0)
            if (np.diff(slots["slot"].to_numpy(), prepend=last) <= 0).any():
                raise InputError(f"{part} is damaged: its slots are out of order")
            path = self._folder / "tracks" / part.name
            tracks = _read_tracks(path, slots["slot"]) if path.exists() else None
            for block in slots.iter_slices(_BLOCK):
                seats = self._unpack(tracks, block["slot"].to_numpy())
                for row, (last, teleports) in enumerate(block.iter_rows()):
                    self.teleports = teleports
                    yield Sample(last * SLOT_MS, seats[row])
        if last < 0:
            raise InputError(f"{self._folder} has no tracks to replay")

    def _unpack(self, tracks: pl.DataFrame | None, slots: Ints) -> Rows:
        """[slot, seat] VEHICLE_SAMPLE rows."""
        if tracks is None:
            return np.zeros((len(slots), self._seats), VEHICLE_SAMPLE)
        first, end = tracks["slot"].search_sorted(pl.Series([slots[0], slots[-1] + 1]))
        rows = tracks[first:end]
        present = rows["vehicle"].unique(maintain_order=True).to_list()
        for name in present:
            if self._numbers.setdefault(name, len(self.names)) == len(self.names):
                self.names.append(name)
        which = rows["vehicle"].cast(pl.Enum(present)).to_physical().to_numpy()
        at = np.searchsorted(slots, rows["slot"].to_numpy()), rows["seat"].to_numpy()
        self._seats = max(self._seats, int(at[1].max(initial=-1)) + 1)
        seats = np.zeros((len(slots), self._seats), VEHICLE_SAMPLE)
        seats["key"][at] = np.array([key_of(self._seed, name) for name in present])[which]
        seats["vehicle"][at] = np.array([self._numbers[name] for name in present])[which]
        for field in _MEASURES:
            seats[field][at] = rows[field].to_numpy()
        return seats

    def explain_absence(self, counted_s: float) -> str:
        return f"the tracks in {self._folder.name} have none in their first {counted_s:g} s"

    def close(self) -> None:
        pass


def _read_part(path: Path, **columns: type[pl.DataType]) -> pl.DataFrame:
    try:
        part = pl.scan_parquet(path, glob=False)
        if part.select(pl.len()).collect().item() > MAX_PART_ROWS:
            raise InputError(f"{path} is damaged: it has over {MAX_PART_ROWS:,} rows")
        table = part.select(pl.col(name).cast(kind) for name, kind in columns.items()).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from None
    if any(column.has_nulls() for column in table):
        raise InputError(f"{path} is damaged: values are missing")
    return table


def _read_tracks(path: Path, slots: pl.Series) -> pl.DataFrame:
    measures = dict.fromkeys(_MEASURES, pl.Float64)
    tracks = _read_part(path, slot=pl.Int64, seat=pl.Int64, vehicle=pl.String, **measures)
    sound = (
        tracks["slot"].is_sorted()
        and tracks["slot"].is_in(slots.implode()).all()
        and tracks["seat"].is_between(0, MAX_SEATS).all()
        and tracks["height_m"].is_between(1, 10).all()
        and _is_possible(tracks["x", "y", "speed_mps"].to_numpy())
    )
    if not sound:
        raise InputError(f"{path} is damaged: it holds an impossible slot, seat, place or speed")
    return tracks


def _is_possible(table: Floats) -> bool:
    """Of [N, 3] x, y and speed."""
    limits = FARTHEST_M, FARTHEST_M, MAX_SPEED_MPS
    return bool((np.abs(table) <= limits).all() and (table[:, 2] >= 0).all())


class _Step(NamedTuple):
    time_ms: int
    kinds: dict[str, str]  # by name, in the order of `table`
    table: Floats  # [N, 3] x, y and speed


class FloatingCarTrace:
    """What `sumo --fcd-output` wrote, in x and y or in longitude and latitude."""

    steering = None

    def __init__(self, path: Path, scenario: Scenario) -> None:
        if not path.is_file():
            raise InputError(f"traffic.trace: {path} does not exist")
        if (root := root_of(path).tag) != "fcd-export":
            raise InputError(f"{path} is not SUMO floating-car data: it holds <{root}>")
        self._path, self._map, self._traffic = path, scenario.map, scenario.settings.traffic
        self._seating = RowAllocator(scenario.settings.seed, self._traffic.penetration)
        self.names, self.teleports = self._seating.names, 0
        self.trips: list[Trip] = []
        self._in_degrees = self._is_in_degrees()

    def samples(self) -> Iterator[Sample]:
        start_ms, last = None, None
        for step in self._steps():
            if start_ms is None:
                start_ms = step.time_ms + round(1000 * self._traffic.warm_up_s)
            if last and step.time_ms - start_ms <= last.time_ms:
                raise InputError(f"{self._path}: time does not advance at {step.time_ms / 1000} s")
            last = Sample(step.time_ms - start_ms, self._seats(step))
            yield last
        if not last or last.time_ms < 0:
            raise InputError(
                f"{self._path} ends within traffic.warm_up_s ({self._traffic.warm_up_s:g} s)"
            )

    def explain_absence(self, counted_s: float) -> str:
        return f"{self._path.name} has none in the {counted_s:g} s after its warm-up"

    def close(self) -> None:
        pass

    def _steps(self) -> Iterator[_Step]:
        for element in children(self._path):
            if element.tag != "timestep":
                continue
            try:
                yield _read_step(element)
            except KeyError as error:
                raise InputError(
                    f"{self._path}: at time {element.get('time')}, {error} is missing; "
                    "each vehicle needs id, x, y and speed"
                ) from None
            except (ValueError, OverflowError) as error:
                raise InputError(f"{self._path}: at time {element.get('time')}: {error}") from None

    def _seats(self, step: _Step) -> Rows:
        allocator, rows = self._seating, {name: row for row, name in enumerate(step.kinds)}
        for name in [name for name in allocator.seated if name not in rows]:
            allocator.leave(name)
        for name, kind in step.kinds.items():
            if name not in allocator.seated and allocator.is_connected(name):
                allocator.join(name, tall=is_tall(kind))
        table = step.table[[rows[name] for name in allocator.seated]]
        points = self._map.from_lonlat(table[:, :2]) if self._in_degrees else table[:, :2]
        if not np.isfinite(points).all():
            raise InputError(f"{self._path}: at {step.time_ms / 1000} s, a vehicle is not on Earth")
        allocator.expect(list(allocator.seated))
        return allocator.fill(np.column_stack([points, table[:, 2]]))

    def _is_in_degrees(self) -> bool:
        """The file does not say. Most networks start at 0, 0, so only the roads can tell."""
        positions = (row[:2] for step in self._steps() for row in step.table)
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


def _read_step(element: Element) -> _Step:
    listed = {vehicle.attrib["id"]: vehicle.attrib for vehicle in element.iter("vehicle")}
    kinds = {name: vehicle.get("type", "") for name, vehicle in listed.items()}
    kinds = {name: kind for name, kind in kinds.items() if is_motor_vehicle(kind)}
    rows = [[float(listed[name][key]) for key in ("x", "y", "speed")] for name in kinds]
    table = np.array(rows).reshape(-1, 3)
    if len(table) > MAX_VEHICLES:
        raise ValueError(f"there are {len(table):,} vehicles and the limit is {MAX_VEHICLES:,}")
    if not _is_possible(table):
        raise ValueError(f"x and y must be places, and speed from 0 to {MAX_SPEED_MPS:g} m/s")
    return _Step(round(1000 * _seconds(element.attrib["time"])), kinds, table)


def _seconds(time: str) -> float:
    """From seconds, or from the [days:]hours:minutes:seconds of `--human-readable-time`."""
    parts = reversed(time.split(":"))
    return sum(
        unit_s * float(part) for unit_s, part in zip((1, 60, 3600, 86400), parts, strict=False)
    )
