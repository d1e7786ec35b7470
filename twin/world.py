"""The twin itself. A slot is `observe`, a controller's decision, then `advance`."""

from typing import Any

import numpy as np

from vectwin.twin.disturbances import Disturbances
from vectwin.twin.engine.event_loop import run_slot
from vectwin.twin.formats import ARRIVAL, OBSERVATION, SITE, WHEREABOUTS
from vectwin.twin.monitoring.imperfections import Sensors, lose_decisions
from vectwin.twin.monitoring.observation import count_backlogs, describe
from vectwin.twin.monitoring.records import note_slot, track
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.radio.links import RsuIndex, assign_channels, build_rsu_index
from vectwin.twin.radio.pathloss import RICIAN_K
from vectwin.twin.radio.rates import efficiency_table
from vectwin.twin.runtime.arrays import Floats, Ints, Rows, grown
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.limits import check_links
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.state import LINK, LIVE_TASK, RSU, STEP, VEHICLE, State
from vectwin.twin.vehicles import estimate_density, update_vehicles
from vectwin.twin.workload.arrivals import admit, draw_arrivals
from vectwin.twin.workload.jobs import JobBook
from vectwin.twin.workload.outcomes import close_slot, drop_orphans, in_flight
from vectwin.twin.workload.placement import place

type Plain = tuple[Any, ...]

_NO_ARRIVALS = np.zeros(0, ARRIVAL)


class Twin:
    """RSUs at `sites` (SITE rows) among `walls` [W, 4], and whatever vehicles the frames bring.

    Only its own methods change it. A caller must leave the slot's observation as it is.
    """

    def __init__(
        self, settings: Settings, sites: Rows, walls: Floats, gain_map: GainMap | None = None
    ) -> None:
        self._params = TaskParams.of(settings)
        self._radio = radio = RadioParams.of(settings, footprints=len(walls) > 0)
        self._table = efficiency_table(settings.radio, *RICIAN_K[radio.model])
        mapped = gain_map.for_kernels(sites, settings.radio) if gain_map else None
        rsu_index = build_rsu_index(sites, walls, radio, mapped)
        self._rsus: Rows = np.zeros(len(sites), RSU)
        self._rsus[list(SITE.names or ())] = sites
        self._rsus["channel"] = assign_channels(sites, settings.radio.reuse)
        self._vehicles: Rows = np.zeros(0, VEHICLE)
        self._links: Rows = np.zeros((0, rsu_index.near.shape[1]), LINK)
        self._tasks: Rows = np.zeros(0, LIVE_TASK)
        self._steps: Rows = np.zeros(0, STEP)
        self._book = JobBook(settings)
        self._disturbances = Disturbances(settings)
        self._imperfect = imperfect = settings.imperfect
        blurred = imperfect.observation_age_s or imperfect.observation_noise
        self._sensors = Sensors(imperfect, self._table, radio, self._params) if blurred else None
        check_links(settings, VEHICLE.itemsize + self._links.shape[1] * LINK.itemsize)
        # numba knows a plain tuple at a glance, and takes microseconds over a named one.
        self._plain_index, self._plain_params = (
            tuple(rsu_index),
            (tuple(radio), tuple(self._params)),
        )
        self._older = self._round_slot = 0
        self._observation: Rows = np.zeros(0, OBSERVATION)
        self.slot = self.generated = self.lost_decisions = 0

    # A slot.

    def observe(self, frame: Rows, arrivals: Rows | None = None) -> Rows:
        """Begin a slot with the vehicles of `frame`, which never has fewer seats than the last.

        Its tasks are drawn, unless their ARRIVAL rows are given. Returns an OBSERVATION row for
        each that has a choice.
        """
        if len(frame) > len(self._vehicles):
            self._vehicles = grown(self._vehicles, len(frame))
            self._links = grown(self._links, len(frame))
        if switched := self._disturbances.move_to(self.slot):
            self._rsus["down"] = np.isin(np.arange(len(self._rsus)), self._disturbances.down)
            self._book.lose_leases(self._vehicles, self._rsus, self.slot)
        self._older, drawn = len(self._tasks), arrivals is None
        self._tasks, self._observation = _observe(
            frame, self._plain_index, switched, self._disturbances.surges,
            _NO_ARRIVALS if arrivals is None else arrivals, drawn, self.generated, *self._context(),
        )  # fmt: skip
        self.generated += len(self._tasks) - self._older
        if self._sensors:
            new = self._tasks[self._older :]
            self._sensors.blur(self._observation, new, self._vehicles, self._links, self._rsus)
        return self._observation

    def advance(self, actions: Ints) -> Rows:
        """End the slot, given one unmasked action per observed task. Returns what ended.

        Each task that did is a TASK_RECORD.
        """
        if chance := self._imperfect.decision_loss:
            new = self._tasks[self._older :]
            actions, lost = lose_decisions(actions, new, self._vehicles, chance)
            self.lost_decisions += lost
        self._tasks, self._steps, ended = _advance(
            self._observation, actions, self._older, self._steps, *self._context()
        )
        self.slot += 1
        self._book.advance(self._vehicles, self._rsus, self.slot)
        return ended

    def _context(self) -> tuple[Rows, Rows, Rows, Rows, Floats, Plain, Plain, int]:
        arrays = self._tasks, self._vehicles, self._links, self._rsus, self._table
        return *arrays, *self._plain_params, self.slot

    # A dispatch round.

    def open_round(self) -> Rows:
        """Take in the jobs that have arrived since the last round. Returns each RSU's OFFER."""
        self._round_slot = self.slot
        return self._book.open_round(self._vehicles, self._rsus, self.slot)

    def bids(self) -> Rows:
        """The round's BID rows. Their ways are for whoever knows the roads to fill in."""
        return self._book.bids(self._vehicles, self.slot)

    def lease(self, jobs: Ints, lessors: Ints) -> None:
        """Give each of the round's `jobs`, by number, a slice of the RSU that `lessors` names."""
        self._book.lease(jobs, lessors, self._vehicles, self._rsus, self._round_slot)

    def take_ended_jobs(self) -> Rows:
        return self._book.take_ended()

    # Training varies these from episode to episode.

    def set_task_rate(self, rate_per_s: float) -> None:
        self._params = self._params._replace(task_rate_per_s=float(rate_per_s))
        self._plain_params = tuple(self._radio), tuple(self._params)

    def reserve_cpu(self, cpu_hz: Floats) -> None:
        """Keep this much of each RSU's CPU from tasks, as leases would, until the next call."""
        self._book.reserve(self._rsus, cpu_hz)

    # What can be read.

    def note_slot(self, slots: Rows, rsu_slots: Rows, at: int, ended: Rows, teleports: int) -> None:
        """Describe the last slot in SLOT `slots[at]` and in RSU_SLOT `rsu_slots[at]`."""
        counts = self.slot - 1, len(self._tasks), teleports
        note_slot(slots, rsu_slots, at, counts, self._vehicles, self._rsus, ended)

    def tracks(self) -> Rows:
        """A TRACK row for each vehicle, in the slot that has just ended."""
        radio = self._table, self._radio
        return track(self.slot - 1, self._vehicles, self._links, self._rsus, *radio)

    def whereabouts(self) -> Rows:
        return self.vehicle_rows("vehicle", "x", "y").astype(WHEREABOUTS)

    def vehicle_rows(self, *fields: str) -> Rows:
        """These fields of each vehicle on the road."""
        return np.asarray(self._vehicles[self._vehicles["key"] != 0][list(fields)])

    def rsu_rows(self, *fields: str) -> Rows:
        return np.asarray(self._rsus.copy()[list(fields)])

    def tasks_in_flight(self) -> Rows:
        """A TASK_RECORD for each task that has not ended."""
        return in_flight(self._tasks, self._steps, self._params, self.slot)

    def jobs(self) -> Rows:
        """The JOB rows that `take_ended_jobs` has not returned."""
        return self._book.jobs.copy()

    def snapshot(self) -> State:
        """A copy of the private state, for tests and for debugging."""
        arrays = self._vehicles, self._links, self._rsus, self._tasks, self._steps
        return State(*(array.copy() for array in arrays))


