"""Partial offloading: a vehicle computes some of a task while an RSU computes the rest.

The policy tries each fraction at each place, and takes the pair that should finish first.
"""

import numpy as np

from vectwin.tools import api

SYSTEM = {
    "tasks": {"divisible": True, "rate_per_s": 2},
    "vehicle": {"min_cpu_ghz": 4, "max_cpu_ghz": 8},
    "duration": 30,
    "traffic.warm_up_s": 30,
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
}
FRACTIONS = {"whole tasks": [1.0], "split in tenths": np.linspace(0.1, 1, 10)}


class BestSplit:
    def __init__(self, fractions):
        self.fractions = np.array(fractions)

    def act(self, seen):
        there_s = np.stack([seen.estimate(f)[0] for f in self.fractions], axis=2)
        rest_s = np.stack([seen.estimate(1 - f)[0][:, :1] * (f < 1) for f in self.fractions], 2)
        both_s = np.maximum(there_s, rest_s)  # [task, option, fraction]
        both_s[:, 0, :-1] = np.inf  # a task that stays in its vehicle stays whole
        option, which = np.divmod(both_s.reshape(len(seen), -1).argmin(axis=1), len(self.fractions))
        return api.Decision(option, fraction=self.fractions[which])


results = {name: api.run(SYSTEM, offload=BestSplit(own)) for name, own in FRACTIONS.items()}
for name, result in results.items():
    tasks = result.summary["tasks"]
    print(f"{name:17}{tasks['completion_rate']:6.1%} completed, in {tasks['mean_delay_s']:.3f} s")
