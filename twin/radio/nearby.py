"""Which cars are near a point, in time that does not grow with the fleet.

The plane is cut into cells as wide as the distance that is asked about, and rolled up into a torus
with about one cell for each car. Cars that share a cell only by that rolling are told apart by
their distance.
"""

import math
from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Bools, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel, lean_kernel


class CarGrid(NamedTuple):
    first: Ints  # [side, side] the first car of each cell, or NOBODY
    following: Ints  # [car] the next one in its cell
    found: Ints  # where `find_near` leaves its answer
    reach_m: float


@kernel
def car_grid(cars: Rows, listed: Bools, reach_m: float) -> CarGrid:
    """Of those `cars` that are `listed`."""
    side = 3 + int(math.sqrt(len(cars)))
    first = np.full((side, side), NOBODY, np.int32)
    grid = CarGrid(first, np.empty(len(cars), np.int32), np.empty(len(cars), np.int32), reach_m)
    for car in range(len(cars)):
        if listed[car]:
            row, column = _cell(grid, cars[car].y, 0), _cell(grid, cars[car].x, 0)
            grid.following[car], first[row, column] = first[row, column], car
    return grid


@inlined
def _cell(grid: CarGrid, coordinate_m: float, shift: int) -> int:
    return (math.floor(coordinate_m / grid.reach_m) + shift) % len(grid.first)


@inlined
def squared_m2(one: Row, other: Row) -> float:
    """The square of the distance between two cars."""
    return float((one.x - other.x) ** 2 + (one.y - other.y) ** 2)


@lean_kernel
def find_near(grid: CarGrid, cars: Rows, car: int) -> int:
    """Put the other listed cars within reach of `car` into `grid.found`. Returns their number."""
    count, centre = 0, cars[car]
    for around in range(9):
        row, column = _cell(grid, centre.y, around // 3 - 1), _cell(grid, centre.x, around % 3 - 1)
        other = grid.first[row, column]
        while other != NOBODY:
            if other != car and squared_m2(centre, cars[other]) <= grid.reach_m**2:
                grid.found[count], count = other, count + 1
            other = grid.following[other]
    return count
