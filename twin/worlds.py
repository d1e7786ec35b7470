"""Many worlds on recorded traffic. One compiled call takes them all through half a slot.

Each goes as a `Twin` with its seed does, if that has no dispatcher. Rows whose number varies lie on
*shelves*: arrays [world, place], of which the world's CLOCK says how much is filled.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from vectwin.twin.disturbances import Disturbances
from vectwin.twin.formats import (
    ACTIONS,
    ALLOCATION,
    ARRIVAL,
    DETAIL,
    OBSERVATION,
    OPTION,
    TASK_RECORD,
)
from vectwin.twin.monitoring.imperfections import Sensors, lose_decisions
from vectwin.twin.monitoring.options import Scene
from vectwin.twin.monitoring.topology import Topology, topology
from vectwin.twin.radio.carriers import MOMENT
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import kernel, threaded_kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.slot import advance_slot, observe_slot, offer_options
from vectwin.twin.state import LINK, LIVE_TASK, STEP, SURGE, VEHICLE
from vectwin.twin.tiers import Tiers, note_moment
from vectwin.twin.vehicles import park
from vectwin.twin.workload.classes import Classes
from vectwin.twin.workload.jobs import JobBook
from vectwin.twin.world_setup import Plain, Setup

CLOCK = np.dtype([
    ("trace", "i8"),
    ("slot", "i8"),
    ("generated", "i8"),
    ("older", "i8"),  # of its tasks, those from earlier slots
    # How much of each shelf it fills.
    ("tasks", "i8"),
    ("steps", "i8"),
    ("surges", "i8"),
    ("arrivals", "i8"),
    ("requests", "i8"),
    ("ended", "i8"),
    ("given", "?"),  # whether its arrivals are, and are not drawn
    ("switched", "?"),  # whether an RSU goes down or up in this slot
], align=True)  # fmt: skip


class Worlds:
    """`frames` are VEHICLE_SAMPLE [trace, slot, seat], whose keys only tell who is there.

    `restart` a world before its first slot. Methods that take `which` act on the worlds it lists.
    """

    def __init__(self, setup: Setup, frames: Rows, count: int, parked: int) -> None:
        self._setup, self._frames, events = setup, frames, setup.settings.events
        seats, self._book = frames.shape[2], JobBook(setup.settings)
        self.lists_options = self.lists_subtasks = False
        """As in `Twin`."""
        self.clocks: Rows = np.zeros(count, CLOCK)
        self._keys: Ints = np.zeros((count, 1 + frames["vehicle"].max(initial=0)), np.int64)
        self._cars: Rows = np.zeros((count, seats + parked), VEHICLE)
        self._links: Rows = np.zeros((count, seats, setup.links), LINK)
        self._rsus: Rows = np.zeros((count, len(setup.rsus)), setup.rsus.dtype)
        self._classes: Rows = np.zeros((count, len(setup.classes.classes)), setup.classes[0].dtype)
        self._moments: Rows = np.zeros(count, MOMENT)
        self._surges: Rows = np.zeros((count, len(events.surges)), SURGE)
        self._disturbances: dict[int, Disturbances] = {}
        self._has_events = bool(events.outages or events.surges)
        self._sensors: dict[int, Sensors] | None = {} if setup.new_sensors() else None
        self._tasks, self._steps, self._arrivals, self.ended, self.rows, self.details = (
            np.zeros((count, 0), layout)
            for layout in (LIVE_TASK, STEP, ARRIVAL, TASK_RECORD, OBSERVATION, DETAIL)
        )
        self._width = setup.tiers.columns.end if setup.tiers else ACTIONS
        self._options: Rows = np.zeros((count, 0), OPTION)  # flat, as are their nodes
        self._nodes: Ints = np.zeros((count, 0), np.int32)

    def restart(self, world: int, trace: int, keys: Ints, parked: Rows) -> None:
        """At slot 0, with the key of each of the trace's vehicles, and the `parked` vehicles."""
        setup = self._setup
        for rows in (self.clocks, self._moments, self._cars):
            _bytes(rows[world : world + 1])[:] = 0
        _bytes(self._rsus[world])[:] = _bytes(setup.rsus)
        _bytes(self._classes[world])[:] = _bytes(setup.classes.classes)
        self.clocks["trace"][world], self._keys[world, : len(keys)] = trace, keys
        if len(parked):
            park(parked, self._cars[world, -len(parked) :], setup.params)
        if self._has_events:
            self._disturbances[world] = Disturbances(setup.settings)
        if self._sensors is not None and (sensors := setup.new_sensors()):
            self._sensors[world] = sensors

    def frame(self, world: int) -> Rows:
        """That of the slot which `observe` begins next."""
        clock = self.clocks[world]
        return _keyed(self._frames[clock["trace"], clock["slot"]], self._keys[world])

    def give_arrivals(self, world: int, arrivals: Rows) -> None:
        """ARRIVAL rows for the next slot, in place of those that it would draw."""
        self._arrivals, clock = _shelve(self._arrivals, world, arrivals), self.clocks[world]
        clock["given"], clock["arrivals"] = True, len(arrivals)

    def observe(self, which: Ints) -> None:
        """Begin a slot. Its requests are then on the shelves `rows`, `details` and `options`."""
        setup = self._setup
        for world in which.tolist() if self._has_events else ():
            self._disturb(world)
        # Sensors are Python objects, so with them Python runs the same loop over the worlds.
        observe: Callable[..., Any] = _observe_all
        if self._sensors is not None:
            observe = getattr(observe, "py_func", observe)
        self._tasks, self.rows, self.details, self._options, self._nodes = observe(
            which, self.clocks, self._frames, self._keys, self._surges, self._arrivals,
            self._state(), self._requests(), setup.plain_index, setup.classes.parts, setup.tiers,
            self._sensors, self.lists_subtasks if self.lists_options else None,
            setup.table, *setup.plain_params,
        )  # fmt: skip

    def _disturb(self, world: int) -> None:
        clock, disturbances = self.clocks[world], self._disturbances[world]
        clock["switched"] = disturbances.move_to(int(clock["slot"]))
        if clock["switched"]:
            self._rsus["down"][world] = np.isin(np.arange(self._rsus.shape[1]), disturbances.down)
        clock["surges"] = len(disturbances.surges)
        _shelve(self._surges, world, disturbances.surges)

    def advance(self, which: Ints, actions: Ints, allocations: Rows | None = None) -> None:
        """End the slot, given shelves of allowed actions and of ALLOCATION rows for the requests.

        The TASK_RECORD of each task that ended is then on the shelf `ended`.
        """
        setup = self._setup
        if allocations is None:
            allocations = np.zeros((len(self.clocks), 0), ALLOCATION)
        self._tasks, self._steps, self.ended = _advance_all(
            which, self.clocks, actions, allocations, self._state(), self._requests(), self.ended,
            self._width * self.lists_options, setup.settings.imperfect.decision_loss,
            setup.classes.parts, setup.tiers, setup.table, *setup.plain_params,
        )  # fmt: skip

    def _state(self) -> Plain:
        nodes = self._cars, self._links, self._rsus
        return *nodes, self._tasks, self._steps, self._classes, self._moments

    def _requests(self) -> Plain:
        return self.rows, self.details, self._options, self._nodes

    @property
    def options(self) -> Rows:
        """The shelf of OPTION [world, request, option]."""
        places = self._options.shape[1] // self._width
        return self._options.reshape(len(self.clocks), places, self._width)

    def set_load(self, world: int, factor: float) -> None:
        """This and `reserve_cpu` are as in `Twin`."""
        self._classes["rate_per_s"][world] = factor * self._setup.classes.classes["rate_per_s"]

    def reserve_cpu(self, world: int, cpu_hz: Floats) -> None:
        self._book.reserve(self._rsus[world], cpu_hz)

    def topology(self, world: int) -> Topology:
        return topology(self._cars[world], self._links[world], self._rsus[world])


