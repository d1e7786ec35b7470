"""A run's figures, in memory that does not grow with the run. None stands for "not measured"."""

import hashlib
import math
from typing import Any

import numpy as np

from vectwin.twin.formats import NOBODY, TIMED_TASK, JobStatus, Place, Status, leading
from vectwin.twin.monitoring.censoring import success_rate
from vectwin.twin.monitoring.histograms import BINS, histogram, percentile, ratio
from vectwin.twin.monitoring.task_tally import TaskTally
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.settings.schema import Settings


def _moments(values: Floats) -> Floats:
    """Count, sum and sum of squares, rounded alike whatever the order of the values."""
    return np.array([len(values), math.fsum(values), math.fsum(values**2)])


def _jain_index(moments: Floats) -> float | None:
    count, total, squares = moments
    return min(float(total**2 / (count * squares)), 1.0) if squares else None


class Fairness:
    """The spread of the vehicles' own completion rates. Vehicles long gone are kept as sums."""

    def __init__(self, settings: Settings) -> None:
        # Longer than a teleport, and than any gap between tasks but one in e^30.
        silence_s = 600 + (ratio(30, settings.task_rate_per_s) or 0)
        self._silence_slots = silence_s / settings.slot_s
        self._vehicles: Ints = np.zeros(0, np.int32)  # their numbers, sorted
        self._counts: Ints = np.zeros((0, 3), np.int64)  # ended, completed, slot last heard of
        self._gone: tuple[Ints, Floats] = np.zeros(BINS + 1, np.int64), np.zeros(3)

    def add(self, owners: Ints, completed: Bools, slot: int) -> None:
        """Count ended tasks, given the number of each one's vehicle and whether it completed."""
        vehicles = np.union1d(self._vehicles, owners)
        counts = np.zeros((len(vehicles), 3), np.int64)
        counts[vehicles.searchsorted(self._vehicles)] = self._counts
        rows = vehicles.searchsorted(owners)
        counts[:, 0] += np.bincount(rows, minlength=len(vehicles))
        counts[:, 1] += np.bincount(rows[completed], minlength=len(vehicles))
        counts[rows, 2] = slot
        gone = slot - counts[:, 2] > self._silence_slots
        if gone.any():
            self._gone = self._sums_with(counts[gone])
        self._vehicles, self._counts = vehicles[~gone], counts[~gone]

    def _sums_with(self, counts: Ints) -> tuple[Ints, Floats]:
        rates = counts[:, 1] / counts[:, 0]
        return self._gone[0] + histogram(rates), self._gone[1] + _moments(rates)

    def summary(self, representative: bool) -> dict[str, Any]:
        counts, moments = self._sums_with(self._counts)
        spread = {
            "jain_index": _jain_index(moments),
            "p10_completion_rate": percentile(counts, 10, 1.0),
            "median_completion_rate": percentile(counts, 50, 1.0),
        }
        return {"vehicles": int(moments[0])} | (spread if representative else dict.fromkeys(spread))


