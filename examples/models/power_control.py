"""Power control: each vehicle sends with no more power than a target SINR needs.

Only the energy of sending counts here, so the CPUs and the standby draw nothing.
"""

import numpy as np

from vectwin.tools import api

FULL_POWER_W = 0.2
SYSTEM = {
    "vehicle": {"transmit_power_w": FULL_POWER_W, "cpu_power_w": 0, "standby_power_w": 0},
    "rsu": {"cpu_power_w": 0},
    "tasks": {"rate_per_s": 1},
    "duration": 30,
    "traffic.warm_up_s": 30,
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
}
TARGETS_DB = {"full power": np.inf, "20 dB": 20, "10 dB": 10}


class TargetSinr:
    def __init__(self, target_db):
        self.target_db = target_db

    def act(self, seen):
        surplus_db = np.maximum(seen.options.sinr_db[:, 1] - self.target_db, 0)  # at full power
        return api.Decision(np.ones(len(seen)), power_w=FULL_POWER_W / 10 ** (surplus_db / 10))


results = {name: api.run(SYSTEM, offload=TargetSinr(db)) for name, db in TARGETS_DB.items()}
for name, result in results.items():
    tasks = result.summary["tasks"]
    print(
        f"{name:12}{tasks['completion_rate']:6.1%} completed, in {tasks['mean_delay_s']:.3f} s, "
        f"for {1000 * tasks['mean_energy_j']:.1f} mJ"
    )