def _bytes(rows: Rows) -> Ints:
    """Which numpy copies far quicker than fields."""
    return rows.view(np.uint8)


@kernel
def _shelve(shelf: Rows, world: int, rows: Rows) -> Rows:
    """Put a world's `rows` on the `shelf`, or on a longer copy of it, and return that."""
    if len(rows) > shelf.shape[1]:
        longer = np.empty((len(shelf), 2 * len(rows)), shelf.dtype)
        for other in range(len(shelf)):
            for place in range(shelf.shape[1]):
                longer[other, place] = shelf[other, place]
        shelf = longer
    for place in range(len(rows)):
        shelf[world, place] = rows[place]
    return shelf


@kernel
def _keyed(recorded: Rows, keys: Ints) -> Rows:
    frame = recorded.copy()
    for sample in frame:
        if sample.key:
            sample.key = keys[sample.vehicle]
    return frame


@threaded_kernel
def _observe_all(
    which: Ints, clocks: Rows, frames: Rows, keys: Ints, surges: Rows, arrivals: Rows,
    state: Plain, requests: Plain, plain_index: Plain, parts: Rows, tiers: Tiers | None,
    sensors: dict[int, Sensors] | None, by_subtask: bool | None,
    table: Floats, plain_radio: Plain, plain_params: Plain,
) -> Plain:  # fmt: skip
    """Options are listed unless `by_subtask` is None. Returns the shelves that may have grown."""
    all_cars, all_links, all_rsus, all_tasks, all_steps, all_classes, moments = state
    all_rows, all_details, all_options, all_nodes = requests
    for world in which:
        clock, cars, links, rsus = clocks[world], all_cars[world], all_links[world], all_rsus[world]
        slot, older, classes = clock["slot"], clock["tasks"], all_classes[world]
        frame = _keyed(frames[clock["trace"], slot], keys[world])
        tasks, rows = observe_slot(
            frame, plain_index, clock["switched"], surges[world][: clock["surges"]], classes,
            arrivals[world][: clock["arrivals"]], not clock["given"], clock["generated"],
            bool(by_subtask is not None), cars[: len(links)], all_tasks[world][:older],
            links, rsus, table, plain_radio, plain_params, slot,
        )  # fmt: skip
        new, own_sensors = tasks[older:], None
        if tiers is not None:
            note_moment(moments[world : world + 1], frame, slot)
            tiers.air.now[0] = moments[world]
        if sensors is not None:
            own_sensors = sensors[world]
            own_sensors.blur(rows, new, cars, links, rsus, tiers)
        if by_subtask is not None:
            scene = Scene(cars, links, rsus, RadioParams(*plain_radio), TaskParams(*plain_params))
            rows, details, options, nodes = offer_options(
                rows, new, all_steps[world][: clock["steps"]], scene, Classes(classes, parts),
                tiers, own_sensors, by_subtask,
            )  # fmt: skip
            all_details = _shelve(all_details, world, details)
            all_options = _shelve(all_options, world, options.ravel())
            all_nodes = _shelve(all_nodes, world, nodes.ravel())
        all_tasks, all_rows = _shelve(all_tasks, world, tasks), _shelve(all_rows, world, rows)
        clock["older"], clock["tasks"], clock["requests"] = older, len(tasks), len(rows)
        clock["generated"] += len(new)
    return all_tasks, all_rows, all_details, all_options, all_nodes


