"""The figures of a run's tasks, or of one class of them."""

from typing import Any

import numpy as np

from vectwin.twin.formats import Status
from vectwin.twin.monitoring.censoring import is_representative
from vectwin.twin.monitoring.histograms import BINS, histogram, percentile, ratio
from vectwin.twin.runtime.arrays import Rows

DELAY_PERCENTS = (*range(0, 100, 10), 95, 99, 100)


class TaskTally:
    """Rates and means are over the tasks that have ended, and withheld if too many have not."""

    def __init__(self, deadline_s: float) -> None:
        self._deadline_s = deadline_s
        self._counts = np.zeros((2, len(Status)), np.int64)  # by covered, status
        self._delays = np.zeros(BINS + 1, np.int64)
        self._offloaded = self._handovers = 0
        self._delay_s = self._energy_j = self._ended_energy_j = self._reward = self._cost = 0.0

    def add(self, tasks: Rows) -> None:
        """TASK_RECORD rows, each added once."""
        kind = tasks["covered"] * len(Status) + tasks["status"]
        self._counts += np.bincount(kind, minlength=self._counts.size).reshape(2, -1)
        completed, ended = tasks["status"] == Status.COMPLETED, tasks["status"] >= Status.COMPLETED
        delay_s = tasks["delay_s"][completed]
        self._delays += histogram(delay_s / self._deadline_s)
        self._delay_s += delay_s.sum()
        self._energy_j += tasks["energy_j"].sum()
        self._reward += tasks["reward"].sum()
        self._offloaded += int(np.count_nonzero(tasks["action"]))
        self._handovers += int(np.count_nonzero(tasks["handover"]))
        phi, energy_j = tasks["battery"][ended], tasks["energy_j"][ended]
        self._cost += (phi * tasks["delay_s"][ended] + (1 - phi) * energy_j).sum()  # eq. 19
        self._ended_energy_j += energy_j.sum()

    def summary(self) -> dict[str, Any]:
        counts, covered, done = self._counts.sum(axis=0), self._counts[1], Status.COMPLETED
        completed, ended = int(counts[done]), int(counts[done:].sum())
        in_flight = int(counts[:done].sum())
        delays_s = {f"p{n}": percentile(self._delays, n, self._deadline_s) for n in DELAY_PERCENTS}
        means = {
            "completion_rate": ratio(completed, ended),
            "covered_completion_rate": ratio(covered[done], covered[done:].sum()),
            "drop_rate": ratio(ended - completed, ended),
            "mean_delay_s": ratio(self._delay_s, completed),
            "p95_delay_s": delays_s["p95"],
            "mean_energy_j": ratio(self._ended_energy_j, ended),
            "mean_cost": ratio(self._cost, ended),
            "mean_reward": ratio(self._reward, ended),
        }
        if not is_representative(ended, in_flight):
            means, delays_s = dict.fromkeys(means), dict.fromkeys(delays_s)
        if not is_representative(covered[done:].sum(), covered[:done].sum()):
            means["covered_completion_rate"] = None
        return {
            "generated": ended + in_flight,
            "completed": completed,
            "dropped": ended - completed,
            "in_flight": in_flight,
            "offloaded": self._offloaded,
            "handovers": self._handovers,
            "energy_j": float(self._energy_j),
            **means,
            "drops": {
                cause.name.removeprefix("DROPPED_").lower(): int(counts[cause])
                for cause in list(Status)[done + 1 :]
            },
            "delay_percentiles_s": delays_s,
        }
