"""Inputs of any size, for the cases that need files."""

from itertools import product
from pathlib import Path

import numpy as np
import osmium
import tomli_w
from osmium.osm.mutable import Node, Way

from vectwin.bridge.recording.run_folder import write_json
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.tools.sweep import store
from vectwin.twin.settings.parsing import anchored

_BLOCK_DEGREES = 0.001


def sweep_file(folder: Path, map_name: str, seeds: int, seconds: int) -> Path:
    """Each run has a seed of its own, so that none is spared its SUMO by a shared trace."""
    base = anchored({"map": map_name, "duration": seconds}, Path.cwd())
    (folder / "sweep.toml").write_text(
        tomli_w.dumps({"base": base, "grid": {"seed": f"1..{seeds}"}})
    )
    return folder / "sweep.toml"


def large_sweep(small: Path, folder: Path, runs: int) -> Path:
    """Five policies by four loads by many seeds, whose runs are those of `small` in turn."""
    keys, entries = [entry.run for entry in store.read_plan(small).runs], []
    (folder / store.RUNS).mkdir(parents=True)
    for number, (policy, load, seed) in enumerate(product("abcde", range(1, 5), range(runs // 20))):
        entries.append(store.Entry(f"{number:x}", [policy, load, seed]))
        (folder / store.RUNS / f"{number:x}").symlink_to(small / store.RUNS / keys[number % 3])
    axes = ["offload", "tasks.rate_per_s", "seed"]
    write_json(folder / store.PLAN, store.Plan(store.FORMAT, axes, entries))
    return folder


def candidates_file(folder: Path, map_name: str, count: int) -> Path:
    """Poles at random places along the roads."""
    roadside = open_map(map_name).roads.sample(spacing_m=2.0)[0]
    poles = np.random.default_rng(0).choice(roadside, count, replace=count > len(roadside))
    path = folder / f"{count}-poles.csv"
    np.savetxt(path, poles, "%.2f", ",", header="x,y", comments="")
    return path


def town(folder: Path, blocks: int) -> Path:
    """An OSM export of square blocks of about 110 m, each with a building."""
    nodes: dict[tuple[float, float], int] = {}

    def path(points: list[tuple[float, float]]) -> list[int]:
        return [nodes.setdefault(point, len(nodes) + 1) for point in points]

    lines, street = range(blocks + 1), {"highway": "residential"}
    ways = [(path([(i, j) for j in lines]), street) for i in lines]
    ways += [(path([(i, j) for i in lines]), street) for j in lines]
    outline = ((0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8), (0.2, 0.2))
    for i, j in product(range(blocks), repeat=2):
        ways.append((path([(i + x, j + y) for x, y in outline]), {"building": "yes"}))
    with osmium.SimpleWriter(folder / "town.osm") as writer:
        for (x, y), number in nodes.items():
            writer.add(Node(id=number, location=(10 + x * _BLOCK_DEGREES, 1 + y * _BLOCK_DEGREES)))
        for number, (members, tags) in enumerate(ways, 1):
            writer.add(Way(id=number, nodes=members, tags=tags))
    return folder / "town.osm"
