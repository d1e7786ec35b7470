"""Means with their uncertainty."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit


def mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The mean of two or more independent values, and the half-width of its 95% interval."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values)), float(stdtrit(len(values) - 1, 0.975) * error)
