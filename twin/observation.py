"""What an agent is told about each new task."""

import numpy as np

from vectwin.twin.arrays import Floats, Ints, Rows
from vectwin.twin.channel import rate_bps
from vectwin.twin.fleet import task_hz
from vectwin.twin.kernel import kernel
from vectwin.twin.layouts import CANDIDATES, HISTORY, NOBODY, OBSERVATION
from vectwin.twin.rules import Air, Rules


@kernel
def describe(
    new: Rows, vehicles: Rows, links: Rows, rsus: Rows, table: Floats, air: Air, rules: Rules
) -> Rows:
    """An OBSERVATION row for each `new` task with an RSU in range. The others run locally."""
    rows, count = np.zeros(len(new), OBSERVATION), 0
    for task in new:
        if task.agent == NOBODY:
            continue
        row, vehicle, own = rows[count], vehicles[task.seat], links[task.seat]
        count += 1
        row.task, row.vehicle, row.agent = task.task, task.vehicle, task.agent
        row.size_bits, row.cycles, row.battery = task.size_bits, task.cycles, task.battery
        row.speed_mps, row.local_hz = vehicle.speed_mps, vehicle.cpu_hz * vehicle.speedup
        row.local_cycles, row.uplink_bits = vehicle.local_cycles, vehicle.uplink_bits
        row.mask[0] = True
        for k in range(CANDIDATES):
            row.rsu[k] = NOBODY
        for k in range(CANDIDATES):
            index = _strongest_left(own, vehicle.links, row.rsu)
            if index == NOBODY:
                break
            link = own[index]
            rsu = rsus[link.rsu]
            row.mask[1 + k], row.rsu[k] = True, link.rsu
            row.rate_bps[k] = rate_bps(
                air, table, link.state, link.gain, rsu.senders + 1, rsu.interference_w
            )
            row.cpu_hz[k], row.leased_share[k] = task_hz(rsu, rules), rsu.leased_hz / rsu.cpu_hz
            row.senders[k], row.queues[k] = rsu.senders, rsu.queues
            row.tasks[k], row.arrivals[k] = rsu.tasks, rsu.arrivals
            row.backlog_cycles[k], row.inbound_cycles[k] = rsu.backlog_cycles, rsu.inbound_cycles
            row.own_cycles[k], row.density[k] = link.own_cycles, rsu.density
            for age in range(HISTORY):
                row.history[k, age] = rsu.history[age]
    return rows[:count]


@kernel
def _strongest_left(links: Rows, count: int, taken: Ints) -> int:
    best = NOBODY
    for index in range(count):
        link = links[index]
        stronger = best == NOBODY or link.mean_gain > links[best].mean_gain
        if link.in_range and stronger and link.rsu not in taken:
            best = index
    return best


@kernel
def first_masked(observation: Rows, actions: Ints) -> int:
    """The first row whose action is not allowed, or the number of rows."""
    for row in range(len(actions)):
        if actions[row] > CANDIDATES or not observation[row].mask[actions[row]]:
            return row
    return len(actions)
