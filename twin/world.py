"""The twin itself. A slot is `observe`, a controller's decision, then `advance`."""

import numpy as np

from vectwin.twin.disturbances import Disturbances
from vectwin.twin.formats import (
    ACTIONS,
    ALLOCATION,
    ARRIVAL,
    OBSERVATION,
    STEP_RECORD,
    VEHICLE_SAMPLE,
    WHEREABOUTS,
    Requests,
)
from vectwin.twin.monitoring.imperfections import lose_decisions
from vectwin.twin.monitoring.options import Scene
from vectwin.twin.monitoring.records import note_slot, track
from vectwin.twin.monitoring.topology import Topology, topology
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.runtime.arrays import Floats, Ints, Rows, grown
from vectwin.twin.settings.params import RadioParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.slot import advance_slot, observe_slot, offer_options
from vectwin.twin.state import LINK, LIVE_TASK, STEP, VEHICLE, State
from vectwin.twin.tiers import Tiers, note_moment
from vectwin.twin.vehicles import park
from vectwin.twin.workload.jobs import JobBook
from vectwin.twin.workload.outcomes import in_flight
from vectwin.twin.world_setup import Plain, Setup

_NO_ARRIVALS, _NO_ALLOCATIONS = np.zeros(0, ARRIVAL), np.zeros(0, ALLOCATION)
_NO_PARKING, _NO_NODES = np.zeros(0, VEHICLE_SAMPLE), np.zeros((0, ACTIONS), np.int32)


