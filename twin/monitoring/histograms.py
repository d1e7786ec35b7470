"""Ratios and percentiles of what has been counted. None stands for "not measured"."""

import math

import numpy as np

from vectwin.twin.runtime.arrays import Floats, Ints

BINS = 10_000
"""A percentile is exact to its range (the deadline, or 1 for a rate) over this."""


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def histogram(shares: Floats) -> Ints:
    return np.bincount(np.rint(shares * BINS).astype(int), minlength=BINS + 1)


def percentile(counts: Ints, percent: int, top: float) -> float | None:
    """The least value that `percent` of the counts, in bins from 0 to `top`, do not exceed."""
    if not (count := int(counts.sum())):
        return None
    rank = min(max(math.ceil(percent * count / 100), 1), count)
    return round(float(np.searchsorted(counts.cumsum(), rank) * top / BINS), 9)
