"""How a task ends, and what is recorded of it. All of that is read from its steps."""

from typing import Any

import numpy as np

from vectwin.twin.formats import NOBODY, STEP_RECORD, TASK_RECORD, Place, Progress, Status, Work
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import INSTANT_S, SOME_RSU, has_left
from vectwin.twin.tiers import Tiers
from vectwin.twin.workload.placement import keep_job_progress

_AT_PLACE = np.array([
    Status.DROPPED_LOCAL_QUEUE, Status.DROPPED_RSU_QUEUE,
    Status.DROPPED_CLOUD, Status.DROPPED_LENDER_QUEUE,
])  # fmt: skip
"""The cause of a drop while computing, by `Place`."""
_ON_THE_WAY = np.array([
    0, Status.DROPPED_UPLINK, Status.DROPPED_DOWNLINK, Status.DROPPED_MACRO_CELL,
    Status.DROPPED_MACRO_CELL, Status.DROPPED_SIDELINK, Status.DROPPED_BACKHAUL,
    Status.DROPPED_LOCAL_QUEUE,
])  # fmt: skip
"""That of any other, by `Work`."""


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
def drop_orphans(tasks: Rows, steps: Rows, cars: Rows, rsus: Rows) -> None:
    """At the start of a slot, drop the tasks whose vehicle, RSU or lender is gone."""
    first = 0
    for task in tasks:
        own, first = steps[first : first + task.steps], first + task.steps
        cause = Status.DROPPED_VEHICLE_LEFT.value * has_left(cars, task.seat, task.vehicle)
        for step in own:
            if not cause and step.progress == Progress.OPEN.value:
                cause = _lost_node(step, cars, rsus)
        progress = Progress.DROPPED.value
        for step in own[: task.steps if cause else 0]:
            if step.progress == Progress.OPEN.value:
                # An old observation can send a task that has yet to arrive to an RSU that is down.
                step.end_s = max(step.due_s - task.deadline_s, 0.0)
                step.progress, step.cause, progress = progress, cause, Progress.CANCELLED.value


@inlined
def _lost_node(step: Row, cars: Rows, rsus: Rows) -> int:
    """The status of a task whose step needs a lender or an RSU that is gone, or else 0."""
    if step.lender != NOBODY:
        is_sent_there = step.source == len(rsus) + step.seat
        car = (step.node if is_sent_there else step.source) - len(rsus)
        return Status.DROPPED_LENDER_LEFT.value * has_left(cars, car, step.lender)
    is_down = 0 <= step.source < len(rsus) and rsus[step.source].down
    return Status.DROPPED_RSU_DOWN.value if is_down else 0


@kernel
def close_slot(
    tasks: Rows, steps: Rows, vehicles: Rows, rsus: Rows,
    params: TaskParams, slot: int, tiers: Tiers | None,
) -> tuple[Rows, Rows, Rows, Rows]:  # fmt: skip
    """Returns the tasks and steps that go on, and the records of those that have ended.

    Only a run with tiers has STEP_RECORD rows. In any other, a TASK_RECORD says it all.
    """
    ended = np.empty(len(tasks), TASK_RECORD)
    stages = np.empty(0 if tiers is None else len(steps), STEP_RECORD)
    live, live_steps, noted = _sort_out(
        tasks, steps, ended, stages, vehicles, rsus, params, slot, tiers
    )
    return tasks[:live], steps[:live_steps], ended[: len(tasks) - live], stages[:noted]


@inlined
def _sort_out(
    tasks: Rows, steps: Rows, ended: Rows, stages: Rows, vehicles: Rows, rsus: Rows,
    params: TaskParams, slot: int, tiers: Tiers | None,
) -> tuple[int, int, int]:  # fmt: skip
    """Move what goes on to the front of `tasks` and `steps`. Counts those, and the `stages`."""
    live = live_steps = noted = first = 0
    for index in range(len(tasks)):
        task = tasks[index]
        own, first = steps[first : first + task.steps], first + task.steps
        step = own[_deciding_step(own)]
        if step.progress == Progress.OPEN.value and step.due_s <= params.slot_s + INSTANT_S:
            step.progress, step.end_s = Progress.DROPPED.value, step.due_s  # while it waited
        if step.progress == Progress.OPEN.value:
            for kept in own:
                kept.ready_s -= params.slot_s
                kept.after_s -= params.slot_s
                kept.start_s -= params.slot_s
                kept.due_s -= params.slot_s
                kept.end_s -= params.slot_s
                steps[live_steps], live_steps = kept, live_steps + 1
            tasks[live], live = task, live + 1
            continue
        row, age_s = ended[index - live], _age_s(task, params, slot)
        _record(row, task, own, params, slot)
        row.delay_s = age_s + step.end_s
        completed = step.progress == Progress.DONE.value
        row.status = Status.COMPLETED.value if completed else _cause(task, step, vehicles)
        row.reward = reward(params, completed, row.battery, row.delay_s, row.energy_j)
        if task.rsu != NOBODY:
            rsus[task.rsu].ended += 1
            rsus[task.rsu].missed += row.status == Status.DROPPED_RSU_QUEUE.value
        if tiers is not None:
            noted = _record_steps(stages, noted, task, own, len(rsus), age_s, step.end_s)
    keep_job_progress(steps[first:], vehicles)
    return live, live_steps, noted


