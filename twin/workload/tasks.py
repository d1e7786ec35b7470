"""A task's birth, its placement and its end."""

import math

import numpy as np

from vectwin.twin.formats import LIVE_TASK, NOBODY, TASK, Status
from vectwin.twin.runtime.arrays import Ints, Row, Rows
from vectwin.twin.runtime.draws import Purpose, poisson, uniform
from vectwin.twin.runtime.jit import kernel, lean_kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import SLOT_S
from vectwin.twin.vehicles import speedup


@kernel
def arrive(
    tasks: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    surges: Rows, params: TaskParams, slot: int, number: int,
) -> Rows:  # fmt: skip
    """The live `tasks` followed by this slot's new ones, which are numbered from `number`."""
    counts = np.zeros(len(vehicles), np.int64)
    for seat in range(len(vehicles)):
        if vehicles[seat].key:
            mean = params.task_rate_per_s * SLOT_S * _load(vehicles[seat], surges)
            draw = uniform(vehicles[seat].key, Purpose.TASK_COUNT, slot, 0)
            counts[seat] = draw < mean if params.whole_slots else poisson(mean, draw)
    for rsu in rsus:
        rsu.arrivals = 0
    pool, at = np.zeros(len(tasks) + counts.sum(), LIVE_TASK), len(tasks)
    for index in range(at):
        pool[index] = tasks[index]
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        for index in range(counts[seat]):
            task = pool[at]
            task.task, task.slot, task.seat = number + at - len(tasks), slot, seat
            task.vehicle, task.battery = vehicle.vehicle, vehicle.battery
            task.covered, task.agent, task.rsu = vehicle.covered, NOBODY, NOBODY
            quantile = uniform(vehicle.key, Purpose.TASK_SIZE, slot, index)
            if vehicle.best != NOBODY:
                task.agent = links[seat, vehicle.best].rsu
                rsus[task.agent].arrivals += 1
                # With skew, each RSU's tasks come from its own part of the range of sizes.
                quantile += params.skew * ((task.agent + 0.5) / len(rsus) - quantile)
            task.size_bits = params.min_bits + params.step_bits * int(quantile * params.sizes)
            task.cycles = task.cycles_left = task.size_bits * params.cycles_per_bit
            at += 1
    return pool


@lean_kernel
def _load(vehicle: Row, surges: Rows) -> float:
    factor = 1.0
    for surge in surges:
        if math.hypot(vehicle.x - surge.x, vehicle.y - surge.y) <= surge.radius_m:
            factor *= surge.factor
    return factor


@lean_kernel
def place(new: Rows, observation: Rows, actions: Ints, rsus: Rows, params: TaskParams) -> None:
    """Put each observed task of the `new` ones in the queue that its action names."""
    for i in range(len(observation)):
        if actions[i]:
            task = new[observation[i].task - new[0].task]
            task.action, task.rsu = actions[i], observation[i].rsu[actions[i] - 1]
            task.status, task.bits_left = Status.UPLINK.value, task.size_bits
            rsus[task.rsu].demand_cycles += task.cycles / speedup(rsus[task.rsu], params)


@lean_kernel
def start_slot(tasks: Rows, vehicles: Rows, params: TaskParams, slot: int) -> None:
    """Set each deadline on this slot's clock, and drop the tasks of vehicles that have left."""
    for task in tasks:
        # Rounded, so that a deadline on a slot's edge is exactly there.
        task.due_s = round((params.deadline_s - (slot - task.slot) * SLOT_S) * 1e9) / 1e9
        task.ready_s = 0.0
        owner = vehicles[task.seat]
        if not owner.key or owner.vehicle != task.vehicle:
            task.status = Status.DROPPED_VEHICLE_LEFT.value
        awaited = task.agent != NOBODY and slot - task.slot < params.decision_slots
        if awaited and task.status < Status.COMPLETED.value:
            task.ready_s = np.inf


@kernel
def reward(
    params: TaskParams, completed: bool, battery: float, delay_s: float, energy_j: float
) -> float:
    """R less the cost phi T + (1 - phi) E (eq. 19), or -E for a drop (eq. 25)."""
    if not completed:
        return -energy_j
    return params.reward - battery * delay_s - (1 - battery) * energy_j


@kernel
def finish_slot(
    tasks: Rows, vehicles: Rows, rsus: Rows, params: TaskParams, slot: int
) -> tuple[Rows, Rows]:
    """Drop what is overdue. Returns the tasks still live, and the TASK rows of the ended."""
    ended = np.zeros(len(tasks), np.bool_)
    for index in range(len(tasks)):
        task = tasks[index]
        if task.status < Status.COMPLETED.value and task.due_s <= SLOT_S:
            task.status, task.ready_s = _drop_cause(task, vehicles[task.seat]).value, task.due_s
        if task.status >= Status.COMPLETED.value:
            ended[index] = True
            task.delay_s = (slot - task.slot) * SLOT_S + task.ready_s
            completed = task.status == Status.COMPLETED.value
            task.reward = reward(params, completed, task.battery, task.delay_s, task.energy_j)
            if task.rsu != NOBODY:
                rsus[task.rsu].ended += 1
                rsus[task.rsu].missed += task.status == Status.DROPPED_RSU_QUEUE.value
    return tasks[~ended], recorded(tasks[ended])


@kernel
def _drop_cause(task: Row, vehicle: Row) -> Status:
    if task.status == Status.LOCAL.value:
        return Status.DROPPED_LOCAL_QUEUE
    if task.status == Status.AT_RSU.value:
        return Status.DROPPED_RSU_QUEUE
    return Status.DROPPED_COVERAGE if vehicle.best == NOBODY else Status.DROPPED_UPLINK


_LIVE_BYTES, _TASK_BYTES = LIVE_TASK.itemsize, TASK.itemsize


@kernel
def recorded(tasks: Rows) -> Rows:
    """The TASK that each LIVE_TASK begins with."""
    rows = tasks.view(np.uint8).reshape(len(tasks), _LIVE_BYTES)
    return rows[:, :_TASK_BYTES].copy().ravel().view(TASK)
