"""A workload plug-in that replays a CSV file of time_s, device, size_mbit and gcycles.

vectwin run --offload greedy --dispatch none --duration 5 \
    --set plugins.workload=examples/replay_workload.py:replay \
    --set plugins.args.workload.file=examples/tasks.csv   # short
"""

import numpy as np
import polars as pl


def replay(slot, vehicles, draws, file, settings, state):
    if not state:  # the first call reads the file
        tasks = pl.read_csv(file).drop_nulls().sort("time_s")
        state |= {name: tasks[name].to_numpy() for name in tasks.columns}
    start_s, end_s = slot * settings.slot_s, (slot + 1) * settings.slot_s
    now = slice(*np.searchsorted(state["time_s"], [start_s, end_s]))
    return {
        "row": state["device"][now] % len(vehicles),  # the devices are dealt to the vehicles
        "offset_s": state["time_s"][now] - start_s,
        "size_bits": state["size_mbit"][now] * 1e6,
        "cycles": state["gcycles"][now] * 1e9,
    }
