"""Agents that score each option of a task with one shared network, and take the best.

An agent places a slot's tasks one by one, in the order of their arrival, and remembers what it has
promised to each band and CPU. Otherwise all of them would rush to the place that looked best at the
slot's start. It knows nothing of what other agents decide in the same slot.
"""

from typing import NamedTuple

import numpy as np

from vectwin.controllers.catalog import OFFLOAD_VARIANTS
from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.offloading.batched_mlp import BatchedMLP
from vectwin.controllers.offloading.estimates import estimate
from vectwin.controllers.offloading.option_features import (
    FEATURES,
    LAYOUT,
    SHARED,
    Cell,
    Workload,
    delay_alone_s,
    describe_option,
    describe_task,
    upload_s,
    way_back_s,
)
from vectwin.twin.formats import ALLOCATION, OPTION, Place, Requests, Route
from vectwin.twin.monitoring.requests import plain_requests
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.draws import Purpose, key_of, uniform
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import FAIR, TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.allocations import LEAST_WEIGHT, MOST_WEIGHT
from vectwin.twin.world_setup import Plain

FIRST, SECOND = 64, 32
WIDTHS = (FEATURES, FIRST, SECOND, 1)
URGENCY = 4.0
"""A task's CPU weight is its slack to the power of minus this."""
SPARE_DB = 3.0
"""Above the SINR at which the rate stops rising, for fading and new interference."""

_HOPELESS = 2.0  # deadlines
_PROMISE = np.dtype([("agent", "i8"), ("key", "i8"), ("until_s", "f8")])
_PROMISES = 509
_OWN_CPU, _OWN_RADIO, _BAND, _CPU = range(4)


class Choice(NamedTuple):
    """A slot's decisions. Each task has a row of inputs for its vehicle, and then one for each
    other option that it considered. A score is an advantage over the vehicle."""

    actions: Ints
    allocations: Rows
    inputs: Floats  # [row, FEATURES]
    firsts: Ints  # [task] its first row
    counts: Ints  # [task] of rows
    remotes: Ints  # [task] the row that was chosen, or else the best of the others, or its first


class Exploration(NamedTuple):
    key: int = 0
    chance: float = 0.0  # of any option
    temperature: float = 0.0  # of a softmax over the scores


class OptionScorer:
    """A variant that allocates also weighs tasks by slack, and spares power that gains nothing."""

    def __init__(self, algorithm: str, settings: Settings) -> None:
        radio, self._params = settings.radio, TaskParams.of(settings)
        self._allocates, self.workload = (
            OFFLOAD_VARIANTS[algorithm].allocates,
            Workload.of(settings),
        )
        enough_db = radio.max_sinr_db + SPARE_DB if radio.rate == "attenuated" else np.inf
        self._terms: Plain = (
            tuple(self.workload), tuple(self._params),
            settings.vehicle.transmit_power_w, enough_db,
        )  # fmt: skip
        self.key = key_of(settings.seed, "exploration")
        terms = settings.learner
        scale = 1 / max(settings.tasks.reward + terms.completion_bonus, 1.0)
        per_s = scale / self.workload.deadline_s
        prices = per_s * terms.cpu_harm_price, per_s * terms.radio_harm_price
        self.shaping = scale, scale * terms.completion_bonus, *prices
        """For `shaped_rewards`: a completed task is worth about 1, and harm counts in deadlines."""

    def choose(
        self, requests: Requests, networks: Floats, serving: Ints, exploration: Exploration
    ) -> Choice:
        """Each task is scored by its `serving` one of `networks` [network, parameter]."""
        if len(requests.options) < len(requests.rows):  # from a bridge of release 0.1
            requests = Requests(requests.rows, *plain_requests(requests.rows, self._params))
        order = np.lexsort((requests.details["offset_s"], requests.rows["agent"]))
        actions, allocations, *rest = _choose(
            *requests, order, networks, serving, tuple(exploration), *self._terms
        )
        return Choice(actions, allocations if self._allocates else allocations[:0], *rest)


def stored_scorers(weights: Weights) -> Floats:
    weights.check_layout(LAYOUT)
    return weights.array("networks", None, BatchedMLP(0, WIDTHS).size).astype(np.float32)


class TrainedScorers:
    def __init__(self, weights: Weights, settings: Settings) -> None:
        self._networks = stored_scorers(weights)
        self._scorer = OptionScorer(weights.about.algorithm, settings)

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        serving = np.zeros(len(requests.rows), np.int32)
        return self._scorer.choose(requests, self._networks, serving, Exploration())[:2]


