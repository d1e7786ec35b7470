"""Edge and cloud: urgent tasks cannot wait for the cloud, yet gain when heavy ones go there."""

import numpy as np

from vectwin.tools import api

URGENT = {"name": "urgent", "rate_per_s": 5, "max_mbit": 2, "deadline_s": 0.1}
HEAVY = {"name": "heavy", "rate_per_s": 0.5, "max_mbit": 2, "cycles_per_bit": 8000, "deadline_s": 2}
SYSTEM = {
    "tasks": {"classes": [URGENT | {"priority": 1}, HEAVY], "result_mbit": 0.05},
    "duration": 30,
    "traffic.warm_up_s": 30,
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
}


class PatientToTheCloud:
    """A task with time to spare takes the first way to the cloud, and any other its RSU."""

    def act(self, seen):
        allowed = seen.options.mask
        cloud = allowed & (seen.options.place == api.Place.CLOUD) & (seen.deadline_s[:, None] > 1)
        return api.Decision(np.where(cloud.any(axis=1), cloud.argmax(axis=1), allowed[:, 1]))


results = {
    "edge alone": api.run(SYSTEM, offload=PatientToTheCloud),
    "with a cloud": api.run(SYSTEM, offload=PatientToTheCloud, cloud={"enabled": True}),
}
for name, result in results.items():
    classes = result.summary["classes"].items()
    print(f"{name:14}", *(f"{kind} {own['completion_rate']:.1%} " for kind, own in classes))
