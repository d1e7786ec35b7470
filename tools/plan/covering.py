"""The plans that a search starts from: the cheapest covers of the traffic, by HiGHS."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import block_array, csr_array, eye_array

from vectwin.tools.plan.links import Links
from vectwin.twin.runtime.arrays import Bools, Floats
from vectwin.twin.runtime.errors import RunError

GRADES_DB = (0.0, 8.0, 16.0)
"""A point counts once for each of these that its best link's SNR reaches."""
SAMPLED_POINTS, FEW_CANDIDATES = 400, 30
_NEAR_ENOUGH = {"mip_rel_gap": 0.03, "node_limit": 50}  # a time limit would not repeat


def cheapest_cover(links: Links, shares: Floats, cost: Floats, built: Bools, share: float) -> Bools:
    """[C] sites that give this `share` of what all candidates together give.

    Of many candidates, the linear relaxation first picks a shortlist for the integer programme.
    """
    covers, weights = _coverage(links, shares)
    if not len(weights):
        return built.copy()
    price = cost / (cost.mean() or 1.0) + 0.01
    shortlist = np.ones(len(cost), bool)
    if len(cost) > FEW_CANDIDATES:
        shortlist = _solve(covers, weights, price, built, share, integral=False) > 1e-6
    chosen = np.zeros(len(cost), bool)
    narrowed = covers[:, shortlist], weights, price[shortlist], built[shortlist]
    chosen[shortlist] = _solve(*narrowed, share, integral=True) > 0.5
    return chosen


def _coverage(links: Links, shares: Floats) -> tuple[csr_array, Floats]:
    """Which candidates serve each sampled point at each grade, and the weight of each such row."""
    steps = (np.arange(SAMPLED_POINTS) + 0.5) / SAMPLED_POINTS
    points, counts = np.unique(np.searchsorted(shares.cumsum(), steps), return_counts=True)
    site = np.repeat(np.arange(len(links.in_range_end)), np.diff(links.first))
    strength = links.strength * (np.arange(len(site)) < links.in_range_end[site])
    heard = csr_array((strength, (links.point, site)), (len(shares), len(links.in_range_end)))
    covers = block_array([[heard[points] >= 10 ** (db / 40)] for db in GRADES_DB], format="csr")
    can = covers.sum(axis=1) > 0
    return covers[can].astype(float), np.tile(counts, len(GRADES_DB))[can].astype(float)


def _solve(
    covers: csr_array, weights: Floats, price: Floats, built: Bools, share: float, integral: bool
) -> Floats:
    """The variables are the sites, and then how far each row is served."""
    rows, sites = covers.shape
    served = LinearConstraint(block_array([[covers, -eye_array(rows)]]), lb=0)
    enough = LinearConstraint(np.append(np.zeros(sites), weights / weights.sum()), lb=share)
    found = milp(
        np.append(price, np.zeros(rows)),
        integrality=np.append(np.full(sites, integral), np.zeros(rows)),
        bounds=Bounds(np.append(built, np.zeros(rows)), 1),
        constraints=[served, enough],
        options=_NEAR_ENOUGH,
    )
    if found.x is None:
        raise RunError(f"HiGHS found no cover of the traffic: {found.message}")
    return np.asarray(found.x[:sites])
