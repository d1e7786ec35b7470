"""The ways in which each task could complete if it were alone, and the least that each one takes.

A way is an option of the task, followed through the slots until its deadline, at full power and
without interference. Times count from the start of the run.
"""

from typing import NamedTuple

import numpy as np

from vectwin.tools.bound.foresight import Foresight
from vectwin.twin.formats import NOBODY, Place, Route, Work
from vectwin.twin.radio.carriers import downlink, macro_link, sidelink
from vectwin.twin.radio.links import find_link, rate_bps
from vectwin.twin.runtime.arrays import Floats, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.state import has_left
from vectwin.twin.tiers import Tiers

GRACE_S = 1e-5
"""Added to each deadline, and far more than any rounding in the twin."""

WAY = np.dtype([
    ("task", "i8"),
    ("route", "i8"),
    ("via", "i8"),  # the RSU that an uplink is aimed at
    ("arrival_s", "f8"),
    ("due_s", "f8"),  # the deadline, or when the vehicle leaves
    ("sent_by_s", "f8"),  # the latest end of an uplink
    ("cpu", "i8"),  # a resource, or NOBODY
    ("cpu_s", "f8"),
    ("band", "i8"),  # likewise
    ("band_s", "f8"),
], align=True)  # fmt: skip


class Resources(NamedTuple):
    """The number of the first of each kind. The bands of the RSUs come first."""

    cpus: int  # by node
    sidelinks: int  # by car
    macro: int
    end: int


def resources_of(seen: Foresight) -> Resources:
    rsus, cars = seen.rsus.shape[1], seen.cars.shape[1]
    return Resources(*np.cumsum([rsus, rsus + cars, cars, 1]).tolist())


@kernel
def list_ways(seen: Foresight, resources: Resources, tiers: Tiers | None) -> Rows:
    """WAY rows, by task. A task whose deadline lies beyond the run has none."""
    slots, slot_s, rsus = len(seen.cars), seen.params.slot_s, seen.rsus.shape[1]
    ways, rates = np.zeros(len(seen.tasks) + seen.options.size, WAY), np.zeros((2, slots))
    count = row = 0
    for task in seen.tasks:
        is_asked = row < len(seen.asked) and seen.asked[row] == task.task
        row += is_asked
        arrival_s = task.slot * slot_s + task.offset_s
        if arrival_s + task.deadline_s > slots * slot_s:
            continue
        due_s = arrival_s + task.deadline_s
        due_s = min(due_s, _leaves_s(seen, task.seat, task.slot, due_s)) + GRACE_S
        for k in range(seen.options.shape[1] if is_asked else 1):
            way, is_in_time = ways[count], False
            way.task, way.arrival_s, way.due_s = task.task, arrival_s, due_s
            way.route, way.cpu, way.band = Route.NONE.value, NOBODY, NOBODY
            if not k:
                way.cpu = resources.cpus + rsus + task.seat
                way.cpu_s = task.cycles / seen.cars[task.slot, task.seat].cpu_hz
                is_in_time = arrival_s + way.cpu_s <= due_s
            elif seen.options[row - 1, k].mask:
                option = seen.options[row - 1, k]
                way.route, way.cpu_s = option.route, task.cycles / option.cpu_hz
                if option.route <= Route.BACKHAUL.value:
                    is_in_time = _by_uplink(seen, way, task, option, resources, tiers)
                elif tiers is not None:
                    is_in_time = _by_other_radio(seen, way, task, option, resources, rates, tiers)
            count += is_in_time
    return ways[:count].copy()


@inlined
def _slots_until(seen: Foresight, first: int, end_s: float) -> range:
    return range(first, min(int(end_s / seen.params.slot_s) + 1, len(seen.cars)))


@inlined
def _leaves_s(seen: Foresight, car: int, first: int, end_s: float) -> float:
    for slot in _slots_until(seen, first, end_s):
        if has_left(seen.cars[slot], car, seen.cars[first, car].vehicle):
            return slot * seen.params.slot_s
    return np.inf


@inlined
def sent_s(
    seen: Foresight, way: Row, ready_s: float, bits: float, peak_bps: Floats, alone_bps: Floats
) -> float:
    """The earliest end of an upload, given its rates by slot. Infinite if it is past due."""
    slot_s, has_begun = seen.params.slot_s, not seen.params.early_drop
    latest_s = way.arrival_s + seen.tasks[way.task].deadline_s + GRACE_S - way.cpu_s
    for slot in _slots_until(seen, int(ready_s / slot_s), way.due_s):
        now_s = max(ready_s, slot * slot_s)
        # Early drop lets nothing begin that would be late at this slot's rate.
        has_begun |= bits <= alone_bps[slot] * (latest_s - now_s)
        if has_begun:
            room = peak_bps[slot] * ((slot + 1) * slot_s - now_s)
            if bits <= room:
                return float(now_s + bits / peak_bps[slot])
            bits -= room
    return np.inf


