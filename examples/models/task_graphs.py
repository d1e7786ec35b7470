"""Task graphs: placing each subtask on its own beats placing the task as a whole.

The first subtask of navigation.toml shrinks 16 Mbit to 2, with little work, so it is best done in
the vehicle. `greedy` places a graph as a whole; a policy of your own gets a row for each subtask.
"""

from pathlib import Path

import numpy as np

from vectwin.tools import api

SYSTEM = {
    "tasks": {"graph": Path(__file__).with_name("navigation.toml"), "rate_per_s": 1},
    "duration": 30,
    "traffic.warm_up_s": 30,
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
}


class DenseWorkLeaves:
    """A subtask goes to the strongest RSU if it has many cycles for each bit that enters it."""

    def act(self, seen):
        return api.Decision(np.where(seen.cycles > 100 * seen.size_bits, 1, 0))


POLICIES = {"as a whole": "greedy", "by subtask": DenseWorkLeaves}

results = {name: api.run(SYSTEM, offload=policy) for name, policy in POLICIES.items()}
for name, result in results.items():
    tasks = result.summary["tasks"]
    print(f"{name:12}{tasks['completion_rate']:6.1%} completed, in {tasks['mean_delay_s']:.3f} s")
