"""Every place that each new task could go, for a policy that wants more than the RSUs in range."""

import math
from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import ACTIONS, CANDIDATES, NOBODY, OPTION, Place, Route, Work
from vectwin.twin.monitoring.observation import expected_senders
from vectwin.twin.radio.carriers import downlink, macro_link, sidelink
from vectwin.twin.radio.links import band_share, find_link, link_for
from vectwin.twin.radio.nearby import CarGrid, car_grid, find_near, squared_m2
from vectwin.twin.radio.pathloss import lg
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.runtime.draws import Purpose, uniform
from vectwin.twin.runtime.jit import inlined, kernel, lean_kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.state import CLOUD
from vectwin.twin.tiers import Tiers
from vectwin.twin.vehicles import task_hz

_TRIES = 4
"""For each lender that a task may choose, this many of the nearest are tried for a link."""


class Scene(NamedTuple):
    """The twin as the policy gets to see it."""

    cars: Rows
    links: Rows
    rsus: Rows
    radio: RadioParams
    params: TaskParams


@lean_kernel
def near_options(row: Row, options: Rows, params: TaskParams) -> None:
    """Fill in what an OBSERVATION row says of its vehicle and its RSUs, among zeroed `options`."""
    for option in options:
        option.rsu, option.lender, option.contact_s = NOBODY, NOBODY, np.inf
    local = options[0]
    local.mask, local.cpu_hz, local.cpu_wait_s = True, row.local_hz, row.local_wait_s
    local.cpu_power_w = params.cpu_power_w
    for k in range(CANDIDATES):
        option = options[1 + k]
        option.mask = row.mask[1 + k] != 0
        if option.mask:
            option.place, option.route, option.rsu = Place.RSU.value, Route.UPLINK.value, row.rsu[k]
            option.send_wait_s, option.rate_bps = row.uplink_wait_s, row.rate_bps[k]
            option.cpu_hz, option.cpu_power_w = row.cpu_hz[k], params.rsu_power_w
            option.own_cycles, option.queues = row.own_cycles[k], row.queues[k]
            option.tasks, option.leased_share = row.tasks[k], row.leased_share[k]
            option.backlog_cycles = row.backlog_cycles[k] + row.inbound_cycles[k]


@kernel
def list_options(rows: Rows, new: Rows, scene: Scene, tiers: Tiers | None) -> tuple[Rows, Ints]:
    """OPTION [row, option] for the OBSERVATION `rows` of `new` tasks, and each far one's node."""
    width = ACTIONS if tiers is None else tiers.columns.end
    options, nodes = np.zeros((len(rows), width), OPTION), np.zeros((len(rows), width), np.int32)
    if tiers is not None:
        lenders = _lenders(scene.cars, tiers)
    for i in range(len(rows)):
        row, seat = rows[i], new[rows[i].task - new[0].task].seat
        if i and rows[i - 1].vehicle == row.vehicle:
            for column in range(width):
                options[i, column], nodes[i, column] = options[i - 1, column], nodes[i - 1, column]
            continue
        near_options(row, options[i], scene.params)
        for option in options[i, 1:ACTIONS]:
            if option.mask:
                _measure_radio(option, seat, scene, tiers)
        if tiers is not None:
            if row.agent != NOBODY:
                _add_wired(row, options[i], nodes[i], seat, scene, tiers)
            if tiers.columns.lenders > tiers.columns.macro:
                _add_macro(options[i], nodes[i], scene.cars[seat], scene.radio, scene.params, tiers)
            if tiers.columns.end > tiers.columns.lenders:
                _add_lenders(options[i], nodes[i], seat, lenders, scene, tiers)
    return options, nodes


@inlined
def _measure_radio(option: Row, seat: int, scene: Scene, tiers: Tiers | None) -> None:
    """Of an RSU in range."""
    vehicle, radio = scene.cars[seat], scene.radio
    index = link_for(scene.links, seat, vehicle, option.rsu)
    link = scene.links[seat, index]
    rsu = scene.rsus[link.rsu]
    per_w = band_share(radio, expected_senders(vehicle, link, rsu), rsu.interference_w)[1]
    option.sinr_db = 10 * lg(radio.power_w * link.gain * per_w)
    if tiers is not None:
        own = scene.links[seat]
        alone_bps = downlink(tiers.air, radio, own, vehicle.links, index, scene.rsus)[1]
        _set_return(option, Work.DOWNLINK, alone_bps, rsu.receivers, tiers)
        option.return_power_w += scene.params.standby_power_w


@inlined
def _set_return(option: Row, work: Work, alone_bps: float, others: int, tiers: Tiers) -> None:
    option.return_bps = alone_bps / (1 + others)
    option.return_power_w = tiers.air.carriers[work.value].mean_power_w / (1 + others)


