"""A run's figures, in memory that does not grow with the run."""

import hashlib
import math
from typing import Any

import numpy as np

from vectwin.twin.formats import NOBODY, Status
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.settings.schema import SLOT_S, Settings
from vectwin.twin.workload.jobs import JobStatus

BINS = 10_000
"""A percentile is exact to its range (the deadline, or 1 for a rate) over this."""
DELAY_PERCENTS = (*range(0, 100, 10), 95, 99, 100)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _histogram(shares: Floats) -> Ints:
    return np.bincount(np.rint(shares * BINS).astype(int), minlength=BINS + 1)


def _percentile(histogram: Ints, percent: int, top: float) -> float:
    """The least value that `percent` of the counts, in bins from 0 to `top`, do not exceed."""
    count = int(histogram.sum())
    rank = min(max(math.ceil(percent * count / 100), 1), count)
    return round(float(np.searchsorted(histogram.cumsum(), rank) * top / BINS), 9)


def _moments(values: Floats) -> Floats:
    """Count, sum and sum of squares, rounded alike whatever the order of the values."""
    return np.array([len(values), math.fsum(values), math.fsum(values**2)])


def _jain_index(moments: Floats) -> float:
    count, total, squares = moments
    return min(_ratio(total**2, count * squares), 1.0)


class Fairness:
    """The spread of the vehicles' own completion rates. Vehicles long gone are kept as sums."""

    def __init__(self, settings: Settings) -> None:
        # Longer than a teleport, and than any gap between tasks but one in e^30.
        self._silence_slots = (600 + _ratio(30, settings.tasks.rate_per_s)) / SLOT_S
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
        return self._gone[0] + _histogram(rates), self._gone[1] + _moments(rates)

    def summary(self) -> dict[str, Any]:
        histogram, moments = self._sums_with(self._counts)
        return {
            "vehicles": int(moments[0]),
            "jain_index": _jain_index(moments),
            "p10_completion_rate": _percentile(histogram, 10, 1.0),
            "median_completion_rate": _percentile(histogram, 50, 1.0),
        }


