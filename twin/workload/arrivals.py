"""When tasks arrive, and how large they are."""

import math

import numpy as np

from vectwin.twin.formats import ARRIVAL, NOBODY
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.draws import Purpose, poisson, uniform
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import LIVE_TASK

WINDOW_S = 0.1
"""Tasks are drawn for windows of this length, so that they are the same for every `slot_s`."""


@kernel
def draw_arrivals(
    vehicles: Rows, links: Rows, rsus: Rows, surges: Rows, params: TaskParams, slot: int
) -> Rows:
    """The ARRIVAL rows of a slot: a Poisson process, or in whole slots one task at most."""
    window_s = params.slot_s if params.whole_slots else WINDOW_S
    start, end = slot * (params.slot_s / window_s), (slot + 1) * (params.slot_s / window_s)
    first = int(start)  # all three count windows
    counts = np.zeros((len(vehicles), math.ceil(end) - first), np.int64)
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        mean = params.task_rate_per_s * window_s * _surge_factor(vehicle, surges)
        for window in range(counts.shape[1] if vehicle.key else 0):
            draw = uniform(vehicle.key, Purpose.TASK_COUNT, first + window, 0)
            counts[seat, window] = draw < mean if params.whole_slots else poisson(mean, draw)
    arrivals, count = np.empty(counts.sum(), ARRIVAL), 0
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        for window in range(first, first + counts.shape[1]):
            for index in range(counts[seat, window - first]):
                late = (
                    0.0
                    if params.whole_slots
                    else uniform(vehicle.key, Purpose.TASK_TIME, window, index)
                )
                if not start - window <= late < end - window:
                    continue
                offset_s = (window - start + late) * window_s
                arrival, count = arrivals[_make_room(arrivals, count, seat, offset_s)], count + 1
                quantile = uniform(vehicle.key, Purpose.TASK_SIZE, window, index)
                if vehicle.best != NOBODY:
                    # With skew, each RSU's tasks come from its own part of the range of sizes.
                    middle = (links[seat, vehicle.best].rsu + 0.5) / len(rsus)
                    quantile += params.skew * (middle - quantile)
                arrival.seat, arrival.offset_s, arrival.deadline_s = (
                    seat,
                    offset_s,
                    params.deadline_s,
                )
                arrival.size_bits = params.min_bits + params.step_bits * int(
                    quantile * params.sizes
                )
                arrival.cycles = arrival.size_bits * params.cycles_per_bit
    return arrivals[:count]


@inlined
def _make_room(arrivals: Rows, count: int, seat: int, offset_s: float) -> int:
    """Move a seat's later tasks among the first `count` up by one. Returns the row set free."""
    while count and arrivals[count - 1].seat == seat and arrivals[count - 1].offset_s > offset_s:
        arrivals[count] = arrivals[count - 1]
        count -= 1
    return count


@inlined
def _surge_factor(vehicle: Row, surges: Rows) -> float:
    factor = 1.0
    for surge in surges:
        if math.hypot(vehicle.x - surge.x, vehicle.y - surge.y) <= surge.radius_m:
            factor *= surge.factor
    return factor


@kernel
def admit(
    arrivals: Rows, tasks: Rows, vehicles: Rows, links: Rows, rsus: Rows, slot: int, number: int
) -> Rows:
    """The live `tasks`, followed by one for each of `arrivals`, numbered from `number`."""
    for rsu in rsus:
        rsu.arrivals = 0
    admitted = np.empty(len(tasks) + len(arrivals), LIVE_TASK)
    for index in range(len(tasks)):
        admitted[index] = tasks[index]
    for index in range(len(arrivals)):
        arrival, task = arrivals[index], admitted[len(tasks) + index]
        vehicle = vehicles[arrival.seat]
        task.task, task.slot, task.seat = number + index, slot, arrival.seat
        task.offset_s, task.deadline_s = arrival.offset_s, arrival.deadline_s
        task.size_bits, task.cycles = arrival.size_bits, arrival.cycles
        task.vehicle, task.battery, task.covered = vehicle.vehicle, vehicle.battery, vehicle.covered
        task.agent, task.rsu, task.action, task.steps = NOBODY, NOBODY, 0, 0
        if vehicle.best != NOBODY:
            task.agent = links[arrival.seat, vehicle.best].rsu
            rsus[task.agent].arrivals += 1
    return admitted
