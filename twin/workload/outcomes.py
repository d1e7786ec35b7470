"""How a task ends, and what is recorded of it. All of that is read from its steps."""

from typing import Any

import numpy as np

from vectwin.twin.formats import NOBODY, TASK_RECORD, Status
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import INSTANT_S, Progress, Work, has_left
from vectwin.twin.workload.placement import keep_job_progress


@inlined
def cost(battery: Any, delay_s: Any, energy_j: Any) -> Any:
    """phi T + (1 - phi) E (eq. 19), of one task or of arrays."""
    return battery * delay_s + (1 - battery) * energy_j


@kernel
def reward(
    params: TaskParams, completed: bool, battery: float, delay_s: float, energy_j: float
) -> float:
    """R less the cost, or -E for a drop (eq. 25)."""
    return params.reward - float(cost(battery, delay_s, energy_j)) if completed else -energy_j


@inlined
def drop_orphans(tasks: Rows, steps: Rows, vehicles: Rows, rsus: Rows) -> None:
    """At the start of a slot, drop the tasks whose vehicle has left or whose RSU is down."""
    first = 0
    for task in tasks:
        if has_left(vehicles, task.seat, task.vehicle) or _has_lost_rsu(task, rsus):
            for step in steps[first : first + task.steps]:
                if step.progress == Progress.OPEN.value:
                    step.progress, step.end_s = Progress.DROPPED.value, 0.0
        first += task.steps


@inlined
def _has_lost_rsu(task: Row, rsus: Rows) -> bool:
    return bool(task.rsu != NOBODY and rsus[task.rsu].down)


@kernel
def close_slot(
    tasks: Rows, steps: Rows, vehicles: Rows, rsus: Rows, params: TaskParams, slot: int
) -> tuple[Rows, Rows, Rows]:
    """Returns the tasks and steps that go on, and a TASK_RECORD for each task that has ended."""
    ended = np.empty(len(tasks), TASK_RECORD)
    live, live_steps = _sort_out(tasks, steps, ended, vehicles, rsus, params, slot)
    return tasks[:live], steps[:live_steps], ended[: len(tasks) - live]


@inlined
def _sort_out(
    tasks: Rows, steps: Rows, ended: Rows,
    vehicles: Rows, rsus: Rows, params: TaskParams, slot: int,
) -> tuple[int, int]:  # fmt: skip
    """Move what goes on to the front of `tasks` and `steps`. Returns how many of each that is."""
    live = live_steps = first = 0
    for index in range(len(tasks)):
        task = tasks[index]
        own, first = steps[first : first + task.steps], first + task.steps
        step = own[_present_step(own)]
        if step.progress == Progress.OPEN.value and step.due_s <= params.slot_s + INSTANT_S:
            step.progress, step.end_s = Progress.DROPPED.value, step.due_s  # while it waited
        if step.progress == Progress.OPEN.value:
            for kept in own:
                kept.ready_s -= params.slot_s
                kept.due_s -= params.slot_s
                kept.end_s -= params.slot_s
                steps[live_steps], live_steps = kept, live_steps + 1
            tasks[live], live = task, live + 1
            continue
        row = ended[index - live]
        _record(row, task, own, params, slot)
        row.delay_s = _age_s(task, params, slot) + step.end_s
        completed = step.progress == Progress.DONE.value
        row.status = (Status.COMPLETED if completed else _cause(task, step, vehicles, rsus)).value
        row.reward = reward(params, completed, row.battery, row.delay_s, row.energy_j)
        if task.rsu != NOBODY:
            rsus[task.rsu].ended += 1
            rsus[task.rsu].missed += row.status == Status.DROPPED_RSU_QUEUE.value
    keep_job_progress(steps[first:], vehicles)
    return live, live_steps


@inlined
def _present_step(own: Rows) -> int:
    """The first of a task's steps that is not done, or else the last."""
    index = 0
    while own[index].continued and own[index].progress == Progress.DONE.value:
        index += 1
    return index


@inlined
def _cause(task: Row, step: Row, vehicles: Rows, rsus: Rows) -> Status:
    """Why a task was dropped in this step."""
    if has_left(vehicles, task.seat, task.vehicle):
        return Status.DROPPED_VEHICLE_LEFT
    if _has_lost_rsu(task, rsus):
        return Status.DROPPED_RSU_DOWN
    computes = step.work == Work.COMPUTE.value
    if computes and step.node < len(rsus):
        return Status.DROPPED_RSU_QUEUE
    # A task that is born without a usable link has only its vehicle, or an upload that must fail.
    if not task.covered or (not computes and vehicles[task.seat].best == NOBODY):
        return Status.DROPPED_COVERAGE
    return Status.DROPPED_LOCAL_QUEUE if computes else Status.DROPPED_UPLINK


@inlined
def _age_s(task: Row, params: TaskParams, slot: int) -> float:
    """At the start of `slot`, from which the times of its steps count."""
    return float((slot - task.slot) * params.slot_s - task.offset_s)


@inlined
def _record(row: Row, task: Row, own: Rows, params: TaskParams, slot: int) -> None:
    """Fill in what a TASK_RECORD says of a task so far."""
    row.task, row.slot, row.vehicle = task.task, task.slot, task.vehicle
    row.size_bits, row.cycles, row.battery = task.size_bits, task.cycles, task.battery
    row.agent, row.rsu, row.action, row.covered = task.agent, task.rsu, task.action, task.covered
    row.uplink_s = row.energy_j = row.cpu_harm_s = row.radio_harm_s = 0.0
    row.arrival_s, row.handover = task.slot * params.slot_s + task.offset_s, False
    for step in own:
        row.energy_j += step.energy_j
        row.handover |= step.forwarded
        if step.work == Work.COMPUTE.value:
            row.cpu_harm_s += step.harm_s
        else:
            row.radio_harm_s += step.harm_s
            if step.progress == Progress.DONE.value:
                row.uplink_s = _age_s(task, params, slot) + step.end_s


@kernel
def in_flight(tasks: Rows, steps: Rows, params: TaskParams, slot: int) -> Rows:
    """A TASK_RECORD for each live task, with where it is. One that is not yet placed is local."""
    rows, first = np.zeros(len(tasks), TASK_RECORD), 0
    for index in range(len(tasks)):
        task, row = tasks[index], rows[index]
        own, first = steps[first : first + task.steps], first + task.steps
        _record(row, task, own, params, slot)
        if task.rsu == NOBODY:
            row.status = Status.LOCAL.value
        else:
            is_sent = own[_present_step(own)].work == Work.COMPUTE.value
            row.status = (Status.AT_RSU if is_sent else Status.UPLINK).value
    return rows
