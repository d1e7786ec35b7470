"""Maps that an earlier release imported from the samples must still open and run."""

from pathlib import Path

import pytest

from vectwin.sumo_scenarios.stage import set_stage
from vectwin.tools.run import run_stage

STORED = Path(__file__).parent / "stored"
QUICK = {"offload": "greedy", "dispatch": "none", "in_process": True, "rsus": 2, "duration": 5.0}


@pytest.mark.parametrize(
    ("name", "demand", "buildings"), [("map-1-osm", "fleet", 2), ("map-1-scenario", "scenario", 1)]
)
def test_a_stored_map_runs(name, demand, buildings):
    stage = set_stage(QUICK | {"map": str(STORED / name)})
    assert (stage.settings.traffic.demand, len(stage.map.buildings)) == (demand, buildings)
    assert run_stage(stage)["tasks"]["offloaded"] > 0
