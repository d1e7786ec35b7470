"""Which RSU would be missed most? Each in turn is down for the middle third of a run.

python examples/rsu_outages.py --offload priced
python examples/rsu_outages.py --rsus 2 --seeds 2 --duration 6   # short

A run with an outage has the traffic and the tasks of the run without, so their difference is the
outage's doing. Intervals are 95%, over the seeds.
"""

from multiprocessing import Pool

import numpy as np
import typer

from vectwin.tools import api

HEADINGS = ("Further drops, % of tasks", "Coverage lost, % of vehicles", "Tasks lost as it fails")


def measure(choices):
    """[RSU, heading]. Shares are of the outage's own span."""
    settings = api.make_settings(choices, dispatch="none", sumo="libsumo", in_process=True)
    recorded = api.run(settings, record={"track_every_s": 0.1})  # every slot, for an exact replay
    usual, third_s, rows = recorded.summary, settings.duration / 3, []
    for rsu in range(settings.rsus):
        outage = {"rsu": rsu, "start_s": third_s, "end_s": 2 * third_s}
        run = api.run(
            settings, traffic={"trace": recorded.folder}, events={"outages": [outage]}
        ).summary
        dropped = (run["tasks"]["dropped"] - usual["tasks"]["dropped"]) / run["tasks"]["generated"]
        uncovered = usual["coverage"] - run["coverage"]
        rows.append((300 * dropped, 300 * uncovered, run["tasks"]["drops"]["rsu_down"]))
    return rows


def main(
    map: str = "helsinki",
    preset: str = "urban",
    offload: str = "fl-mad3qn",
    rsus: int = 8,
    seeds: int = 10,
    duration: float = 300.0,
):
    base = {"map": map, "preset": preset, "offload": offload, "rsus": rsus, "duration": duration}
    with Pool() as pool:
        results = np.array(pool.map(measure, [base | {"seed": 1 + n} for n in range(seeds)]))
    print("| RSU |", " | ".join(HEADINGS), "|")
    print("|---" * (1 + len(HEADINGS)) + "|")
    for rsu in np.argsort(-results[:, :, 0].mean(axis=0)):
        intervals = (api.mean_and_margin(by_seed) for by_seed in results[:, rsu].T)
        print(f"| {rsu} |", *(f"{mean:.1f} ± {margin:.1f} |" for mean, margin in intervals))


if __name__ == "__main__":
    typer.run(main)
