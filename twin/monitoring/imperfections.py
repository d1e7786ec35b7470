"""Observations that are old or noisy, and decisions that are lost on their way."""

import math
from collections import deque

import numpy as np

from vectwin.twin.formats import CANDIDATES, HISTORY, NOBODY
from vectwin.twin.monitoring.observation import measure_link, measure_rsu, measure_vehicle
from vectwin.twin.radio.links import find_link
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, coarse_normal, uniform
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import Imperfect
from vectwin.twin.state import has_left

_DRAWS = 9 + HISTORY  # of noise, for one candidate


class Sensors:
    """The task and its candidates come with the request. The rest is measured, and so can err."""

    def __init__(
        self, imperfect: Imperfect, table: Floats, radio: RadioParams, params: TaskParams
    ) -> None:
        self._constants = table, radio, params
        self._age_slots = round(imperfect.observation_age_s / params.slot_s)
        self._past: deque[list[Rows]] = deque(maxlen=self._age_slots + 1)
        self._sigma = math.sqrt(math.log1p(imperfect.observation_noise**2))

    def blur(self, observation: Rows, new: Rows, vehicles: Rows, links: Rows, rsus: Rows) -> None:
        """Rewrite the `observation` of the `new` tasks. Call it in every slot."""
        if self._age_slots:
            # As bytes, which numpy copies far quicker than fields.
            self._past.append([a.view("u1").copy().view(a.dtype) for a in (vehicles, links, rsus)])
            old_vehicles, old_links, old_rsus = self._past[0]
            _age(observation, new, old_vehicles, old_links, old_rsus, *self._constants)
        if self._sigma:
            _add_noise(observation, new, vehicles, self._sigma)


@kernel
def _age(
    observation: Rows, new: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, radio: RadioParams, params: TaskParams,
) -> None:  # fmt: skip
    """Measure again, in earlier arrays. A vehicle or link that they lack stays as it is now."""
    for row in observation:
        seat = new[row.task - new[0].task].seat
        known = seat < len(vehicles) and not has_left(vehicles, seat, row.vehicle)
        if known:
            measure_vehicle(row, vehicles[seat])
        for k in range(int(row.mask.sum()) - 1):
            rsu = rsus[row.rsu[k]]
            measure_rsu(row, k, rsu, params)
            index = find_link(links, seat, vehicles[seat].links, row.rsu[k]) if known else NOBODY
            if index != NOBODY:
                measure_link(row, k, vehicles[seat], links[seat, index], rsu, table, radio)


@kernel
def _add_noise(observation: Rows, new: Rows, vehicles: Rows, sigma: float) -> None:
    """Log-normal factors of mean 1. A vehicle's tasks of one slot get the same ones."""
    error = np.empty(_DRAWS)
    for row in observation:
        task = new[row.task - new[0].task]
        key = vehicles[task.seat].key
        _draw_errors(error[:3], sigma, key, task.slot, 0)
        row.speed_mps *= error[0]
        row.local_wait_s *= error[1]
        row.uplink_wait_s *= error[2]
        for k in range(CANDIDATES):
            if row.rsu[k] == NOBODY:
                break
            _draw_errors(error, sigma, key, task.slot, 1 + row.rsu[k])
            row.rate_bps[k] *= error[0]
            row.senders[k] *= error[1]
            row.queues[k] *= error[2]
            row.tasks[k] *= error[3]
            row.arrivals[k] *= error[4]
            row.backlog_cycles[k] *= error[5]
            row.inbound_cycles[k] *= error[6]
            row.own_cycles[k] *= error[7]
            row.density[k] *= error[8]
            for age in range(HISTORY):
                row.history[k, age] *= error[9 + age]


@kernel
def _draw_errors(error: Floats, sigma: float, key: int, slot: int, group: int) -> None:
    for index in range(len(error)):
        normal = coarse_normal(key, Purpose.NOISE, slot, group * _DRAWS + index)
        error[index] = math.exp(sigma * normal - sigma**2 / 2)


@kernel
def lose_decisions(actions: Ints, new: Rows, vehicles: Rows, chance: float) -> tuple[Ints, int]:
    """The `actions` for the `new` tasks, with 0 for each that is lost, and how many those are."""
    arrived, row, lost, sibling = actions.copy(), 0, 0, 0
    for i in range(len(new)):
        task = new[i]
        sibling = sibling + 1 if i and new[i - 1].seat == task.seat else 0
        if task.agent != NOBODY:
            if uniform(vehicles[task.seat].key, Purpose.DECISION_LOSS, task.slot, sibling) < chance:
                arrived[row], lost = 0, lost + 1
            row += 1
    return arrived, lost