class Tally:
    """Sums over rows, each added once."""

    def __init__(self, settings: Settings) -> None:
        self._tasks, classes = TaskTally(settings.longest_deadline_s), settings.task_classes
        self._classes = {
            kind.name: TaskTally(kind.deadline_s) if len(classes) > 1 else self._tasks
            for kind in classes
        }
        self._places = np.zeros(len(Place), np.int64)
        self._detour_cost_per_s = settings.jobs.detour_cost_per_s
        self._jobs = np.zeros(len(JobStatus), np.int64)
        # Jobs by the slots that they waited: until a lease, until they gave up, or so far.
        self._waits = np.zeros((3, settings.slots_in(settings.jobs.patience_s) + 2), np.int64)
        self._can_lease = settings.dispatch != "none"
        self._fairness = Fairness(settings)
        self._busy_slots: Floats = np.zeros(0)  # by RSU
        self._leased_slots = 0.0
        self._hashes = hashlib.sha256(), hashlib.sha256()
        self.slots = self.teleports = self.matched = 0
        self.reroutes = self.refused_routes = 0
        self.vehicle_slots = self.covered_slots = self.speed_sum_mps = 0.0
        self.revenue = self.approach_m = self.detour_s = 0.0

    def add_slots(self, slots: Rows) -> None:
        self.slots += len(slots)
        self.teleports = int(slots["teleports"].max(initial=self.teleports))
        self.vehicle_slots += slots["vehicles"].sum()
        self.covered_slots += slots["covered"].sum()
        self.speed_sum_mps += (slots["mean_speed_mps"] * slots["vehicles"]).sum()

    def add_rsus(self, rsu_slots: Rows) -> None:
        """RSU_SLOT rows [slot, rsu]."""
        busy = rsu_slots["task_share"].sum(axis=0, dtype=float)
        self._busy_slots = busy + self._busy_slots if len(self._busy_slots) else busy
        self._leased_slots += rsu_slots["leased_share"].sum(dtype=float)

    def add_tasks(self, tasks: Rows) -> None:
        self._tasks.add(tasks)
        for number, tally in enumerate(self._classes.values() if len(self._classes) > 1 else ()):
            whole = tasks.view(f"V{tasks.itemsize}")  # which numpy copies far quicker than fields
            tally.add(whole[tasks["task_class"] == number].view(tasks.dtype))
        self._places += np.bincount(tasks["place"], minlength=len(Place))
        completed, ended = tasks["status"] == Status.COMPLETED, tasks["status"] >= Status.COMPLETED
        self._fairness.add(tasks["vehicle"][ended], completed[ended], self.slots)
        self._hashes[0].update(_anonymous(np.frombuffer(leading(tasks, TIMED_TASK), TIMED_TASK)))

    def add_jobs(self, jobs: Rows) -> None:
        """Those that still wait come last, after the last slot."""
        self._jobs += np.bincount(jobs["status"], minlength=len(JobStatus))
        matched, waiting = jobs["rsu"] != NOBODY, jobs["status"] == JobStatus.WAITING
        self.matched += int(np.count_nonzero(matched))
        row = np.select([matched, waiting], [0, 2], 1)
        until = np.choose(row, [jobs["matched_slot"], jobs["until_slot"], self.slots])
        np.add.at(self._waits, (row, (until - jobs["slot"]).clip(0, self._waits.shape[1] - 1)), 1)
        self.revenue += jobs["revenue"].sum()
        self.approach_m += jobs["approach_m"].sum()
        self._hashes[1].update(_anonymous(jobs))

    def summary(self, generated: int) -> dict[str, Any]:
        tasks = self._tasks.summary() | {"generated": generated}
        return {
            "slots": self.slots,
            "mean_vehicles": float(self.vehicle_slots / max(self.slots, 1)),
            "mean_speed_mps": ratio(self.speed_sum_mps, self.vehicle_slots),
            "coverage": ratio(self.covered_slots, self.vehicle_slots),
            "teleports": self.teleports,
            "fingerprint": "".join(part.hexdigest()[:16] for part in self._hashes),
            "tasks": tasks,
            "classes": {name: tally.summary() for name, tally in self._classes.items()},
            "places": {place.name.lower(): int(self._places[place]) for place in Place},
            "fairness": self._fairness.summary(tasks["completion_rate"] is not None),
            "rsu_load": self._rsu_load(),
            "dispatch": self._job_figures(),
        }

    def _job_figures(self) -> dict[str, Any]:
        counts, jobs = self._jobs, int(self._jobs.sum())
        return {
            "jobs": jobs,
            "matched": self.matched,
            "completed": int(counts[JobStatus.COMPLETED]),
            "waiting": int(counts[JobStatus.WAITING]),
            "in_flight": int(counts[JobStatus.UPLOADING] + counts[JobStatus.COMPUTING]),
            "fell_back": int(counts[JobStatus.FELL_BACK]),
            "mean_approach_m": ratio(self.approach_m, self.matched),
            "response_rate": (
                success_rate(*self._waits) if self._can_lease else ratio(self.matched, jobs)
            ),
            "total_profit": float(self.revenue - self._detour_cost_per_s * self.detour_s),
            "reroutes": self.reroutes,
            "refused_routes": self.refused_routes,
            "detour_s": self.detour_s,
        }

    def _rsu_load(self) -> dict[str, float | None]:
        """Shares of an RSU's CPU over the run: used by tasks, and held by leases."""
        loads = self._busy_slots / max(self.slots, 1)
        return {
            "mean": ratio(loads.sum(), len(loads)),
            "min": min(loads.tolist(), default=None),
            "max": max(loads.tolist(), default=None),
            "jain_index": _jain_index(_moments(loads)),
            "mean_leased": ratio(self._leased_slots, self.slots * len(loads)),
        }


def in_flight_warnings(tasks: dict[str, Any]) -> list[str]:
    """Why the summary's `tasks` have no rates, if there were any tasks."""
    if not tasks["in_flight"] or tasks["completion_rate"] is not None:
        return []
    return [
        f"{tasks['in_flight']:,} of {tasks['generated']:,} tasks were still in flight at the end, "
        "which is too many for a rate or a mean; run for ten times tasks.deadline_s or longer"
    ]


def _anonymous(rows: Rows) -> bytearray:
    """Without the vehicles' numbers, which differ between a live run and its replay."""
    copy = bytearray(rows.view(np.uint8))
    np.frombuffer(copy, rows.dtype)["vehicle"] = 0
    return copy
