"""A workload plug-in: each slot's new tasks, in place of those that the twin draws."""

import math
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vectwin.twin.columns import Columns
from vectwin.twin.formats import ARRIVAL
from vectwin.twin.plugins.loading import Plugin, shown
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, key_of, poisson, uniform
from vectwin.twin.runtime.errors import unknown
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.limits import MAX_TASKS_PER_SLOT
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.classes import task_classes

FIELDS = ("task_class", "offset_s", "size_bits", "cycles", "deadline_s", "result_bits")
"""Of a task, beside its `row`."""
_CLASS, _OFFSET, _SIZE, _CYCLES, _DEADLINE, _RESULT = range(len(FIELDS))
MAX_BITS, MAX_CYCLES, MAX_MEAN = 1e15, 1e18, 500.0
_KEYS = frozenset(("row", *FIELDS))
_BUILT_IN = ("count", "time", "size")
_NONE = np.zeros(0, ARRIVAL)
_VEHICLE = np.dtype([("vehicle", "i8"), ("x", "f8"), ("y", "f8"), ("speed_mps", "f8")])


class Vehicles(Columns):
    """The connected vehicles on the road."""

    def __init__(self, rows: Rows, names: Callable[[], list[str]]) -> None:
        self.rows, self._names = rows, names

    @property
    def name(self) -> Any:
        """SUMO's, which unlike its number is the same in a run and in its replay."""
        names = self._names()
        return np.array([names[number] for number in self.rows["vehicle"]], str)


class Draws:
    """Random numbers that depend only on the seed, their name, the vehicle and the slot."""

    def __init__(self, keys: Ints, slot: int, seed: int) -> None:
        self._keys, self._slot, self._seed = keys, slot, seed

    def uniform(self, name: str, rows: ArrayLike | None = None) -> Floats:
        """On (0, 1), for each vehicle or for each of `rows`, which may name a vehicle often."""
        chosen = np.arange(len(self._keys)) if rows is None else _whole(rows)
        if chosen is None:
            raise TypeError("rows must be one array of whole numbers")
        return _uniform(self._keys, *_stream(name), self._slot, chosen)

    def poisson(self, name: str, mean: ArrayLike) -> Ints:
        """A count for each vehicle. `mean` is one number, or one for each."""
        means = np.empty(len(self._keys))
        means[:] = mean
        return _poisson(means, self.uniform(name))

    @cached_property
    def rng(self) -> np.random.Generator:
        """This slot's, for what belongs to no one vehicle."""
        return np.random.default_rng([key_of(self._seed, "workload"), self._slot])


@cache
def _stream(name: str) -> tuple[int, int]:
    """Which of the built-in workload's draws it is or builds on, and what sets it apart."""
    return (_BUILT_IN.index(name), 0) if name in _BUILT_IN else (0, key_of(0, name))


def _whole(given: Any) -> Ints | None:
    rows = np.asarray(given)
    is_whole = rows.ndim == 1 and (rows.dtype.kind in "iu" or not rows.size)
    return rows.astype(np.int64) if is_whole else None


class Workload:
    def __init__(self, plugin: Plugin, settings: Settings, names: Callable[[], list[str]]) -> None:
        self._plugin, self._settings, self._names = plugin, settings, names
        self._classes = classes = task_classes(settings).classes
        self._ranges = np.zeros((len(classes), len(FIELDS), 2))
        lows, highs = self._ranges.T  # each [field, class]
        lows[_SIZE] = lows[_CYCLES] = 1.0
        lows[_DEADLINE] = settings.imperfect.decision_delay_s + 1e-6
        highs[_CLASS], highs[_OFFSET] = len(classes) - 1, settings.slot_s
        highs[_SIZE], highs[_CYCLES], highs[_DEADLINE] = MAX_BITS, MAX_CYCLES, classes["deadline_s"]
        highs[_RESULT] = MAX_BITS * (classes["result_bits"] > 0)

    def rehearse(self, frame: Rows) -> None:
        """Load the kernels before the clock starts."""
        seats, keys, _ = _on_the_road(frame)
        Draws(keys, 0, 0).poisson("count", 0.0)
        self._arrivals({"row": [], "size_bits": 1.0}, seats)

    def arrivals(self, slot: int, frame: Rows) -> Rows:
        """The ARRIVAL rows for the vehicles of this slot's `frame`."""
        seats, keys, rows = _on_the_road(frame)
        if not len(seats):
            return _NONE
        self._plugin.when = f"in slot {slot}"
        draws = Draws(keys, slot, self._settings.seed)
        tasks = self._plugin(slot, Vehicles(rows, self._names), draws)
        return _NONE if tasks is None else self._arrivals(tasks, seats)

    def _arrivals(self, tasks: Any, seats: Ints) -> Rows:
        fault, settings = self._plugin.fault, self._settings
        rows, values = self._columns(tasks)
        given = tuple(name in tasks for name in ("cycles", "deadline_s", "result_bits"))
        task, field = _complete(rows, len(seats), values, given, self._classes, self._ranges)
        if task < len(rows) and field == len(FIELDS):
            raise fault(f"returned row {rows[task]} for task {task}, of {len(seats)} vehicles")
        if task < len(rows):
            low, high = self._ranges[int(values[_CLASS, task]) if field else 0, field]
            causes = {
                _CLASS: " and whole, the place of a class in tasks.classes",
                _OFFSET: ", which is slot_s",
                _DEADLINE: ", which is tasks.deadline_s or that of its class",
                _RESULT: ", as its class has no result_mbit" * (not high),
            }
            raise fault(
                f"returned {shown(values[field, task])} as {FIELDS[field]} of task {task}, "
                f"not a number from {low:g} to {high:g}{causes.get(field, '')}"
            )
        if settings.model.whole_slots:
            values[_OFFSET] = 0.0
        order = np.lexsort((values[_OFFSET], rows))
        return _as_arrivals(order, rows, seats, values, settings.slot_s)

    def _columns(self, tasks: Any) -> tuple[Ints, Floats]:
        """Each task's row, and its values [field, task], which are 0 where none was given."""
        fault = self._plugin.fault
        if not (isinstance(tasks, Mapping) and "row" in tasks and "size_bits" in tasks):
            raise fault(f"returned {tasks!r:.80}, not None or a dictionary with row and size_bits")
        if not _KEYS.issuperset(tasks):
            wrong = next(str(key) for key in tasks if key not in _KEYS)
            raise fault(f"returned an {unknown('key', wrong, ('row', *FIELDS))}")
        name = "row"
        try:
            if (rows := _whole(tasks[name])) is None:
                raise fault(f"returned {tasks[name]!r:.80} as row, not an array of whole numbers")
            if len(rows) > MAX_TASKS_PER_SLOT:
                raise fault(f"returned {len(rows):,} tasks; the limit is {MAX_TASKS_PER_SLOT:,}")
            values = np.zeros((len(FIELDS), len(rows)))
            for field, name in enumerate(FIELDS):
                if name in tasks:
                    column = np.asarray(tasks[name], float)
                    if column.ndim and column.shape != rows.shape:
                        raise fault(
                            f"returned the shape {column.shape} as {name}, "
                            f"not one number, nor one for each of the {len(rows)} tasks"
                        )
                    values[field] = column
        except TypeError, ValueError, RuntimeError:
            raise fault(f"returned {tasks[name]!r:.80} as {name}, not numbers") from None
        return rows, values


