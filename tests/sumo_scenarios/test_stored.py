"""Maps that an earlier release imported from the samples must still open and run."""

import json
from pathlib import Path

import msgspec
import pytest
import sumolib

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs.run import run_scenario

STORED = Path(__file__).parent / "stored"
QUICK = {"offload": "greedy", "dispatch": "none", "in_process": True, "rsus": 2, "duration": 5.0}


@pytest.mark.parametrize(
    ("name", "demand", "buildings"), [("map-1-osm", "fleet", 2), ("map-1-scenario", "scenario", 1)]
)
def test_a_stored_map_runs(name, demand, buildings):
    scenario = build_scenario(QUICK | {"map": str(STORED / name)})
    assert (scenario.settings.traffic.demand, len(scenario.map.buildings)) == (demand, buildings)
    assert run_scenario(scenario)["tasks"]["offloaded"] > 0


@pytest.mark.parametrize("folder", sorted(STORED.glob("map-*")), ids=lambda folder: folder.name)
def test_a_stored_map_opens_whole(folder):
    city = open_map(str(folder))
    stored, read = (folder / "map.json").read_bytes(), msgspec.json.encode(city.info)
    assert json.loads(stored).items() <= json.loads(read).items()
    assert {*city.files, folder / "map.json"} == set(folder.iterdir())
    assert city.roads.ids == [
        edge.getID() for edge in sumolib.net.readNet(str(city.net)).getEdges()
    ]
