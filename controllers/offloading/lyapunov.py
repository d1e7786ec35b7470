"""Drift plus penalty (Neely, "Stochastic Network Optimization", 2010), with drops as the penalty.

The Lyapunov function is the sum of price * (backlog + place-holder)^2 / 2 over all CPUs and
radios. Each task in turn goes where its chance of a drop plus the rise of that function is least.
A price is thus the queue's weight divided by the usual V.
"""

import numpy as np

from vectwin.controllers.offloading.bookings import BookingRule, Bookings, book, prospect
from vectwin.controllers.offloading.heuristics import WHOLE
from vectwin.twin.formats import Requests
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.schema import Settings


class DriftPlusPenalty(BookingRule):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, tuning := settings.lyapunov)
        self._weights = self._cpu_prices, float(tuning.radio_price), float(tuning.place_holder)

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        bookings, order = self.open_bookings(requests)
        return _least_drifts(bookings, order, *self._weights), WHOLE


@kernel
def _least_drifts(
    bookings: Bookings, order: Ints, cpu_prices: Floats, radio_price: float, place_holder: float
) -> Ints:
    actions = np.zeros(len(order), np.uint8)
    for i in order:
        least, best = np.inf, 0
        for k in range(bookings.options.shape[1]):
            if bookings.options[i, k].mask:
                cost, cpu, radio = prospect(bookings, i, k, 0)
                cpu_price = cpu_prices[bookings.options[i, k].place]
                cost += cpu_price * _drift(place_holder + cpu.backlog, cpu.time)
                # The band's backlog is the part of the upload's time that the other senders get.
                in_band = radio.time * radio.rivals / (1 + radio.rivals)
                cost += radio_price * _drift(place_holder + radio.backlog + in_band, radio.time)
                if cost < least:
                    least, best = cost, k
        actions[i] = best
        book(bookings, i, best)
    return actions


@inlined
def _drift(backlog: float, added: float) -> float:
    return added * (backlog + added / 2)
