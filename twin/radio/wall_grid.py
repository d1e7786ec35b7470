"""Whether a wall stands between two points, both of which may move. Square cells list the walls."""

import math
from typing import NamedTuple

import numpy as np

from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.jit import lean_kernel

_SMALLEST_CELL_M, _MOST_CELLS = 20.0, 4_000_000


class WallGrid(NamedTuple):
    walls: Floats  # [entry, 4], cell after cell and row after row
    starts: Ints  # [cell + 1] each cell's first entry
    west: float
    south: float
    cell_m: float
    columns: int
    rows: int


def wall_grid(walls: Floats) -> WallGrid:
    """Each of `walls` [W, 4] is listed in every cell that its bounding box touches."""
    ends = np.asarray(walls, np.float64).reshape(-1, 2, 2)
    corners = ends.reshape(-1, 2) if len(ends) else np.zeros((1, 2))
    origin, size_m = corners.min(axis=0), np.ptp(corners, axis=0)
    cell_m = max(_SMALLEST_CELL_M, math.sqrt(size_m.prod() / _MOST_CELLS))
    columns, rows = (size_m // cell_m).astype(int) + 1
    low, high = (((end - origin) // cell_m).astype(int) for end in (ends.min(1), ends.max(1)))
    width, counts = (high - low + 1)[:, 0], (high - low + 1).prod(axis=1)
    wall = np.repeat(np.arange(len(ends)), counts)
    up, right = np.divmod(np.arange(len(wall)) - (counts.cumsum() - counts)[wall], width[wall])
    cells = (low[wall, 1] + up) * columns + low[wall, 0] + right
    order = np.argsort(cells, kind="stable")
    starts = np.searchsorted(cells[order], np.arange(columns * rows + 1))
    west, south = origin.tolist()
    entries = ends.reshape(-1, 4)[wall[order]]
    return WallGrid(entries, starts, west, south, cell_m, int(columns), int(rows))


@lean_kernel
def is_blocked(grid: WallGrid, x1: float, y1: float, x2: float, y2: float) -> bool:
    """It looks, row by row, at the cells that the straight line passes."""
    if y1 > y2:
        x1, y1, x2, y2 = x2, y2, x1, y1
    dx, dy = x2 - x1, y2 - y1
    lowest = max(math.floor((y1 - grid.south) / grid.cell_m), 0)
    for row in range(lowest, min(math.floor((y2 - grid.south) / grid.cell_m) + 1, grid.rows)):
        edge_y = grid.south + row * grid.cell_m
        enters_x = x1 + dx * (edge_y - y1) / dy if edge_y > y1 else x1
        leaves_x = x1 + dx * (edge_y + grid.cell_m - y1) / dy if edge_y + grid.cell_m < y2 else x2
        first = max(math.floor((min(enters_x, leaves_x) - grid.west) / grid.cell_m), 0)
        end = min(math.floor((max(enters_x, leaves_x) - grid.west) / grid.cell_m) + 1, grid.columns)
        if first >= end:
            continue
        cell = row * grid.columns
        for entry in range(grid.starts[cell + first], grid.starts[cell + end]):
            ax, ay = grid.walls[entry, 0] - x1, grid.walls[entry, 1] - y1
            bx, by = grid.walls[entry, 2] - x1, grid.walls[entry, 3] - y1
            side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
            if (side_a > 0) != (side_b > 0) and 0 < (ax * by - ay * bx) / (side_b - side_a) < 1:
                return True
    return False
