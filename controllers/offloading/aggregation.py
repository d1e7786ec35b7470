"""Federated averaging, eqs. 32 and 33. Weights are [agent, parameter]."""

import numpy as np

from vectwin.bridge.protocol import Model, Update
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.draws import Purpose, uniform


def average(weights: Floats, samples: list[int]) -> Floats:
    """The base station's model: each agent counts by its samples, or all alike if none has any."""
    counts = samples if sum(samples) else [1] * len(samples)
    total = sum(np.float64(count) * row for count, row in zip(counts, weights, strict=True))
    return np.asarray(total / sum(counts), np.float32)


def federated_model(update: Update) -> Model:
    """The answer of any base station, whichever policy it dispatches by."""
    weights = np.frombuffer(update.weights, np.float32).reshape(len(update.samples), -1)
    return Model(average(weights, update.samples).tobytes())


def takes_part(key: int, episode: int, participation: float) -> bool:
    """Whether the agent with this key does, in the round after `episode`."""
    return uniform(key, Purpose.TAKE_PART, episode, 0) < participation


def blend(weights: Floats, model: Floats, local_keep: float) -> Floats:
    return local_keep * weights + (1 - local_keep) * model
