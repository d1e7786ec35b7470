"""The steps that move data between the places of a task. No other code knows a route.

| From | To | Steps |
|---|---|---|
| The vehicle | An RSU, or the cloud through one | uplink, wire |
| An RSU, or the cloud through one | The vehicle | wire, downlink |
| The vehicle | The cloud over the macro cell, or back | macro up, or macro down |
| The vehicle | A lender, or back | sidelink |
| An RSU or the cloud | An RSU or the cloud | wire |
| A lender | Any other place, or back | by way of the vehicle |

Without a backhaul there are no wire steps. With one, a wire step has nothing to do if its two ends
turn out to be the same RSU. The cloud's whole round trip is charged on the way in. As nothing
queues there, that gives the same times outside as half of it each way.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import NOBODY, Place, Progress, Route, Work
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.state import CLOUD, SOME_RSU
from vectwin.twin.tiers import Tiers

LONGEST_ROUTE = 3
"""The most steps that `write_route` writes. Kernels do not check their indices."""


class Target(NamedTuple):
    """A place, as it was chosen for a task or a subtask."""

    action: int
    place: int
    route: int
    node: int
    via: int  # the RSU that the vehicle sends to and receives from
    lender: int
    cpu_weight: float
    power_share: float


@inlined
def write_step(step: Row, work: Work, source: int, node: int, amount: float) -> None:
    """One that waits for nothing so far, and that nothing waits for."""
    step.work, step.source, step.node, step.lender = work.value, source, node, NOBODY
    step.left = step.amount = amount
    step.progress, step.after_s = Progress.OPEN.value, -np.inf
    step.ready_s = step.due_s = step.start_s = np.inf
    step.end_s = step.energy_j = step.harm_s = step.lag_s = 0.0
    step.power_share = step.weight = 1.0
    step.successor = step.sibling = step.index = step.waits_for = 0
    step.priority = step.subtask = step.place = step.cause = 0
    step.direct = step.forwarded = False


@inlined
def write_route(
    steps: Rows, at: int, origin: Target, goal: Target, home: int, bits: float, tiers: Tiers | None
) -> int:
    """Write from `steps[at]` on, for a vehicle that is node `home`. Returns the next free row."""
    if tiers is None:
        return _from_home(steps, at, goal, home, bits, None)
    if origin.node == goal.node:
        return at
    first = at
    if bits and _is_wired(origin) and _is_wired(goal):
        at = _wire(steps, at, origin.node, goal.node, bits, tiers)
    elif bits:
        at = _to_home(steps, at, origin, home, bits, tiers)
        at = _from_home(steps, at, goal, home, bits, tiers)
    if goal.node == CLOUD:
        if at == first:
            write_step(steps[at], Work.SIGNAL, home, home, 0.0)
            at += 1
        steps[at - 1].lag_s = tiers.cloud_rtt_s
    return at


@inlined
def _is_wired(target: Target) -> bool:
    return target.place == Place.RSU.value or target.place == Place.CLOUD.value


@inlined
def _wire(steps: Rows, at: int, source: int, node: int, bits: float, tiers: Tiers | None) -> int:
    if tiers is not None and tiers.backhaul_bps:
        write_step(steps[at], Work.WIRE, source, node, bits)
        return at + 1
    return at


@inlined
def _from_home(
    steps: Rows, at: int, goal: Target, home: int, bits: float, tiers: Tiers | None
) -> int:
    if goal.route == Route.NONE.value:
        return at
    step, is_uplink = steps[at], goal.route <= Route.BACKHAUL.value
    other = Work.MACRO_UP if goal.route == Route.MACRO.value else Work.SIDELINK
    work, node = (Work.UPLINK, goal.via) if is_uplink else (other, goal.node)
    write_step(step, work, home, node, bits)
    step.lender, step.power_share = goal.lender, goal.power_share
    return _wire(steps, at + 1, SOME_RSU, goal.node, bits, tiers) if is_uplink else at + 1


@inlined
def _to_home(steps: Rows, at: int, origin: Target, home: int, bits: float, tiers: Tiers) -> int:
    if origin.route == Route.NONE.value:
        return at
    if origin.route <= Route.BACKHAUL.value:
        at = _wire(steps, at, origin.node, SOME_RSU, bits, tiers)
        source = SOME_RSU if tiers.backhaul_bps else origin.node
        write_step(steps[at], Work.DOWNLINK, source, origin.via, bits)
    else:
        work = Work.MACRO_DOWN if origin.route == Route.MACRO.value else Work.SIDELINK
        write_step(steps[at], work, origin.node, home, bits)
        steps[at].lender = origin.lender
    return at + 1