@threaded_kernel
def _advance_all(
    which: Ints, clocks: Rows, all_actions: Ints, allocations: Rows,
    state: Plain, requests: Plain, all_ended: Rows, width: int, loss: float,
    parts: Rows, tiers: Tiers | None, table: Floats, plain_radio: Plain, plain_params: Plain,
) -> Plain:  # fmt: skip
    """A request has `width` options. Returns the shelves that may have grown."""
    all_cars, all_links, all_rsus, all_tasks, all_steps, all_classes, moments = state
    all_rows, _, all_options, all_nodes = requests
    for world in which:
        clock, cars, count = clocks[world], all_cars[world], clocks[world].requests
        rows, tasks = all_rows[world][:count], all_tasks[world][: clock.tasks]
        options = all_options[world][: count * width].reshape(count, width)
        nodes = all_nodes[world][: count * width].reshape(count, width)
        actions = all_actions[world][:count].copy()
        if loss:
            lose_decisions(actions, rows, tasks[clock.older :], cars, loss)
        if tiers is not None:
            tiers.air.now[0] = moments[world]
        tasks, steps, ended, _stages = advance_slot(
            (rows, options, nodes, actions, allocations[world][:count]), all_classes[world], parts,
            tiers, clock.older, all_steps[world][: clock.steps], cars, tasks, all_links[world],
            all_rsus[world], table, plain_radio, plain_params, clock.slot,
        )  # fmt: skip
        if tiers is not None:
            moments[world] = tiers.air.now[0]
        all_tasks, all_steps = _shelve(all_tasks, world, tasks), _shelve(all_steps, world, steps)
        all_ended = _shelve(all_ended, world, ended)
        clock.tasks, clock.steps, clock.ended = len(tasks), len(steps), len(ended)
        clock.slot += 1
    return all_tasks, all_steps, all_ended