class Tally:
    """Sums over rows, each added once. Rates and means are over the tasks that have ended."""

    def __init__(self, settings: Settings) -> None:
        self._deadline_s = settings.tasks.deadline_s
        self._detour_cost_per_s = settings.jobs.detour_cost_per_s
        self._tasks = np.zeros((2, len(Status)), np.int64)  # by covered, status
        self._jobs = np.zeros(len(JobStatus), np.int64)
        self._delays = np.zeros(BINS + 1, np.int64)
        self._fairness = Fairness(settings)
        self._busy_slots: Floats = np.zeros(0)  # by RSU
        self._leased_slots = self._cost = self._ended_energy_j = 0.0
        self._hashes = hashlib.sha256(), hashlib.sha256()
        self.slots = self.teleports = self.offloaded = self.handovers = self.matched = 0
        self.reroutes = self.refused_routes = 0
        self.vehicle_slots = self.covered_slots = self.speed_sum_mps = 0.0
        self.delay_s = self.energy_j = self.reward = self.revenue = self.approach_m = (
            self.detour_s
        ) = 0.0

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
        kind = tasks["covered"] * len(Status) + tasks["status"]
        self._tasks += np.bincount(kind, minlength=self._tasks.size).reshape(2, -1)
        completed, ended = tasks["status"] == Status.COMPLETED, tasks["status"] >= Status.COMPLETED
        delay_s = tasks["delay_s"][completed]
        self._delays += _histogram(delay_s / self._deadline_s)
        self.delay_s += delay_s.sum()
        self.energy_j += tasks["energy_j"].sum()
        self.reward += tasks["reward"].sum()
        self.offloaded += int(np.count_nonzero(tasks["action"]))
        self.handovers += int(np.count_nonzero(tasks["handover"]))
        phi, energy_j = tasks["battery"][ended], tasks["energy_j"][ended]
        self._cost += (phi * tasks["delay_s"][ended] + (1 - phi) * energy_j).sum()  # eq. 19
        self._ended_energy_j += energy_j.sum()
        self._fairness.add(tasks["vehicle"][ended], completed[ended], self.slots)
        self._hashes[0].update(_anonymous(tasks))

    def add_jobs(self, jobs: Rows) -> None:
        self._jobs += np.bincount(jobs["status"], minlength=len(JobStatus))
        self.matched += int(np.count_nonzero(jobs["rsu"] != NOBODY))
        self.revenue += jobs["revenue"].sum()
        self.approach_m += jobs["approach_m"].sum()
        self._hashes[1].update(_anonymous(jobs))

    def summary(self, generated: int) -> dict[str, Any]:
        counts, covered = self._tasks.sum(axis=0), self._tasks[1]
        done = Status.COMPLETED
        completed, ended, jobs = int(counts[done]), int(counts[done:].sum()), int(self._jobs.sum())
        delays_s = {f"p{n}": _percentile(self._delays, n, self._deadline_s) for n in DELAY_PERCENTS}
        return {
            "slots": self.slots,
            "mean_vehicles": _ratio(self.vehicle_slots, self.slots),
            "mean_speed_mps": _ratio(self.speed_sum_mps, self.vehicle_slots),
            "coverage": _ratio(self.covered_slots, self.vehicle_slots),
            "teleports": self.teleports,
            "fingerprint": "".join(part.hexdigest()[:16] for part in self._hashes),
            "tasks": {
                "generated": generated,
                "completed": completed,
                "dropped": ended - completed,
                "in_flight": int(counts[:done].sum()),
                "offloaded": self.offloaded,
                "handovers": self.handovers,
                "completion_rate": _ratio(completed, ended),
                "covered_completion_rate": _ratio(covered[done], covered[done:].sum()),
                "drop_rate": _ratio(ended - completed, ended),
                "mean_delay_s": _ratio(self.delay_s, completed),
                "p95_delay_s": delays_s["p95"],
                "energy_j": float(self.energy_j),
                "mean_energy_j": _ratio(self._ended_energy_j, ended),
                "mean_cost": _ratio(self._cost, ended),
                "mean_reward": _ratio(self.reward, ended),
                "drops": {
                    cause.name.removeprefix("DROPPED_").lower(): int(counts[cause])
                    for cause in list(Status)[done + 1 :]
                },
                "delay_percentiles_s": delays_s,
            },
            "fairness": self._fairness.summary(),
            "rsu_load": self._rsu_load(),
            "dispatch": {
                "jobs": jobs,
                "matched": self.matched,
                "completed": int(self._jobs[JobStatus.COMPLETED]),
                "fell_back": int(self._jobs[JobStatus.FELL_BACK]),
                "mean_approach_m": _ratio(self.approach_m, self.matched),
                "response_rate": _ratio(self.matched, jobs),
                "total_profit": float(self.revenue - self._detour_cost_per_s * self.detour_s),
                "reroutes": self.reroutes,
                "refused_routes": self.refused_routes,
                "detour_s": self.detour_s,
            },
        }

    def _rsu_load(self) -> dict[str, float]:
        """Shares of an RSU's CPU over the run: used by tasks, and held by leases."""
        loads = self._busy_slots / max(self.slots, 1)
        return {
            "mean": _ratio(loads.sum(), len(loads)),
            "min": float(min(loads, default=0)),
            "max": float(max(loads, default=0)),
            "jain_index": _jain_index(_moments(loads)),
            "mean_leased": _ratio(self._leased_slots, self.slots * len(loads)),
        }


def _anonymous(rows: Rows) -> bytearray:
    """Without the vehicles' numbers, which differ between a live run and its replay."""
    copy = bytearray(rows.view(np.uint8))
    np.frombuffer(copy, rows.dtype)["vehicle"] = 0
    return copy