@inlined
def uploaded_s(seen: Foresight, way: Row, ready_s: float) -> float:
    task = seen.tasks[way.task]
    uplinks = seen.uplinks[:, task.seat, way.via]
    return sent_s(seen, way, ready_s, task.size_bits, uplinks["peak_bps"], uplinks["alone_bps"])


@inlined
def _by_uplink(
    seen: Foresight, way: Row, task: Row, option: Row, resources: Resources, tiers: Tiers | None
) -> bool:
    way.via = option.rsu if option.route == Route.UPLINK.value else task.agent
    is_rsu, is_wired = option.place == Place.RSU.value, option.backhaul_bps > 0
    fails_s, return_bps = np.inf, 0.0
    for slot in _slots_until(seen, task.slot, way.due_s):
        links, count = seen.links[slot, task.seat], seen.cars[slot, task.seat].links
        if is_rsu:
            if seen.rsus[slot, option.rsu].down:
                fails_s = min(fails_s, slot * seen.params.slot_s + GRACE_S)
            own = find_link(seen.links[slot], task.seat, count, option.rsu)
            is_wired &= own == NOBODY or not links[own].in_range
        for index in range(count if task.result_bits else 0):
            if tiers is not None and links[index].in_range:
                alone_bps = downlink(tiers.air, seen.radio, links, 0, index, seen.rsus[slot])[1]
                return_bps = max(return_bps, alone_bps)
    other_s = task.result_bits / return_bps if task.result_bits else 0.0
    if is_wired:
        other_s += (task.size_bits + task.result_bits) / option.backhaul_bps
    if is_wired or not is_rsu:
        other_s += option.latency_s
    way.sent_by_s = min(way.due_s - other_s, fails_s) - way.cpu_s
    if uploaded_s(seen, way, way.arrival_s) > way.sent_by_s:
        return False
    if is_rsu:
        way.cpu = resources.cpus + option.rsu
    if seen.radio.shared_band:
        _claim_band(seen, way, task)
    return True


@inlined
def _claim_band(seen: Foresight, way: Row, task: Row) -> None:
    """The least share of its cell's band, times seconds, that an upload needs.

    Let it send for t(n) seconds as one of n senders, at no more than r(n). Then for any rate m,
    bits - m * span <= sum t(n) (r(n) - m) <= sum t(n) / n * max n (r(n) - m).
    """
    cell, gain, most = seen.uplinks[task.slot, task.seat, way.via].cell, 0.0, 0
    for slot in _slots_until(seen, task.slot, way.sent_by_s):
        uplink = seen.uplinks[slot, task.seat, way.via]
        if uplink.cell != cell:
            return  # a handover spreads it over several bands
        gain, most = max(gain, uplink.gain), max(most, seen.rsus[slot, cell].vehicles)
    way.band, way.band_s, span_s = cell, 0.0, way.sent_by_s - way.arrival_s
    for share in (0.0, 0.4, 0.7):
        m, densest = share * task.size_bits / span_s, 0.0
        for n in range(1, most + 1):
            for state in range(len(seen.table)):
                densest = max(
                    densest, n * (rate_bps(seen.radio, seen.table, state, gain, n, 0.0) - m)
                )
        way.band_s = max(way.band_s, (1 - share) * task.size_bits / densest)


@inlined
def _by_other_radio(
    seen: Foresight, way: Row, task: Row, option: Row, resources: Resources, rates: Floats,
    tiers: Tiers,
) -> bool:  # fmt: skip
    """To a lender, or over the macro cell. `rates` is room for those there and back, by slot."""
    air, radio, lender, ends_s = tiers.air, seen.radio, NOBODY, way.due_s
    way.band = resources.macro
    if option.route == Route.SIDELINK.value:
        lender = 0
        while has_left(seen.cars[task.slot], lender, option.lender):
            lender += 1
        way.band, way.cpu = (
            resources.sidelinks + task.seat,
            resources.cpus + seen.rsus.shape[1] + lender,
        )
        ends_s = min(ends_s, _leaves_s(seen, lender, task.slot, ends_s) + GRACE_S)
    there_bps = back_bps = 0.0
    for slot in _slots_until(seen, task.slot, way.due_s):
        air.now[0] = seen.moments[slot]
        vehicle = seen.cars[slot, task.seat]
        if lender == NOBODY:
            rates[0, slot] = macro_link(air, radio, Work.MACRO_UP.value, vehicle, 1.0)[1]
            rates[1, slot] = macro_link(air, radio, Work.MACRO_DOWN.value, vehicle, 1.0)[1]
        else:
            rates[:, slot] = sidelink(air, radio, vehicle, seen.cars[slot, lender], 1.0)[1]
        there_bps, back_bps = max(there_bps, rates[0, slot]), max(back_bps, rates[1, slot])
    way.band_s = task.size_bits / there_bps
    done_s = sent_s(seen, way, way.arrival_s, task.size_bits, rates[0], rates[0])
    done_s += option.latency_s + way.cpu_s
    return bool(done_s + (task.result_bits / back_bps if task.result_bits else 0.0) <= ends_s)
