"""Compare planned RSU sites with evenly spaced, random and disc-packed ones, in real runs.

    python examples/compare_placements.py helsinki kotka my_town.osm.pbf --rsus 8 --seeds 5
    python examples/compare_placements.py helsinki --seeds 1 --duration 5   # short

Prints a Markdown table of the share of vehicle-slots covered. Every placement chooses among the
same places, and meets the same traffic and the same shadowing draws.

To give the baselines exactly the places and the traffic that the planner sees, this imports three
internal names from `sumo_scenarios`, which may change. Comparing site files of your own takes only
`api.run` with `rsu.sites`, as in `coverages`.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from vectwin.sumo_scenarios.rsus.placement import candidate_places
from vectwin.sumo_scenarios.rsus.traffic_density import traffic_points
from vectwin.sumo_scenarios.scenario import Scenario, build_scenario
from vectwin.tools import api

RUN = {"offload": "local", "dispatch": "none", "sumo": "libsumo", "in_process": True}
NO_TASKS = {"tasks.rate_per_s": 0.0}  # which coverage does not depend on


def allowed_places(scenario: Scenario) -> np.ndarray:
    return candidate_places(scenario.map, scenario.settings.rsu.radius_m, len(scenario.sites))


def busy_places(scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
    """Those places, and points along the roads, that have traffic: no RSU is to be wasted."""
    places = allowed_places(scenario)
    traffic = cKDTree(traffic_points(scenario.map, scenario.settings)[0])
    roads = scenario.map.roads.sample(spacing_m=10)[0]
    return places[traffic.query(places)[0] < 30], roads[traffic.query(roads)[0] < 30]


def evenly_spaced(scenario: Scenario, rng: np.random.Generator) -> np.ndarray:
    """The places nearest to the k-means centres of the roads."""
    places, roads = busy_places(scenario)
    centres, _ = kmeans(roads, len(scenario.sites), rng=rng)
    return places[linear_sum_assignment(cdist(centres, places))[1]]


def at_random(scenario: Scenario, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(busy_places(scenario)[0], len(scenario.sites), replace=False)


def disc_packed(scenario: Scenario, _: np.random.Generator) -> np.ndarray:
    """Greedy discs over the traffic. Once all of it is in range, they cover it a second time."""
    places = allowed_places(scenario)
    points, weights = traffic_points(scenario.map, scenario.settings)
    discs = cKDTree(points).query_ball_point(places, scenario.settings.rsu.radius_m)
    chosen: list[int] = []
    for _site in scenario.sites:
        worth = np.array([weights[disc].sum() for disc in discs])
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        weights[discs[chosen[-1]]] *= 1e-6
    return places[chosen]


BASELINES: dict[str, Callable[[Scenario, np.random.Generator], np.ndarray]] = {
    "Evenly spaced": evenly_spaced,
    "Random": at_random,
    "Disc-packed": disc_packed,
}


def coverages(map_name: str, rsus: int, seed: int, duration_s: float) -> list[float]:
    """Of the planned sites, then of each baseline's."""
    choices = RUN | NO_TASKS | {"map": map_name, "rsus": rsus, "seed": seed, "duration": duration_s}
    planned = api.run(choices, record={"track_every_s": 0.1})  # every slot, for an exact replay
    scenario, shares = build_scenario(choices), [planned.summary["coverage"]]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sites.csv")
        for place in BASELINES.values():
            points = place(scenario, np.random.default_rng(seed))
            np.savetxt(file, points, delimiter=",", header="x,y", comments="")
            result = api.run(choices, traffic={"trace": planned.folder}, rsu={"sites": file})
            shares.append(result.summary["coverage"])
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("maps", nargs="+", help="bundled maps, map folders or files to import")
    parser.add_argument("--rsus", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=5, help="seeds 1 to this are run")
    parser.add_argument("--duration", type=float, default=300, help="seconds of each run")
    given = parser.parse_args()
    print("| Map | Planned |", " | ".join(BASELINES), "| Seeds won |")
    print("|---" * (len(BASELINES) + 3) + "|")
    for name in given.maps:
        seeds = range(1, given.seeds + 1)
        table = 100 * np.array([coverages(name, given.rsus, s, given.duration) for s in seeds])
        cells = [f"{column.mean():.1f} ± {column.std():.1f}" for column in table.T]
        won = np.sum(table[:, 0] > table[:, 1:].max(axis=1))
        print(f"| {Path(name).name} |", " | ".join(cells), f"| {won} of {len(table)} |", flush=True)


if __name__ == "__main__":
    main()
