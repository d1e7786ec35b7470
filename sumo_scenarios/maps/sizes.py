"""How large a map may be, and the generated maps' sizes, as in `grid:8x6` and `road:2000`."""

import math
import re
from typing import NamedTuple, get_args

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import FIELDS

MAX_VEHICLES: int = get_args(FIELDS["vehicles"].type)[1].le
MAX_RSUS: int = get_args(FIELDS["rsus"].type)[1].le
MAX_SIDE_M, MAX_ROADS_M = 50_000.0, 20e6
MAX_NETWORK_BYTES, MAX_FILE_BYTES = 1e9, 2e9
FARTHEST_M = 1e8
"""No projection puts a place on Earth this far from its origin."""

MIN_BLOCKS, MAX_BLOCKS = 2, 120
USUAL_BLOCKS, USUAL_VEHICLES = 6, 50  # about Helsinki's length of road, and its fleet
MIN_ROAD_M, USUAL_ROAD_M, MAX_ROAD_M = 200, 2000, 50_000


def check_size(what: str, size_m: tuple[float, float], max_side_m: float = MAX_SIDE_M) -> None:
    if max(size_m) > max_side_m:
        raise InputError(
            f"{what} spans {size_m[0] / 1000:.1f} x {size_m[1] / 1000:.1f} km and the limit is "
            f"{max_side_m / 1000:.0f} km a side; choose a smaller area with --bbox"
        )


class Grid(NamedTuple):
    columns: int
    rows: int

    @property
    def name(self) -> str:
        return f"grid:{self.columns}x{self.rows}"

    @property
    def vehicles(self) -> int:
        return USUAL_VEHICLES * self.columns * self.rows // USUAL_BLOCKS**2


class Road(NamedTuple):
    length_m: int

    @property
    def name(self) -> str:
        return f"road:{self.length_m}"

    @property
    def vehicles(self) -> int:
        return USUAL_VEHICLES * self.length_m // USUAL_ROAD_M


def parse_grid(name: str, vehicles: int | None) -> Grid:
    """Without a size in its name, the smallest square that holds the fleet at the usual density."""
    if name == "grid":
        fleet = USUAL_VEHICLES if vehicles is None else max(vehicles, 0)
        if fleet > (most := Grid(MAX_BLOCKS, MAX_BLOCKS).vehicles):
            raise InputError(f"the grid grows to hold {most:,} vehicles, not {fleet:,}")
        side = max(math.ceil(math.sqrt(USUAL_BLOCKS**2 * fleet / USUAL_VEHICLES)), MIN_BLOCKS)
        return Grid(side, side)
    size = re.fullmatch(r"grid:([0-9]{1,9})[xX]([0-9]{1,9})", name)
    if not size or not all(MIN_BLOCKS <= int(side) <= MAX_BLOCKS for side in size.groups()):
        raise InputError(
            f"map '{name}': a grid has {MIN_BLOCKS} to {MAX_BLOCKS} blocks a side, as in grid:8x6"
        )
    return Grid(int(size[1]), int(size[2]))


def parse_road(name: str) -> Road:
    if name == "road":
        return Road(USUAL_ROAD_M)
    size = re.fullmatch(r"road:([0-9]{1,9})", name)
    if not size or not MIN_ROAD_M <= int(size[1]) <= MAX_ROAD_M:
        raise InputError(
            f"map '{name}': a road is {MIN_ROAD_M} to {MAX_ROAD_M} metres long, as in road:2000"
        )
    return Road(int(size[1]))
