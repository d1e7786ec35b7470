"""The resources of a run with tiers: downlinks, wires, the macro cell, sidelinks and the cloud.

Those who use one of them together take equal turns, each at the rate of its own link. A vehicle's
sidelink takes turns with those of all senders within twice the range, whose receivers it could
disturb. Each step in the cloud has a CPU to itself.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.engine.resources import Engine, cpu_of, mark_stale
from vectwin.twin.formats import NOBODY, Status, Work
from vectwin.twin.radio.carriers import downlink, macro_link, sidelink
from vectwin.twin.radio.links import link_for
from vectwin.twin.radio.nearby import CarGrid, car_grid, find_near
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.state import CLOUD, SOME_RSU
from vectwin.twin.tiers import Tiers

AT_ONCE = -2
"""In place of the resource of a step that has nothing to do."""


class Network(NamedTuple):
    """With the number of the first resource of each kind."""

    tiers: Tiers
    senders: CarGrid  # the cars that have a step for the sidelink
    downlinks: int  # by RSU
    wires_out: int
    wires_in: int  # from the cloud
    macro: int  # up, then down
    sidelinks: int  # by car
    clouds: int  # by step
    end: int


@kernel
def lay_network(steps: Rows, cars: Rows, rsus: int, tiers: Tiers) -> Network:
    sending = np.zeros(len(cars), np.bool_)
    for step in steps:
        if step.work == Work.SIDELINK.value:
            sending[step.source - rsus] = True
    first = 2 * rsus + len(cars)
    macro = first + 3 * rsus
    clouds = macro + 2 + len(cars)
    has_cloud = tiers.columns.macro > tiers.columns.cloud
    return Network(
        tiers, car_grid(cars, sending, 2 * tiers.air.range_m), first, first + rsus,
        first + 2 * rsus, macro, macro + 2, clouds, clouds + len(steps) * has_cloud,
    )  # fmt: skip


@inlined
def open_network(engine: Engine, network: Network) -> None:
    resources, carriers = engine.resources, network.tiers.air.carriers
    standby_w = engine.params.standby_power_w
    for resource in resources[network.downlinks : network.clouds]:
        resource.uneven = True
    for number in range(len(engine.rsus)):
        band = resources[network.downlinks + number]
        band.node, band.each_w = number, standby_w
        band.shared_w = carriers[Work.DOWNLINK.value].mean_power_w
    up, down = resources[network.macro], resources[network.macro + 1]
    up.shared_w = carriers[Work.MACRO_UP.value].mean_power_w
    down.shared_w, down.each_w = carriers[Work.MACRO_DOWN.value].mean_power_w, standby_w
    for resource in resources[network.sidelinks : network.clouds]:
        resource.shared_w = carriers[Work.SIDELINK.value].mean_power_w
    for cpu in resources[network.clouds :]:
        cpu.cpu_hz, cpu.each_w = network.tiers.cloud_hz, network.tiers.cloud_power_w + standby_w


@inlined
def close_network(engine: Engine, network: Network) -> None:
    """Note how busy each carrier is, once all steps are settled."""
    resources, now = engine.resources, network.tiers.air.now[0]
    for number in range(len(engine.rsus)):
        rsu, band = engine.rsus[number], resources[network.downlinks + number]
        rsu.airtime, rsu.receivers = band.busy_s / engine.params.slot_s, band.active
        rsu.wired = resources[network.wires_out + number].active
    now.macro_senders = resources[network.macro].active
    now.macro_receivers = resources[network.macro + 1].active
    has_lenders = network.tiers.columns.end > network.tiers.columns.lenders
    for seat in range(len(engine.links) * has_lenders):
        vehicle, senders = engine.vehicles[seat], network.senders
        vehicle.rivals = 0
        for other in senders.found[: find_near(senders, engine.vehicles, seat)]:
            vehicle.rivals += resources[network.sidelinks + other].active


@inlined
def cpu_for(engine: Engine, at: int, network: Network | None) -> int:
    """The resource of step `at`, which computes."""
    if network is not None and engine.steps[at].node == CLOUD:
        return network.clouds + at
    return cpu_of(engine, engine.steps[at].node)


@inlined
def carrier_for(engine: Engine, at: int, network: Network) -> int:
    """The resource of a transfer other than an uplink, or NOBODY if it cannot be sent now."""
    step, service, cars = engine.steps[at], engine.services[at], engine.vehicles
    air, vehicle, rate_bps = network.tiers.air, cars[step.seat], 0.0
    if step.work == Work.SIGNAL.value:
        return AT_ONCE
    if step.work == Work.WIRE.value:
        number, rate_bps = _wire_for(engine, at, network), network.tiers.backhaul_bps
    elif step.work == Work.DOWNLINK.value:
        own, index = engine.links[step.seat], link_for(engine.links, step.seat, vehicle, step.node)
        if index == NOBODY:
            return NOBODY
        number = network.downlinks + own[index].rsu
        rate_bps = downlink(air, engine.radio, own, vehicle.links, index, engine.rsus)[1]
    elif step.work == Work.SIDELINK.value:
        sender, receiver = step.source - len(engine.rsus), step.node - len(engine.rsus)
        number = network.sidelinks + sender
        rate_bps = sidelink(air, engine.radio, cars[sender], cars[receiver], step.power_share)[1]
        step.cause = 0 if rate_bps else Status.DROPPED_LINK_BROKEN.value
    else:
        number = network.macro + (step.work == Work.MACRO_DOWN.value)
        rate_bps = macro_link(air, engine.radio, int(step.work), vehicle, step.power_share)[1]
    if not rate_bps:
        return NOBODY
    service.full_rate, service.pace_s = rate_bps, engine.params.early_drop / rate_bps
    return int(number)


@inlined
def _wire_for(engine: Engine, at: int, network: Network) -> int:
    """A result goes to the RSU that serves its vehicle when it sets out, and is sent from there."""
    step = engine.steps[at]
    if step.node == SOME_RSU:
        index = link_for(engine.links, step.seat, engine.vehicles[step.seat], step.source)
        if index == NOBODY:
            return NOBODY
        sent, step.node = engine.steps[at + 1], engine.links[step.seat, index].rsu
        sent.forwarded, sent.source, sent.node = sent.node != step.node, step.node, step.node
    if step.source == step.node:
        return AT_ONCE
    if step.source == CLOUD:
        return int(network.wires_in + step.node)
    if step.node != CLOUD:
        step.lag_s = network.tiers.backhaul_s
    return int(network.wires_out + step.source)


@inlined
def switch_sidelink(engine: Engine, step: Row, on: bool, network: Network) -> None:
    """A car starts or stops sending `step`, and so changes the turns of the senders near it."""
    senders, car = network.senders, step.source - len(engine.rsus)
    for other in senders.found[: find_near(senders, engine.vehicles, car)]:
        number = network.sidelinks + other
        engine.resources[number].rivals += 1 if on else -1
        if engine.resources[number].active:
            mark_stale(engine.resources, number, engine.stale_resources)
