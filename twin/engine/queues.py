"""The queues in which steps wait. Only the head of a queue is active on a resource.

A vehicle has one queue for each of its radios, and one at each CPU that it uses. The steps of a
queue stand in the order of their priority, and then of their tasks. The head is the first that is
ready, so a step that becomes ready interrupts one that stands behind it.

On a wire, in the cloud and under a scheduler other than `fair`, each step has a queue of its own.
"""

import numpy as np

from vectwin.twin.engine.deadlines import last_start_s, set_latest
from vectwin.twin.engine.dependencies import drop_step, finish_step
from vectwin.twin.engine.network import AT_ONCE, Network, carrier_for, cpu_for, switch_sidelink
from vectwin.twin.engine.resources import Engine, cpu_of, join, leave, mark_stale, settle
from vectwin.twin.engine.wireless import disturbance, switch_sender, tune
from vectwin.twin.formats import NOBODY, Progress, Work
from vectwin.twin.runtime.arrays import Ints, Row
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.settings.params import FAIR
from vectwin.twin.state import CLOUD, INSTANT_S

QUEUE = np.dtype([
    ("lane", "i4"),  # the node whose CPU it waits for, or else minus the work of its steps
    ("first", "i4"),  # step
    ("head", "i4"),  # the step that is active, or NOBODY
    ("sibling", "i4"),  # the same car's next queue
    ("stale", "?"),  # whether its head must be chosen again
], align=True)  # fmt: skip


@inlined
def fill_queues(engine: Engine, first_queues: Ints, network: Network | None) -> int:
    """Put every open step in its queue, and count those. `first_queues` is NOBODY for each car."""
    queues, count = engine.queues, 0
    for at in range(len(engine.steps) - 1, -1, -1):
        step = engine.steps[at]
        if step.progress != Progress.OPEN.value:
            continue
        lane = step.node if step.work == Work.COMPUTE.value else -np.int32(step.work)
        car = _queuer(engine, step, network)
        number = NOBODY if car == NOBODY else first_queues[car]
        while number != NOBODY and queues[number].lane != lane:
            number = queues[number].sibling
        if number == NOBODY:
            number, queue, count = count, queues[count], count + 1
            queue.lane, queue.first, queue.head, queue.stale = lane, NOBODY, NOBODY, False
            if car != NOBODY:
                queue.sibling, first_queues[car] = first_queues[car], number
            mark_stale(queues, number, engine.stale_queues)
        engine.services[at].queue = number
        _line_up(engine, queues[number], at)
        if step.weight != 1:
            engine.resources[cpu_of(engine, step.node)].uneven = True
        set_latest(engine, at, network)
    return count


@inlined
def _queuer(engine: Engine, step: Row, network: Network | None) -> int:
    """The car in whose queue a step waits, or NOBODY if it has a queue of its own."""
    computes, rsus = step.work == Work.COMPUTE.value, len(engine.rsus)
    if network is not None:
        if step.lender != NOBODY:
            return int((step.node if computes else step.source) - rsus)
        if step.work >= Work.WIRE.value or (computes and step.node == CLOUD):
            return NOBODY
    is_scheduled = computes and step.node < rsus and engine.params.scheduler != FAIR
    return NOBODY if is_scheduled else int(step.seat)


@inlined
def _line_up(engine: Engine, queue: Row, at: int) -> None:
    """Put step `at` ahead of all in the queue but those of a higher priority."""
    steps, services = engine.steps, engine.services
    ahead, behind = NOBODY, queue.first
    while behind != NOBODY and steps[behind].priority > steps[at].priority:
        ahead, behind = behind, services[behind].behind
    services[at].behind = behind
    if ahead == NOBODY:
        queue.first = at
    else:
        services[ahead].behind = at


