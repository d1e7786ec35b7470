"""Times the matching of one real round, in which every vehicle waits and every RSU offers 4 slices.

matching.py MAP VEHICLES RSUS
"""

import json
import sys
import time

import numpy as np

from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.session import open_loop
from vectwin.bridge.transport import DirectLine
from vectwin.controllers.offloading import OffloadingHost
from vectwin.controllers.station import BaseStation
from vectwin.sumo_scenarios.stage import set_stage
from vectwin.twin.arrays import Rows
from vectwin.twin.rounds import Round
from vectwin.twin.settings import EPOCH_SLOTS

REPEATS = 100


class _TimedStation(BaseStation):
    def decide(self, state: Round) -> Rows:
        started = time.perf_counter()
        for _ in range(REPEATS):
            orders = super().decide(state)
        figures = {"slots": REPEATS, "loop_wall_s": time.perf_counter() - started}
        sizes = {"bids": len(orders), "offers": int(np.sum(state.offers["slices"]))}
        print(json.dumps(figures | sizes | {"matched": int(orders["lease"].sum())}))
        return orders


def main(map_name: str, vehicles: str, rsus: str) -> None:
    choices = {"map": map_name, "vehicles": int(vehicles), "rsus": int(rsus), "sumo": "libsumo"}
    choices |= {"offload": "local", "dispatch": "advantage", "jobs.interval_s": 1.0}
    stage = set_stage(choices)
    lines = Controllers(DirectLine("offload", OffloadingHost()), DirectLine("it", _TimedStation()))
    lines.start(stage)
    with Children() as children, open_loop(stage, lines, children) as loop:
        loop.run(EPOCH_SLOTS + 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
