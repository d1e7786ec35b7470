"""When tasks arrive, and how large they are."""

import math

import numpy as np

from vectwin.twin.formats import ARRIVAL, NOBODY
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.draws import Purpose, poisson, uniform
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import LIVE_TASK


@kernel
def draw_arrivals(
    vehicles: Rows, links: Rows, rsus: Rows, surges: Rows, params: TaskParams, slot: int
) -> Rows:
    """The ARRIVAL rows of a slot."""
    counts = np.zeros(len(vehicles), np.int64)
    for seat in range(len(vehicles)):
        if vehicles[seat].key:
            mean = params.task_rate_per_s * params.slot_s * _surge_factor(vehicles[seat], surges)
            draw = uniform(vehicles[seat].key, Purpose.TASK_COUNT, slot, 0)
            counts[seat] = draw < mean if params.whole_slots else poisson(mean, draw)
    arrivals, at = np.zeros(counts.sum(), ARRIVAL), 0
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        for index in range(counts[seat]):
            arrival, quantile = arrivals[at], uniform(vehicle.key, Purpose.TASK_SIZE, slot, index)
            if vehicle.best != NOBODY:
                # With skew, each RSU's tasks come from its own part of the range of sizes.
                middle = (links[seat, vehicle.best].rsu + 0.5) / len(rsus)
                quantile += params.skew * (middle - quantile)
            arrival.size_bits = params.min_bits + params.step_bits * int(quantile * params.sizes)
            arrival.cycles = arrival.size_bits * params.cycles_per_bit
            arrival.seat, arrival.deadline_s = seat, params.deadline_s
            at += 1
    return arrivals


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
