"""Each vehicle's links to the RSUs near it: their gains, and the rates that follow."""

import math
from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import NOBODY
from vectwin.twin.radio import pathloss
from vectwin.twin.radio.gain_map import UNMAPPED, mapped_value, prefer_mapped
from vectwin.twin.radio.line_of_sight import RAYS, cast_rays, ray_towards, through_walls_db
from vectwin.twin.radio.rates import efficiency, fading_gain
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.draws import Purpose, coarse_normal, normal_pair, uniform
from vectwin.twin.runtime.jit import inlined, kernel, lean_kernel
from vectwin.twin.settings.params import RadioParams

INTERFERENCE_M = 1000.0
TILE_M = 200.0
COVERED_BPS, COVERED_SENDERS = 20e6, 3
"""A vehicle is *covered* if an RSU in range gives it this rate when this many share the band."""


class RsuIndex(NamedTuple):
    """What never changes around R RSUs. Square tiles list the RSUs near them."""

    hits: Floats  # [R, RAYS, depth] from `cast_rays`
    near: Ints  # [tile, L] RSU numbers, ascending, padded with NOBODY; the last tile has none
    west: float
    south: float
    columns: int
    rows: int
    # From `GainMap.for_kernels`.
    windows: Rows
    mapped_db: Floats
    mapped_state: Ints


def wall_depth(radio: RadioParams) -> int:
    """How many walls along a ray the model needs. Sixteen already cost 144 dB."""
    return 16 if radio.model == pathloss.WALLS else 1


def heard_within_m(sites: Rows, interference: bool) -> Floats:
    """How far from each SITE a sender matters to it."""
    return np.asarray(np.maximum(sites["radius_m"], INTERFERENCE_M * interference))


def build_rsu_index(
    sites: Rows, walls: Floats, radio: RadioParams, mapped: tuple[Rows, Floats, Ints] | None
) -> RsuIndex:
    reach_m = heard_within_m(sites, radio.interference)
    hits = np.empty((len(sites), RAYS, wall_depth(radio)), np.float32)
    x, y = (sites["x"], sites["y"]) if len(sites) else (np.zeros(1), np.zeros(1))
    margin_m = reach_m.max(initial=0)
    west, south = float(x.min() - margin_m), float(y.min() - margin_m)
    tile_x = np.arange(west, x.max() + margin_m + TILE_M, TILE_M) + TILE_M / 2
    tile_y = np.arange(south, y.max() + margin_m + TILE_M, TILE_M) + TILE_M / 2
    lists: list[list[int]] = [[] for _ in range(len(tile_x) * len(tile_y) + 1)]
    for rsu in range(len(sites)):
        hits[rsu] = cast_rays(x[rsu], y[rsu], walls, reach_m[rsu], wall_depth(radio))
        apart_m = np.hypot(tile_x - x[rsu], tile_y[:, None] - y[rsu])
        for tile in np.flatnonzero(apart_m <= reach_m[rsu] + TILE_M / math.sqrt(2)):
            lists[tile].append(rsu)
    near = np.full((len(lists), max(map(len, lists))), NOBODY, np.int32)
    for number, rsus in enumerate(lists):
        near[number, : len(rsus)] = rsus
    return RsuIndex(hits, near, west, south, len(tile_x), len(tile_y), *(mapped or UNMAPPED))


def assign_channels(sites: Rows, reuse: int) -> Ints:
    """Each RSU in turn takes the channel whose nearest user is farthest away."""
    channels = np.zeros(len(sites), np.int32)
    nearest_m = np.full((len(sites), reuse), np.inf)
    for rsu, site in enumerate(sites):
        channel = channels[rsu] = nearest_m[rsu].argmax()
        apart_m = np.hypot(sites["x"] - site["x"], sites["y"] - site["y"])
        nearest_m[:, channel] = np.minimum(nearest_m[:, channel], apart_m)
    return channels


@lean_kernel
def median_gain(
    radio: RadioParams,
    hits: Floats,
    ground_m: float,
    rsu_m: float,
    vehicle_m: float,
    los_draw: float,
    blocker_m: float,
    blockage: float,
) -> tuple[int, float]:
    """A link's state, and its gain in dB before shadowing, from the `hits` along its ray."""
    blocked = radio.model != pathloss.MACRO and hits[0] < ground_m
    state = pathloss.link_state(radio.model, radio.footprints, blocked, ground_m, los_draw)
    loss_db = pathloss.loss_db(radio.model, state, ground_m, rsu_m, vehicle_m, radio.carrier_ghz)
    if state == pathloss.NLOSV:
        loss_db += pathloss.blockage_db(ground_m, rsu_m, vehicle_m, blocker_m, blockage)
    if radio.model == pathloss.WALLS:
        loss_db += through_walls_db(hits, ground_m)
    return state, radio.antenna_gain_db - loss_db


@lean_kernel
def band_share(radio: RadioParams, senders: int, interference_w: float) -> tuple[float, float]:
    """The Hz that each of an RSU's `senders` puts its whole power into, and its SINR per watt."""
    shares = senders if radio.shared_band else 1
    return radio.band_hz / shares, shares / (radio.noise_w + interference_w)


@lean_kernel
def rate_bps(
    radio: RadioParams, table: Floats, state: int, gain: float, senders: int, interference_w: float
) -> float:
    """The rate of one of an RSU's `senders`."""
    share_hz, per_w = band_share(radio, senders, interference_w)
    return share_hz * efficiency(table, state, 10 * pathloss.lg(radio.power_w * gain * per_w))


@lean_kernel
def find_link(links: Rows, seat: int, count: int, rsu: int) -> int:
    for index in range(count):
        if links[seat, index].rsu == rsu:
            return index
    return NOBODY