@kernel
def _observe(
    frame: Rows, plain_index: Plain, switched: bool, surges: Rows,
    arrivals: Rows, drawn: bool, generated: int,
    tasks: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, plain_radio: Plain, plain_params: Plain, slot: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    rsu_index = RsuIndex(*plain_index)
    radio, params = RadioParams(*plain_radio), TaskParams(*plain_params)
    update_vehicles(frame, vehicles, links, rsus, rsu_index, table, radio, params, slot, switched)
    estimate_density(vehicles, links, rsus, params)
    if drawn:
        arrivals = draw_arrivals(vehicles, links, rsus, surges, params, slot)
    admitted = admit(arrivals, tasks, vehicles, links, rsus, slot, generated)
    return admitted, describe(admitted[len(tasks) :], vehicles, links, rsus, table, radio, params)


@kernel
def _advance(
    observation: Rows, actions: Ints, older: int, steps: Rows,
    tasks: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, plain_radio: Plain, plain_params: Plain, slot: int,
) -> tuple[Rows, Rows, Rows]:  # fmt: skip
    radio, params = RadioParams(*plain_radio), TaskParams(*plain_params)
    steps = place(steps, tasks[older:], observation, actions, vehicles, rsus, params)
    drop_orphans(tasks, steps, vehicles, rsus)
    run_slot(steps, vehicles, links, rsus, table, radio, params)
    tasks, steps, ended = close_slot(tasks, steps, vehicles, rsus, params, slot)
    count_backlogs(steps, vehicles, links, rsus, table, radio, params)
    return tasks, steps, ended
