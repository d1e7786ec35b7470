"""What a car can expect at given points from given sites, for planning and for pictures."""

import math

import numpy as np
from scipy.spatial import cKDTree

from vectwin.twin.arrays import Floats, Ints, Row, Rows
from vectwin.twin.channel import COVERED_SENDERS, median_gain, rate_bps, wall_depth
from vectwin.twin.kernel import kernel
from vectwin.twin.pathloss import RICIAN_K, los_probability
from vectwin.twin.rates import efficiency_table
from vectwin.twin.rules import Air
from vectwin.twin.settings import Settings
from vectwin.twin.sight import look_around, ray_towards

CAR_ANTENNA_M = 1.6

RECEPTION = np.dtype([
    ("site", "<i4"),
    ("point", "<i4"),
    ("gain_db", "<f4"),
    ("rate_bps", "<f4"),  # without interference, as one of COVERED_SENDERS
    ("efficiency", "<f4"),  # the same in bit/s/Hz
])  # fmt: skip
"""Means over the line-of-sight draw, at median shadowing."""


def reception(sites: Rows, points: Floats, walls: Floats, settings: Settings) -> Rows:
    """A RECEPTION row for each of `points` [P, 2] in the range of each SITE, ordered by site."""
    air = Air.of(settings, footprints=len(walls) > 0)
    table = efficiency_table(settings.radio, RICIAN_K[air.model])
    tree, rows = cKDTree(points), bytearray()
    for number, site in enumerate(sites):
        x, y, radius_m = site["x"], site["y"], site["radius_m"]
        near = np.array(tree.query_ball_point((x, y), radius_m, return_sorted=True), np.int32)
        hits = look_around(x, y, walls, radius_m, wall_depth(air))
        rows += _receive(number, site, near, points, hits, air, table).tobytes()
    return np.frombuffer(rows, RECEPTION)


@kernel
def _receive(
    number: int, site: Row, near: Ints, points: Floats, hits: Floats, air: Air, table: Floats
) -> Rows:
    rows = np.zeros(len(near), RECEPTION)
    for i, point in enumerate(near):
        row = rows[i]
        row.site, row.point = number, point
        dx, dy = points[point, 0] - site.x, points[point, 1] - site.y
        ground_m, ray = math.hypot(dx, dy), hits[ray_towards(dx, dy)]
        clear = los_probability(air.model, ground_m)
        for luck, share in ((0.0, clear), (1.0, 1 - clear)):
            state, gain_db = median_gain(
                air, ray, ground_m, site.height_m, CAR_ANTENNA_M, luck, 0.0
            )
            gain = 10 ** (gain_db / 10)
            row.gain_db += share * gain_db
            row.rate_bps += share * rate_bps(air, table, state, gain, COVERED_SENDERS, 0.0)
        row.efficiency = row.rate_bps / air.band_hz * (COVERED_SENDERS if air.shared_band else 1)
    return rows