@inlined
def _add_wired(row: Row, options: Rows, nodes: Ints, seat: int, scene: Scene, tiers: Tiers) -> None:
    """The places behind the serving RSU: its neighbours and the cloud."""
    columns, column, serving = tiers.columns, tiers.columns.backhaul, options[1]
    wire_bps = tiers.backhaul_bps / (1 + scene.rsus[row.agent].wired)
    for number in tiers.neighbours[row.agent]:
        rsu = scene.rsus[number]
        if column == columns.cloud or rsu.down or number in row.rsu:
            continue
        options[column], nodes[column] = serving, number
        option, column = options[column], column + 1
        option.route, option.rsu = Route.BACKHAUL.value, number
        option.backhaul_bps, option.latency_s = wire_bps, tiers.backhaul_s
        option.cpu_hz, option.leased_share = task_hz(rsu, scene.params), rsu.leased_hz / rsu.cpu_hz
        option.queues, option.tasks = rsu.queues, rsu.tasks
        option.backlog_cycles = rsu.backlog_cycles + rsu.inbound_cycles
        index = find_link(scene.links, seat, scene.cars[seat].links, number)
        option.own_cycles = 0.0 if index == NOBODY else scene.links[seat, index].own_cycles
    if columns.macro > columns.cloud:
        options[columns.cloud], nodes[columns.cloud] = serving, CLOUD
        option = options[columns.cloud]
        option.route, option.backhaul_bps = Route.BACKHAUL.value, wire_bps
        _set_cloud(option, tiers)


@inlined
def _set_cloud(option: Row, tiers: Tiers) -> None:
    option.mask, option.place, option.latency_s = True, Place.CLOUD.value, tiers.cloud_rtt_s
    option.cpu_hz, option.cpu_power_w = tiers.cloud_hz, tiers.cloud_power_w
    option.own_cycles = option.queues = option.tasks = 0.0
    option.backlog_cycles = option.leased_share = 0.0


@inlined
def _add_macro(
    options: Rows, nodes: Ints, vehicle: Row, radio: RadioParams, params: TaskParams, tiers: Tiers
) -> None:
    option, now = options[tiers.columns.macro], tiers.air.now[0]
    sinr_db, alone_bps = macro_link(tiers.air, radio, Work.MACRO_UP.value, vehicle, 1.0)
    if alone_bps:
        nodes[tiers.columns.macro], option.route, option.sinr_db = CLOUD, Route.MACRO.value, sinr_db
        option.rate_bps = alone_bps / max(now.macro_senders + (not vehicle.macro_bits), 1)
        option.send_wait_s = vehicle.macro_bits / option.rate_bps
        back_bps = macro_link(tiers.air, radio, Work.MACRO_DOWN.value, vehicle, 1.0)[1]
        _set_return(option, Work.MACRO_DOWN, back_bps, now.macro_receivers, tiers)
        option.return_power_w += params.standby_power_w
        _set_cloud(option, tiers)


@kernel
def _lenders(cars: Rows, tiers: Tiers) -> CarGrid:
    lends = np.zeros(len(cars) if tiers.columns.end > tiers.columns.lenders else 0, np.bool_)
    for car in range(len(lends)):
        key, is_parked = cars[car].key, cars[car].vehicle < NOBODY
        lends[car] = key and (is_parked or uniform(key, Purpose.LENDS, 0, 0) < tiers.lender_share)
    return car_grid(cars[: len(lends)], lends, tiers.air.range_m)


@inlined
def _add_lenders(
    options: Rows, nodes: Ints, seat: int, lenders: CarGrid, scene: Scene, tiers: Tiers
) -> None:
    """The nearest lenders that have a link, nearest first."""
    cars, vehicle, found = scene.cars, scene.cars[seat], lenders.found
    column, count = tiers.columns.lenders, find_near(lenders, cars, seat)
    for tried in range(min(count, _TRIES * (tiers.columns.end - column))):
        nearest, nearest_m2 = tried, np.inf
        for other in range(tried, count):
            apart_m2 = squared_m2(vehicle, cars[found[other]])
            if apart_m2 < nearest_m2:
                nearest, nearest_m2 = other, apart_m2
        car, found[nearest] = found[nearest], found[tried]
        lender, option = cars[car], options[column]
        sinr_db, alone_bps = sidelink(tiers.air, scene.radio, vehicle, lender, 1.0)
        if not alone_bps:
            continue
        option.mask, option.place, option.route = True, Place.VEHICLE.value, Route.SIDELINK.value
        option.lender, nodes[column] = lender.vehicle, len(scene.rsus) + car
        option.sinr_db, option.rate_bps = sinr_db, alone_bps / (1 + vehicle.rivals)
        option.send_wait_s = vehicle.sidelink_bits / option.rate_bps
        _set_return(option, Work.SIDELINK, alone_bps, vehicle.rivals, tiers)
        option.contact_s = _contact_s(vehicle, lender, tiers.air.range_m)
        option.cpu_hz, option.cpu_power_w = lender.cpu_hz * lender.speedup, scene.params.cpu_power_w
        option.cpu_wait_s = lender.local_wait_s + lender.lent_wait_s
        option.backlog_cycles = option.cpu_wait_s * option.cpu_hz
        column += 1
        if column == tiers.columns.end:
            return


@inlined
def _contact_s(one: Row, other: Row, range_m: float) -> float:
    """Until two cars are out of range, if both keep their velocities."""
    east_mps, north_mps = other.east_mps - one.east_mps, other.north_mps - one.north_mps
    squared = east_mps**2 + north_mps**2
    if not squared:
        return np.inf
    receding = (other.x - one.x) * east_mps + (other.y - one.y) * north_mps
    room_m2 = max(range_m**2 - squared_m2(one, other), 0.0)
    return float((math.sqrt(receding**2 + squared * room_m2) - receding) / squared)
