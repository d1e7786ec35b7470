"""The twin itself. A slot is `observe`, a controller's decision, then `advance`."""

import numpy as np

from vectwin.twin.disturbances import Disturbances
from vectwin.twin.engine.compute import compute_at_rsus, compute_locally
from vectwin.twin.engine.uplink import transmit
from vectwin.twin.formats import LINK, LIVE_TASK, OBSERVATION, RSU, SITE, VEHICLE, Status, grown
from vectwin.twin.monitoring.imperfections import Sensors, lose_decisions
from vectwin.twin.monitoring.observation import count_backlogs, describe
from vectwin.twin.radio.links import RsuIndex, assign_channels, build_rsu_index
from vectwin.twin.radio.pathloss import RICIAN_K
from vectwin.twin.radio.rates import efficiency_table
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.limits import check_links
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.vehicles import estimate_density, update_vehicles
from vectwin.twin.workload import tasks
from vectwin.twin.workload.jobs import JobBook


class Twin:
    """RSUs at `sites` (SITE rows) among `walls` [W, 4], and whatever vehicles the frames bring."""

    def __init__(self, settings: Settings, sites: Rows, walls: Floats) -> None:
        self.params = TaskParams.of(settings)
        self.radio = RadioParams.of(settings, footprints=len(walls) > 0)
        self.table = efficiency_table(settings.radio, *RICIAN_K[self.radio.model])
        self.rsu_index = build_rsu_index(sites, walls, self.radio)
        self.rsus: Rows = np.zeros(len(sites), RSU)
        self.rsus[list(SITE.names or ())] = sites
        self.rsus["channel"] = assign_channels(sites, settings.radio.reuse)
        self.vehicles: Rows = np.zeros(0, VEHICLE)
        self.links: Rows = np.zeros((0, self.rsu_index.near.shape[1]), LINK)
        self.tasks: Rows = np.zeros(0, LIVE_TASK)
        self.book = JobBook(settings.jobs)
        self.disturbances = Disturbances(settings)
        self.slot = 0
        self.generated = 0
        self.decisions = {"masked": 0, "lost": 0, "late": 0, "late_rounds": 0}
        """How many were not carried out, by cause. Their tasks ran locally, and their jobs wait."""
        self._imperfect = imperfect = settings.imperfect
        blurred = imperfect.observation_age_s or imperfect.observation_noise
        self._sensors = Sensors(imperfect, self.table, self.radio, self.params) if blurred else None
        check_links(settings, VEHICLE.itemsize + self.links.shape[1] * LINK.itemsize)
        self._older = 0
        self._observation: Rows = np.zeros(0, OBSERVATION)

    def observe(self, frame: Rows) -> Rows:
        """Begin a slot with the vehicles of `frame`, which never has fewer seats than the last.

        Returns an OBSERVATION row for each new task that has a choice.
        """
        if len(frame) > len(self.vehicles):
            self.vehicles = grown(self.vehicles, len(frame))
            self.links = grown(self.links, len(frame))
        if switched := self.disturbances.move_to(self.slot):
            self._switch_rsus()
        self._older = len(self.tasks)
        self.tasks, self._observation = _observe(
            frame,
            self.rsu_index,
            self.disturbances.surges,
            switched,
            self.generated,
            *self._state(),
        )
        self.generated += len(self.tasks) - self._older
        if self._sensors:
            new = self.tasks[self._older :]
            self._sensors.blur(self._observation, new, self.vehicles, self.links, self.rsus)
        return self._observation

    def advance(self, actions: Ints) -> Rows:
        """End the slot, given one unmasked action per observed task. Returns the ended TASKs."""
        if chance := self._imperfect.decision_loss:
            actions, lost = lose_decisions(
                actions, self.tasks[self._older :], self.vehicles, chance
            )
            self.decisions["lost"] += lost
        self.tasks, ended = _advance(self._observation, actions, self._older, *self._state())
        self.slot += 1
        self.book.advance(self.vehicles, self.rsus, self.slot)
        return ended

    def _switch_rsus(self) -> None:
        """An RSU that goes down loses its leases, and the tasks that it has or is being sent."""
        self.rsus["down"] = np.isin(np.arange(len(self.rsus)), self.disturbances.down)
        lost = np.isin(self.tasks["rsu"], self.disturbances.down)
        self.tasks["status"][lost] = Status.DROPPED_RSU_DOWN
        self.book.lose_leases(self.vehicles, self.rsus, self.slot)

    def _state(self) -> tuple[Rows, Rows, Rows, Rows, Floats, RadioParams, TaskParams, int]:
        arrays = self.tasks, self.vehicles, self.links, self.rsus, self.table
        return *arrays, self.radio, self.params, self.slot


@kernel
def _observe(
    frame: Rows, rsu_index: RsuIndex, surges: Rows, switched: bool, generated: int,
    live: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, radio: RadioParams, params: TaskParams, slot: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    update_vehicles(frame, vehicles, links, rsus, rsu_index, table, radio, params, slot, switched)
    estimate_density(vehicles, links, rsus, params)
    pool = tasks.arrive(live, vehicles, links, rsus, surges, params, slot, generated)
    return pool, describe(pool[len(live) :], vehicles, links, rsus, table, radio, params)


@kernel
def _advance(
    observation: Rows, actions: Ints, older: int,
    live: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, radio: RadioParams, params: TaskParams, slot: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    tasks.place(live[older:], observation, actions, rsus, params)
    tasks.start_slot(live, vehicles, params, slot)
    compute_locally(live, vehicles, params)
    transmit(live, vehicles, links, rsus, table, radio, params)
    compute_at_rsus(live, len(vehicles), rsus, params)
    live, ended = tasks.finish_slot(live, vehicles, rsus, params, slot)
    count_backlogs(live, vehicles, links, rsus, table, radio)
    return live, ended
