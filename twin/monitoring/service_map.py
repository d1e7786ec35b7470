"""For each street, the share of tasks that would miss their deadline there.

The share is a curve in the rate of the best link that is up, plus a term in the load of that
link's RSU, plus a correction for the place. A vehicle's *exposure*, which falls with its own CPU,
is a factor on that share. All four are fitted to the tasks that have just ended, so the map holds
for any offloading policy and any kind of task.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from vectwin.twin.formats import CELL, NOBODY, STREET
from vectwin.twin.runtime.arrays import Floats, Ints, Rows

HALF_SERVED_BPS = 16e6
"""A link of this rate saves about half of the tasks that a perfect one would."""
KNOTS_BPS = 2e6 * 2.0 ** np.arange(7)
SQUARE_M = 30.0
"""Of the places that have a correction. Both directions of a street share one."""
MEMORY = 0.97
"""The share of what was seen that is kept from one epoch to the next."""
DOUBT_TASKS = 100.0
"""A place's correction is half believed after this many tasks."""

# The terms are: any task, a served one, a served one times the load, and each knot.
_FIRST_GUESS = np.array([0.5, -0.5, 0.12, *np.zeros(len(KNOTS_BPS))])
_GUESS_TASKS = np.array([5.0, 5.0, 100.0, *np.full(len(KNOTS_BPS), 300.0)])
_LOAD = 2
_GUESS_SLOPE, _GUESS_MISSES = -0.6, 10.0

SIGHTING = np.dtype([
    ("vehicle", "i4"),
    ("x", "f8"),
    ("y", "f8"),
    ("cpu_hz", "f8"),
    ("tasks", "f8"),  # that arrived about then, and have ended
    ("missed", "f8"),
    ("cycles", "f8"),
])  # fmt: skip


class Exposure(NamedTuple):
    """How many tasks a vehicle misses, over those that the map gives."""

    slope: float  # per factor of e in its CPU
    typical_hz: float

    def log_ratio(self, cpu_hz: Floats) -> Floats:
        return np.asarray(np.log(cpu_hz / self.typical_hz))

    def of(self, cpu_hz: Floats) -> Floats:
        return np.asarray(np.clip(1 + self.slope * self.log_ratio(cpu_hz), 0.2, 3.0))


class Service(NamedTuple):
    """The service map at one moment."""

    streets: Rows  # STREET
    cells: Rows  # CELL
    served: Floats  # [E] share of the time on it in which an RSU serves a vehicle
    outage_rate: Floats  # [E] the part of its miss rate that RSUs cause by being down
    down: list[int]
    tasks_per_s: float  # of a vehicle
    vehicles: Ints  # [V] that were seen in the last epoch, in order of number
    missed: Floats  # [V] of their tasks
    expected: Floats  # [V] by the map of the time
    exposure: Exposure


