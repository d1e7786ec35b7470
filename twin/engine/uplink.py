"""One slot of every vehicle's transmit queue, event by event.

A *cell* is an RSU with the vehicles that are sending to it. Their rates change whenever one joins
or leaves. Interference is set by who sends at the start of the slot, and holds for all of it.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import NOBODY, Status
from vectwin.twin.radio.links import link_for, rate_bps
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import kernel, lean_kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import SLOT_S

_LAST_BITS = 1e-6  # what rounding can leave of an upload that is complete

_SENDER = np.dtype([
    ("rate_bps", "f8"),
    ("disturbs", "f8"),  # other cells' senders, each by its share of their noise and interference
    ("task", "i4"),  # at the head of its queue; with NOBODY it sends its job, if it has one
    ("link", "i4"),
    ("next", "i4"),  # sender in the same cell
])  # fmt: skip
_CELL = np.dtype([
    ("clock_s", "f8"),  # up to which its bits have been delivered
    ("event_s", "f8"),  # when its next sender finishes or gives up
    ("event_seat", "i4"),
    ("first", "i4"),  # sender
])  # fmt: skip


class _Uplink(NamedTuple):
    tasks: Rows
    vehicles: Rows
    links: Rows
    rsus: Rows
    senders: Rows  # by seat
    cells: Rows  # by RSU
    soonest: Ints  # a tournament of the cells' events: node n holds the winner of 2 n and 2 n + 1


@kernel
def transmit(
    tasks: Rows,
    vehicles: Rows,
    links: Rows,
    rsus: Rows,
    table: Floats,
    radio: RadioParams,
    params: TaskParams,
) -> None:
    senders, cells = np.empty(len(vehicles), _SENDER), np.empty(len(rsus), _CELL)
    soonest = np.arange(2 * len(rsus)) % max(len(rsus), 1)
    _play(_Uplink(tasks, vehicles, links, rsus, senders, cells, soonest), table, radio, params)


@lean_kernel
def _play(up: _Uplink, table: Floats, radio: RadioParams, params: TaskParams) -> None:
    tasks, vehicles, _, rsus, senders, cells, soonest = up
    for seat in range(len(senders)):
        senders[seat].task = vehicles[seat].cell = NOBODY
    for index in range(len(tasks) - 1, -1, -1):
        task = tasks[index]
        if task.status == Status.UPLINK.value and not task.ready_s:
            task.behind, senders[task.seat].task = senders[task.seat].task, index
    for rsu in range(len(rsus)):
        cells[rsu].clock_s, cells[rsu].event_s, cells[rsu].first = 0.0, np.inf, NOBODY
        rsus[rsu].senders, rsus[rsu].interference_w, rsus[rsu].received_bits = 0, 0.0, 0.0
    for seat in range(len(vehicles)):
        if senders[seat].task != NOBODY or vehicles[seat].job_bits > 0:
            cell = _join(up, seat, 0.0, params)
            if cell != NOBODY and radio.interference:
                _interfere(up, seat, cell, radio)
    for seat in range(len(vehicles)):
        _weigh_interference(up, seat, radio)
    for cell in range(len(cells)):
        _share(up, cell, table, radio)

    while len(cells):
        cell = soonest[1]
        now_s, seat = cells[cell].event_s, cells[cell].event_seat
        if now_s > SLOT_S:
            break
        _leave(up, seat, cell, now_s, params)
        joined = NOBODY if params.whole_slots else _join(up, seat, now_s, params)
        _weigh_interference(up, seat, radio)
        _share(up, cell, table, radio)
        if joined not in (NOBODY, cell):
            _share(up, joined, table, radio)
    for cell in range(len(cells)):
        _deliver(up, cell, SLOT_S, params)


@lean_kernel
def _join(up: _Uplink, seat: int, now_s: float, params: TaskParams) -> int:
    """Start on the head of a vehicle's queue. Returns the cell, or NOBODY if it cannot send."""
    sender, vehicle = up.senders[seat], up.vehicles[seat]
    has_task = sender.task != NOBODY
    if not has_task and vehicle.job_bits <= 0:
        return NOBODY
    target = up.tasks[sender.task].rsu if has_task else vehicle.job_rsu
    sender.link = link_for(up.links, seat, vehicle, target)
    if sender.link == NOBODY:
        return NOBODY
    cell = int(up.links[seat, sender.link].rsu)
    if not has_task and cell != target:
        return NOBODY  # a job waits for its own RSU
    _deliver(up, cell, now_s, params)
    sender.next, up.cells[cell].first = up.cells[cell].first, seat
    up.rsus[cell].senders += 1
    vehicle.cell = cell
    return cell


