"""Aggregation plug-ins that keep the global model from lurching when the RSUs' tasks differ.

vectwin run --learn --dispatch none --duration 20 --in-process \
    --set plugins.aggregate=examples/server_rules.py:fedavgm   # short
"""

import numpy as np


def proximal(weights, samples, agents, previous, mu=0.5):
    """FedProx's term at the server: the w of least sum of p_k |w - w_k|² + mu |w - previous|²."""
    mean = np.average(weights, axis=0, weights=samples if samples.any() else None)
    return mean if previous is None else (mean + mu * previous) / (1 + mu)


def fedavgm(weights, samples, agents, previous, state, momentum=0.5):
    """Federated averaging with momentum at the server."""
    mean = proximal(weights, samples, agents, None)
    if previous is None:
        return mean
    state["step"] = momentum * state.get("step", 0.0) + mean - previous
    return previous + state["step"]
