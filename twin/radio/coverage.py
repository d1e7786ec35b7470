"""What a car can expect at given points from given sites, for planning and for pictures."""

import math
from statistics import NormalDist

import numpy as np
from scipy.spatial import cKDTree

from vectwin.twin.radio.gain_map import Gains, added_gain_db, prefer_mapped
from vectwin.twin.radio.line_of_sight import cast_rays, ray_towards
from vectwin.twin.radio.links import COVERED_BPS, COVERED_SENDERS, median_gain, rate_bps, wall_depth
from vectwin.twin.radio.pathloss import CAR_HEIGHT_M, RICIAN_K, SHADOW_SIGMA_DB, los_probability
from vectwin.twin.radio.rates import efficiency_table
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import RadioParams
from vectwin.twin.settings.schema import Settings

RECEPTION = np.dtype([
    ("site", "<i4"),
    ("point", "<i4"),
    ("gain_db", "<f4"),
    ("rate_bps", "<f4"),  # without interference, as one of COVERED_SENDERS
    ("efficiency", "<f4"),  # the same in bit/s/Hz
    ("odds", "<f4"),  # of being covered, over all the draws that a run makes for the link
])  # fmt: skip
"""Gain and rates are means over the line-of-sight draw, at median shadowing and blockage."""

_BLOCKAGES = np.array([NormalDist().inv_cdf(share) for share in (0.1, 0.3, 0.5, 0.7, 0.9)])
"""Equally likely values of the normal draw behind the loss of a vehicle in the way."""


def reception(
    sites: Rows, points: Floats, walls: Floats, settings: Settings, gains: Gains | None = None
) -> Rows:
    """A RECEPTION row for each of `points` [P, 2] in the range of each SITE, ordered by site."""
    radio = RadioParams.of(settings, footprints=len(walls) > 0)
    table = efficiency_table(settings.radio, *RICIAN_K[radio.model])
    tree, rows = cKDTree(points), bytearray()
    for number, site in enumerate(sites):
        x, y, radius_m = site["x"], site["y"], site["radius_m"]
        near = np.array(tree.query_ball_point((x, y), radius_m, return_sorted=True), np.int32)
        hits = cast_rays(x, y, walls, radius_m, wall_depth(radio))
        mapped_db, states = np.full(len(near), np.nan), np.zeros(len(near), np.uint8)
        if gains:
            mapped_db[:], states[:] = gains.at(site, points[near])
            mapped_db += added_gain_db(gains, settings.radio)
        mapped = mapped_db, states, bool(gains and gains.includes_shadowing)
        rows += _receive(number, site, near, points, hits, mapped, radio, table).tobytes()
    return np.frombuffer(rows, RECEPTION)


@kernel
def _receive(
    number: int,
    site: Row,
    near: Ints,
    points: Floats,
    hits: Floats,
    mapped: tuple[Floats, Ints, bool],
    radio: RadioParams,
    table: Floats,
) -> Rows:
    rows, needed_db = np.zeros(len(near), RECEPTION), _needed_gains_db(radio, table)
    for i, point in enumerate(near):
        row, mapped_db, mapped_state = rows[i], mapped[0][i], int(mapped[1][i])
        shadowing = radio.shadowing and (math.isnan(mapped_db) or not mapped[2])
        row.site, row.point = number, point
        dx, dy = points[point, 0] - site.x, points[point, 1] - site.y
        ground_m, ray = math.hypot(dx, dy), hits[ray_towards(dx, dy)]
        clear = los_probability(radio.model, ground_m)
        for los_draw, share in ((0.0, clear), (1.0, 1 - clear)):
            state, gain_db = median_gain(
                radio, ray, ground_m, site.height_m, CAR_HEIGHT_M, los_draw, CAR_HEIGHT_M, 0.0
            )
            state, gain_db = prefer_mapped(state, gain_db, mapped_db, mapped_state)
            gain = 10 ** (gain_db / 10)
            row.gain_db += share * gain_db
            row.rate_bps += share * rate_bps(radio, table, state, gain, COVERED_SENDERS, 0.0)
            sigma_db = SHADOW_SIGMA_DB[radio.model, state] if shadowing else 1e-9
            for blockage in _BLOCKAGES:
                _, gain_db = median_gain(
                    radio,
                    ray,
                    ground_m,
                    site.height_m,
                    CAR_HEIGHT_M,
                    los_draw,
                    CAR_HEIGHT_M,
                    blockage,
                )
                _, gain_db = prefer_mapped(state, gain_db, mapped_db, mapped_state)
                enough = math.erfc((needed_db[state] - gain_db) / sigma_db / math.sqrt(2)) / 2
                row.odds = min(row.odds + share * enough / len(_BLOCKAGES), 1.0)
        row.efficiency = (
            row.rate_bps / radio.band_hz * (COVERED_SENDERS if radio.shared_band else 1)
        )
    return rows


@kernel
def _needed_gains_db(radio: RadioParams, table: Floats) -> Floats:
    """[state] the least gain that covers a car, by bisection."""
    needed_db = np.empty(len(table))
    for state in range(len(table)):
        low_db, high_db = -300.0, 100.0
        while high_db - low_db > 0.001:
            middle_db = (low_db + high_db) / 2
            rate = rate_bps(radio, table, state, 10 ** (middle_db / 10), COVERED_SENDERS, 0.0)
            low_db, high_db = (low_db, middle_db) if rate >= COVERED_BPS else (middle_db, high_db)
        needed_db[state] = high_db
    return needed_db