@inlined
def _deciding_step(own: Rows) -> int:
    """Among a task's steps, the one that was dropped, else the first open, else the last to end."""
    found = 0
    for index in range(len(own)):
        step = own[index]
        if step.progress == Progress.DROPPED.value:
            return index
        is_later = step.progress == Progress.OPEN.value or step.end_s >= own[found].end_s
        if is_later and own[found].progress != Progress.OPEN.value:
            found = index
    return found


@inlined
def _cause(task: Row, step: Row, vehicles: Rows) -> int:
    """The status of a task that was dropped in this step."""
    if step.cause:
        return int(step.cause)
    computes, is_out_of_range = step.work == Work.COMPUTE.value, vehicles[step.seat].best == NOBODY
    cause = _AT_PLACE[step.place] if computes else _ON_THE_WAY[step.work]
    # A task that is born without a usable link has only its vehicle, or an upload that must fail.
    if not task.covered and (
        cause == Status.DROPPED_LOCAL_QUEUE.value or cause == Status.DROPPED_UPLINK.value
    ):
        return Status.DROPPED_COVERAGE.value
    needs_rsu = Work.UPLINK.value <= step.work <= Work.DOWNLINK.value or step.node == SOME_RSU
    return Status.DROPPED_COVERAGE.value if needs_rsu and is_out_of_range else int(cause)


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
    row.task_class, row.deadline_s = task.task_class, task.deadline_s
    row.result_bits, row.place, row.lender = task.result_bits, task.place, task.lender
    row.fraction, row.cpu_weight, row.power_w = task.fraction, task.cpu_weight, task.power_w
    row.uplink_s = row.energy_j = row.cpu_harm_s = row.radio_harm_s = 0.0
    row.arrival_s, row.handover = task.slot * params.slot_s + task.offset_s, False
    for step in own:
        row.energy_j += step.energy_j
        if step.work == Work.COMPUTE.value:
            row.cpu_harm_s += step.harm_s
        elif step.work < Work.WIRE.value:
            row.radio_harm_s += step.harm_s
            row.handover |= step.forwarded and step.work <= Work.DOWNLINK.value
            if step.progress == Progress.DONE.value and _is_sent_by_owner(step):
                row.uplink_s = max(row.uplink_s, _age_s(task, params, slot) + step.end_s)


@inlined
def _is_sent_by_owner(step: Row) -> bool:
    if step.work == Work.SIDELINK.value:
        return bool(step.priority >= 0)  # a lender's steps come after all others
    return bool(step.work == Work.UPLINK.value or step.work == Work.MACRO_UP.value)


@inlined
def _record_steps(
    rows: Rows, at: int, task: Row, own: Rows, rsus: int, age_s: float, end_s: float
) -> int:
    """Write a STEP_RECORD for each step that was ready before its task ended, and had work."""
    for step in own:
        is_idle = step.work >= Work.WIRE.value and step.source == step.node
        if is_idle or (step.ready_s > end_s and step.progress != Progress.DROPPED.value):
            continue
        row, at = rows[at], at + 1
        row.task, row.slot, row.subtask = task.task, task.slot, step.subtask
        row.work, row.place, row.lender = step.work, step.place, step.lender
        row.rsu = step.node if 0 <= step.node < rsus else NOBODY
        is_open = step.progress == Progress.OPEN.value
        row.progress = Progress.CANCELLED.value if is_open else step.progress
        own_end_s = end_s if is_open else step.end_s
        row.ready_s, row.end_s = age_s + min(step.ready_s, own_end_s), age_s + own_end_s
        row.start_s = min(max(age_s + step.start_s, row.ready_s), row.end_s)
        row.amount, row.energy_j = step.amount, step.energy_j
    return at


@kernel
def in_flight(tasks: Rows, steps: Rows, params: TaskParams, slot: int) -> Rows:
    """A TASK_RECORD for each live task, with where it is. One that is not yet placed is local."""
    rows, first = np.zeros(len(tasks), TASK_RECORD), 0
    for index in range(len(tasks)):
        task, row = tasks[index], rows[index]
        own, first = steps[first : first + task.steps], first + task.steps
        _record(row, task, own, params, slot)
        if task.place != Place.LOCAL.value:
            step = own[_deciding_step(own)]
            if _is_sent_by_owner(step):
                row.status = Status.UPLINK.value
            elif step.place != Place.LOCAL.value:
                row.status = Status.AT_RSU.value
    return rows
