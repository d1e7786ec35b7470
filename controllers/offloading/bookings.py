"""A task's prospects at a place, once other tasks of its slot have been booked there.

All tasks of a slot are shown the queues as they were at its start. A policy that decides them
together must add its own decisions, or it sends them all to the same idle place.
"""

from typing import NamedTuple

import numpy as np

from vectwin.controllers.offloading.estimates import estimate
from vectwin.controllers.offloading.heuristics import Rule
from vectwin.twin.formats import CANDIDATES, NOBODY, OPTION, Place, Requests, Route
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import FAIR, TaskParams
from vectwin.twin.settings.schema import Assign, Lyapunov, Settings

BOOKED = np.dtype([
    ("cpu_s", "f8"),  # of work for its CPU
    ("radio_s", "f8"),  # of sending, by a vehicle
    ("tasks", "i8"),  # for its CPU
    ("senders", "i8"),  # for the band of an RSU, or for the macro cell
], align=True)  # fmt: skip
"""What this slot has added to one node."""

_CLOUD, _FIRST_RSU = 0, 1


class Bookings(NamedTuple):
    rows: Rows
    details: Rows
    options: Rows
    homes: Ints  # [row] the node of its vehicle
    nodes: Ints  # [row, option] that computes
    booked: Rows  # BOOKED, by node
    draft: Rows  # one OPTION
    params: TaskParams
    unit_s: float  # the mean deadline, in which unit one tuning serves quick and slow tasks
    spread: float
    crowding: float


class Use(NamedTuple):
    """Of a CPU or a radio by one task. Times are in `unit_s`."""

    time: float
    backlog: float  # of the CPU, or of the vehicle's own radio
    rivals: float  # the other tasks at an RSU, or the other senders in a band


class Prospect(NamedTuple):
    miss: float  # the chance of a drop
    cpu: Use
    radio: Use


_UNUSED = Use(0.0, 0.0, 0.0)


class BookingRule(Rule):
    """A rule that decides all the tasks of a slot in one place, and keeps each whole."""

    is_central = True

    def __init__(self, settings: Settings, tuning: Lyapunov | Assign) -> None:
        super().__init__(settings)
        classes = settings.task_classes
        rates, deadlines_s = np.array([(kind.rate_per_s, kind.deadline_s) for kind in classes]).T
        self._unit_s = float(np.average(deadlines_s, weights=rates if rates.any() else None))
        self._model = float(tuning.spread), float(tuning.crowding)
        self._cpu_prices = np.zeros(len(Place))
        self._cpu_prices[[Place.LOCAL, Place.RSU, Place.VEHICLE]] = (
            tuning.vehicle_price, tuning.rsu_price, tuning.lender_price,
        )  # fmt: skip

    def open_bookings(self, requests: Requests) -> tuple[Bookings, Ints]:
        """With the rows in the order in which a vehicle serves them."""
        # Read-only, as on the wire, so that the kernels are compiled once.
        rows, details, options = (np.broadcast_to(part, part.shape) for part in requests)
        homes, nodes, count = _number_nodes(rows, options)
        bookings = Bookings(
            rows, details, options, homes, nodes, np.zeros(count, BOOKED), np.zeros(1, OPTION),
            self._params, self._unit_s, *self._model,
        )  # fmt: skip
        return bookings, np.lexsort((details["offset_s"], ~details["priority"]))


@kernel
def _number_nodes(rows: Rows, options: Rows) -> tuple[Ints, Ints, int]:
    """The cloud comes first, then the RSUs, and then the cars that this slot mentions."""
    first_car, cars = _FIRST_RSU, np.empty(options.shape, np.int64)
    for i in range(len(rows)):
        for k in range(options.shape[1]):
            option = options[i, k]
            first_car = max(first_car, _FIRST_RSU + option.rsu + 1)
            cars[i, k] = option.lender if option.place == Place.VEHICLE.value else rows[i].vehicle
    known = np.unique(cars)
    nodes = first_car + np.searchsorted(known, cars.ravel()).reshape(cars.shape)
    for i in range(len(rows)):
        for k in range(options.shape[1]):
            if options[i, k].place == Place.RSU.value:
                nodes[i, k] = _FIRST_RSU + options[i, k].rsu
            elif options[i, k].place == Place.CLOUD.value:
                nodes[i, k] = _CLOUD
    return nodes[:, 0].copy(), nodes, first_car + len(known)


