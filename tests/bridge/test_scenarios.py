import shutil
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.tools.runs.run import run_scenario

SAMPLE = Path(__file__).parents[1] / "sumo_scenarios/samples/crossing"


@pytest.mark.parametrize("sumo", ["process", "traci", "libsumo"])
def test_a_scenario_drives_the_trips_of_plain_sumo_to_its_end(tmp_path, sumo):
    config = shutil.copytree(SAMPLE, tmp_path / "scenario") / "crossing.sumocfg"
    shutil.copy(open_map("grid:2x2").net, config.parent / "grid.net.xml")
    choices = {"map": str(config), "seed": 5, "rsus": 1, "sumo": sumo, "in_process": True}
    choices |= {
        "offload": "greedy",
        "dispatch": "none",
        "traffic.warm_up_s": 0.0,
        "duration": 999.0,
    }
    summary = run_scenario(build_scenario(choices), claim(tmp_path / "run", ""))
    assert summary["status"] == "complete"
    assert "the traffic ended after 2996 of 9990 slots" in summary["warnings"]

    run_program(
        "sumo", ["-c", config.name, "--seed", "5", "--tripinfo-output", "t.xml"], config.parent
    )
    trips = ElementTree.parse(config.parent / "t.xml").iter("tripinfo")
    theirs = {trip.get("id"): float(trip.get("duration")) for trip in trips}
    assert len(theirs) > 40
    assert dict(pl.read_parquet(tmp_path / "run/trips")["vehicle", "duration_s"].rows()) == theirs


@pytest.mark.usefixtures("short_survey")
def test_a_scenarios_cars_are_steered_and_its_buses_are_not(tmp_path):
    grid = open_map("grid:5x5")
    roads = grid.roads
    ends = min(roads.ids), max(roads.ids)
    flows = "".join(
        f'<flow id="{kind}" type="{kind}" end="200" period="4" from="{ends[0]}" to="{ends[1]}"/>'
        for kind in ("car", "bus")
    )
    types = '<vType id="car"/><vType id="bus" vClass="bus"/>'
    (tmp_path / "r.xml").write_text(f"<routes>{types}{flows}</routes>")
    shutil.copy(grid.net, tmp_path / "n.net.xml")
    files = '<net-file value="n.net.xml"/><route-files value="r.xml"/><end value="200"/>'
    (tmp_path / "s.sumocfg").write_text(f"<configuration>{files}</configuration>")
    choices = {"map": str(tmp_path / "s.sumocfg"), "offload": "local", "dispatch": "random"}
    choices |= {"jobs.interval_s": 5.0, "jobs.detour_budget": 1.0, "rsu.radius_m": 60.0}
    choices |= {"traffic.warm_up_s": 10.0, "rsus": 20, "sumo": "libsumo", "in_process": True}
    run_scenario(build_scenario(choices), claim(tmp_path / "run", ""))
    reroutes = pl.read_parquet(tmp_path / "run/reroutes")
    assert reroutes["accepted"].sum() > 0
    assert reroutes["vehicle"].str.starts_with("car").all()
    assert pl.read_parquet(tmp_path / "run/jobs")["vehicle"].str.starts_with("bus").any()
