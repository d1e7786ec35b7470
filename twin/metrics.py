"""A run's figures, in memory that does not grow with the run."""

import hashlib
from typing import Any

import numpy as np

from vectwin.twin.arrays import Rows
from vectwin.twin.jobs import JobStatus
from vectwin.twin.layouts import NOBODY, Status
from vectwin.twin.settings import Settings

DELAY_BINS = 10_000
"""The 95th percentile is exact to the deadline over this."""


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


class Tally:
    """Sums over rows, each added once. Rates and means are over the tasks that have ended."""

    def __init__(self, settings: Settings) -> None:
        self._bin_s = settings.tasks.deadline_s / DELAY_BINS
        self._detour_cost_per_s = settings.jobs.detour_cost_per_s
        self._tasks = np.zeros((2, len(Status)), np.int64)  # by covered, status
        self._jobs = np.zeros(len(JobStatus), np.int64)
        self._delays = np.zeros(DELAY_BINS + 1, np.int64)
        self._busy_slots: Any = 0.0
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
        self._busy_slots += rsu_slots["task_share"].sum(axis=0, dtype=float)

    def add_tasks(self, tasks: Rows) -> None:
        kind = tasks["covered"] * len(Status) + tasks["status"]
        self._tasks += np.bincount(kind, minlength=self._tasks.size).reshape(2, -1)
        delay_s = tasks["delay_s"][tasks["status"] == Status.COMPLETED]
        np.add.at(self._delays, np.rint(delay_s / self._bin_s).astype(int), 1)
        self.delay_s += delay_s.sum()
        self.energy_j += tasks["energy_j"].sum()
        self.reward += tasks["reward"].sum()
        self.offloaded += int(np.count_nonzero(tasks["action"]))
        self.handovers += int(np.count_nonzero(tasks["handover"]))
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
        p95_bin = np.searchsorted(self._delays.cumsum(), 0.95 * completed)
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
                "mean_delay_s": _ratio(self.delay_s, completed),
                "p95_delay_s": round(float(p95_bin * self._bin_s), 9),
                "energy_j": float(self.energy_j),
                "mean_reward": _ratio(self.reward, ended),
                "drops": {
                    cause.name.removeprefix("DROPPED_").lower(): int(counts[cause])
                    for cause in list(Status)[done + 1 :]
                },
            },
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


def _anonymous(rows: Rows) -> bytes:
    """Without the vehicles' numbers, which differ between a live run and its replay."""
    copy = np.frombuffer(bytearray(rows.tobytes()), rows.dtype)
    copy["vehicle"] = 0
    return copy.tobytes()
