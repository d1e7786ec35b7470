"""The queues in which steps wait. Only the head of a queue is active on a resource.

A vehicle has one queue for its radio, and one at each CPU that it uses. The head is the first
step that is ready, so a step that becomes ready interrupts one that stands behind it.
"""

import numpy as np

from vectwin.twin.engine.deadlines import last_start_s, set_latest
from vectwin.twin.engine.resources import Engine, cpu_of, join, leave, mark_stale, settle
from vectwin.twin.engine.wireless import disturbance, switch_sender, tune
from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Ints, Row
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.state import INSTANT_S, Progress, Work

QUEUE = np.dtype([
    ("cpu_node", "i4"),  # whose CPU it waits for, or NOBODY if it waits for the radio
    ("first", "i4"),  # step
    ("head", "i4"),  # the step that is active, or NOBODY
    ("sibling", "i4"),  # the same vehicle's next queue
    ("stale", "?"),  # whether its head must be chosen again
], align=True)  # fmt: skip


@inlined
def fill_queues(engine: Engine, first_queues: Ints) -> int:
    """Put every open step in its queue, and count those. `first_queues` is NOBODY for each seat."""
    queues, count = engine.queues, 0
    for at in range(len(engine.steps) - 1, -1, -1):
        step, service = engine.steps[at], engine.services[at]
        if step.progress != Progress.OPEN.value:
            continue
        cpu_node = step.node if step.work == Work.COMPUTE.value else NOBODY
        number = first_queues[step.seat]
        while number != NOBODY and queues[number].cpu_node != cpu_node:
            number = queues[number].sibling
        if number == NOBODY:
            number, queue, count = count, queues[count], count + 1
            queue.cpu_node, queue.first, queue.head, queue.stale = cpu_node, NOBODY, NOBODY, False
            queue.sibling, first_queues[step.seat] = first_queues[step.seat], number
            mark_stale(queues, number, engine.stale_queues)
        service.queue = number
        service.behind, queues[number].first = queues[number].first, at
        set_latest(engine, at)
    return count


@inlined
def choose_head(engine: Engine, queue: Row, now_s: float) -> float:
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
                resource = _resource_for(engine, step, services[at])
                if resource == NOBODY or now_s <= last_start_s(step, services[at]) + INSTANT_S:
                    break
                step.progress, step.end_s = Progress.DROPPED.value, max(now_s, step.ready_s)
                resource = NOBODY
        at = services[at].behind
    _change_head(engine, queue, at, resource, now_s)
    return wake_s


@inlined
def _resource_for(engine: Engine, step: Row, service: Row) -> int:
    if step.work == Work.COMPUTE.value:
        return cpu_of(engine, step.node)
    return tune(engine, step, service)


@inlined
def _change_head(engine: Engine, queue: Row, at: int, resource: int, now_s: float) -> None:
    """To step `at` on `resource`. With no resource, the queue stalls."""
    if queue.head != NOBODY:
        _settle_head(engine, queue, now_s)
        if queue.cpu_node == NOBODY:
            cell = engine.services[queue.head].resource
            switch_sender(engine, engine.steps[queue.head].seat, cell, False, now_s)
        leave(engine, queue.head)
        queue.head = NOBODY
    if resource != NOBODY:
        queue.head = at
        join(engine, at, resource, now_s)
        if queue.cpu_node == NOBODY:
            switch_sender(engine, engine.steps[at].seat, resource, True, now_s)


@inlined
def _settle_head(engine: Engine, queue: Row, now_s: float) -> None:
    settle(engine, queue.head, now_s)
    if queue.cpu_node == NOBODY:
        step, service = engine.steps[queue.head], engine.services[queue.head]
        step.harm_s += disturbance(engine, step.seat, service.resource) * (now_s - service.joined_s)


@inlined
def close_queues(engine: Engine, count: int) -> None:
    """Settle the heads of the `count` queues, and note in each RSU how many have a step for it."""
    for rsu in engine.rsus:
        rsu.queues = 0
    end_s = engine.params.slot_s + INSTANT_S
    for queue in engine.queues[:count]:
        if queue.head != NOBODY:
            _settle_head(engine, queue, engine.params.slot_s)
        at = queue.first if 0 <= queue.cpu_node < len(engine.rsus) else NOBODY
        while at != NOBODY:
            step = engine.steps[at]
            if step.progress == Progress.OPEN.value and step.ready_s <= end_s < step.due_s:
                engine.rsus[queue.cpu_node].queues += 1
                break
            at = engine.services[at].behind
