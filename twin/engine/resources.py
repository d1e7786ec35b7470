"""The resources that serve steps, and how one shares itself among those that are active on it.

Of R RSUs, resource r is the band of RSU r, and resource R + n is the CPU of node n. Those of
`network` follow. Everything here lasts for one slot, in which capacities and link gains are fixed.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import HISTORY, NOBODY
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.settings.params import FAIR, RadioParams, TaskParams
from vectwin.twin.vehicles import task_hz

RESOURCE = np.dtype([
    ("cpu_hz", "f8"),  # 0 for a band, whose rates depend on its senders' links
    ("shared_w", "f8"),  # the power that its active steps split
    ("each_w", "f8"),  # the power that each of them pays
    ("interference_w", "f8"),  # in a band, now
    ("interference_j", "f8"),  # over the whole slot, if no sender starts or stops any more
    ("tuned_w", "f8"),  # the noise and interference that its rates are for
    ("shared_s", "f8"),  # when its steps got their rates, and their `left` was last right
    ("weights", "f8"),  # of the steps that an uneven resource is split among
    ("busy_s", "f8"),  # for which an uneven resource has worked
    # Meters. A step pays the difference between their readings when it joins and when it leaves.
    ("metered_s", "f8"),  # up to which they have run
    ("energy_j", "f8"),
    ("harm_s", "f8"),
    ("share_s", "f8"),  # `shares`, integrated over time
    ("served", "f8"),  # cycles or bits, of the steps that have been settled
    ("node", "i4"),
    ("first", "i4"),  # active step
    ("active", "i4"),  # steps
    ("shares", "i4"),  # that it is split into
    ("rivals", "i4"),  # that take turns with its steps: the senders near a sidelink
    ("next_to_end", "i4"),  # step
    ("scheduler", "u1"),
    ("uneven", "?"),  # whether its steps may get unequal shares, and so cannot go by the meters
    ("in_time", "?"),  # whether that step will be done, and not dropped
    ("stale", "?"),  # whether it must be shared out again
], align=True)  # fmt: skip

SERVICE = np.dtype([
    ("rate", "f8"),  # cycles or bits a second
    ("full_rate", "f8"),  # with the resource to itself, unless it is an uplink
    ("share", "f8"),  # of an uneven resource, or else 0
    ("latest_s", "f8"),  # by when it must be done, for its task to finish in time
    ("pace_s", "f8"),  # for a cycle or bit, with the resource to itself; 0 without early drop
    ("signal_db", "f8"),  # a transfer's received power, in dBW
    ("joined_s", "f8"),  # when it became active
    ("joined_left", "f8"),  # what it had left then
    ("queue", "i4"),
    ("behind", "i4"),  # the next step in that queue
    ("resource", "i4"),  # that it is active on
    ("beside", "i4"),  # the next active step there
    ("link_state", "u1"),
], align=True)  # fmt: skip
"""How one step is being served."""


class Engine(NamedTuple):
    steps: Rows  # STEP
    services: Rows  # SERVICE, by step
    queues: Rows  # QUEUE
    resources: Rows  # RESOURCE
    events: Rows  # a tournament of the next event of each resource, then of each queue
    stale_queues: Ints  # a stack, whose first element is its height
    stale_resources: Ints  # likewise
    vehicles: Rows  # all the cars
    links: Rows
    rsus: Rows
    table: Floats
    radio: RadioParams
    params: TaskParams


@inlined
def cpu_of(engine: Engine, node: int) -> int:
    return len(engine.rsus) + node


@inlined
def open_resources(engine: Engine) -> None:
    """Give each resource its capacity and power for this slot (eqs. 5, 10, 16 and 17)."""
    rsus, params = engine.rsus, engine.params
    for resource in engine.resources:
        resource.first = NOBODY
    for number in range(len(rsus)):
        rsu, band = rsus[number], engine.resources[number]
        cpu = engine.resources[cpu_of(engine, number)]
        band.node, band.each_w = number, params.transmit_power_w
        cpu.node, cpu.cpu_hz, cpu.each_w = number, task_hz(rsu, params), params.standby_power_w
        cpu.scheduler, cpu.uneven = params.scheduler, params.scheduler != FAIR
        if params.split_rsu_power:
            cpu.shared_w = params.rsu_power_w * _unleased(rsu)
        else:
            cpu.each_w += params.rsu_power_w
    for seat in range(len(engine.vehicles)):
        vehicle, cpu = engine.vehicles[seat], engine.resources[cpu_of(engine, len(rsus) + seat)]
        cpu.node, cpu.each_w = len(rsus) + seat, params.cpu_power_w
        cpu.cpu_hz, vehicle.cell = vehicle.cpu_hz * vehicle.speedup, NOBODY


@inlined
def close_resources(engine: Engine) -> None:
    """Note in each RSU what its resources did, once all of their steps are settled."""
    rsus, slot_s = engine.rsus, engine.params.slot_s
    for number in range(len(rsus)):
        rsu, band = rsus[number], engine.resources[number]
        cpu = engine.resources[cpu_of(engine, number)]
        rsu.senders, rsu.received_bits = band.active, band.served
        rsu.interference_w = max(band.interference_j / slot_s, 0.0)
        rsu.busy_share = _unleased(rsu) * cpu.served / (cpu.cpu_hz * slot_s)
        for age in range(HISTORY - 1, 0, -1):
            rsu.history[age] = rsu.history[age - 1]
        run_meters(cpu, slot_s)
        rsu.history[0] = cpu.share_s / slot_s


@inlined
def _unleased(rsu: Row) -> float:
    return float(1 - rsu.leased_hz / rsu.cpu_hz)


@inlined
def run_meters(resource: Row, now_s: float) -> None:
    span_s, resource.metered_s = now_s - resource.metered_s, now_s
    share = 1 / max(resource.shares, 1)
    if not resource.uneven:
        resource.energy_j += (resource.shared_w * share + resource.each_w) * span_s
        resource.harm_s += (1 - share) * span_s
    resource.share_s += resource.shares * span_s


@inlined
def join(engine: Engine, at: int, number: int, now_s: float) -> None:
    """Make step `at` active on a resource. It has no rate until that is shared out again."""
    resource, step, service = engine.resources[number], engine.steps[at], engine.services[at]
    run_meters(resource, now_s)
    step.energy_j -= resource.energy_j
    step.harm_s -= resource.harm_s
    service.rate, service.share, service.joined_s, service.joined_left = 0.0, 0.0, now_s, step.left
    if not resource.uneven:
        step.start_s = min(step.start_s, now_s)
    service.resource, service.beside, resource.first = number, resource.first, at
    resource.active += 1
    mark_stale(engine.resources, number, engine.stale_resources)


@inlined
def credit(resource: Row, step: Row, service: Row, now_s: float) -> None:
    """Count the work of a step since its resource was shared out, and an uneven one's charges."""
    span_s, share = now_s - resource.shared_s, service.share
    step.left -= service.rate * span_s
    if share:
        step.energy_j += (resource.shared_w * step.power_share * share + resource.each_w) * span_s
        step.harm_s += share * (resource.shares - 1) * span_s
        resource.busy_s += share * span_s