@lean_kernel
def link_for(links: Rows, seat: int, vehicle: Row, rsu: int) -> int:
    """The link that carries a task to `rsu`: its own, or else the best, whose RSU forwards it."""
    index = find_link(links, seat, vehicle.links, rsu)
    return index if index != NOBODY and links[seat, index].in_range else int(vehicle.best)


@inlined
def relink(vehicle: Row, links: Rows, rsu_index: RsuIndex, slot: int) -> None:
    """Give a vehicle the `links` of the tile that it is on. Those that it had keep their state."""
    column = math.floor((vehicle.x - rsu_index.west) / TILE_M)
    row = math.floor((vehicle.y - rsu_index.south) / TILE_M)
    inside = 0 <= column < rsu_index.columns and 0 <= row < rsu_index.rows
    tile = row * rsu_index.columns + column if inside else len(rsu_index.near) - 1
    if tile != vehicle.tile:
        vehicle.tile = tile
        _renew_links(vehicle, links, rsu_index.near[tile], slot)


@kernel
def _renew_links(vehicle: Row, links: Rows, near: Ints, slot: int) -> None:
    old, kept, vehicle.links = links[: vehicle.links].copy(), 0, 0
    for rsu in near:
        if rsu == NOBODY:
            break
        while kept < len(old) and old[kept].rsu < rsu:
            kept += 1
        if kept < len(old) and old[kept].rsu == rsu:
            links[vehicle.links] = old[kept]
        else:
            link = links[vehicle.links]
            link.rsu, link.own_cycles = rsu, 0.0
            link.los_draw = uniform(vehicle.key, Purpose.SIGHT, 0, rsu)
            link.blocker_draw = uniform(vehicle.key, Purpose.BLOCKER, 0, rsu)
            link.blockage = normal_pair(vehicle.key, Purpose.BLOCKAGE, 0, rsu)[0]
            link.shadow = normal_pair(vehicle.key, Purpose.FIRST_SHADOW, slot, rsu)[0]
        vehicle.links += 1


@lean_kernel
def update_gains(
    vehicle: Row,
    links: Rows,
    rsus: Rows,
    rsu_index: RsuIndex,
    radio: RadioParams,
    moved_m: float,
    tall_share: float,
    slot: int,
) -> None:
    """Bring a vehicle's mean gains to where it now is.

    A vehicle in the way is a truck or a bus with the chance `tall_share`.
    Shadowing follows S' = r S + sqrt(1 - r^2) N(0, 1), with r = exp(-moved / decorrelation).
    """
    clear = _correlation(moved_m, pathloss.DECORRELATION_M[radio.model, pathloss.LOS])
    other = _correlation(moved_m, pathloss.DECORRELATION_M[radio.model, pathloss.NLOS])
    for index in range(vehicle.links):
        link = links[index]
        rsu = rsus[link.rsu]
        dx, dy = vehicle.x - rsu.x, vehicle.y - rsu.y
        ground_m = math.sqrt(dx**2 + dy**2)
        ray = rsu_index.hits[link.rsu, ray_towards(dx, dy)]
        is_tall = link.blocker_draw < tall_share
        blocker_m = pathloss.TALL_HEIGHT_M if is_tall else pathloss.CAR_HEIGHT_M
        link.state, gain_db = median_gain(
            radio,
            ray,
            ground_m,
            rsu.height_m,
            vehicle.height_m,
            link.los_draw,
            blocker_m,
            link.blockage,
        )
        shadowed = False
        if len(rsu_index.windows):
            window = rsu_index.windows[link.rsu]
            mapped_db, state = mapped_value(
                window, rsu_index.mapped_db, rsu_index.mapped_state, vehicle.x, vehicle.y
            )
            link.state, gain_db = prefer_mapped(int(link.state), gain_db, mapped_db, state)
            shadowed = window.shadowed and not math.isnan(mapped_db)
        if radio.shadowing:
            r, renewal = clear if link.state == pathloss.LOS else other
            fresh = coarse_normal(vehicle.key, Purpose.SHADOWING, slot, link.rsu)
            link.shadow = r * link.shadow + renewal * fresh
            if not shadowed:
                gain_db += pathloss.SHADOW_SIGMA_DB[radio.model, link.state] * link.shadow
        link.in_range = ground_m <= rsu.radius_m and not rsu.down
        heard = link.in_range or ground_m <= INTERFERENCE_M
        link.gain = link.mean_gain = math.exp(gain_db * math.log(10) / 10) if heard else 0.0


@inlined
def _correlation(moved_m: float, decorrelation_m: float) -> tuple[float, float]:
    r = math.exp(-moved_m / decorrelation_m)
    return r, math.sqrt(1 - r**2)


@lean_kernel
def choose_best(vehicle: Row, links: Rows, radio: RadioParams, table: Floats) -> None:
    """Find the strongest RSU in range, which serves the vehicle, and whether it covers it."""
    vehicle.best, vehicle.covered = NOBODY, False
    for index in range(vehicle.links):
        link = links[index]
        if link.in_range and (
            vehicle.best == NOBODY or link.mean_gain > links[vehicle.best].mean_gain
        ):
            vehicle.best = index
    if vehicle.best != NOBODY:
        link = links[vehicle.best]
        rate = rate_bps(radio, table, link.state, link.mean_gain, COVERED_SENDERS, 0.0)
        vehicle.covered = rate >= COVERED_BPS


@lean_kernel
def fade(vehicle: Row, links: Rows, radio: RadioParams, slot: int) -> None:
    for index in range(vehicle.links):
        link = links[index]
        rician_k = pathloss.RICIAN_K[radio.model, link.state]
        link.gain = link.mean_gain * fading_gain(rician_k, vehicle.key, slot, link.rsu)
