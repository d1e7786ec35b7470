"""An area in longitude and latitude."""

import math
from typing import NamedTuple

from vectwin.sumo_scenarios.maps.sizes import check_size
from vectwin.twin.runtime.errors import InputError

DEGREE_M = 111_320.0  # of latitude anywhere, and of longitude on the equator


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    def __str__(self) -> str:
        return ",".join(f"{round(side, 5):.10g}" for side in self)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.west + self.east) / 2, (self.south + self.north) / 2

    @property
    def lon_degree_m(self) -> float:
        return DEGREE_M * math.cos(math.radians(self.centre[1]))

    @property
    def size_m(self) -> tuple[float, float]:
        return (self.east - self.west) * self.lon_degree_m, (self.north - self.south) * DEGREE_M

    def grown(self, margin_m: float) -> Box:
        lon, lat = margin_m / self.lon_degree_m, margin_m / DEGREE_M
        return Box(self.west - lon, self.south - lat, self.east + lon, self.north + lat)

    def swapped(self) -> Box:
        return Box(self.south, self.west, self.north, self.east)

    def contains(self, lon: float, lat: float) -> bool:
        return self.west <= lon <= self.east and self.south <= lat <= self.north

    def overlaps(self, other: Box) -> bool:
        across = self.west <= other.east and other.west <= self.east
        return across and self.south <= other.north and other.south <= self.north


WORLD = Box(-180, -90, 180, 90)


def parse_box(text: str) -> Box:
    """A box from `WEST,SOUTH,EAST,NORTH` in degrees."""
    form = "WEST,SOUTH,EAST,NORTH in degrees, such as 24.935,60.164,24.953,60.179"
    try:
        box = Box(*map(float, text.replace(",", " ").split()))
    except (TypeError, ValueError) as error:
        raise InputError(f"--bbox '{text}' is not {form}") from error
    if not _on_earth(box) and _on_earth(box.swapped()):
        raise InputError(f"--bbox has longitude and latitude swapped; try {box.swapped()}")
    if not (_on_earth(box) and box.west < box.east and box.south < box.north):
        raise InputError(f"--bbox '{text}' is not {form}")
    check_size("--bbox", box.size_m)
    return box


def _on_earth(box: Box) -> bool:
    return WORLD.contains(box.west, box.south) and WORLD.contains(box.east, box.north)