class ServiceMap:
    def __init__(
        self, points: Floats, street: Ints, dwell_s: Floats, heard: Rows, middles: Floats
    ) -> None:
        """Each of `points` [P, 2] is on a `street` [P], and takes a vehicle `dwell_s` [P].

        `heard` are their RECEPTION rows, and `middles` [E, 2] are the streets'.
        """
        self._tree, self._street = cKDTree(points), street
        self._heard = heard[np.argsort(heard["rate_bps"], kind="stable")]
        self._share = dwell_s / np.bincount(street, dwell_s)[street]
        self._mean = csr_array((self._share, (street, np.arange(len(points)))))
        self._square = np.unique(points // SQUARE_M @ (1, 2.0**26), return_inverse=True)[1]
        self._blank = np.zeros(len(middles), STREET)
        self._blank["x"], self._blank["y"] = middles.T
        self._normal, self._target = np.zeros((len(_FIRST_GUESS),) * 2), np.zeros(len(_FIRST_GUESS))
        self._weights = _FIRST_GUESS
        self._surprises, self._tasks = np.zeros((2, self._square.max() + 1))
        self._exposure, self._slope_sums = Exposure(_GUESS_SLOPE, 1e9), np.zeros(2)
        self._down: list[int] = []
        self._rsu = self._link()
        self._usual_terms = self._street_terms

    def _link(self) -> Ints:
        """Work out each point's terms with the RSUs that are up. Returns each point's RSU."""
        heard = self._heard[~np.isin(self._heard["site"], self._down)]
        rsu, rate_bps = np.full(len(self._street), NOBODY), np.zeros(len(self._street))
        # The fastest links come last, and so are the ones that stay.
        rsu[heard["point"]], rate_bps[heard["point"]] = heard["site"], heard["rate_bps"]
        served = rate_bps**2 / (rate_bps**2 + HALF_SERVED_BPS**2)
        octaves = np.log2(np.clip(rate_bps, 1.0, KNOTS_BPS[-1])[:, None] / KNOTS_BPS)
        knots = np.maximum(1 - np.abs(octaves), 0)
        self._terms = np.column_stack([np.ones(len(rsu)), served, served, knots])
        self._street_terms = self._mean @ self._terms
        self._served = self._street_terms[:, 1]
        by_rsu = csr_array((self._share * served, (self._street, rsu + 1)))
        main = np.asarray(by_rsu.argmax(axis=1)) - 1
        self._blank["rsu"] = np.where(self._served > 0.1, main, NOBODY)
        return rsu

    def update(self, seen: Rows, every_s: float, span_s: float, rsus: Rows) -> Service:
        """`seen` are the SIGHTING rows of the last `span_s`, in which each vehicle had one in
        `every_s`. `rsus` has each RSU's `cpu_hz`, `leased_hz` and `down`.
        """
        point = self._tree.query(np.column_stack([seen["x"], seen["y"]]))[1]
        rsu, served = self._rsu[point] + 1, self._terms[point, 1]
        vehicles, hz = (
            np.bincount(rsu, served * amount / span_s, len(rsus) + 1)[1:]
            for amount in (every_s, seen["cycles"])
        )
        free_hz = rsus["cpu_hz"] - rsus["leased_hz"]
        load = np.append(0.0, hz / free_hz)
        expected = self._learn(seen, point, load[rsu])
        self._follow_outages(np.flatnonzero(rsus["down"]).tolist())

        streets, terms = self._blank.copy(), self._street_terms.copy()
        terms[:, _LOAD] *= load[streets["rsu"] + 1]
        corrections = self._mean @ self._corrections()[self._square]
        streets["miss_rate"] = np.clip(terms @ self._weights + corrections, 0, 1)

        driven_s = max(len(seen), 1) * every_s
        tasks_per_s, usual_hz = seen["tasks"].sum() / driven_s, seen["cycles"].sum() / driven_s
        cells = np.zeros(len(rsus), CELL)
        vehicle_hz = (hz + 2 * usual_hz) / (vehicles + 2)  # as if two usual ones were there too
        cells["vehicles"] = vehicles
        cells["crowding_per_s"] = self._weights[_LOAD] * tasks_per_s * vehicle_hz / free_hz
        numbers, owner = np.unique(seen["vehicle"], return_inverse=True)
        missed, expected = (np.bincount(owner, tasks) for tasks in (seen["missed"], expected))
        unloaded = np.where(np.arange(len(self._weights)) == _LOAD, 0.0, self._weights)
        outage_rate = np.maximum((self._street_terms - self._usual_terms) @ unloaded, 0)
        return Service(
            streets, cells, self._served, np.minimum(outage_rate, streets["miss_rate"]), self._down,
            tasks_per_s, numbers, missed, expected, self._exposure,
        )  # fmt: skip

    def _learn(self, seen: Rows, point: Ints, load: Floats) -> Floats:
        """Ridge regression that forgets. Returns the misses that it had expected of `seen`."""
        terms, square = self._terms[point], self._square[point]
        terms[:, _LOAD] *= load
        usual = seen["tasks"] * np.clip(terms @ self._weights + self._corrections()[square], 0, 1)
        exposure = self._learn_exposure(seen, usual)
        tasks = seen["tasks"] * exposure
        self._normal = MEMORY * self._normal + terms.T * tasks @ terms
        self._target = MEMORY * self._target + seen["missed"] @ terms
        self._weights = np.linalg.solve(
            self._normal + np.diag(_GUESS_TASKS), self._target + _GUESS_TASKS * _FIRST_GUESS
        )
        self._weights[_LOAD] = max(self._weights[_LOAD], 0.0)
        surprises, squares = seen["missed"] - tasks * (terms @ self._weights), len(self._tasks)
        self._surprises = MEMORY * self._surprises + np.bincount(square, surprises, squares)
        self._tasks = MEMORY * self._tasks + np.bincount(square, tasks, squares)
        return np.asarray(usual * exposure)

    def _learn_exposure(self, seen: Rows, usual: Floats) -> Floats:
        """Returns that of each sighting, before its own misses count."""
        if not len(seen):
            return np.zeros(0)
        before = self._exposure._replace(typical_hz=float(np.exp(np.log(seen["cpu_hz"]).mean())))
        ratio = before.log_ratio(seen["cpu_hz"])
        sums = ratio @ (seen["missed"] - usual), ratio**2 @ usual
        excess, weight = self._slope_sums = MEMORY * self._slope_sums + sums
        slope = (excess + _GUESS_MISSES * _GUESS_SLOPE) / (weight + _GUESS_MISSES)
        self._exposure = before._replace(slope=float(slope))
        return before.of(seen["cpu_hz"])

    def _corrections(self) -> Floats:
        return np.asarray(self._surprises / (self._tasks + DOUBT_TASKS))

    def _follow_outages(self, down: list[int]) -> None:
        """Where another RSU serves now, what was seen there no longer holds."""
        if down != self._down:
            self._down, before = down, self._rsu
            self._rsu = self._link()
            changed = self._square[self._rsu != before]
            self._surprises[changed] = self._tasks[changed] = 0.0
