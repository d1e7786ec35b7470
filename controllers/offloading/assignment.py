"""The assignment of a slot's tasks to places that has the least total cost.

A task's cost is its chance of a drop plus a price for the CPU and radio time that it takes from
others. Both rise with congestion. So each node has a row of *positions*, in the n-th of which a
task meets n more of the slot's tasks, and tasks are matched to positions exactly.

A vehicle's second task waits for its first wherever that goes, and is matched in a second round.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from vectwin.controllers.offloading.bookings import BookingRule, Bookings, Use, book, prospect
from vectwin.controllers.offloading.heuristics import WHOLE
from vectwin.twin.formats import Requests
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import inlined, kernel, wide
from vectwin.twin.settings.schema import Settings


class Tariff(NamedTuple):
    cpu_prices: Floats  # by Place
    radio_price: float
    congestion: float
    arrivals: float  # of a vehicle's tasks, in a mean deadline


class OptimalAssignment(BookingRule):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, tuning := settings.assign)
        prices = self._cpu_prices, float(tuning.radio_price), float(tuning.congestion)
        self.tariff = Tariff(*prices, settings.task_rate_per_s * self._unit_s)

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        bookings, order = self.open_bookings(requests)
        actions, rounds = np.zeros(len(order), np.uint8), _rounds(bookings, order)
        for number in range(rounds.max(initial=0) + 1):
            tasks = np.flatnonzero(rounds == number)
            costs, options = _cost_matrix(bookings, tasks, self.tariff)
            actions[tasks] = options[linear_sum_assignment(costs)]
            _book_all(bookings, tasks, actions)
        return actions, WHOLE


@kernel
def cost_of(bookings: Bookings, i: int, k: int, position: int, tariff: Tariff) -> float:
    """Of row `i` at its option `k`."""
    miss, cpu, radio = prospect(bookings, i, k, position)
    cpu_price = float(tariff.cpu_prices[bookings.options[i, k].place])
    return miss + cpu_price * _harm(cpu, tariff) + tariff.radio_price * _harm(radio, tariff)


@inlined
def _harm(use: Use, tariff: Tariff) -> float:
    """A task holds up its rivals, and the tasks that arrive until it is served."""
    held_up = use.rivals + tariff.arrivals * (use.backlog + use.time / 2)
    return use.time * (1 + tariff.congestion * held_up)


@kernel
def _rounds(bookings: Bookings, order: Ints) -> Ints:
    """For each row, how many of its vehicle come before it."""
    rounds, seen = np.empty(len(order), np.int64), np.zeros(len(bookings.booked), np.int64)
    for i in order:
        rounds[i] = seen[bookings.homes[i]]
        seen[bookings.homes[i]] += 1
    return rounds


@kernel
def _cost_matrix(bookings: Bookings, tasks: Ints, tariff: Tariff) -> tuple[Floats, Ints]:
    """[task, position] the least cost, and the option that has it."""
    options, nodes = bookings.options, bookings.nodes
    counts = np.zeros(len(bookings.booked), np.int64)
    for i in tasks:
        for k in range(options.shape[1]):
            counts[nodes[i, k]] += options[i, k].mask
    firsts, shape = np.cumsum(counts) - counts, (len(tasks), counts.sum())
    costs, chosen = np.full(shape, np.inf), np.zeros(shape, np.uint8)
    for row, i in enumerate(tasks):
        for k in range(options.shape[1]):
            for position in range(counts[nodes[i, k]] * options[i, k].mask):
                column = firsts[nodes[i, k]] + position
                cost = cost_of(bookings, i, k, position, tariff)
                if cost < costs[row, column]:
                    costs[row, column], chosen[row, column] = cost, k
    return costs, chosen


@kernel
def _book_all(bookings: Bookings, tasks: Ints, actions: Ints) -> None:
    for i in tasks:
        book(bookings, i, wide(actions[i]))
