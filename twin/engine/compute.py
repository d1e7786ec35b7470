"""One slot of every CPU: FIFO in a vehicle, and shared among per-vehicle FIFO queues in an RSU."""

import numpy as np

from vectwin.twin.formats import HISTORY, NOBODY, Status
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.runtime.jit import kernel, lean_kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import SLOT_S
from vectwin.twin.vehicles import task_hz

_LAST_S = 1e-12  # what rounding can leave of a task that is complete


@lean_kernel
def _run(task: Row, start_s: float, until_s: float, hz: float, params: TaskParams) -> float:
    """Work on a task until it is done, it is due, or `until_s`. Returns the seconds spent."""
    needed_s = float(task.cycles_left / hz)
    busy_s = max(min(needed_s, min(until_s, float(task.due_s)) - start_s), 0.0)
    task.cycles_left -= busy_s * hz
    if needed_s - busy_s <= _LAST_S:
        task.status = Status.COMPLETED.value
        task.ready_s = min(SLOT_S if params.whole_slots else start_s + busy_s, task.due_s)
    return busy_s


@kernel
def compute_locally(tasks: Rows, vehicles: Rows, params: TaskParams) -> None:
    free_s = np.zeros(len(vehicles))
    for task in tasks:
        seat = task.seat
        if task.status == Status.LOCAL.value and free_s[seat] < SLOT_S and not task.ready_s:
            hz = vehicles[seat].cpu_hz * vehicles[seat].speedup
            busy_s = _run(task, free_s[seat], SLOT_S, hz, params)
            task.energy_j += params.cpu_power_w * busy_s
            free_s[seat] = SLOT_S if params.whole_slots else free_s[seat] + busy_s


@kernel
def compute_at_rsus(tasks: Rows, seats: int, rsus: Rows, params: TaskParams) -> None:
    first = np.full(len(rsus), NOBODY)
    for index in range(len(tasks) - 1, -1, -1):
        task = tasks[index]
        if task.status == Status.AT_RSU.value:
            task.behind, first[task.rsu] = first[task.rsu], index
    heads, seen = np.empty(seats, np.int64), np.zeros(seats, np.bool_)
    for number in range(len(rsus)):
        _serve(tasks, first[number], rsus[number], heads, seen, params)


@lean_kernel
def _serve(tasks: Rows, first: int, rsu: Row, heads: Ints, seen: Rows, params: TaskParams) -> None:
    """Share one RSU's CPU equally among its active queues (eqs. 11 and 12), event by event."""
    hz, unleased = task_hz(rsu, params), 1 - rsu.leased_hz / rsu.cpu_hz
    for age in range(HISTORY - 1, 0, -1):
        rsu.history[age] = rsu.history[age - 1]
    rsu.history[0] = rsu.busy_share = now_s = 0.0
    while True:
        active, until_s = _find_heads(tasks, first, now_s, heads, seen)
        if now_s >= SLOT_S:
            rsu.queues = active
            return
        share_hz = hz / active
        power_w = params.rsu_power_w * (unleased / active if params.split_rsu_power else 1)
        for head in range(0 if params.whole_slots else active):
            task = tasks[heads[head]]
            until_s = min(until_s, now_s + task.cycles_left / share_hz, task.due_s)
        for head in range(active):
            task = tasks[heads[head]]
            busy_s = _run(task, now_s, until_s, share_hz, params)
            task.energy_j += (power_w + params.standby_power_w) * busy_s
            task.cpu_harm_s += busy_s * (active - 1) / active
            rsu.busy_share += unleased * busy_s / active / SLOT_S
        rsu.history[0] += active * (until_s - now_s) / SLOT_S
        now_s = until_s


@lean_kernel
def _find_heads(
    tasks: Rows, index: int, now_s: float, heads: Ints, seen: Rows
) -> tuple[int, float]:
    """List each vehicle's oldest task in `heads`. Returns their count and the next arrival."""
    active, arrival_s = 0, SLOT_S
    while index != NOBODY:
        task = tasks[index]
        if task.status == Status.AT_RSU.value and task.due_s > now_s:
            if task.ready_s > now_s:
                arrival_s = min(arrival_s, task.ready_s)
            elif not seen[task.seat]:
                seen[task.seat], heads[active] = True, index
                active += 1
        index = task.behind
    for head in range(active):
        seen[tasks[heads[head]].seat] = False
    return active, arrival_s
