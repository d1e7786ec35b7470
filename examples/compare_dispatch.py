"""Every dispatch policy on the same seeds, with paired 95% intervals.

python examples/compare_dispatch.py table helsinki
python examples/compare_dispatch.py sweep helsinki docs/images/guidance.png

python examples/compare_dispatch.py table helsinki --seeds 2 --duration 11 --background 0  # short
python examples/compare_dispatch.py sweep helsinki a.png --seeds 2 --duration 30 --rsus 8  # short
"""

import argparse
from multiprocessing import Pool

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from vectwin.tools import api

POLICIES = (
    "none",
    "distance",
    "greedy",
    "advantage",
    "random",
    "cover",
    "marddpg-paper",
    "marddpg",
)
# A table's runs are long enough for the first tours to end, so that there are trip times.
DURATION_S = {"table": 1200.0, "sweep": 600.0}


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


def over_seeds(pool, given, choices):
    choices = choices | {"map": given.map, "duration": given.duration or DURATION_S[given.what]}
    runs = [choices | {"seed": seed} for seed in range(1, given.seeds + 1)]
    return pl.DataFrame(pool.map(measure, runs))


def interval(values, sign=""):
    mean, margin = api.mean_and_margin(values.to_list())
    if np.isnan(mean):  # such as the approach, without a match
        return "n/a"
    digits = 0 if abs(mean) >= 100 or margin >= 10 else 1
    return f"{mean:{sign}.{digits}f} ± {margin:.{digits}f}"


def table(pool, given):
    traffic = {"traffic.background": given.background}
    results = {name: over_seeds(pool, given, traffic | {"dispatch": name}) for name in POLICIES}
    columns = results["none"].columns
    print("| Policy |", " | ".join(columns), "| `marddpg`'s lead |")
    print("|---" * (len(columns) + 2) + "|")
    for name, rows in results.items():
        lead = results["marddpg"]["Net profit"] - rows["Net profit"]
        cells = [*(interval(rows[column]) for column in columns), interval(lead, "+")]
        print(f"| `{name}` |", " | ".join(cells), "|")


def sweep(pool, given):
    def profits(name, count):
        return over_seeds(pool, given, {"dispatch": name, "rsus": count})["Net profit"]

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes, base = figure.subplots(), {count: profits("advantage", count) for count in given.rsus}
    styles = {"marddpg": ("#0072b2", "o"), "cover": ("#e69f00", "s")}
    for place, (name, (colour, marker)) in enumerate(styles.items()):
        gains = [100 * (profits(name, n) - base[n]) / base[n].mean() for n in given.rsus]
        print(
            name,
            *(f"{n}: {interval(gain, '+')}%" for n, gain in zip(given.rsus, gains, strict=True)),
        )
        means, margins = zip(*(api.mean_and_margin(gain.to_list()) for gain in gains), strict=True)
        at = np.add(given.rsus, 0.12 * (place - 0.5))
        axes.errorbar(at, means, margins, c=colour, marker=marker, ls="", capsize=3, label=name)
    axes.axhline(0, c="black", lw=0.7)
    axes.set(xlabel="RSUs", ylabel="net profit over advantage, %", xticks=given.rsus)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(given.picture, dpi=150)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=DURATION_S)
    parser.add_argument("map")
    parser.add_argument("picture", nargs="?", default="guidance.png", help="that a sweep draws")
    parser.add_argument("--seeds", type=int, default=10, help="seeds 1 to this are run")
    parser.add_argument("--duration", type=float, help="seconds of each run")
    parser.add_argument("--background", type=int, default=25, help="vehicles, for the table")
    parser.add_argument("--rsus", type=int, nargs="+", default=(4, 6, 8, 12), help="of the sweep")
    arguments = parser.parse_args()
    with Pool() as workers:
        {"table": table, "sweep": sweep}[arguments.what](workers, arguments)
