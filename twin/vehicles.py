"""The twin's vehicles follow the traffic, and each RSU estimates its density from their speed."""

import math

from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.links import RsuIndex, choose_best, fade, relink, update_gains
from vectwin.twin.radio.pathloss import TALL_HEIGHT_M
from vectwin.twin.runtime.arrays import Floats, Row, Rows
from vectwin.twin.runtime.draws import Purpose, between, uniform
from vectwin.twin.runtime.jit import inlined, kernel, lean_kernel
from vectwin.twin.settings.params import RadioParams, TaskParams

BATTERY_LEVELS = (0.2, 0.5, 0.8)


@lean_kernel
def update_vehicles(
    frame: Rows,
    vehicles: Rows,
    links: Rows,
    rsus: Rows,
    rsu_index: RsuIndex,
    table: Floats,
    radio: RadioParams,
    params: TaskParams,
    slot: int,
    switched: bool,
) -> None:
    """Move the vehicles and their links to `frame`. `switched`: an RSU has gone down or up."""
    tall_share = share_of_tall(frame)
    for seat in range(len(frame)):
        seen, vehicle, own = frame[seat], vehicles[seat], links[seat]
        joined = seen.key != vehicle.key
        if joined:
            _take_seat(seen, vehicle, params)
        if not seen.key:
            continue
        east_m, north_m = (0.0, 0.0) if joined else (seen.x - vehicle.x, seen.y - vehicle.y)
        moved_m = math.hypot(east_m, north_m)
        vehicle.east_mps, vehicle.north_mps = east_m / params.slot_s, north_m / params.slot_s
        vehicle.odometer_m, vehicle.underground = vehicle.odometer_m + moved_m, seen.underground
        vehicle.x, vehicle.y, vehicle.speed_mps = seen.x, seen.y, seen.speed_mps
        if seen.underground:
            _drop_links(vehicle)
        elif vehicle.tile == NOBODY or moved_m > 0 or switched:
            relink(vehicle, own, rsu_index, slot)
            update_gains(vehicle, own, rsus, rsu_index, radio, moved_m, tall_share, slot)
            choose_best(vehicle, own, radio, table)
        if radio.fading_draws:
            fade(vehicle, own, radio, slot)


@inlined
def share_of_tall(frame: Rows) -> float:
    """Of the vehicles on the road. It is the same on SUMO and in a trace of it."""
    tall = count = 0
    for seen in frame:
        if seen.key:
            tall, count = tall + (seen.height_m >= TALL_HEIGHT_M), count + 1
    return tall / max(count, 1)


@kernel
def _take_seat(seen: Row, vehicle: Row, params: TaskParams) -> None:
    key = seen.key
    vehicle.key, vehicle.vehicle, vehicle.height_m = key, seen.vehicle, seen.height_m
    vehicle.cpu_hz = between(params.min_cpu_hz, params.max_cpu_hz, key, Purpose.CPU, 0, 0)
    vehicle.battery = BATTERY_LEVELS[int(3 * uniform(key, Purpose.BATTERY, 0, 0))]
    vehicle.local_wait_s = vehicle.uplink_wait_s = vehicle.job_bits = vehicle.odometer_m = 0.0
    vehicle.lent_wait_s = vehicle.sidelink_bits = vehicle.macro_bits = 0.0
    vehicle.cell, vehicle.rivals = NOBODY, 0
    _drop_links(vehicle)


@lean_kernel
def park(samples: Rows, parked: Rows, params: TaskParams) -> None:
    """Make VEHICLE rows of the `parked` vehicles' VEHICLE_SAMPLE rows. They have no RSU links."""
    for index in range(len(parked)):
        sample, car = samples[index], parked[index]
        _take_seat(sample, car, params)
        car.x, car.y, car.speedup = sample.x, sample.y, 1.0


@inlined
def _drop_links(vehicle: Row) -> None:
    vehicle.tile = vehicle.best = NOBODY
    vehicle.links, vehicle.covered = 0, False


@lean_kernel
def estimate_density(vehicles: Rows, links: Rows, rsus: Rows, params: TaskParams) -> None:
    """n(t) = n_max (1 - s(t) / s_lim) from the mean speed in range (eq. 6), and 0 when empty."""
    for rsu in rsus:
        rsu.vehicles, rsu.speed_sum_mps = 0, 0.0
    for seat in range(len(vehicles)):
        for index in range(vehicles[seat].links):
            if links[seat, index].in_range:
                rsu = rsus[links[seat, index].rsu]
                rsu.vehicles += 1
                rsu.speed_sum_mps += vehicles[seat].speed_mps
    for rsu in rsus:
        pace = rsu.speed_sum_mps / rsu.vehicles / rsu.limit_mps if rsu.vehicles else 1.0
        rsu.density = params.max_vehicles * min(max(1 - pace, 0.0), 1.0)
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        vehicle.speedup = 1.0
        if vehicle.key and vehicle.best != NOBODY:
            vehicle.speedup = speedup(rsus[links[seat, vehicle.best].rsu], params)


@kernel
def speedup(rsu: Row, params: TaskParams) -> float:
    """What compute time is divided by around an RSU (eqs. 9 and 15)."""
    return max(float(rsu.density), 1.0) if params.density_speedup else 1.0


@kernel
def task_hz(rsu: Row, params: TaskParams) -> float:
    """The cycles per second that an RSU's tasks share."""
    return float(rsu.cpu_hz - rsu.leased_hz) * speedup(rsu, params)