@kernel
def _on_the_road(frame: Rows) -> tuple[Ints, Ints, Rows]:
    """Those vehicles' seats, their keys, and what a plug-in is told of them."""
    seats, keys = np.empty(len(frame), np.int64), np.empty(len(frame), np.int64)
    rows, count = np.empty(len(frame), _VEHICLE), 0
    for seat in range(len(frame)):
        sample, row = frame[seat], rows[count]
        if sample.key:
            seats[count], keys[count], count = seat, sample.key, count + 1
            row.vehicle, row.speed_mps = sample.vehicle, sample.speed_mps
            row.x, row.y = sample.x, sample.y
    return seats[:count], keys[:count], rows[:count]


@kernel
def _uniform(keys: Ints, built_in: int, salt: int, slot: int, rows: Ints) -> Floats:
    purpose = (Purpose.TASK_COUNT, Purpose.TASK_TIME, Purpose.TASK_SIZE)[built_in]
    draws, earlier = np.empty(len(rows)), np.zeros(len(keys), np.int64)
    for i in range(len(rows)):
        if not 0 <= rows[i] < len(keys):
            raise IndexError("a row must be from 0 to len(vehicles) - 1")
        draws[i] = uniform(keys[rows[i]] ^ salt, purpose, slot, earlier[rows[i]])
        earlier[rows[i]] += 1
    return draws


@kernel
def _poisson(means: Floats, quantiles: Floats) -> Ints:
    counts = np.empty(len(means), np.int64)
    for i in range(len(means)):
        if not 0 <= means[i] <= MAX_MEAN:
            raise ValueError("the mean of a Poisson count must be from 0 to 500")
        counts[i] = poisson(means[i], quantiles[i])
    return counts


@kernel
def _complete(
    rows: Ints, vehicles: int, values: Floats, given: tuple[bool, ...],
    classes: Rows, ranges: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Give each task its class's cycles, deadline and result, unless those were `given`.

    Returns the first task that is wrong, or else their number, and its field, `row` being the last.
    """
    for task in range(len(rows)):
        number = values[_CLASS, task]
        if not 0 <= rows[task] < vehicles:
            return task, len(values)
        if not 0 <= number < len(classes) or number % 1:
            return task, _CLASS
        kind, own = classes[int(number)], ranges[int(number)]
        cycles = max(values[_SIZE, task] * kind.cycles_per_bit + kind.graph_cycles, 1.0)
        for index, usual in enumerate((cycles, kind.deadline_s, kind.result_bits)):
            if not given[index]:
                values[_CYCLES + index, task] = usual
        for field in range(len(values)):
            # Times that are worked out from a clock are off by a rounding.
            slack = 1e-9 if field == _OFFSET else 0.0
            if not own[field, 0] - slack <= values[field, task] <= own[field, 1] + slack:
                return task, field
    return len(rows), 0


@kernel
def _as_arrivals(order: Ints, rows: Ints, seats: Ints, values: Floats, slot_s: float) -> Rows:
    arrivals = np.zeros(len(order), ARRIVAL)
    for i in range(len(order)):
        own, arrival = values[:, order[i]], arrivals[i]
        arrival.seat, arrival.task_class = seats[rows[order[i]]], own[_CLASS]
        arrival.offset_s = min(max(own[_OFFSET], 0.0), math.nextafter(slot_s, 0.0))
        arrival.size_bits, arrival.cycles = own[_SIZE], own[_CYCLES]
        arrival.deadline_s, arrival.result_bits = own[_DEADLINE], own[_RESULT]
    return arrivals
