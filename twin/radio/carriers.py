"""The radio links beside the uplink: an RSU's downlink, the macro cell and the sidelink.

Each function gives a link's SINR in dB and its rate with the carrier to itself, or a rate of 0 if
there is no link. Those who use a carrier together take turns in time.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from vectwin.twin.formats import Work
from vectwin.twin.radio import pathloss
from vectwin.twin.radio.nearby import squared_m2
from vectwin.twin.radio.rates import efficiency, efficiency_table, fading_gain
from vectwin.twin.radio.wall_grid import WallGrid, is_blocked, wall_grid
from vectwin.twin.runtime.arrays import Floats, Row, Rows
from vectwin.twin.runtime.draws import Purpose, coarse_normal, uniform
from vectwin.twin.runtime.jit import inlined, lean_kernel
from vectwin.twin.settings.params import RadioParams
from vectwin.twin.settings.schema import Settings

SIDELINK_GHZ = 5.9
MACRO_GHZ, MACRO_HEIGHT_M, MACRO_POWER_W, MACRO_ANTENNAS_DB = 2.0, 25.0, 40.0, 15.0
NO_LINK = (-math.inf, 0.0)
_MACRO_SALT = 0x5DEECE66D

CARRIER = np.dtype([
    ("band_hz", "f8"),
    ("noise_w", "f8"),
    ("power_w", "f8"),  # of a sender at full power
    ("mean_power_w", "f8"),  # that it draws, as it is silent outside the carrier's share of time
], align=True)  # fmt: skip

MOMENT = np.dtype([
    ("slot", "i8"),
    ("tall_share", "f8"),  # of the vehicles on the road
    ("macro_senders", "i4"),  # at the end of the last slot
    ("macro_receivers", "i4"),
], align=True)  # fmt: skip


class Air(NamedTuple):
    tables: Floats  # [work, state, SINR step] bit/s/Hz
    carriers: Rows  # CARRIER, by work
    now: Rows  # one MOMENT
    walls: WallGrid
    station_x: float
    station_y: float
    sidelink_model: int
    range_m: float  # of the sidelink


def open_air(
    settings: Settings, params: RadioParams, walls: Floats, station: tuple[float, float]
) -> Air:
    """With the base station at the x and y of `station`."""
    radio, v2v, vehicle_w = settings.radio, settings.v2v, settings.vehicle.transmit_power_w
    up, down = radio.uplink_efficiency, radio.downlink_efficiency
    v2v_model = pathloss.HIGHWAY if params.model == pathloss.HIGHWAY else pathloss.URBAN
    macro_hz, rsu_w = settings.cloud.macro_band_mhz * 1e6, settings.rsu.transmit_power_w
    described = {
        Work.DOWNLINK: (params.model, params.band_hz, rsu_w, down, radio.downlink_share),
        Work.MACRO_UP: (pathloss.MACRO, macro_hz, vehicle_w, up, 1.0),
        Work.MACRO_DOWN: (pathloss.MACRO, macro_hz, MACRO_POWER_W, down, 1.0),
        Work.SIDELINK: (v2v_model, v2v.band_mhz * 1e6, vehicle_w, up, 1.0),
    }
    carriers, tables = np.zeros(len(Work), CARRIER), {}
    for work, (model, band_hz, power_w, reached, share) in described.items():
        noise_w = params.noise_w * band_hz / params.band_hz
        carriers[work] = band_hz, noise_w, power_w, power_w * share
        as_uplink = replace(radio, uplink_efficiency=reached, uplink_share=share)
        tables[work] = efficiency_table(as_uplink, *pathloss.RICIAN_K[model])
    stacked = np.stack([tables.get(work, 0 * tables[Work.DOWNLINK]) for work in Work])
    grid, (x, y) = wall_grid(walls if v2v.enabled else walls[:0]), map(float, station)
    return Air(stacked, carriers, np.zeros(1, MOMENT), grid, x, y, v2v_model, v2v.range_m)


@lean_kernel
def downlink(
    air: Air, radio: RadioParams, links: Rows, count: int, index: int, rsus: Rows
) -> tuple[float, float]:
    """Over one of a vehicle's `count` links. Other RSUs interfere by their last slot's airtime."""
    link, heard = links[index], 0.0
    for other in links[: count if radio.interference else 0]:
        if other.rsu != link.rsu and rsus[other.rsu].channel == rsus[link.rsu].channel:
            heard += other.gain * rsus[other.rsu].airtime
    return _link(air, Work.DOWNLINK.value, link.state, link.gain, heard)


@lean_kernel
def macro_link(
    air: Air, radio: RadioParams, work: int, vehicle: Row, power_share: float
) -> tuple[float, float]:
    """Between a vehicle and the base station, in the direction of `work`."""
    if vehicle.underground:
        return NO_LINK
    ground_m = math.hypot(vehicle.x - air.station_x, vehicle.y - air.station_y)
    model, state, key = pathloss.MACRO, pathloss.LOS, vehicle.key ^ _MACRO_SALT
    loss_db = pathloss.loss_db(model, state, ground_m, MACRO_HEIGHT_M, vehicle.height_m, MACRO_GHZ)
    gain = _gain(air, radio, model, state, MACRO_ANTENNAS_DB - loss_db, key, vehicle.odometer_m)
    return _link(air, work, state, gain * power_share, 0.0)


@lean_kernel
def sidelink(
    air: Air, radio: RadioParams, one: Row, other: Row, power_share: float
) -> tuple[float, float]:
    """Between two cars, by TR 37.885, 6.2.1. It is the same in both directions."""
    ground_m = math.sqrt(squared_m2(one, other))
    if ground_m > air.range_m or one.underground or other.underground:
        return NO_LINK
    model, key = air.sidelink_model, one.key ^ other.key
    blocked = is_blocked(air.walls, one.x, one.y, other.x, other.y)
    los_draw = uniform(key, Purpose.SIGHT, 0, 0)
    state = pathloss.link_state(model, radio.footprints, blocked, ground_m, los_draw)
    heights_m = float(one.height_m), float(other.height_m)
    loss_db = pathloss.loss_db(model, state, ground_m, *heights_m, SIDELINK_GHZ)
    if state == pathloss.NLOSV:
        is_tall = uniform(key, Purpose.BLOCKER, 0, 0) < air.now[0].tall_share
        blocker_m = pathloss.TALL_HEIGHT_M if is_tall else pathloss.CAR_HEIGHT_M
        normal = coarse_normal(key, Purpose.BLOCKAGE, 0, 0)
        loss_db += pathloss.blockage_db(ground_m, *heights_m, blocker_m, normal)
    moved_m = one.odometer_m + other.odometer_m
    gain = _gain(air, radio, model, state, radio.antenna_gain_db - loss_db, key, moved_m)
    return _link(air, Work.SIDELINK.value, state, gain * power_share, 0.0)


@inlined
def _gain(
    air: Air, radio: RadioParams, model: int, state: int, gain_db: float, key: int, moved_m: float
) -> float:
    """Linear, with shadowing and any per-slot fading.

    These links come and go, so their shadowing keeps no state. It turns from one normal draw to the
    next as the ends move one decorrelation distance, which leaves a correlation of 1/pi there.
    """
    if radio.shadowing:
        way = moved_m / pathloss.DECORRELATION_M[model, pathloss.LOS]
        knot, turn = int(way), way % 1 * math.pi / 2
        shadow = math.cos(turn) * coarse_normal(key, Purpose.SHADOWING, knot, 0)
        shadow += math.sin(turn) * coarse_normal(key, Purpose.SHADOWING, knot + 1, 0)
        gain_db += pathloss.SHADOW_SIGMA_DB[model, state] * shadow
    gain = math.exp(gain_db * math.log(10) / 10)
    if radio.fading_draws:
        gain *= fading_gain(pathloss.RICIAN_K[model, state], key, air.now[0].slot, 0)
    return gain


@inlined
def _link(air: Air, work: int, state: int, gain: float, heard: float) -> tuple[float, float]:
    """`heard` is the gain of other senders, which have the same power."""
    carrier = air.carriers[work]
    sinr_db = 10 * pathloss.lg(carrier.power_w * gain / (carrier.noise_w + carrier.power_w * heard))
    return sinr_db, carrier.band_hz * efficiency(air.tables[work], state, sinr_db)