class Twin:
    """RSUs at `sites` (SITE rows) among `walls` [W, 4], and whatever vehicles the frames bring.

    `parked` has a VEHICLE_SAMPLE for each parked vehicle, and `station` is where the base station
    stands. Only the twin's own methods change it. A caller must leave its requests as they are.
    """

    def __init__(
        self,
        settings: Settings,
        sites: Rows,
        walls: Floats,
        gain_map: GainMap | None = None,
        *,
        parked: Rows = _NO_PARKING,
        station: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        setup = Setup(settings, sites, walls, gain_map, station)
        self._params, self._radio, self._table = setup.params, setup.radio, setup.table
        self._classes, self._tiers, self._rsus = setup.classes, setup.tiers, setup.rsus
        self._plain_index, self._plain_params = setup.plain_index, setup.plain_params
        self._cars: Rows = np.zeros(len(parked), VEHICLE)
        if len(parked):
            park(parked, self._cars, self._params)
        self._vehicles: Rows = self._cars[:0]  # those on the road, which come first
        self._links: Rows = np.zeros((0, setup.links), LINK)
        self._tasks: Rows = np.zeros(0, LIVE_TASK)
        self._steps: Rows = np.zeros(0, STEP)
        self._book = JobBook(settings)
        self._disturbances = Disturbances(settings)
        self._imperfect, self._sensors = settings.imperfect, setup.new_sensors()
        self._usual_rates_per_s = self._classes.classes["rate_per_s"].copy()
        self._older = self._round_slot = 0
        self._nodes: Ints = _NO_NODES
        self.lists_options = self.lists_subtasks = False
        """Whether `requests` has details and options, and a row for each subtask of a graph."""
        self.requests = Requests(np.zeros(0, OBSERVATION))
        """What the policy has to place in this slot."""
        self.ended_steps: Rows = np.zeros(0, STEP_RECORD)
        """Of the tasks that ended in the last slot, in a run with tiers."""
        self.slot = self.generated = self.lost_decisions = 0

    # A slot.

    def observe(self, frame: Rows, arrivals: Rows | None = None) -> Rows:
        """Begin a slot with the vehicles of `frame`, which never has fewer seats than the last.

        Its tasks are drawn, unless their ARRIVAL rows are given. Returns the OBSERVATION rows of
        `requests`, which leaves out the tasks that have no choice.
        """
        if len(frame) > len(self._vehicles):
            self._add_seats(len(frame) - len(self._vehicles))
        if switched := self._disturbances.move_to(self.slot):
            self._rsus["down"] = np.isin(np.arange(len(self._rsus)), self._disturbances.down)
            self._book.lose_leases(self._vehicles, self._rsus, self.slot)
        self._older, drawn = len(self._tasks), arrivals is None
        self._tasks, rows = observe_slot(
            frame, self._plain_index, switched, self._disturbances.surges, self._classes.classes,
            _NO_ARRIVALS if arrivals is None else arrivals, drawn, self.generated,
            self.lists_options, self._vehicles, *self._context(),
        )  # fmt: skip
        self.generated += len(self._tasks) - self._older
        if self._tiers:
            note_moment(self._tiers.air.now, frame, self.slot)
        if self._sensors:
            new = self._tasks[self._older :]
            self._sensors.blur(rows, new, self._cars, self._links, self._rsus, self._tiers)
        self.requests = self._with_options(rows) if self.lists_options else Requests(rows)
        return self.requests.rows

    def _add_seats(self, count: int) -> None:
        """The parked cars move up to make room, and so become other nodes."""
        seats, cars = len(self._vehicles), self._cars
        self._cars = np.zeros(len(cars) + count, VEHICLE)
        self._cars[:seats], self._cars[seats + count :] = cars[:seats], cars[seats:]
        self._vehicles, self._links = self._cars[: seats + count], grown(self._links, seats + count)
        for nodes in (self._steps["source"], self._steps["node"]):
            nodes[nodes >= len(self._rsus) + seats] += count

    def _with_options(self, rows: Rows) -> Requests:
        scene = Scene(self._cars, self._links, self._rsus, self._radio, self._params)
        rows, details, options, self._nodes = offer_options(
            rows, self._tasks[self._older :], self._steps, scene, self._classes, self._tiers,
            self._sensors, self.lists_subtasks,
        )  # fmt: skip
        return Requests(rows, details, options)

    def advance(self, actions: Ints, allocations: Rows = _NO_ALLOCATIONS) -> Rows:
        """End the slot, given an allowed action for each request, and an ALLOCATION or none.

        Returns a TASK_RECORD for each task that ended.
        """
        # Copies, since numba would compile all of it again for arrays that are read-only.
        actions, (rows, _, options) = actions.astype(np.uint8), self.requests
        allocations = allocations.copy() if len(allocations) else _NO_ALLOCATIONS
        if chance := self._imperfect.decision_loss:
            new = self._tasks[self._older :]
            self.lost_decisions += lose_decisions(actions, rows, new, self._vehicles, chance)
        self._tasks, self._steps, ended, self.ended_steps = advance_slot(
            (rows, options, self._nodes, actions, allocations), self._classes.classes,
            self._classes.parts, self._tiers, self._older, self._steps, self._cars,
            *self._context(),
        )  # fmt: skip
        self.slot += 1
        self._book.advance(self._vehicles, self._rsus, self.slot)
        return ended

    def _context(self) -> tuple[Rows, Rows, Rows, Floats, Plain, Plain, int]:
        return self._tasks, self._links, self._rsus, self._table, *self._plain_params, self.slot

    # A dispatch round.

    def open_round(self) -> Rows:
        """Take in the jobs that have arrived since the last round. Returns each RSU's OFFER."""
        self._round_slot = self.slot
        return self._book.open_round(self._vehicles, self._rsus, self.slot)

    def bids(self) -> Rows:
        """The round's BID rows. Their ways are for whoever knows the roads to fill in."""
        return self._book.bids(self._vehicles, self.slot)

    def lease(self, jobs: Ints, lessors: Ints, slot: int | None = None) -> None:
        """Give each of `jobs`, by number, a slice of its lessor, from `slot` or from the round."""
        self._book.lease(jobs, lessors, self._vehicles, self._rsus, slot or self._round_slot)

    def take_ended_jobs(self) -> Rows:
        return self._book.take_ended()

    # Training varies these from episode to episode.

    def set_load(self, factor: float) -> None:
        """A factor on the rate of every class, in place of the last."""
        self._classes.classes["rate_per_s"] = factor * self._usual_rates_per_s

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

    def topology(self) -> Topology:
        return topology(self._cars, self._links, self._rsus)

    def tasks_in_flight(self) -> Rows:
        """A TASK_RECORD for each task that has not ended."""
        return in_flight(self._tasks, self._steps, self._params, self.slot)

    def jobs(self) -> Rows:
        """The JOB rows that `take_ended_jobs` has not returned."""
        return self._book.jobs.copy()

    def equipment(self) -> tuple[RadioParams, Floats, Tiers | None]:
        """The radio, its efficiency table and the tiers, by which a `snapshot` gives rates."""
        return self._radio, self._table, self._tiers

    def snapshot(self) -> State:
        """A copy of the private state, for bounds, tests and debugging."""
        arrays = self._cars, self._links, self._rsus, self._tasks, self._steps
        return State(*(array.copy() for array in arrays))