@inlined
def _band(bookings: Bookings, i: int, k: int) -> tuple[int, float]:
    """The node whose band carries an option's upload, or NOBODY, and the senders that it had."""
    row, route = bookings.rows[i], bookings.options[i, k].route
    if route == Route.UPLINK.value or route == Route.BACKHAUL.value:
        candidate = k - 1 if k <= CANDIDATES else 0
        return _FIRST_RSU + row.rsu[candidate], np.float64(row.senders[candidate])
    return (_CLOUD if route == Route.MACRO.value else NOBODY), 0.0


@inlined
def _rivals(bookings: Bookings, newcomers: int, service_s: float) -> float:
    """Tasks arrive all through a slot, so the quicker they are served, the fewer of them meet."""
    return bookings.crowding * newcomers * service_s / (service_s + bookings.params.slot_s)


@inlined
def prospect(bookings: Bookings, i: int, k: int, ahead: int) -> Prospect:
    """Of row `i` at option `k`, if `ahead` more tasks like it go to that node.

    Away from its vehicle, the logarithm of its delay is taken to be logistic around the estimate.
    """
    row, detail, booked = bookings.rows[i], bookings.details[i], bookings.booked
    bookings.draft[0] = bookings.options[i, k]
    option, node, home = bookings.draft[0], booked[bookings.nodes[i, k]], booked[bookings.homes[i]]
    cpu_s, unit_s = np.float64(row.cycles) / option.cpu_hz, bookings.unit_s
    booked_s = node.cpu_s + ahead * cpu_s
    wait_s = max(option.cpu_wait_s + booked_s - detail.offset_s, 0.0)
    if option.place == Place.LOCAL.value:
        is_late = wait_s + cpu_s > detail.deadline_s
        if is_late:
            cpu_s = 0.0 if bookings.params.early_drop else max(detail.deadline_s - wait_s, 0.0)
        return Prospect(1.0 * is_late, Use(cpu_s / unit_s, wait_s / unit_s, 0.0), _UNUSED)

    band, senders = _band(bookings, i, k)
    if band != NOBODY:
        newcomers = booked[band].senders + ahead * (option.route != Route.BACKHAUL.value)
        joining = _rivals(bookings, newcomers, row.size_bits / max(option.rate_bps, 1.0))
        option.rate_bps *= (1 + senders) / (1 + senders + joining)
        senders += joining
    send_s = min(row.size_bits / max(option.rate_bps, 1.0), detail.deadline_s)
    option.send_wait_s = max(option.send_wait_s + home.radio_s - detail.offset_s, 0.0)
    radio = Use(send_s / unit_s, option.send_wait_s / unit_s, senders)

    joining = _rivals(bookings, node.tasks + ahead, cpu_s)
    backlog_s = option.backlog_cycles / option.cpu_hz + booked_s
    cpu = Use(cpu_s / unit_s, backlog_s / unit_s, option.tasks + joining)
    if option.place == Place.CLOUD.value:
        cpu = _UNUSED
    elif option.place == Place.RSU.value and bookings.params.scheduler == FAIR:
        option.queues += joining
    else:
        option.cpu_wait_s = wait_s
    delay_s = estimate(row, detail, option, 1.0, bookings.params)[0]
    return Prospect(1 / (1 + (detail.deadline_s / delay_s) ** (1 / bookings.spread)), cpu, radio)


@inlined
def book(bookings: Bookings, i: int, k: int) -> None:
    found, booked = prospect(bookings, i, k, 0), bookings.booked
    booked[bookings.nodes[i, k]].cpu_s += found.cpu.time * bookings.unit_s
    booked[bookings.nodes[i, k]].tasks += 1
    booked[bookings.homes[i]].radio_s += found.radio.time * bookings.unit_s
    band = _band(bookings, i, k)[0]
    if band != NOBODY:
        booked[band].senders += 1
