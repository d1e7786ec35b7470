"""Offloading policies on the same traffic and tasks, with paired 95% intervals.

    python examples/compare_offloading.py helsinki rush greedy priced fl-mad3qn
    python examples/compare_offloading.py kotka rush greedy 'ours=runs/ours-*'
    python examples/compare_offloading.py helsinki rush full greedy --seeds 2 --duration 6  # short

NAME=PATTERN takes the mean of several trainings. The last two columns compare the last policy with
each. Drops are of all tasks, and intervals are over the seeds.
"""

import argparse
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from vectwin.tools import api


def measure(choices, groups):
    """[policy, (tasks dropped in %, mean reward, mean delay, energy per task)]"""
    base = choices | {"dispatch": "none", "in_process": True}
    traffic = api.run(base, offload="local", sumo="libsumo", record={"track_every_s": 0.1})

    def figures(policy):
        tasks = api.run(base, offload=policy, traffic={"trace": traffic.folder}).summary["tasks"]
        means = (tasks[f"mean_{name}"] for name in ("reward", "delay_s", "energy_j"))
        return 100 * tasks["drop_rate"], *means

    return [np.mean([figures(policy) for policy in group], axis=0) for group in groups]


def interval(values, form):
    mean, margin = api.mean_and_margin(values)
    return f"{mean:{form}} ± {margin:{form.lstrip('+')}}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map")
    parser.add_argument("preset")
    parser.add_argument("policies", nargs="+")
    parser.add_argument("--seeds", type=int, default=10, help="seeds 1 to this are run")
    parser.add_argument("--duration", type=float, default=300, help="seconds of each run")
    given = parser.parse_args()
    choices = {"map": given.map, "preset": given.preset, "duration": given.duration}
    named = [policy.partition("=") for policy in given.policies]
    groups = [sorted(map(str, Path().glob(found))) if found else [name] for name, _, found in named]
    runs = [(choices | {"seed": seed}, groups) for seed in range(1, given.seeds + 1)]
    with Pool() as pool:
        results = np.array(pool.starmap(measure, runs))
    print("| Policy | Dropped, % | Reward | Delay, s | Energy, J | Fewer drops, % | More reward |")
    print("|---" * 7 + "|")
    for (name, _, _), rows in zip(named, results.transpose(1, 2, 0), strict=True):
        dropped, reward, delay_s, energy_j = rows
        cells = [interval(dropped, ".1f"), interval(reward, ".2f")]
        cells += [f"{delay_s.mean():.2f}", f"{energy_j.mean():.2f}"]
        cells.append(interval(100 * (dropped - results[:, -1, 0]) / dropped.mean(), "+.1f"))
        cells.append(interval(results[:, -1, 1] - reward, "+.3f"))
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
