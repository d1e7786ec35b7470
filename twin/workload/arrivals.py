"""When tasks arrive, and how large they are."""

import math

import numpy as np

from vectwin.twin.formats import ARRIVAL, NOBODY, Place
from vectwin.twin.runtime.arrays import Row, Rows
from vectwin.twin.runtime.draws import Purpose, poisson, uniform
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.state import LIVE_TASK

WINDOW_S = 0.1
"""Tasks are drawn for windows of this length, so that they are the same for every `slot_s`."""
_CLASS_SALT = 0x9E3779B97F4A7C
"""Each class has draws of its own, so that adding one changes no task of those before it."""


@kernel
def draw_arrivals(
    classes: Rows, vehicles: Rows, links: Rows, rsus: Rows, surges: Rows,
    params: TaskParams, slot: int,
) -> Rows:  # fmt: skip
    """The ARRIVAL rows of a slot. In whole slots a vehicle has one task at most."""
    window_s = params.slot_s if params.whole_slots else WINDOW_S
    start, end = slot * (params.slot_s / window_s), (slot + 1) * (params.slot_s / window_s)
    first = int(start)  # all three count windows
    windows = math.ceil(end) - first
    counts = np.zeros((len(vehicles), len(classes) * windows), np.int64)
    for seat in range(len(vehicles)):
        factor = _surge_factor(vehicles[seat], surges)
        for column in range(counts.shape[1] if vehicles[seat].key else 0):
            number, window = column // windows, first + column % windows
            key, kind = vehicles[seat].key ^ (number * _CLASS_SALT), classes[number]
            mean, draw = kind.rate_per_s * window_s, uniform(key, Purpose.TASK_COUNT, window, 0)
            if kind.periodic:  # a surge adds Poisson arrivals to the beats
                beats = _beat(key, mean, window + 1)[0] - _beat(key, mean, window)[0]
                counts[seat, column] = beats + poisson(mean * max(factor - 1, 0.0), draw)
            elif params.whole_slots:
                counts[seat, column] = draw < mean * factor
            else:
                counts[seat, column] = poisson(mean * factor, draw)
    arrivals, count = np.empty(counts.sum(), ARRIVAL), 0
    for seat in range(len(vehicles)):
        vehicle = vehicles[seat]
        for column in range(counts.shape[1]):
            for index in range(counts[seat, column]):
                number, window = column // windows, first + column % windows
                key, kind = vehicle.key ^ (number * _CLASS_SALT), classes[number]
                late = 0.0 if params.whole_slots else _lateness(kind, key, window, index)
                if not start - window <= late < end - window:
                    continue
                kept = _surge_factor(vehicle, surges) if kind.periodic else 1.0
                if kept < 1 and uniform(key, Purpose.TASK_KEPT, window, index) >= kept:
                    continue
                offset_s = (window - start + late) * window_s
                arrival, count = arrivals[_make_room(arrivals, count, seat, offset_s)], count + 1
                quantile = uniform(key, Purpose.TASK_SIZE, window, index)
                if vehicle.best != NOBODY:
                    # With skew, each RSU's tasks come from its own part of the range of sizes.
                    middle = (links[seat, vehicle.best].rsu + 0.5) / len(rsus)
                    quantile += params.skew * (middle - quantile)
                arrival.seat, arrival.offset_s, arrival.task_class = seat, offset_s, number
                arrival.deadline_s, arrival.result_bits = kind.deadline_s, kind.result_bits
                arrival.size_bits = kind.min_bits + kind.step_bits * int(quantile * kind.sizes)
                arrival.cycles = arrival.size_bits * kind.cycles_per_bit + kind.graph_cycles
    return arrivals[:count]


@inlined
def _beat(key: int, per_window: float, window: int) -> tuple[int, float]:
    """The number of a periodic class's first task from `window` on, and the vehicle's phase."""
    phase = uniform(key, Purpose.TASK_PHASE, 0, 0)
    return math.ceil(window * per_window - phase), phase


@inlined
def _lateness(kind: Row, key: int, window: int, index: int) -> float:
    """How far into its window a task arrives, from 0 to below 1."""
    if kind.periodic:
        per_window = kind.rate_per_s * WINDOW_S
        beat, phase = _beat(key, per_window, window)
        if beat + index < _beat(key, per_window, window + 1)[0]:
            return float(min(max((beat + index + phase) / per_window - window, 0.0), 1 - 1e-12))
    return uniform(key, Purpose.TASK_TIME, window, index)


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
        task.task_class, task.result_bits = arrival.task_class, arrival.result_bits
        task.agent = task.rsu = task.lender = NOBODY
        task.action = task.steps = 0
        task.place, task.fraction, task.cpu_weight, task.power_w = Place.LOCAL.value, 0.0, 1.0, 0.0
        if vehicle.best != NOBODY:
            task.agent = links[arrival.seat, vehicle.best].rsu
            rsus[task.agent].arrivals += 1
    return admitted
