"""What an agent is told about each new task."""

import numpy as np

from vectwin.twin.formats import CANDIDATES, HISTORY, NOBODY, OBSERVATION, Place, Progress, Work
from vectwin.twin.radio.links import find_link, link_for, rate_bps
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel, lean_kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.vehicles import task_hz


@lean_kernel
def count_backlogs(
    steps: Rows, cars: Rows, links: Rows, rsus: Rows,
    table: Floats, radio: RadioParams, params: TaskParams,
) -> None:  # fmt: skip
    """Sum what waits in each queue between two slots.

    A step ahead holds a queue until it is done or it is dropped (eqs. 1 and 7).
    """
    for seat in range(len(cars)):
        car = cars[seat]
        car.local_wait_s = car.uplink_wait_s = 0.0
        car.lent_wait_s = car.sidelink_bits = car.macro_bits = 0.0
        for index in range(car.links):
            links[seat, index].own_cycles = 0.0
    for rsu in rsus:
        rsu.backlog_cycles, rsu.inbound_cycles, rsu.tasks = 0.0, 0.0, 0
    for step in steps:
        vehicle = cars[step.seat]
        if step.progress != Progress.OPEN.value:
            continue
        if step.work == Work.UPLINK.value:
            send_s, index = np.inf, link_for(links, step.seat, vehicle, step.node)
            if index != NOBODY:
                link = links[step.seat, index]
                send_s = step.left / expected_bps(vehicle, link, rsus[link.rsu], table, radio)
            vehicle.uplink_wait_s = min(vehicle.uplink_wait_s + send_s, step.due_s)
        elif step.work == Work.SIDELINK.value:
            cars[step.source - len(rsus)].sidelink_bits += step.left
        elif step.work == Work.MACRO_UP.value:
            vehicle.macro_bits += step.left
        elif step.work != Work.COMPUTE.value or step.place == Place.CLOUD.value:
            continue
        elif step.place == Place.VEHICLE.value:
            lender = cars[step.node - len(rsus)]
            lender.lent_wait_s += step.left / (lender.cpu_hz * lender.speedup)
        elif step.place == Place.LOCAL.value:
            done_s = vehicle.local_wait_s + step.left / (vehicle.cpu_hz * vehicle.speedup)
            if done_s <= step.due_s or not params.early_drop:
                vehicle.local_wait_s = min(done_s, step.due_s)
        else:
            rsu, index = rsus[step.node], find_link(links, step.seat, vehicle.links, step.node)
            rsu.tasks += 1
            if index != NOBODY:
                links[step.seat, index].own_cycles += step.left
            if step.ready_s < np.inf:
                rsu.backlog_cycles += step.left
            else:
                rsu.inbound_cycles += step.left


@lean_kernel
def expected_bps(vehicle: Row, link: Row, rsu: Row, table: Floats, radio: RadioParams) -> float:
    """Beside the senders and the interference that the RSU had at the end of the last slot."""
    senders = expected_senders(vehicle, link, rsu)
    return rate_bps(radio, table, link.state, link.gain, senders, rsu.interference_w)


@inlined
def expected_senders(vehicle: Row, link: Row, rsu: Row) -> int:
    return int(rsu.senders + (vehicle.cell != link.rsu))


@kernel
def describe(
    new: Rows,
    vehicles: Rows,
    links: Rows,
    rsus: Rows,
    table: Floats,
    radio: RadioParams,
    params: TaskParams,
    for_all: bool,
) -> Rows:
    """An OBSERVATION row for each `new` task with an RSU in range, or else `for_all` of them."""
    rows, count = np.zeros(len(new), OBSERVATION), 0
    for task in new:
        if task.agent == NOBODY and not for_all:
            continue
        row, vehicle, own = rows[count], vehicles[task.seat], links[task.seat]
        count += 1
        row.task, row.vehicle, row.agent = task.task, task.vehicle, task.agent
        row.size_bits, row.cycles, row.battery = task.size_bits, task.cycles, task.battery
        measure_vehicle(row, vehicle)
        row.mask[0] = True
        for k in range(CANDIDATES):
            row.rsu[k] = NOBODY
        for k in range(CANDIDATES):
            index = _strongest_left(own, vehicle.links, row.rsu)
            if index == NOBODY:
                break
            link = own[index]
            row.mask[1 + k], row.rsu[k] = True, link.rsu
            measure_link(row, k, vehicle, link, rsus[link.rsu], table, radio)
            measure_rsu(row, k, rsus[link.rsu], params)
    return rows[:count]


@kernel
def measure_vehicle(row: Row, vehicle: Row) -> None:
    row.speed_mps, row.local_hz = vehicle.speed_mps, vehicle.cpu_hz * vehicle.speedup
    row.local_wait_s, row.uplink_wait_s = vehicle.local_wait_s, vehicle.uplink_wait_s


@lean_kernel
def measure_link(
    row: Row, k: int, vehicle: Row, link: Row, rsu: Row, table: Floats, radio: RadioParams
) -> None:
    row.rate_bps[k] = expected_bps(vehicle, link, rsu, table, radio)
    row.own_cycles[k] = link.own_cycles


@kernel
def measure_rsu(row: Row, k: int, rsu: Row, params: TaskParams) -> None:
    row.cpu_hz[k], row.leased_share[k] = task_hz(rsu, params), rsu.leased_hz / rsu.cpu_hz
    row.senders[k], row.queues[k], row.density[k] = rsu.senders, rsu.queues, rsu.density
    row.tasks[k], row.arrivals[k] = rsu.tasks, rsu.arrivals
    row.backlog_cycles[k], row.inbound_cycles[k] = rsu.backlog_cycles, rsu.inbound_cycles
    for age in range(HISTORY):
        row.history[k, age] = rsu.history[age]


@lean_kernel
def _strongest_left(links: Rows, count: int, taken: Ints) -> int:
    best = NOBODY
    for index in range(count):
        link = links[index]
        stronger = best == NOBODY or link.mean_gain > links[best].mean_gain
        if link.in_range and stronger and link.rsu not in taken:
            best = index
    return best


@lean_kernel
def first_masked(observation: Rows, actions: Ints) -> int:
    """The first row whose action is not allowed, or the number of rows."""
    for row in range(len(actions)):
        if actions[row] > CANDIDATES or not observation[row].mask[actions[row]]:
            return row
    return len(actions)


@lean_kernel
def first_masked_option(options: Rows, actions: Ints) -> int:
    """The same among OPTION [row, option]."""
    for row in range(len(actions)):
        if actions[row] >= options.shape[1] or not options[row, actions[row]].mask:
            return row
    return len(actions)
