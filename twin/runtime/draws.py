"""Random draws that depend on what they are for, never on how many came before.

A draw is a hash of a vehicle's key (the seed and its name), a purpose and two counters. So rival
policies meet the same tasks, and rerouting one vehicle changes no other vehicle's draws.
"""

import hashlib
import math
from enum import IntEnum
from statistics import NormalDist

import numpy as np

from vectwin.twin.runtime.jit import kernel


class Purpose(IntEnum):
    CPU = 1
    BATTERY = 2
    TASK_COUNT = 3
    TASK_SIZE = 4
    SIGHT = 5
    BLOCKAGE = 6
    SHADOWING = 7
    FADING = 8
    JOB_COUNT = 9
    JOB_BITS = 10
    JOB_CYCLES = 11
    EXPLORE = 12
    ACTION = 13
    REPLAY = 14
    FIRST_SHADOW = 15
    GUMBEL = 16
    TAKE_PART = 17
    NOISE = 18
    DECISION_LOSS = 19
    TASK_TIME = 20
    BLOCKER = 21
    TASK_PHASE = 30
    TASK_KEPT = 31
    LENDS = 32
    TURN = 40


def key_of(seed: int, name: str) -> int:
    """A number in [1, 2^63) that stands for one named thing under one seed."""
    digest = hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1 or 1


@kernel
def _mix(x: np.uint64) -> np.uint64:
    """The output function of SplitMix64."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def uniform(key: int, purpose: Purpose, slot: int, index: int) -> float:
    """Uniform on (0, 1)."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    x = _mix(np.uint64(key) + odd * np.uint64(64 * slot + purpose.value))
    return (float(_mix(x + odd * np.uint64(index)) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def between(low: float, high: float, key: int, purpose: Purpose, slot: int, index: int) -> float:
    return low + (high - low) * uniform(key, purpose, slot, index)


@kernel
def normal_pair(key: int, purpose: Purpose, slot: int, index: int) -> tuple[float, float]:
    """Two independent standard normals, by the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(uniform(key, purpose, slot, 2 * index)))
    angle = 2 * math.pi * uniform(key, purpose, slot, 2 * index + 1)
    return radius * math.cos(angle), radius * math.sin(angle)


_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / 4096) for i in range(4096)])


@kernel
def coarse_normal(key: int, purpose: Purpose, slot: int, index: int) -> float:
    """A standard normal from 4,096 quantiles: far quicker, and enough for one term of a sum."""
    return float(_QUANTILES[int(len(_QUANTILES) * uniform(key, purpose, slot, index))])


@kernel
def poisson(mean: float, quantile: float) -> int:
    """The Poisson count at a uniform `quantile`."""
    count, mass = 0, math.exp(-mean)
    while quantile > mass > 0:
        quantile -= mass
        count += 1
        mass *= mean / count
    return count