@kernel
def _choose(
    rows: Rows, details: Rows, options: Rows, order: Ints, networks: Floats, serving: Ints,
    exploration: Plain, plain_workload: Plain, plain_params: Plain, full_w: float, enough_db: float,
) -> Plain:  # fmt: skip
    workload, params = Workload(*plain_workload), TaskParams(*plain_params)
    (key, chance, temperature), (count, width) = exploration, options.shape
    actions, allocations = np.zeros(count, np.uint8), np.empty(count, ALLOCATION)
    inputs = np.empty((count * width, FEATURES), np.float32)
    firsts, counts, remotes = np.empty((3, count), np.int64)
    promises, seen = np.zeros(_PROMISES, _PROMISE), np.empty(width, OPTION)
    delays_s, promised_s = np.empty(width), np.empty((width, 2))
    layers, columns = np.empty((3, FIRST), np.float32), np.zeros(width, np.uint8)
    at, cell = 0, Cell(0, 0.0)
    for turn in range(count):
        i = order[turn]
        row, detail, network = rows[i], details[i], networks[serving[i]]
        if not turn or rows[order[turn - 1]].agent != row.agent:
            cell = _cell(rows, order[turn:])
        _foresee(seen, delays_s, promised_s, row, detail, options[i], promises, params)
        first, at, best, remotes[i] = at, at + 1, -np.inf, at
        describe_task(inputs[first], row, detail, seen, delays_s, cell, workload, params)
        inputs[first, SHARED:] = 0
        _begin_scores(layers[0], inputs[first], network)
        for column in range(1, width):
            if seen[column].mask:
                own, columns[at - first] = inputs[at], column
                for shared in range(SHARED):
                    own[shared] = inputs[first, shared]
                about = row, detail, seen[column], column, promised_s[column]
                describe_option(own[SHARED:], *about, workload, params)
                score = _score(layers, own, network) + temperature * _gumbel(key, row.task, column)
                if score > best:
                    best, remotes[i] = score, at
                at += 1
        firsts[i], counts[i] = first, at - first
        taken = remotes[i] if best > temperature * _gumbel(key, row.task, 0) else first
        if chance and uniform(key, Purpose.EXPLORE, row.task, 0) < chance:
            taken = first + int(uniform(key, Purpose.ACTION, row.task, 0) * counts[i])
            remotes[i] = taken if taken > first else remotes[i]
        action = actions[i] = columns[taken - first]
        _allocate(allocations[i], row, detail, seen[action], workload, params, full_w, enough_db)
        if delays_s[action] < _HOPELESS * detail.deadline_s if action else (
            delays_s[0] <= detail.deadline_s or not params.early_drop
        ):  # fmt: skip
            _promise(promises, row, detail, seen[action])
    return actions, allocations, inputs[:at], firsts, counts, remotes


@inlined
def _cell(rows: Rows, order: Ints) -> Cell:
    """Of the agent that the first in `order` belongs to."""
    tasks, cycles = 0, 0.0
    while tasks < len(order) and rows[order[tasks]].agent == rows[order[0]].agent:
        tasks, cycles = tasks + 1, cycles + rows[order[tasks]].cycles
    return Cell(tasks, cycles)


@inlined
def _gumbel(key: int, task: int, column: int) -> float:
    return float(-np.log(-np.log(uniform(key, Purpose.GUMBEL, task, column)))) if key else 0.0


@inlined
def _key(row: Row, detail: Row, option: Row, what: int) -> int:
    """Of a resource that a task would use at this option, and of the task's priority there."""
    is_wired = option.route == Route.BACKHAUL.value
    if what == _BAND:
        kind, number = option.route - is_wired, row.agent if is_wired else option.rsu
    elif what == _CPU:
        is_lent = option.place == Place.VEHICLE.value
        kind, number = np.int64(option.place), option.lender if is_lent else option.rsu
    else:
        kind, number = option.route - is_wired, row.vehicle
    return int(((np.int64(number) * 8 + np.int64(kind)) * 4 + what) * 101 + detail.priority)


@inlined
def _busy_s(promises: Rows, row: Row, detail: Row, option: Row, what: int) -> float:
    """For how long after the task's arrival. The table is small, and forgets where keys collide."""
    key = _key(row, detail, option, what)
    promise = promises[key % _PROMISES]
    is_known = promise.key == key and promise.agent == row.agent
    return float(max(promise.until_s - detail.offset_s, 0.0)) if is_known else 0.0


@inlined
def _book(promises: Rows, row: Row, detail: Row, option: Row, what: int, busy_s: float) -> None:
    key = _key(row, detail, option, what)
    promise = promises[key % _PROMISES]
    promise.key, promise.agent, promise.until_s = key, row.agent, detail.offset_s + busy_s