@lean_kernel
def _leave(up: _Uplink, seat: int, cell: int, now_s: float, params: TaskParams) -> None:
    """End a vehicle's upload, which is either complete or overdue."""
    _deliver(up, cell, now_s, params)
    sender, before = up.senders[seat], up.cells[cell].first
    if before == seat:
        up.cells[cell].first = sender.next
    else:
        while up.senders[before].next != seat:
            before = up.senders[before].next
        up.senders[before].next = sender.next
    up.rsus[cell].senders -= 1
    up.vehicles[seat].cell = NOBODY
    if sender.task == NOBODY:
        up.vehicles[seat].job_bits = 0.0
        return
    task = up.tasks[sender.task]
    sender.task = task.behind
    if task.bits_left <= _LAST_BITS:
        task.status = Status.AT_RSU.value
        task.ready_s = min(SLOT_S if params.whole_slots else now_s, task.due_s)
        task.uplink_s = params.deadline_s - task.due_s + task.ready_s


@lean_kernel
def _deliver(up: _Uplink, cell: int, now_s: float, params: TaskParams) -> None:
    """Move a cell's bits up to `now_s`, at the rates that have held since its last event."""
    span_s, seat = now_s - up.cells[cell].clock_s, up.cells[cell].first
    up.cells[cell].clock_s = now_s
    rsu = up.rsus[cell]
    while seat != NOBODY and span_s > 0:
        sender = up.senders[seat]
        bits = sender.rate_bps * span_s
        rsu.received_bits += bits
        if sender.task == NOBODY:
            up.vehicles[seat].job_bits -= bits
        else:
            task = up.tasks[sender.task]
            task.bits_left -= bits
            task.handover |= bits > 0 and cell != task.rsu
            task.radio_harm_s += (1 - 1 / rsu.senders + sender.disturbs) * span_s
            task.energy_j += params.transmit_power_w * span_s
        seat = sender.next


@lean_kernel
def _share(up: _Uplink, cell: int, table: Floats, radio: RadioParams) -> None:
    """Split a cell's band among its senders, and find its next event."""
    state, rsu = up.cells[cell], up.rsus[cell]
    state.event_s, seat = np.inf, state.first
    while seat != NOBODY:
        sender = up.senders[seat]
        link = up.links[seat, sender.link]
        rate = rate_bps(radio, table, link.state, link.gain, rsu.senders, rsu.interference_w)
        bits, due_s = up.vehicles[seat].job_bits, np.inf
        if sender.task != NOBODY:
            bits, due_s = up.tasks[sender.task].bits_left, up.tasks[sender.task].due_s
        ends_s = min(state.clock_s + (bits / rate if bits > 0 else 0.0), due_s)
        if ends_s < state.event_s:
            state.event_s, state.event_seat = ends_s, seat
        sender.rate_bps, seat = rate, sender.next
    node = (len(up.cells) + cell) // 2
    while node:
        one, other = up.soonest[2 * node], up.soonest[2 * node + 1]
        sooner = (up.cells[one].event_s, one) < (up.cells[other].event_s, other)
        up.soonest[node], node = one if sooner else other, node // 2


@lean_kernel
def _interfere(up: _Uplink, seat: int, cell: int, radio: RadioParams) -> None:
    for index in range(up.vehicles[seat].links):
        link = up.links[seat, index]
        if link.rsu != cell and up.rsus[link.rsu].channel == up.rsus[cell].channel:
            up.rsus[link.rsu].interference_w += radio.power_w * link.gain


@lean_kernel
def _weigh_interference(up: _Uplink, seat: int, radio: RadioParams) -> None:
    cell, disturbs = up.vehicles[seat].cell, 0.0
    for index in range(up.vehicles[seat].links if radio.interference and cell != NOBODY else 0):
        link = up.links[seat, index]
        rsu = up.rsus[link.rsu]
        if link.rsu != cell and rsu.channel == up.rsus[cell].channel:
            share = radio.power_w * link.gain / (radio.noise_w + rsu.interference_w)
            disturbs += rsu.senders * min(share, 1.0)
    up.senders[seat].disturbs = disturbs
