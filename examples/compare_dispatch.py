"""The dispatch policies that guide only bidders, on the same seeds, with 95% intervals.

python examples/compare_dispatch.py helsinki

python examples/compare_dispatch.py helsinki --seeds 2 --duration 11 --background 0  # short
"""

import argparse
from multiprocessing import Pool

import numpy as np
import polars as pl

from vectwin.tools import api

POLICIES = ("none", "distance", "greedy", "advantage", "random", "cover", "marddpg-paper")


def measure(choices):
    result = api.run(choices, sumo="libsumo", in_process=True)
    summary, trips = result.summary, result.trips
    trip_s = dict(trips.group_by("connected").agg(pl.mean("duration_s")).iter_rows())
    jobs = {key: np.nan if value is None else value for key, value in summary["dispatch"].items()}
    return {
        "Net profit": jobs["total_profit"],
        "Response, %": 100 * jobs["response_rate"],
        "Approach, m": jobs["mean_approach_m"],
        "Tasks missed, %": 100 * summary["tasks"]["drop_rate"],
        "Detours, s": jobs["detour_s"],
        "Trip, connected, s": trip_s.get(True, np.nan),
        "Trip, background, s": trip_s.get(False, np.nan),
    }


def interval(values):
    mean, margin = api.mean_and_margin(values.to_list())
    if np.isnan(mean):  # such as the approach, without a match
        return "n/a"
    digits = 0 if abs(mean) >= 100 or margin >= 10 else 1
    return f"{mean:.{digits}f} ± {margin:.{digits}f}"


def table(pool, given):
    choices = {"map": given.map, "duration": given.duration, "traffic.background": given.background}
    for name in POLICIES:
        runs = [choices | {"dispatch": name, "seed": seed} for seed in range(1, given.seeds + 1)]
        rows = pl.DataFrame(pool.map(measure, runs))
        if name == POLICIES[0]:
            print("| Policy |", " | ".join(rows.columns), "|\n" + "|---" * (rows.width + 1) + "|")
        print(f"| `{name}` |", " | ".join(map(interval, rows)), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("--seeds", type=int, default=10, help="seeds 1 to this are run")
    parser.add_argument("--duration", type=float, default=1200.0, help="seconds of each run")
    parser.add_argument("--background", type=int, default=25, help="vehicles that are only traffic")
    arguments = parser.parse_args()
    with Pool() as workers:
        table(workers, arguments)
