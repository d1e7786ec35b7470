"""A map: a self-contained folder with a SUMO network, buildings and perhaps a scenario.

Every coordinate is the network's own x and y, in metres.
"""

import hashlib
import time
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from xml.etree.ElementTree import Element

import msgspec
import numpy as np

from vectwin.sumo_scenarios.maps.buildings import read_buildings, walls_of
from vectwin.sumo_scenarios.maps.sizes import (
    FARTHEST_M,
    MAX_FILE_BYTES,
    MAX_NETWORK_BYTES,
    MAX_VEHICLES,
)
from vectwin.sumo_scenarios.xml_stream import write_elements
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import read_versioned

if TYPE_CHECKING:
    from pyproj import Proj

    from vectwin.sumo_scenarios.maps.roads import Roads
    from vectwin.sumo_scenarios.maps.tunnels import Tunnels

FORMAT = 1
INFO = "map.json"
NET = "network.net.xml"
BUILDINGS = "buildings.poly.xml"
SIGNALS = "signals.add.xml"
KEPT_MAPS = 8
MAX_INFO_BYTES = 1e6

FileName = Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9.-]*\Z")]
Metres = Annotated[float, msgspec.Meta(gt=-FARTHEST_M, lt=FARTHEST_M)]
Terrain = Literal["urban", "highway"]


class Projection(msgspec.Struct, frozen=True):
    """A network's x and y are its projected longitude and latitude plus an offset."""

    definition: str  # a PROJ string
    offset_m: tuple[Metres, Metres]

    def to_lonlat(self, xy: Floats) -> Floats:
        east, north = (np.asarray(xy, dtype=np.float64) - self.offset_m).T
        return np.column_stack(self._proj()(east.tolist(), north.tolist(), inverse=True))

    def from_lonlat(self, lonlat: Floats) -> Floats:
        lon, lat = np.asarray(lonlat, dtype=np.float64).T
        xy: Floats = np.column_stack(self._proj()(lon.tolist(), lat.tolist())) + self.offset_m
        return xy

    def _proj(self) -> Proj:
        import pyproj

        try:
            return pyproj.Proj(self.definition)
        except pyproj.exceptions.ProjError as error:
            raise InputError(f"the network's projection is not valid: {error}") from error


class SumoConfig(msgspec.Struct, frozen=True):
    """What an imported SUMO configuration adds to its network."""

    begin_s: float
    end_s: float | None
    step_s: Annotated[float, msgspec.Meta(ge=0.001, le=3600)]
    has_demand: bool
    options: dict[str, str] = {}  # SUMO options that shape the traffic
    files: dict[str, list[FileName]] = {}  # SUMO options that name files in the map's folder


class MapInfo(msgspec.Struct, frozen=True):
    """The contents of map.json."""

    format: int
    name: str
    attribution: str
    lefthand: bool
    vehicles: Annotated[int, msgspec.Meta(ge=1, le=MAX_VEHICLES)]  # a held fleet that flows here
    terrain: Terrain
    bounds_m: tuple[Metres, Metres, Metres, Metres]  # west, south, east and north of the roads
    projection: Projection | None
    scenario: SumoConfig | None

    @property
    def size_m(self) -> tuple[float, float]:
        west, south, east, north = self.bounds_m
        return round(east - west, 2), round(north - south, 2)


