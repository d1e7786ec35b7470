"""The twin itself. A slot is `observe`, a controller's decision, then `advance`."""

import numpy as np

from vectwin.twin import tasks
from vectwin.twin.arrays import Floats, Ints, Rows
from vectwin.twin.channel import Surroundings, assign_channels, survey
from vectwin.twin.compute import compute_at_rsus, compute_locally
from vectwin.twin.events import Schedule
from vectwin.twin.fleet import estimate_density, follow
from vectwin.twin.imperfections import Sensors, lose_decisions
from vectwin.twin.jobs import JobBook
from vectwin.twin.kernel import kernel
from vectwin.twin.layouts import LINK, LIVE_TASK, OBSERVATION, RSU, SITE, VEHICLE, Status, grown
from vectwin.twin.limits import check_links
from vectwin.twin.observation import count_backlogs, describe
from vectwin.twin.pathloss import RICIAN_K
from vectwin.twin.rates import efficiency_table
from vectwin.twin.rules import Air, Rules
from vectwin.twin.settings import Settings
from vectwin.twin.uplink import transmit


class Twin:
    """RSUs at `sites` (SITE rows) among `walls` [W, 4], and whatever vehicles the frames bring."""

    def __init__(self, settings: Settings, sites: Rows, walls: Floats) -> None:
        self.rules = Rules.of(settings)
        self.air = Air.of(settings, footprints=len(walls) > 0)
        self.table = efficiency_table(settings.radio, *RICIAN_K[self.air.model])
        self.around = survey(sites, walls, self.air)
        self.rsus: Rows = np.zeros(len(sites), RSU)
        self.rsus[list(SITE.names or ())] = sites
        self.rsus["channel"] = assign_channels(sites, settings.radio.reuse)
        self.vehicles: Rows = np.zeros(0, VEHICLE)
        self.links: Rows = np.zeros((0, self.around.near.shape[1]), LINK)
        self.tasks: Rows = np.zeros(0, LIVE_TASK)
        self.book = JobBook(settings.jobs)
        self.schedule = Schedule(settings)
        self.slot = 0
        self.generated = 0
        self.decisions = {"masked": 0, "lost": 0, "late": 0, "late_rounds": 0}
        """How many were not carried out, by cause. Their tasks ran locally, and their jobs wait."""
        self._imperfect = imperfect = settings.imperfect
        blurred = imperfect.observation_age_s or imperfect.observation_noise
        self._sensors = Sensors(imperfect, self.table, self.air, self.rules) if blurred else None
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
        if switched := self.schedule.move_to(self.slot):
            self._switch_rsus()
        self._older = len(self.tasks)
        self.tasks, self._observation = _observe(
            frame, self.around, self.schedule.surges, switched, self.generated, *self._state()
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
        self.rsus["down"] = np.isin(np.arange(len(self.rsus)), self.schedule.down)
        lost = np.isin(self.tasks["rsu"], self.schedule.down)
        self.tasks["status"][lost] = Status.DROPPED_RSU_DOWN
        self.book.lose_leases(self.vehicles, self.rsus, self.slot)

    def _state(self) -> tuple[Rows, Rows, Rows, Rows, Floats, Air, Rules, int]:
        arrays = self.tasks, self.vehicles, self.links, self.rsus, self.table
        return *arrays, self.air, self.rules, self.slot


@kernel
def _observe(
    frame: Rows, around: Surroundings, surges: Rows, switched: bool, generated: int,
    live: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, air: Air, rules: Rules, slot: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    follow(frame, vehicles, links, rsus, around, table, air, rules, slot, switched)
    estimate_density(vehicles, links, rsus, rules)
    pool = tasks.arrive(live, vehicles, links, rsus, surges, rules, slot, generated)
    return pool, describe(pool[len(live) :], vehicles, links, rsus, table, air, rules)


@kernel
def _advance(
    observation: Rows, actions: Ints, older: int,
    live: Rows, vehicles: Rows, links: Rows, rsus: Rows,
    table: Floats, air: Air, rules: Rules, slot: int,
) -> tuple[Rows, Rows]:  # fmt: skip
    tasks.place(live[older:], observation, actions, rsus, rules)
    tasks.start_slot(live, vehicles, rules, slot)
    compute_locally(live, vehicles, rules)
    transmit(live, vehicles, links, rsus, table, air, rules)
    compute_at_rsus(live, len(vehicles), rsus, rules)
    live, ended = tasks.finish_slot(live, vehicles, rsus, rules, slot)
    count_backlogs(live, vehicles, links, rsus, table, air)
    return live, ended