@inlined
def choose_head(engine: Engine, queue: Row, now_s: float, network: Network | None) -> float:
    """Make a queue's first ready step active. Returns when one ahead of it will be ready.

    Those that can no longer finish are dropped on the way.
    """
    steps, services = engine.steps, engine.services
    while queue.first != NOBODY and steps[queue.first].progress != Progress.OPEN.value:
        queue.first = services[queue.first].behind
    # In whole slots, a step that ends keeps its place until the slot does (eqs. 2, 8 and 14).
    at = NOBODY if engine.params.whole_slots and now_s > 0 else queue.first
    wake_s, resource = np.inf, NOBODY
    ready_by_s = min(now_s + INSTANT_S, engine.params.slot_s - INSTANT_S)
    while at != NOBODY:
        step = steps[at]
        if step.progress == Progress.OPEN.value:
            if at == queue.head:
                return wake_s
            if step.ready_s > ready_by_s:
                wake_s = min(wake_s, step.ready_s)
            elif step.due_s > now_s + INSTANT_S:
                resource = _resource_for(engine, at, network)
                if network is not None and resource == AT_ONCE:
                    finish_step(engine, at, max(now_s, step.ready_s))
                elif resource == NOBODY:
                    if step.work == Work.UPLINK.value:
                        break  # no RSU is in range for those behind it either
                elif now_s <= last_start_s(step, services[at]) + INSTANT_S:
                    break
                else:
                    drop_step(engine, at, max(now_s, step.ready_s), network)
                resource = NOBODY
        at = services[at].behind
    _change_head(engine, queue, at, resource, now_s, network)
    return wake_s


@inlined
def _resource_for(engine: Engine, at: int, network: Network | None) -> int:
    step, service = engine.steps[at], engine.services[at]
    if step.work == Work.COMPUTE.value:
        number = cpu_for(engine, at, network)
        service.full_rate = engine.resources[number].cpu_hz
        return number
    if network is not None and step.work != Work.UPLINK.value:
        return carrier_for(engine, at, network)
    return tune(engine, step, service)


@inlined
def _change_head(
    engine: Engine, queue: Row, at: int, resource: int, now_s: float, network: Network | None
) -> None:
    """To step `at` on `resource`. With no resource, the queue stalls."""
    if queue.head != NOBODY:
        _settle_head(engine, queue, now_s)
        _switch(engine, queue.head, False, now_s, network)
        leave(engine, queue.head)
        queue.head = NOBODY
    if resource != NOBODY:
        queue.head = at
        join(engine, at, resource, now_s)
        _switch(engine, at, True, now_s, network)


@inlined
def _switch(engine: Engine, at: int, on: bool, now_s: float, network: Network | None) -> None:
    """Let the others on the air know that step `at` starts or stops."""
    step = engine.steps[at]
    if step.work == Work.UPLINK.value:
        switch_sender(engine, step, engine.services[at].resource, on, now_s)
    elif network is not None and step.work == Work.SIDELINK.value:
        switch_sidelink(engine, step, on, network)


@inlined
def _settle_head(engine: Engine, queue: Row, now_s: float) -> None:
    """With what the resource's meters cannot know."""
    settle(engine, queue.head, now_s)
    step, service, params = engine.steps[queue.head], engine.services[queue.head], engine.params
    stay_s = now_s - service.joined_s
    if step.work == Work.UPLINK.value:
        step.harm_s += disturbance(engine, step, service.resource) * stay_s
        step.energy_j -= params.transmit_power_w * (1 - step.power_share) * stay_s
    elif step.work == Work.COMPUTE.value and step.lender != NOBODY:
        step.energy_j += params.standby_power_w * stay_s


@inlined
def close_queues(engine: Engine, count: int) -> None:
    """Settle the heads of the `count` queues, and note in each RSU how many have a step for it."""
    for rsu in engine.rsus:
        rsu.queues = 0
    end_s = engine.params.slot_s + INSTANT_S
    for queue in engine.queues[:count]:
        if queue.head != NOBODY:
            _settle_head(engine, queue, engine.params.slot_s)
        at = queue.first if 0 <= queue.lane < len(engine.rsus) else NOBODY
        while at != NOBODY:
            step = engine.steps[at]
            if step.progress == Progress.OPEN.value and step.ready_s <= end_s < step.due_s:
                engine.rsus[queue.lane].queues += 1
                break
            at = engine.services[at].behind
