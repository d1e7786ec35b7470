"""Offloading policies that do not learn, and the estimate that the better ones go by."""

import numpy as np

from vectwin.twin.formats import ACTIONS
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.draws import Purpose, key_of, uniform
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.outcomes import reward


class Local:
    def __init__(self, settings: Settings) -> None:
        pass

    def act(self, observation: Rows) -> Ints:
        return np.zeros(len(observation), np.uint8)


class Full(Local):
    """Everything goes to the strongest RSU."""

    def act(self, observation: Rows) -> Ints:
        return np.ones(len(observation), np.uint8)


class Random:
    def __init__(self, settings: Settings) -> None:
        self._key = key_of(settings.seed, "random policy")

    def act(self, observation: Rows) -> Ints:
        return explore(np.zeros(len(observation), np.uint8), observation, 1.0, self._key)


class Greedy:
    """Takes the best estimated reward for the task alone."""

    def __init__(self, settings: Settings) -> None:
        self._params, self._price = TaskParams.of(settings), 0.0

    def act(self, observation: Rows) -> Ints:
        return _best_estimates(observation, self._params, self._price)


class Priced(Greedy):
    """Also charges a task for the delay that it causes: its RSU seconds times the tasks there."""

    def __init__(self, settings: Settings) -> None:
        self._params, self._price = TaskParams.of(settings), settings.learner.price


@kernel
def explore(actions: Ints, observation: Rows, chance: float, key: int) -> Ints:
    """Replace each of `actions`, with probability `chance`, by any of those that are allowed."""
    for i in range(len(observation)):
        row = observation[i]
        if uniform(key, Purpose.EXPLORE, row.task, 0) < chance:
            actions[i] = int(uniform(key, Purpose.ACTION, row.task, 0) * row.mask.sum())
    return actions


@kernel
def estimate(row: Row, action: int, params: TaskParams) -> tuple[float, float]:
    """A task's delay and energy under an action, if rates and queues stay as they are."""
    if action == 0:
        wait_s, work_s = row.local_wait_s, row.cycles / row.local_hz
        if params.early_drop and wait_s + work_s > params.deadline_s:
            return wait_s + work_s, 0.0  # it is never begun
        return wait_s + work_s, params.cpu_power_w * _before_deadline(wait_s, work_s, params)
    k = action - 1
    rate_bps = max(row.rate_bps[k], 1.0)
    wait_s, send_s = row.uplink_wait_s, row.size_bits / rate_bps
    sharers = 1 + row.queues[k]
    start_s = max(wait_s + send_s, row.own_cycles[k] * sharers / row.cpu_hz[k])
    work_s = row.cycles * sharers / row.cpu_hz[k]
    share = (1 - row.leased_share[k]) / sharers if params.split_rsu_power else 1.0
    power_w = share * params.rsu_power_w + params.standby_power_w
    energy_j = params.transmit_power_w * _before_deadline(wait_s, send_s, params)
    return start_s + work_s, energy_j + power_w * _before_deadline(start_s, work_s, params)


@kernel
def _before_deadline(start_s: float, span_s: float, params: TaskParams) -> float:
    return min(span_s, max(params.deadline_s - start_s, 0.0))


@kernel
def _best_estimates(observation: Rows, params: TaskParams, price: float) -> Ints:
    values = np.zeros((len(observation), ACTIONS))
    for i in range(len(observation)):
        row = observation[i]
        for action in range(int(row.mask.sum())):
            delay_s, energy_j = estimate(row, action, params)
            in_time = delay_s <= params.deadline_s
            values[i, action] = reward(params, in_time, row.battery, delay_s, energy_j)
            if action:
                k = action - 1
                values[i, action] -= price * row.cycles / row.cpu_hz[k] * row.tasks[k]
    return best_allowed(values, observation)


@kernel
def best_allowed(values: Floats, observation: Rows) -> Ints:
    """Each task's allowed action of the highest of `values` [task, action]."""
    actions = np.zeros(len(observation), np.uint8)
    for i in range(len(observation)):
        for action in range(1, ACTIONS):
            if observation[i].mask[action] and values[i, action] > values[i, actions[i]]:
                actions[i] = action
    return actions
