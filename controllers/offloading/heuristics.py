"""Offloading policies that do not learn. Each places a graph as a whole, on any tier."""

from abc import ABC, abstractmethod

import numpy as np

from vectwin.controllers.offloading.estimates import estimate
from vectwin.twin.formats import ALLOCATION, Place, Requests
from vectwin.twin.monitoring.requests import plain_requests
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.draws import Purpose, key_of, uniform
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.allocations import usual_allocations
from vectwin.twin.workload.outcomes import reward

WHOLE = np.zeros(0, ALLOCATION)


class Rule(ABC):
    is_central = False
    """Whether it needs all the tasks of a slot, with their details, and so a single host."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._params = settings, TaskParams.of(settings)

    @abstractmethod
    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        """An allowed action for each row, and an ALLOCATION for each or none."""

    def _options(self, requests: Requests) -> tuple[Rows, Rows]:
        """With the details. A plain run sends neither, as its rows imply them."""
        rows, details, options = requests
        return (details, options) if len(options) else plain_requests(rows, self._params)


class Local(Rule):
    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        return np.zeros(len(requests.rows), np.uint8), WHOLE


class Full(Rule):
    """Everything goes to the strongest RSU, or with none in range to the first other place."""

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        if not len(requests.options):
            return np.ones(len(requests.rows), np.uint8), WHOLE
        return 1 + requests.options["mask"][:, 1:].argmax(axis=1).astype(np.uint8), WHOLE


class Random(Rule):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._key = key_of(settings.seed, "random policy")

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        return _any_allowed(requests.rows, self._options(requests)[1], self._key), WHOLE


class Greedy(Rule):
    """Takes the best estimated reward for the task alone, and splits a task if that is better."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._price, self._splits = 0.0, any(kind.divisible for kind in settings.task_classes)

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        rows, (details, options) = requests.rows, self._options(requests)
        actions, fractions = _best_estimates(rows, details, options, self._params, self._price)
        if not self._splits:
            return actions, WHOLE
        allocations = usual_allocations(len(rows), self._settings)
        allocations["fraction"] = fractions
        return actions, allocations


class Priced(Greedy):
    """Also charges a task for the delay that it causes: its RSU seconds times the tasks there."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._price = settings.learner.price


@kernel
def _any_allowed(rows: Rows, options: Rows, key: int) -> Ints:
    actions = np.zeros(len(rows), np.uint8)
    for i in range(len(rows)):
        allowed = 0
        for option in options[i]:
            allowed += option.mask
        skipped = int(uniform(key, Purpose.ACTION, rows[i].task, 0) * allowed)
        while skipped:
            actions[i] += 1
            skipped -= options[i, actions[i]].mask
    return actions


@kernel
def _best_estimates(
    rows: Rows, details: Rows, options: Rows, params: TaskParams, price: float
) -> tuple[Ints, Floats]:
    """Each task's action, and the fraction of it that goes there."""
    actions, fractions = np.zeros(len(rows), np.uint8), np.ones(len(rows))
    for i in range(len(rows)):
        row, detail, local, best = rows[i], details[i], options[i, 0], -np.inf
        for action in range(options.shape[1]):
            option = options[i, action]
            for splits in range(option.mask * (1 + (detail.divisible and action > 0))):
                fraction = _even_split(row, detail, local, option, params) if splits else 1.0
                delay_s, energy_j = estimate(row, detail, option, fraction, params)
                if splits:
                    rest_s, rest_j = estimate(row, detail, local, 1 - fraction, params)
                    delay_s, energy_j = max(delay_s, rest_s), energy_j + rest_j
                value = reward(params, delay_s <= detail.deadline_s, row.battery, delay_s, energy_j)
                if option.place == Place.RSU.value:
                    value -= price * row.cycles / option.cpu_hz * option.tasks * fraction
                if value > best:
                    best, actions[i], fractions[i] = value, action, fraction
    return actions, fractions


@inlined
def _even_split(row: Row, detail: Row, local: Row, remote: Row, params: TaskParams) -> float:
    """The fraction for the `remote` place with which both parts end together."""
    local_s = estimate(row, detail, local, 1.0, params)[0]
    least_s = estimate(row, detail, remote, 0.0, params)[0]
    whole_s = estimate(row, detail, remote, 1.0, params)[0]
    fraction = (local_s - least_s) / (local_s - local.cpu_wait_s + whole_s - least_s)
    return float(fraction) if 0 < fraction < 1 else 1.0