@dataclass(frozen=True, eq=False)
class Map:
    folder: Path
    info: MapInfo

    @property
    def net(self) -> Path:
        return self.folder / NET

    @property
    def files(self) -> list[Path]:
        """Everything that SUMO may load."""
        names = [NET, BUILDINGS]
        if self.info.scenario:
            names += [SIGNALS, *(n for listed in self.info.scenario.files.values() for n in listed)]
        return [self.folder / name for name in names]

    @cached_property
    def roads(self) -> Roads:
        from vectwin.sumo_scenarios.maps.roads import Roads, read_roads  # scipy is slow to load

        def read() -> Rows:
            return read_roads(self.net).check(f"the map in {self.folder}").packed()

        return Roads.unpacked(cached_array("roads", file_digest(self.net), read))

    @cached_property
    def tunnels(self) -> Tunnels | None:
        from vectwin.sumo_scenarios.maps.tunnels import Tunnels

        return Tunnels(self.roads) if self.roads.tunnel.any() else None

    @cached_property
    def buildings(self) -> Rows:
        """[B] shapely Polygons."""
        return read_buildings(self.folder / BUILDINGS)

    @cached_property
    def walls(self) -> Floats:
        """[W, 4] x1, y1, x2, y2 of every wall, those of courtyards too."""
        digest = file_digest(self.folder / BUILDINGS)
        return cached_array("walls", digest, lambda: walls_of(self.buildings))

    @cached_property
    def digest(self) -> str:
        """A hash of all that can change a result, whatever the map's name and place."""
        digest = hashlib.sha256(msgspec.json.encode([self.info.terrain, self.info.scenario]))
        for path in self.files:
            digest.update(file_digest(path))
        return digest.hexdigest()

    def to_lonlat(self, xy: Floats) -> Floats:
        """[N, 2] longitudes and latitudes from [N, 2] x and y."""
        return self._projection().to_lonlat(xy)

    def from_lonlat(self, lonlat: Floats) -> Floats:
        """[N, 2] x and y from [N, 2] longitudes and latitudes."""
        return self._projection().from_lonlat(lonlat)

    def corners(self, *, in_degrees: bool) -> Floats:
        """[2, 2] the south-west and north-east corners of the roads."""
        corners = np.reshape(self.info.bounds_m, (2, 2))
        return self.to_lonlat(corners) if in_degrees else corners

    def extent(self, *, in_degrees: bool) -> str:
        """The corners in words."""
        across, up, digits = ("longitude", "latitude", 5) if in_degrees else ("x", "y", 0)
        (west, south), (east, north) = self.corners(in_degrees=in_degrees).round(digits) + 0.0
        return f"{across} {west:.10g} to {east:.10g} and {up} {south:.10g} to {north:.10g}"

    def _projection(self) -> Projection:
        if self.info.projection is None:
            raise InputError(f"map '{self.info.name}' has no longitude and latitude; use x and y")
        return self.info.projection

    def sumo_arguments(self, folder: Path, *, demand: bool, gui: bool) -> list[str]:
        """SUMO's options to load this map through `folder`, which is private and plainly named.

        They name a configuration file, so that any option on the command line overrides it.
        Without `demand`, only the network and its signal programs load.
        """
        config = link_for_sumo(self.folder, self.info.scenario, folder, demand=demand, gui=gui)
        return ["--configuration-file", str(config)]


def link_for_sumo(
    source: Path, scenario: SumoConfig | None, folder: Path, *, demand: bool, gui: bool
) -> Path:
    """Write a configuration into `folder` that reaches the map in `source` through a link.

    SUMO would split the path of the map's own folder at any comma.
    """
    options = {"xml-validation": "never", "xml-validation.routes": "never"}
    files = {"net-file": [NET]}
    if scenario and demand:
        options |= scenario.options
        files |= scenario.files
        # Or a mesoscopic vehicle stands at the start of each 100 m, and then jumps to the next.
        options["meso-interpolate-pos"] = "true"
    elif scenario:
        files["additional-files"] = [SIGNALS]
    if gui:
        files["additional-files"] = [*files.get("additional-files", []), BUILDINGS]

    link = folder / "map"
    link.unlink(missing_ok=True)
    link.symlink_to(source.absolute(), target_is_directory=True)
    for option, names in files.items():
        options[option] = ",".join(f"{link.name}/{name}" for name in names)
    config = folder / "map.sumocfg"
    settings = (Element(option, value=value) for option, value in options.items())
    write_elements(config, Element("configuration"), settings)
    return config


def file_digest(path: Path) -> bytes:
    """A hash of the contents, which are read again only if the file has changed."""
    status = path.stat()
    # A file system's clock may be too coarse to show a second change so soon after the first.
    settled = time.time() - status.st_ctime > 2
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return (_digest if settled else _digest.__wrapped__)(path.absolute(), stamp)


@lru_cache(maxsize=4096)
def _digest(path: Path, stamp: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def read_map(folder: Path) -> Map:
    """The map in a folder that vectwin made. `catalog.open_map` also checks other people's.

    While its files stay the same, so does the `Map`, with all that it has worked out.
    """
    if not (folder / INFO).is_file():
        raise InputError(f"{folder} is not a map: it has no {INFO}; see 'vectwin map import'")
    _check_bytes(folder / INFO, MAX_INFO_BYTES)
    found = Map(folder.absolute(), read_versioned(folder / INFO, MapInfo, FORMAT, "a map"))
    for file in found.files:
        if not file.is_file():
            raise InputError(f"the map in {folder} has lost its {file.name}")
        _check_bytes(file, max_bytes(file))
    return _kept(found.folder, msgspec.json.encode(found.info), found.digest)


def max_bytes(file: Path) -> float:
    """What one of a map's XML files may hold."""
    return MAX_NETWORK_BYTES if file.name == NET else MAX_FILE_BYTES


def _check_bytes(file: Path, most: float) -> None:
    if file.stat().st_size > most:
        raise InputError(f"{file} holds more than the {most / 1e6:.0f} MB allowed")


@lru_cache(maxsize=KEPT_MAPS)
def _kept(folder: Path, info: bytes, digest: str) -> Map:
    return Map(folder, msgspec.json.decode(info, type=MapInfo))


def write_info(folder: Path, info: MapInfo) -> None:
    try:
        msgspec.json.decode(msgspec.json.encode(info), type=MapInfo)
    except msgspec.ValidationError as error:
        raise InputError(f"'{info.name}' cannot be a map: {error}") from None
    (folder / INFO).write_bytes(msgspec.json.format(msgspec.json.encode(info)) + b"\n")
