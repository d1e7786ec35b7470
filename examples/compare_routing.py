"""What routing gains over `advantage`, which guides nobody, with paired 95% intervals.

Runs are kept under --out, so the same command goes on where it stopped.

python examples/compare_routing.py helsinki kotka my-town.osm --seeds 5

python examples/compare_routing.py grid:2x2 --seeds 2 --scale 0.03 --policies service  # short
"""

import argparse
import re
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from vectwin.tools import api

BASELINE = "advantage"
DROPPED = pl.col("status").cast(pl.String).str.starts_with("dropped")


def kept_run(given, study, city, policy, seed, choices):
    name = re.sub(r"\W+", "-", f"{Path(city).name} {study} {policy} {seed} {given.scale:g}")
    folder = given.out / name
    if (folder / "summary.json").exists() and api.load_run(folder).summary["status"] == "complete":
        return api.load_run(folder)
    shutil.rmtree(folder, ignore_errors=True)
    chosen = {"map": city, "dispatch": policy, "seed": seed}
    return api.run(choices | chosen, out=folder, sumo="libsumo", in_process=True)


def measure(given, city, policy, seed):
    tours_s, cruise_s, start_s, end_s = (given.scale * s for s in (1200, 600, 100, 400))
    usual, unguided = (
        kept_run(given, "fleet", city, name, seed, {"duration": tours_s})
        for name in (policy, BASELINE)
    )
    half = {"duration": cruise_s, "traffic.cruising": 0.5}
    cruising = kept_run(given, "cruising", city, policy, seed, half).summary
    # Until the outage begins, its run is the same as the usual one.
    loads = unguided.rsus.group_by("rsu").agg(pl.col("task_share").mean())
    outage = {"rsu": loads.sort("task_share")["rsu"][-1], "start_s": start_s}
    failing = {"duration": end_s, "events.outages": [outage]}
    failed = kept_run(given, "outage", city, policy, seed, failing)
    missed = [
        len(run.tasks.filter(DROPPED, pl.col("arrival_s").is_between(start_s, end_s - 1)))
        for run in (usual, failed)
    ]
    return {
        "Missed per trip": usual.summary["trips"]["missed_per_trip"],
        "Trip time": usual.summary["trips"]["mean_s"],
        "Drop rate": usual.summary["tasks"]["drop_rate"],
        "Profit": usual.summary["dispatch"]["total_profit"],
        "Cruising: drop rate": cruising["tasks"]["drop_rate"],
        "Cruising: profit": cruising["dispatch"]["total_profit"],
        "Outage: extra misses": missed[1] - missed[0],
    }


def row(title, percents):
    """`percents` is [sample, measure]."""
    cells = ("{:+.1f} ± {:.1f}".format(*api.mean_and_margin(column)) for column in percents.T)
    print(f"| {title} |", " | ".join(cells).replace("+nan ± nan", "n/a"), "|")


def main(given):
    names, seeds = (BASELINE, *given.policies), range(1, given.seeds + 1)
    results = [
        [[measure(given, city, name, seed) for name in names] for city in given.maps]
        for seed in seeds
    ]
    titles = list(results[0][0][0])
    values = np.array([[[list(m.values()) for m in by] for by in maps] for maps in results], float)
    print("| Change, % |", " | ".join(titles), "|\n" + "|---" * (1 + len(titles)) + "|")
    for theirs, ours in combinations(range(len(names)), 2):
        base = values[:, :, theirs]
        percents = 100 * (values[:, :, ours] - base) / base.mean(axis=0)
        for number, city in enumerate(given.maps):
            row(f"`{names[ours]}` over `{names[theirs]}`, {Path(city).name}", percents[:, number])
        row(f"`{names[ours]}` over `{names[theirs]}`, all maps", percents.reshape(-1, len(titles)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--policies", nargs="+", default=("service", "marddpg"))
    parser.add_argument("--seeds", type=int, default=5, help="seeds 1 to this are run")
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on every duration")
    parser.add_argument("--out", type=Path, default=Path("runs/routing"))
    main(parser.parse_args())
