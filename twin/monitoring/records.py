"""The rows that a run records in every slot."""

import numpy as np

from vectwin.twin.formats import NOBODY, TRACK, Status
from vectwin.twin.monitoring.observation import expected_bps
from vectwin.twin.radio.links import find_link
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.jit import kernel, lean_kernel
from vectwin.twin.settings.params import RadioParams


@kernel
def track(
    slot: int, vehicles: Rows, links: Rows, rsus: Rows, table: Floats, radio: RadioParams
) -> Rows:
    rows, count = np.empty(len(vehicles), TRACK), 0
    for seat in range(len(vehicles)):
        vehicle, row = vehicles[seat], rows[count]
        if vehicle.key:
            row.slot, row.vehicle, row.seat = slot, vehicle.vehicle, seat
            row.x, row.y = vehicle.x, vehicle.y
            row.speed_mps, row.height_m = vehicle.speed_mps, vehicle.height_m
            row.local_wait_s, row.uplink_wait_s = vehicle.local_wait_s, vehicle.uplink_wait_s
            row.job_rsu = vehicle.job_rsu if vehicle.job_bits > 0 else NOBODY
            row.rsu, row.rate_bps, row.covered = NOBODY, 0.0, vehicle.covered
            index = vehicle.best
            if vehicle.cell != NOBODY:
                index = find_link(links, seat, vehicle.links, vehicle.cell)
            if index != NOBODY:
                link = links[seat, index]
                row.rsu = link.rsu
                row.rate_bps = expected_bps(vehicle, link, rsus[link.rsu], table, radio)
            count += 1
    return rows[:count]


@lean_kernel
def note_slot(
    slots: Rows,
    rsu_slots: Rows,
    at: int,
    counts: tuple[int, int, int],
    vehicles: Rows,
    rsus: Rows,
    ended: Rows,
) -> None:
    """Fill in `slots[at]` and `rsu_slots[at]`. `counts`: number, live tasks, teleports."""
    slot, speed_sum_mps = slots[at], 0.0
    slot.slot, slot.in_flight, slot.teleports = counts
    slot.vehicles = slot.covered = slot.completed = 0
    for vehicle in vehicles:
        if vehicle.key:
            slot.vehicles += 1
            slot.covered += vehicle.covered
            speed_sum_mps += vehicle.speed_mps
    slot.mean_speed_mps = speed_sum_mps / max(slot.vehicles, 1)
    for task in ended:
        slot.completed += task.status == Status.COMPLETED.value
    slot.dropped = len(ended) - slot.completed
    for number in range(len(rsus)):
        rsu, noted = rsus[number], rsu_slots[at, number]
        noted.slot, noted.rsu, noted.vehicles = slot.slot, number, rsu.vehicles
        noted.density, noted.queues, noted.task_share = rsu.density, rsu.history[0], rsu.busy_share
        noted.leased_share, noted.down = rsu.leased_hz / rsu.cpu_hz, rsu.down
        noted.received_bits, noted.interference_w = rsu.received_bits, rsu.interference_w
