"""The chance that a link covers a car, over the draws that a run makes for it.

Judging by the mean link instead would promise too much wherever line of sight is itself a draw.
"""

import math
from statistics import NormalDist

import numpy as np

from vectwin.twin.arrays import Floats, Row, Rows
from vectwin.twin.channel import COVERED_BPS, COVERED_SENDERS, median_gain, rate_bps, wall_depth
from vectwin.twin.coverage import CAR_ANTENNA_M
from vectwin.twin.kernel import kernel
from vectwin.twin.pathloss import RICIAN_K, SHADOW_SIGMA_DB, los_probability
from vectwin.twin.rates import efficiency_table
from vectwin.twin.rules import Air
from vectwin.twin.settings import Settings
from vectwin.twin.sight import look_around, ray_towards

_BLOCKAGES = np.array([NormalDist().inv_cdf(share) for share in (0.1, 0.3, 0.5, 0.7, 0.9)])
"""Equally likely values of the normal draw behind the loss of a vehicle in the way."""


def covering_odds(
    sites: Rows, near: list[Floats], walls: Floats, settings: Settings
) -> list[Floats]:
    """For each SITE, the chance [N] that it covers each of the points [N, 2] `near` it."""
    air = Air.of(settings, footprints=len(walls) > 0)
    needed_db = _needed_gains_db(air, efficiency_table(settings.radio, RICIAN_K[air.model]))
    views = (look_around(s["x"], s["y"], walls, s["radius_m"], wall_depth(air)) for s in sites)
    return [
        _odds(site, points, hits, air, needed_db)
        for site, points, hits in zip(sites, near, views, strict=True)
    ]


@kernel
def _needed_gains_db(air: Air, table: Floats) -> Floats:
    """[state] the least gain that covers a car, by bisection."""
    needed_db = np.empty(len(table))
    for state in range(len(table)):
        low_db, high_db = -300.0, 100.0
        while high_db - low_db > 0.001:
            middle_db = (low_db + high_db) / 2
            rate = rate_bps(air, table, state, 10 ** (middle_db / 10), COVERED_SENDERS, 0.0)
            low_db, high_db = (low_db, middle_db) if rate >= COVERED_BPS else (middle_db, high_db)
        needed_db[state] = high_db
    return needed_db


@kernel
def _odds(site: Row, points: Floats, hits: Floats, air: Air, needed_db: Floats) -> Floats:
    odds = np.zeros(len(points))
    for i in range(len(points)):
        dx, dy = points[i, 0] - site.x, points[i, 1] - site.y
        ground_m, ray = math.hypot(dx, dy), hits[ray_towards(dx, dy)]
        clear = los_probability(air.model, ground_m)
        for luck, share in ((0.0, clear), (1.0, 1 - clear)):
            for blockage in _BLOCKAGES:
                state, gain_db = median_gain(
                    air, ray, ground_m, site.height_m, CAR_ANTENNA_M, luck, blockage
                )
                sigma_db = SHADOW_SIGMA_DB[air.model, state] if air.shadowing else 1e-9
                enough = math.erfc((needed_db[state] - gain_db) / sigma_db / math.sqrt(2)) / 2
                odds[i] += share * enough / len(_BLOCKAGES)
    return np.minimum(odds, 1.0)
