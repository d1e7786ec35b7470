"""CPU allocation: how should an RSU divide its CPU among the vehicles that it serves?

Every task goes to its strongest RSU, with a weight that is a power of its cycles. The square root
is the optimum of a batch whose shares stay fixed. In a queue, it pays to let short tasks pass.
"""

import numpy as np

from vectwin.tools import api

SYSTEM = {
    "tasks": {
        "rate_per_s": 0.5,
        "min_mbit": 0.01,
        "max_mbit": 0.5,
        "cycles_per_bit": 20_000,
        "deadline_s": 5,
    },
    "duration": 30,
    "traffic.warm_up_s": 30,
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
}
POWERS = {"equal shares": 0, "square root of the cycles": 0.5, "short tasks first": -2}


class Weighted:
    def __init__(self, power):
        self.power = power

    def act(self, seen):
        return api.Decision(np.ones(len(seen)), cpu_weight=(seen.cycles / 1e9) ** self.power)


results = {name: api.run(SYSTEM, offload=Weighted(power)) for name, power in POWERS.items()}
for name, result in results.items():
    tasks = result.summary["tasks"]
    print(f"{name:26}{tasks['completion_rate']:6.1%} completed, in {tasks['mean_delay_s']:.3f} s")
