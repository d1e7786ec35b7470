"""Check `vectwin plan` on fresh seeds, and compare its cost with that of a plain search.

    python examples/compare_planners.py helsinki kotka my_town.osm.pbf --duration 100 --out plans
    python examples/compare_planners.py helsinki --candidates few.csv --cpu 20 80 --out small
    python examples/compare_planners.py road:400 --targets 0.6 --vehicles 5 --duration 10 \
        --seeds 3 --cpu 40 --offload greedy --workers 1 --out plans   # short

The rival is the cheapest `--rsus N` with one CPU size for all sites. With `--candidates`, it is the
cheapest of all plans on those few sites. It is chosen on the very seeds that it is scored on, and
needs no margin. It has to complete as much as the plan did there, or else only the target.

To replay cached traffic without recording anything, this imports internal names, which may change.
`api.run(folder / "config.toml", seed=seed)` gives the same figures.
"""

import argparse
from bisect import bisect_left
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean

import polars as pl

from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools import api
from vectwin.tools.plan.defaults import GHZ_COST, SITE_COST
from vectwin.tools.runs.config_files import read_config
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.runs.traces import cached_trace

CLEAR_GAPS = {1: 0.05, 3: 0.015}
"""After so many seeds, a rival this far from its goal needs no more. Seeds pair with the plan's."""
DEAREST = 4
"""No rival may cost more than this many times the plan."""


@cache
def completion_rate(seed: int, **choices: object) -> float:
    scenario = build_scenario(choices | {"seed": seed, "sumo": "libsumo", "in_process": True})
    replayed = scenario.changed({"traffic.trace": cached_trace(scenario)})
    return run_scenario(replayed)["tasks"]["completion_rate"]


def reaches(choices: dict, goal: float, planned: dict[int, float]) -> bool:
    """Whether a rival's mean is at least `goal`. `planned` has the plan's rate by seed."""
    gaps = []
    for seed, rate in planned.items():
        gaps.append(completion_rate(seed, **choices) - rate + fmean(planned.values()) - goal)
        if abs(fmean(gaps)) > CLEAR_GAPS.get(len(gaps), 1):
            break
    return fmean(gaps) >= 0


def cheapest_count(run: dict, sizes: list[float], budget: float, *aim) -> tuple[float, str]:
    """By bisection on the count, for each size of CPU. More RSUs are taken to do no harm."""
    places = len(build_scenario(run | {"rsus": 0}).map.roads.junctions)
    best = budget, "none"
    for ghz in sorted(sizes, key=lambda ghz: abs(ghz - 70)):  # a good size first saves runs
        each = SITE_COST + GHZ_COST * ghz

        def is_enough(count: int, ghz: float = ghz) -> bool:
            return reaches(run | {"rsus": count, "rsu.cpu_ghz": ghz}, *aim)

        most = min(int((best[0] - 1) // each), places)
        if most and (best[1] == "none" or is_enough(most)):
            count = bisect_left(range(most + 1), True, lo=1, key=is_enough)
            best = (count * each, f"{count} x {ghz:g} GHz") if count <= most else best
    return best


def cheapest_of_all(run: dict, sizes: list[float], sites: Path, out: Path, *aim) -> tuple:
    """In the order of their cost, until one is enough."""
    table = pl.read_csv(sites)
    plans = product([0, *sizes], repeat=len(table))
    costs = {plan: sum(SITE_COST + GHZ_COST * ghz for ghz in plan if ghz) for plan in plans}
    for plan in sorted(filter(any, costs), key=costs.get):
        path = out / f"rival-{'-'.join(f'{ghz:g}' for ghz in plan)}.csv"
        chosen = table.with_columns(cpu_ghz=pl.Series(plan, dtype=pl.Float64))
        chosen.filter(pl.col("cpu_ghz") > 0).write_csv(path)
        if reaches(run | {"rsu.sites": str(path)}, *aim):
            return costs[plan], " + ".join(f"{ghz:g}" for ghz in plan if ghz) + " GHz"
    return 0, "none"


def compare(city: str, target: float, given: argparse.Namespace) -> list[str]:
    out = given.out / f"{Path(city).name.replace(':', '')}-{target:g}"
    run = {"map": city, "duration": given.duration, "offload": given.offload, "dispatch": "none"}
    run |= {"vehicles": given.vehicles} if given.vehicles else {}
    terms = {key: getattr(given, key) for key in ("candidates", "cpu", "seeds", "workers")}
    plan = api.plan(run, target=target, out=out, **terms)
    config = read_config(out / "config.toml")
    rates = {seed: completion_rate(seed, **config) for seed in range(1, given.seeds + 1)}
    fresh, margin = api.mean_and_margin(list(rates.values()))
    promised, high = plan["completion_rate"], plan["ci95"][1]
    cells = [
        Path(city).name,
        f"{target:.0%}" + ("" if plan["met"] else f", not met: {plan['bottleneck']}"),
        f"{plan['count']}, {plan['cost']:,.0f}",
        f"{100 * promised:.1f} ± {100 * (high - promised):.1f}",
        f"{100 * fresh:.1f} ± {100 * margin:.1f}",
    ]
    for goal in (fresh, target):
        if given.candidates:
            cost, rival = cheapest_of_all(run, given.cpu, given.candidates, given.out, goal, rates)
        else:
            budget = DEAREST * max(plan["cost"], SITE_COST)
            cost, rival = cheapest_count(run, given.cpu, budget, goal, rates)
        found = [f"{rival}, {cost:,.0f}", f"{1 - plan['cost'] / (cost or 1):z.0%}"]
        cells += ["none", ""] if rival == "none" else found
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--targets", nargs="+", type=float, default=[0.9, 0.95])
    parser.add_argument("--cpu", nargs="+", type=float, default=[10.0, 20.0, 40.0, 80.0, 160.0])
    parser.add_argument("--candidates", type=Path, help="a CSV file of positions, without costs")
    parser.add_argument("--offload", default="fl-mad3qn")
    parser.add_argument("--duration", type=float, default=300.0)
    parser.add_argument("--vehicles", type=int)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    print(
        "| Map | Target | RSUs, cost | Promised, % | Fresh seeds, % | Rival, same service | Saved "
        "| Rival, bare target | Saved |\n" + "|---" * 9 + "|"
    )
    for city, target in product(given.maps, given.targets):
        print("|", " | ".join(compare(city, target, given)), "|", flush=True)