@inlined
def _foresee(
    seen: Rows, delays_s: Floats, promised_s: Floats, row: Row, detail: Row, options: Rows,
    promises: Rows, params: TaskParams,
) -> None:  # fmt: skip
    """Write the `options` as they will be when the task arrives, and mask the hopeless ones."""
    for column in range(len(options)):
        seen[column], delays_s[column] = options[column], np.inf
        option = seen[column]
        if column and option.mask and params.early_drop:
            option.mask = delay_alone_s(row, detail, option) < _HOPELESS * detail.deadline_s
        if not option.mask:
            continue
        cpu_s = _busy_s(promises, row, detail, option, _CPU if column else _OWN_CPU)
        radio_s = _busy_s(promises, row, detail, option, _OWN_RADIO)
        option.send_wait_s = max(option.send_wait_s - detail.offset_s, radio_s)
        is_a_queue = option.place == Place.LOCAL.value or option.place == Place.VEHICLE.value
        option.cpu_wait_s = max(option.cpu_wait_s - detail.offset_s, cpu_s * is_a_queue)
        promised_s[column, 0] = _busy_s(promises, row, detail, option, _BAND)
        promised_s[column, 1] = cpu_s
        delays_s[column] = estimate(row, detail, option, 1.0, params)[0]


@inlined
def _promise(promises: Rows, row: Row, detail: Row, option: Row) -> None:
    work_s = row.cycles / option.cpu_hz
    if option.place == Place.LOCAL.value:
        _book(promises, row, detail, option, _OWN_CPU, option.cpu_wait_s + work_s)
        return
    send_s, band_s = upload_s(row, option), _busy_s(promises, row, detail, option, _BAND)
    _book(promises, row, detail, option, _OWN_RADIO, option.send_wait_s + send_s)
    _book(promises, row, detail, option, _BAND, band_s + send_s)
    if option.place == Place.VEHICLE.value:
        _book(promises, row, detail, option, _CPU, max(option.cpu_wait_s, send_s) + work_s)
    elif option.place == Place.RSU.value:
        cpu_s = _busy_s(promises, row, detail, option, _CPU)
        _book(promises, row, detail, option, _CPU, cpu_s + work_s)


@inlined
def _allocate(
    allocation: Row, row: Row, detail: Row, option: Row,
    workload: Workload, params: TaskParams, full_w: float, enough_db: float,
) -> None:  # fmt: skip
    allocation.fraction, allocation.cpu_weight = 1.0, 1.0
    allocation.power_w = full_w * 10 ** (min(enough_db - option.sinr_db, 0.0) / 10)
    if option.place == Place.RSU.value and params.scheduler == FAIR:
        away_s = option.send_wait_s + upload_s(row, option) + way_back_s(detail, option)
        slack = max(detail.deadline_s - away_s, detail.deadline_s / 20) / workload.deadline_s
        allocation.cpu_weight = min(max(slack**-URGENCY, LEAST_WEIGHT), MOST_WEIGHT)


# A BatchedMLP of WIDTHS, one row at a time. A task's options share the first inputs.
_FIRST_BIAS = FEATURES * FIRST
_SECOND = _FIRST_BIAS + FIRST
_SECOND_BIAS = _SECOND + FIRST * SECOND
_LAST = _SECOND_BIAS + SECOND


@inlined
def _add(sums: Floats, factor: float, weights: Floats) -> None:
    for unit in range(len(weights)):
        sums[unit] += factor * weights[unit]


@inlined
def _begin_scores(sums: Floats, inputs: Floats, network: Floats) -> None:
    for unit in range(FIRST):
        sums[unit] = network[_FIRST_BIAS + unit]
    for at in range(SHARED):
        _add(sums, inputs[at], network[at * FIRST : (at + 1) * FIRST])


@inlined
def _score(layers: Floats, inputs: Floats, network: Floats) -> float:
    first, second = layers[1], layers[2]
    for unit in range(FIRST):
        first[unit] = layers[0, unit]
    for unit in range(SECOND):
        second[unit] = network[_SECOND_BIAS + unit]
    for at in range(SHARED, FEATURES):
        _add(first, inputs[at], network[at * FIRST : (at + 1) * FIRST])
    for at in range(FIRST):
        if first[at] > 0:
            _add(second, first[at], network[_SECOND + at * SECOND : _SECOND + (at + 1) * SECOND])
    score = network[_LAST + SECOND]
    for unit in range(SECOND):
        score += max(second[unit], np.float32(0)) * network[_LAST + unit]
    return float(score)
