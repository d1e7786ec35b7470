"""Traffic that was recorded: the tracks of an earlier run, or SUMO's floating-car data."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from vectwin.bridge.mobility import SLOT_MS, Sample, Seating
from vectwin.bridge.run_folder import read_manifest
from vectwin.sumo_scenarios.stage import Stage
from vectwin.sumo_scenarios.xml_stream import children, root_of
from vectwin.twin.arrays import Ints, Rows
from vectwin.twin.config import read_toml
from vectwin.twin.draws import key_of
from vectwin.twin.errors import InputError
from vectwin.twin.layouts import SEAT
from vectwin.twin.settings import SLOT_S

_BLOCK = 200  # samples that are unpacked at once
_MARGIN_M = 500.0


class RunTrace:
    """Exactly the run's traffic if it tracked every slot; otherwise straight lines in between."""

    def __init__(self, folder: Path, stage: Stage) -> None:
        if read_manifest(folder).map_digest != stage.map.digest:
            raise InputError(f"{folder} was not recorded on map '{stage.map.info.name}'")
        self.names: list[str] = []
        self.teleports = 0
        self._folder, self._seed = folder, stage.settings.seed
        self._every = round(read_toml(folder / "config.toml")["record"]["track_every_s"] / SLOT_S)
        self._numbers: dict[str, int] = {}
        self._seats = 0

    def samples(self) -> Iterator[Sample]:
        for part in sorted((self._folder / "slots").glob("*.parquet")):
            slots = pl.read_parquet(part, glob=False).filter(pl.col("slot") % self._every == 0)
            path = self._folder / "tracks" / part.name
            tracks = pl.read_parquet(path, glob=False) if path.exists() else None
            for block in slots.iter_slices(_BLOCK):
                seats = self._unpack(tracks, block["slot"].to_numpy())
                for row, (slot, teleports) in enumerate(block["slot", "teleports"].iter_rows()):
                    self.teleports = teleports
                    yield Sample(slot * SLOT_MS, seats[row])

    def _unpack(self, tracks: pl.DataFrame | None, slots: Ints) -> Rows:
        """[slot, seat] SEAT rows."""
        if tracks is None:
            return np.zeros((len(slots), self._seats), SEAT)
        first, end = tracks["slot"].search_sorted(pl.Series([slots[0], slots[-1] + 1]))
        rows = tracks[first:end]
        present = rows["vehicle"].unique(maintain_order=True).to_list()
        for name in present:
            if self._numbers.setdefault(name, len(self.names)) == len(self.names):
                self.names.append(name)
        which = rows["vehicle"].cast(pl.Enum(present)).to_physical().to_numpy()
        at = np.searchsorted(slots, rows["slot"].to_numpy()), rows["seat"].to_numpy()
        self._seats = max(self._seats, int(at[1].max(initial=-1)) + 1)
        seats = np.zeros((len(slots), self._seats), SEAT)
        seats["key"][at] = np.array([key_of(self._seed, name) for name in present])[which]
        seats["vehicle"][at] = np.array([self._numbers[name] for name in present])[which]
        for field in ("x", "y", "speed_mps", "height_m"):
            seats[field][at] = rows[field].to_numpy()
        return seats

    def close(self) -> None:
        pass


class FloatingCarTrace:
    """What `sumo --fcd-output` wrote, in x and y or in longitude and latitude."""

    def __init__(self, path: Path, stage: Stage) -> None:
        if not path.is_file():
            raise InputError(f"traffic.trace: {path} does not exist")
        if (root := root_of(path).tag) != "fcd-export":
            raise InputError(f"{path} is not SUMO floating-car data: it holds <{root}>")
        self._path, self._map, self._traffic = path, stage.map, stage.settings.traffic
        self._seating = Seating(stage.settings.seed, self._traffic.penetration)
        self.names, self.teleports = self._seating.names, 0
        self._in_degrees: bool | None = None

    def samples(self) -> Iterator[Sample]:
        start_ms, last = None, None
        for step in children(self._path):
            try:
                time_ms = round(1000 * float(step.attrib["time"]))
                seats = self._seats(step)
            except (KeyError, ValueError, OverflowError) as error:
                raise InputError(
                    f"{self._path}: at time {step.get('time')}, a missing or bad value: {error}"
                ) from None
            if start_ms is None:
                start_ms = time_ms + round(1000 * self._traffic.warm_up_s)
            if last and time_ms - start_ms <= last.time_ms:
                raise InputError(f"{self._path}: time runs backwards at {step.get('time')}")
            last = Sample(time_ms - start_ms, seats)
            yield last
        if not last or last.time_ms < 0:
            raise InputError(
                f"{self._path} ends within traffic.warm_up_s ({self._traffic.warm_up_s:g} s)"
            )

    def _seats(self, step: Element) -> Rows:
        seating = self._seating
        vehicles = {vehicle.attrib["id"]: vehicle.attrib for vehicle in step.iter("vehicle")}
        for name in [name for name in seating.seated if name not in vehicles]:
            seating.leave(name)
        for name, vehicle in vehicles.items():
            if name not in seating.seated and seating.is_connected(name):
                kind = vehicle.get("type", "").lower()
                seating.join(name, tall="bus" in kind or "truck" in kind)
        rows = [
            [float(vehicles[name][key]) for key in ("x", "y", "speed")] for name in seating.seated
        ]
        table = np.asarray_chkfinite(rows).reshape(-1, 3)
        return seating.fill(self._on_map(table[:, :2]).ravel(), table[:, 2].copy())

    def _on_map(self, points: Rows) -> Rows:
        if len(points) and self._in_degrees is None:
            can_be = self._map.info.projection is not None and np.abs(points).max() <= 180
            self._in_degrees = bool(can_be and self._fits(self._map.from_lonlat(points)))
        points = self._map.from_lonlat(points) if self._in_degrees and len(points) else points
        if not self._fits(points):
            raise InputError(f"{self._path} has vehicles outside map '{self._map.info.name}'")
        return points

    def _fits(self, points: Rows) -> bool:
        low, high = np.reshape(self._map.info.bounds_m, (2, 2))
        return bool(np.all((points > low - _MARGIN_M) & (points < high + _MARGIN_M)))

    def close(self) -> None:
        pass
