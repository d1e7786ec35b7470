"""What an RSU sees: along each of many rays, the distances at which it meets walls.

A link then costs one look-up, however many buildings the map has.
"""

import math

import numpy as np

from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.runtime.jit import kernel, lean_kernel

RAYS = 4096
"""Neighbouring rays are at most 0.6 m apart at 300 m."""
WALL_DB, INDOOR_DB_PER_M = 9.0, 0.4  # Sommer et al., for 802.11p


@kernel
def ray_towards(dx: float, dy: float) -> int:
    """The ray nearest to a direction. Rays are evenly spaced around the diamond |x| + |y| = 1."""
    across = dx / max(abs(dx) + abs(dy), 1e-9)
    quarters = 1 - across if dy >= 0 else 3 + across
    return int(quarters * RAYS / 4 + 0.5) % RAYS


@kernel
def _direction(ray: int) -> tuple[float, float]:
    quarters = 4 * ray / RAYS
    dx = abs(quarters - 2) - 1
    dy = math.copysign(1 - abs(dx), 2 - quarters)
    length = math.sqrt(dx**2 + dy**2)
    return dx / length, dy / length


@kernel
def _stands_indoors(x: float, y: float, walls: Floats) -> bool:
    crossings = 0
    for x1, y1, x2, y2 in walls:
        if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
            crossings += 1
    return crossings % 2 == 1


@kernel
def cast_rays(x: float, y: float, walls: Floats, reach_m: float, depth: int) -> Floats:
    """[RAYS, depth] the distances to the nearest of `walls` [W, 4], ascending; inf for none.

    An RSU inside a footprint is mounted on that building, whose own wall does not block it.
    """
    skipped = int(_stands_indoors(x, y, walls))
    hits = np.full((RAYS, skipped + depth), np.inf, dtype=np.float32)
    for wall in range(len(walls)):
        x1, y1 = walls[wall, 0] - x, walls[wall, 1] - y
        x2, y2 = walls[wall, 2] - x, walls[wall, 3] - y
        if max(min(x1, x2), -max(x1, x2), min(y1, y2), -max(y1, y2)) > reach_m:
            continue
        if x1 * y2 < x2 * y1:
            x1, y1, x2, y2 = x2, y2, x1, y1
        first = ray_towards(x1, y1)
        for step in range((ray_towards(x2, y2) - first) % RAYS + 1):
            ray = (first + step) % RAYS
            dx, dy = _direction(ray)
            # Half open, so that a ray through a corner meets one of its two walls.
            if x1 * dy - y1 * dx < 0 or dx * y2 - dy * x2 <= 0:
                continue
            distance_m = (x1 * y2 - x2 * y1) / (dx * (y2 - y1) - dy * (x2 - x1))
            for place in range(hits.shape[1]):
                if distance_m < hits[ray, place]:
                    distance_m, hits[ray, place] = hits[ray, place], distance_m
    return hits[:, skipped:].copy()


@kernel
def walls_between(hits: Floats, dx: Floats, dy: Floats) -> Ints:
    """How many of an RSU's `hits` lie before each point, which is `dx` and `dy` from it."""
    counts = np.zeros(len(dx), np.int64)
    for i in range(len(dx)):
        ground_m = math.hypot(dx[i], dy[i])
        for hit_m in hits[ray_towards(dx[i], dy[i])]:
            counts[i] += hit_m < ground_m
    return counts


@lean_kernel
def through_walls_db(hits: Floats, ground_m: float) -> float:
    """The loss in the buildings between an RSU and a vehicle, from the `hits` along one ray."""
    loss = 0.0
    for i in range(len(hits)):
        if hits[i] < ground_m:
            loss += WALL_DB
            if i % 2 == 0:
                leaves_m = min(hits[i + 1], ground_m)
                loss += INDOOR_DB_PER_M * (leaves_m - hits[i])
    return loss
