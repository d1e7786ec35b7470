"""Federated averaging, eqs. 32 and 33. Weights are [agent, parameter]."""

import numpy as np

from vectwin.twin.arrays import Floats


def average(weights: Floats, samples: list[int]) -> Floats:
    """The base station's model: each agent counts by its samples, or all alike if none has any."""
    counts = samples if sum(samples) else None
    return np.average(weights.astype(np.float64), axis=0, weights=counts).astype(np.float32)


def blend(weights: Floats, model: Floats, local_keep: float) -> Floats:
    return local_keep * weights + (1 - local_keep) * model
