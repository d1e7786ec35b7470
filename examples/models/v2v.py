"""V2V: where RSUs are few, how much do the idle CPUs of other vehicles help?

`greedy` sends each task to whichever of its vehicle, the RSUs and the nearest lenders looks best.
"""

from vectwin.tools import api

SYSTEM = {
    "rsus": 2,
    "tasks": {"rate_per_s": 1, "result_mbit": 0.1},
    "duration": 30,
    "traffic.warm_up_s": 30,
    "offload": "greedy",
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
}
LENDERS = {
    "no lenders": {"enabled": False},
    "moving lenders": {"enabled": True},
    "and 300 parked": {"enabled": True, "parked": 300},
}

results = {name: api.run(SYSTEM, v2v=v2v) for name, v2v in LENDERS.items()}
for name, result in results.items():
    tasks, lent = result.summary["tasks"], result.summary["places"]["vehicle"]
    broken = tasks["drops"]["link_broken"]
    print(f"{name:16}{tasks['completion_rate']:6.1%} completed, {lent} lent, {broken} cut off")
