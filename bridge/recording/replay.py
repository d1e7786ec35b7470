"""Traffic that was recorded: the tracks of an earlier run, or SUMO's floating-car data."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from vectwin.bridge.recording.run_folder import read_manifest, read_settings
from vectwin.bridge.traffic.source import RowAllocator, Sample, Trip, start_ms
from vectwin.sumo_scenarios.maps.sizes import MAX_VEHICLES
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.floating_cars import FloatingCars, is_possible
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_tall
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError

_BLOCK = 200  # samples that are unpacked at once
MAX_SEATS = 2 * MAX_VEHICLES  # a run keeps some spare
MAX_PART_ROWS = 20_000_000
_MEASURES = ("x", "y", "speed_mps", "height_m")


class RunTrace:
    """Exactly the run's traffic if it tracked every slot; otherwise straight lines in between."""

    steering = None

    def __init__(self, folder: Path, scenario: Scenario) -> None:
        if read_manifest(folder).map_digest != scenario.map.digest:
            raise InputError(f"{folder} was not recorded on map '{scenario.map.info.name}'")
        self.names: list[str] = []
        self.teleports = 0
        columns = dict(zip(Trip._fields, (pl.String, pl.Boolean, *[pl.Float64] * 2), strict=True))
        parts = (_read_part(part, **columns) for part in sorted(folder.glob("trips/*.parquet")))
        self.trips = [Trip(*row) for part in parts for row in part.rows()]
        self._folder, self._seed = folder, scenario.settings.seed
        recorded = read_settings(folder)
        self._slot_s, self._every = recorded.slot_s, recorded.track_slots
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
                    yield Sample(start_ms(last, self._slot_s), seats[row])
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
        row, seat = np.searchsorted(slots, rows["slot"].to_numpy()), rows["seat"].to_numpy()
        self._seats = max(self._seats, int(seat.max(initial=-1)) + 1)
        seats, at = np.zeros(len(slots) * self._seats, VEHICLE_SAMPLE), row * self._seats + seat
        seats["key"][at] = np.array([key_of(self._seed, name) for name in present])[which]
        seats["vehicle"][at] = np.array([self._numbers[name] for name in present])[which]
        for field in _MEASURES:
            seats[field][at] = rows[field].to_numpy()
        return seats.reshape(len(slots), self._seats)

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
        and is_possible(tracks["x", "y", "speed_mps"].to_numpy())
    )
    if not sound:
        raise InputError(f"{path} is damaged: it holds an impossible slot, seat, place or speed")
    return tracks


class FloatingCarTrace:
    """SUMO's floating-car data. The warm-up counts from the file's first time."""

    steering = None

    def __init__(self, path: Path, scenario: Scenario) -> None:
        self._path, self._traffic = path, scenario.settings.traffic
        self._cars = FloatingCars(path, scenario.map)
        self._allocator = RowAllocator(scenario.settings.seed, self._traffic.penetration)
        self.names, self.teleports = self._allocator.names, 0
        self.trips: list[Trip] = []
        self._start_ms: int | None = None

    def samples(self) -> Iterator[Sample]:
        allocator, time_ms = self._allocator, -1
        present: dict[str, str] = {}
        for clock_ms, kinds, rows in self._cars.snapshots():
            if self._start_ms is None:
                self._start_ms = clock_ms + round(1000 * self._traffic.warm_up_s)
            for name in present.keys() - kinds.keys():
                allocator.leave(name)
            for name, kind in kinds.items():
                if name not in present and allocator.is_connected(name):
                    allocator.join(name, tall=is_tall(kind))
            present, time_ms = kinds, clock_ms - self._start_ms
            allocator.expect(list(kinds))
            yield Sample(time_ms, allocator.fill(rows))
        if time_ms < 0:
            raise InputError(
                f"{self._path} ends within traffic.warm_up_s ({self._traffic.warm_up_s:g} s)"
            )

    def explain_absence(self, counted_s: float) -> str:
        start_s, (first_s, last_s) = (self._start_ms or 0) / 1000, self._cars.span_s()
        return (
            f"the run counted the trace's {start_s:g} s to {start_s + counted_s:g} s, and its "
            f"vehicles report from {first_s:g} s to {last_s:g} s; change traffic.warm_up_s"
        )

    def close(self) -> None:
        pass
