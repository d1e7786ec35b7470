"""Observations that are old or noisy, and decisions that are lost on their way."""

import math
from collections import deque

import numpy as np

from vectwin.twin.formats import CANDIDATES, HISTORY, NOBODY, Route
from vectwin.twin.monitoring.observation import measure_link, measure_rsu, measure_vehicle
from vectwin.twin.monitoring.options import Scene
from vectwin.twin.radio.links import find_link
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, coarse_normal, uniform
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import Imperfect
from vectwin.twin.state import has_left
from vectwin.twin.tiers import Tiers

_DRAWS = 9 + HISTORY  # of noise, for one candidate
_OPTION_GROUPS = 2**20  # of draws, past those of any RSU


class Sensors:
    """The task and its candidates come with the request. The rest is measured, and so can err."""

    def __init__(
        self, imperfect: Imperfect, table: Floats, radio: RadioParams, params: TaskParams
    ) -> None:
        self._constants = table, radio, params
        self._age_slots = round(imperfect.observation_age_s / params.slot_s)
        self._past: deque[list[Rows]] = deque(maxlen=self._age_slots + 1)
        self._sigma = math.sqrt(math.log1p(imperfect.observation_noise**2))

    def blur(
        self, observation: Rows, new: Rows, cars: Rows, links: Rows, rsus: Rows, tiers: Tiers | None
    ) -> None:
        """Rewrite the `observation` of the `new` tasks. Call it in every slot."""
        if self._age_slots:
            arrays = cars, links, rsus, *([tiers.air.now] if tiers else [])
            # As bytes, which numpy copies far quicker than fields.
            self._past.append([a.view("u1").copy().view(a.dtype) for a in arrays])
            old_cars, old_links, old_rsus, *_ = self._past[0]
            _age(observation, new, old_cars, old_links, old_rsus, *self._constants)
        if self._sigma:
            _add_noise(observation, new, cars, self._sigma)

    def remembered(self, scene: Scene, tiers: Tiers | None) -> tuple[Scene, Tiers | None]:
        """What the options of this slot are drawn from. A lender there may be out of range now."""
        if not self._age_slots:
            return scene, tiers
        old_cars, old_links, old_rsus, *old_now = self._past[0]
        cars, links = _remembered(scene.cars, scene.links, old_cars, old_links)
        if tiers:
            tiers = tiers._replace(air=tiers.air._replace(now=old_now[0]))
        return scene._replace(cars=cars, links=links, rsus=old_rsus), tiers

    def blur_options(self, options: Rows, observation: Rows, new: Rows, cars: Rows) -> None:
        if self._sigma:
            _add_option_noise(options, observation, new, cars, self._sigma)


@kernel
def _remembered(cars: Rows, links: Rows, old_cars: Rows, old_links: Rows) -> tuple[Rows, Rows]:
    """The old state of each car that was there then, and had an RSU in range if it has one now."""
    cars, links = cars.copy(), links.copy()
    for car in range(min(len(cars), len(old_cars))):
        old = old_cars[car]
        if old.key == cars[car].key and (old.best != NOBODY or cars[car].best == NOBODY):
            cars[car] = old
            for index in range(old.links if old.key else 0):
                links[car, index] = old_links[car, index]
    return cars, links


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
def _add_option_noise(options: Rows, rows: Rows, new: Rows, cars: Rows, sigma: float) -> None:
    """To what the options do not take from their OBSERVATION rows, which have theirs."""
    error = np.empty(9)
    for i in range(len(rows)):
        task = new[rows[i].task - new[0].task]
        for column in range(1, options.shape[1]):
            option = options[i, column]
            _draw_errors(error, sigma, cars[task.seat].key, task.slot, _OPTION_GROUPS + column)
            option.return_bps *= error[0]
            option.sinr_db += 10 * math.log10(error[1]) * option.mask
            if option.route >= Route.MACRO.value:
                option.rate_bps *= error[1]
                option.send_wait_s *= error[2]
                option.contact_s *= error[3]
            if column > CANDIDATES:
                option.cpu_wait_s *= error[4]
                option.own_cycles *= error[5]
                option.queues *= error[6]
                option.tasks *= error[7]
                option.backlog_cycles *= error[8]


@kernel
def _draw_errors(error: Floats, sigma: float, key: int, slot: int, group: int) -> None:
    for index in range(len(error)):
        normal = coarse_normal(key, Purpose.NOISE, slot, group * _DRAWS + index)
        error[index] = math.exp(sigma * normal - sigma**2 / 2)


@kernel
def lose_decisions(actions: Ints, rows: Rows, new: Rows, vehicles: Rows, chance: float) -> int:
    """Put 0 for the `actions` of each `new` task whose decision is lost. Returns their number."""
    row = lost = sibling = 0
    for i in range(len(new)):
        task, first = new[i], row
        sibling = sibling + 1 if i and new[i - 1].seat == task.seat else 0
        while row < len(rows) and rows[row].task == task.task:
            row += 1
        draw = uniform(vehicles[task.seat].key, Purpose.DECISION_LOSS, task.slot, sibling)
        if row > first and draw < chance:
            actions[first:row], lost = 0, lost + 1
    return lost