@inlined
def settle(engine: Engine, at: int, now_s: float) -> None:
    """Charge an active step for its stay, which ends now, and credit it with the work done."""
    step, service = engine.steps[at], engine.services[at]
    resource = engine.resources[service.resource]
    run_meters(resource, now_s)
    credit(resource, step, service, now_s)
    step.energy_j += resource.energy_j
    step.harm_s += resource.harm_s
    step.forwarded |= (step.left < service.joined_left) & (step.node != resource.node)
    resource.served += service.joined_left - step.left


@inlined
def leave(engine: Engine, at: int) -> None:
    """Take step `at`, which is settled, off the resource that it is active on."""
    services, number = engine.services, engine.services[at].resource
    resource = engine.resources[number]
    if resource.first == at:
        resource.first = services[at].beside
    else:
        before = resource.first
        while services[before].beside != at:
            before = services[before].beside
        services[before].beside = services[at].beside
    resource.active -= 1
    mark_stale(engine.resources, number, engine.stale_resources)


@inlined
def mark_stale(rows: Rows, number: int, stack: Ints) -> None:
    """Put a queue or a resource on the `stack` of those to look at, unless it is there."""
    if not rows[number].stale:
        rows[number].stale = True
        stack[0] += 1
        stack[stack[0]] = number


@inlined
def pop_stale(rows: Rows, stack: Ints) -> int:
    number = int(stack[stack[0]])
    stack[0] -= 1
    rows[number].stale = False
    return number
