"""From SINR to spectral efficiency, through a table that holds the mean over the fading."""

import math
from functools import lru_cache

import numpy as np

from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.draws import Purpose, normal_pair
from vectwin.twin.runtime.jit import kernel, lean_kernel
from vectwin.twin.settings.schema import Radio

LOWEST_DB, HIGHEST_DB, STEP_DB = -40.0, 140.0, 0.1
LEAST_SINR = 0.1
"""-10 dB, below which the most robust code fails."""


def bound(sinr: Floats, radio: Radio) -> Floats:
    """Bit/s/Hz at a linear SINR: Shannon's, or the attenuated bound of TR 36.942, annex A.1."""
    if radio.rate == "shannon":
        return np.log2(1 + sinr)
    used = np.minimum(sinr, 10 ** (radio.max_sinr_db / 10))
    return np.where(sinr < LEAST_SINR, 0.0, radio.uplink_efficiency * np.log2(1 + used))


@lru_cache(maxsize=16)
def efficiency_table(radio: Radio, *rician_k: float) -> Floats:
    """[state, SINR step] bit/s/Hz at a mean SINR, for each state's linear Rician K."""
    return radio.uplink_share * _mean_over_fading(radio, rician_k)


def _mean_over_fading(radio: Radio, rician_k: tuple[float, ...]) -> Floats:
    """At street speeds a channel decorrelates in milliseconds, so a task sees all of its fading."""
    sinr = 10 ** (np.arange(LOWEST_DB, HIGHEST_DB, STEP_DB) / 10)
    if radio.fading != "averaged":
        return np.tile(bound(sinr, radio), (len(rician_k), 1))
    gain, k = np.geomspace(1e-5, 20, 400), np.array(rician_k)[:, None]
    # The Rician density of the power gain, times the gain for the logarithmic grid.
    mass = gain * np.exp(-(1 + k) * gain) * np.i0(2 * np.sqrt(k * (1 + k) * gain))
    return np.asarray(mass / mass.sum(axis=1, keepdims=True) @ bound(np.outer(gain, sinr), radio))


@lean_kernel
def efficiency(table: Floats, state: int, sinr_db: float) -> float:
    """Bit/s/Hz at a mean SINR."""
    place = (sinr_db - LOWEST_DB) * (1 / STEP_DB)
    if not place >= 0:
        return 0.0
    below = min(int(place), table.shape[1] - 2)
    return float(
        table[state, below] + (place - below) * (table[state, below + 1] - table[state, below])
    )


@kernel
def fading_gain(rician_k: float, key: int, slot: int, rsu: int) -> float:
    """One slot's power gain, of mean 1."""
    real, imaginary = normal_pair(key, Purpose.FADING, slot, rsu)
    return ((math.sqrt(2 * rician_k) + real) ** 2 + imaginary**2) / (2 * (rician_k + 1))
