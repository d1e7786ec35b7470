"""Path loss, line-of-sight probability and the spreads of each model.

Distances are on the ground, in metres; carriers in GHz; losses in dB.
"""

import math

import numpy as np

from vectwin.twin.runtime.jit import kernel

# Models, in the order of `settings.PathLoss`.
URBAN, HIGHWAY, UMI, UMA, MACRO, WALLS = range(6)
# Link states: clear, behind a vehicle, behind a building.
LOS, NLOSV, NLOS = range(3)

# Tables by [model, state].
SHADOW_SIGMA_DB = np.array(
    [[3, 3, 4], [3, 3, 4], [4, 4, 7.82], [4, 4, 6], [8, 8, 8], [3, 3, 4]], dtype=float
)
DECORRELATION_M = np.array(
    [[10, 13, 13], [10, 13, 13], [10, 13, 13], [37, 50, 50], [50, 50, 50], [10, 13, 13]],
    dtype=float,
)
_K_DB = np.array([[3.48, 0], [9, 0], [9, 9], [9, 9], [-np.inf, -np.inf], [3.48, 0]])
RICIAN_K = np.column_stack([10 ** (_K_DB / 10), np.zeros(6)])
"""Linear. Zero is Rayleigh fading."""

CAR_HEIGHT_M, TALL_HEIGHT_M = 1.6, 3.0
"""Of a car and of a truck or bus, and of their antennas (TR 37.885, 6.1.2, types 2 and 3)."""
LIGHT_MPS = 299_792_458.0


@kernel
def lg(x: float) -> float:
    """log10, at half the cost of the C library's."""
    return math.log(x) * (1 / math.log(10))


@kernel
def loss_db(
    model: int, state: int, ground_m: float, rsu_m: float, vehicle_m: float, carrier_ghz: float
) -> float:
    """Median loss between antennas at heights `rsu_m` and `vehicle_m`, without any blockage.

    TR 37.885, table 6.2.1-1, for URBAN and HIGHWAY; TR 38.901, table 7.4.1-1, for UMI and UMA;
    TR 36.885 for MACRO; and free space for WALLS. A link that is too short for its formula counts
    as the shortest that it is valid for.
    """
    ground_m = max(ground_m, 10.0 if UMI <= model <= MACRO else 1.0)
    rise_m = rsu_m - vehicle_m
    lg_d, lg_f = lg(ground_m**2 + rise_m**2) / 2, lg(carrier_ghz)
    if model == MACRO:  # fitted at 2 GHz; the frequency term is that of its parent formula
        return 128.1 + 37.6 * (lg_d - 3) + 21 * lg(carrier_ghz / 2)
    if model in (UMI, UMA):
        base, slope, bend = (32.4, 21.0, 9.5) if model == UMI else (28.0, 22.0, 9.0)
        breakpoint_m = 4 * (rsu_m - 1) * (vehicle_m - 1) * carrier_ghz * 1e9 / LIGHT_MPS
        clear = base + slope * lg_d + 20 * lg_f
        if ground_m > breakpoint_m:
            clear = base + 40 * lg_d + 20 * lg_f - bend * lg(breakpoint_m**2 + rise_m**2)
        if state != NLOS:
            return clear
        if model == UMI:
            return max(clear, 22.4 + 35.3 * lg_d + 21.3 * lg_f - 0.3 * (vehicle_m - 1.5))
        return max(clear, 13.54 + 39.08 * lg_d + 20 * lg_f - 0.6 * (vehicle_m - 1.5))
    if state == NLOS and model != WALLS:
        return 36.85 + 30 * lg_d + 18.9 * lg_f
    if model == URBAN:
        return 38.77 + 16.7 * lg_d + 18.2 * lg_f
    return 32.4 + 20 * lg_d + 20 * lg_f


@kernel
def los_probability(model: int, ground_m: float) -> float:
    if model == URBAN:
        return min(1.0, 1.05 * math.exp(-0.0114 * ground_m))
    if model == HIGHWAY and ground_m <= 475:
        return min(1.0, 2.1013e-6 * ground_m**2 - 0.002 * ground_m + 1.0193)
    if model == HIGHWAY:
        return max(0.0, 0.54 - 0.001 * (ground_m - 475))
    if model in (UMI, UMA) and ground_m > 18:
        near = 18 / ground_m
        return near + (1 - near) * math.exp(-ground_m / (36 if model == UMI else 63))
    return 1.0


@kernel
def link_state(
    model: int, footprints: bool, blocked: bool, ground_m: float, los_draw: float
) -> int:
    """The state of a link that a building has or has not `blocked`, given its uniform draw.

    With footprints, TR 37.885's probability decides whether a vehicle is in the way. Without, it
    stands in for the buildings, except on a highway.
    """
    if blocked:
        return NLOS
    if (footprints and model > HIGHWAY) or los_draw < los_probability(model, ground_m):
        return LOS
    return NLOSV if footprints or model == HIGHWAY else NLOS


@kernel
def blockage_db(
    ground_m: float, rsu_m: float, vehicle_m: float, blocker_m: float, normal: float
) -> float:
    """The loss behind a vehicle of height `blocker_m`, at a standard `normal` draw.

    These are the three cases of TR 37.885, 6.2.1.
    """
    # The margin is for a car's own 1.6 m, which is a little more in single precision.
    if min(rsu_m, vehicle_m) > blocker_m + 1e-6:
        return 0.0
    mean, sigma = (9.0, 4.5) if max(rsu_m, vehicle_m) < blocker_m else (5.0, 4.0)
    far = 15 * lg(ground_m) - 41 if ground_m > 541.2 else 0.0
    return max(0.0, mean + far + sigma * normal)
