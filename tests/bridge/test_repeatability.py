import json

import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError


@pytest.mark.usefixtures("short_survey")
@pytest.mark.parametrize("step_s", [0.1, 1.0])
def test_one_seed_gives_one_fingerprint_on_every_source_and_transport(helsinki, step_s):
    learners = {"offload": "fl-mad3qn", "dispatch": "marddpg", "traffic.step_s": step_s}
    scenario = helsinki.changed(learners | {"duration": 100.0, "jobs.detour_cost_per_s": 0.05})
    summaries = [
        run_scenario(scenario.changed({"sumo": sumo, "in_process": in_process}))
        for sumo, in_process in (("process", False), ("traci", True), ("libsumo", True))
    ]
    assert summaries[0]["dispatch"]["reroutes"] > 0
    assert summaries[0]["tasks"]["offloaded"] > 0
    for summary in summaries:
        del summary["loop_wall_s"], summary["warm_up_wall_s"], summary["decision_wall_s"]
        assert summary == summaries[0]


@pytest.mark.usefixtures("short_survey")
def test_sources_agree_while_vehicles_come_and_go(helsinki, monkeypatch, tmp_path):
    monkeypatch.setattr("vectwin.sumo_scenarios.traffic.demand.TOUR_S", 1.0)
    scenario = helsinki.changed({"duration": 120.0, "dispatch": "distance"})
    socket = run_scenario(scenario.changed({"sumo": "traci"}), claim(tmp_path, ""))
    assert pl.read_parquet(tmp_path / "tracks")["vehicle"].n_unique() > 55
    assert socket["mean_vehicles"] > 49
    assert socket["tasks"]["drops"]["vehicle_left"] > 0
    assert socket["fingerprint"] == run_scenario(scenario)["fingerprint"]


def test_another_seed_gives_another_fingerprint(helsinki):
    fingerprints = {
        run_scenario(helsinki.changed({"seed": seed}))["fingerprint"] for seed in (1, 2)
    }
    assert len(fingerprints) == 2


def test_rival_policies_meet_the_same_traffic_and_tasks(helsinki, tmp_path):
    met = []
    for policy in ("local", "random", "fl-mad3qn"):
        folder = claim(tmp_path / policy, "")
        run_scenario(helsinki.changed({"offload": policy}), folder)
        tasks = pl.read_parquet(folder / "tasks").sort("task")
        born = tasks.select("slot", "vehicle", "size_bits", "battery", "agent", "covered")
        tracks = pl.read_parquet(folder / "tracks")
        moved = tracks.select(
            "slot", "vehicle", "seat", "x", "y", "speed_mps", "height_m", "covered"
        )
        met.append((born, moved, tasks["action"]))
    for born, tracks, actions in met[1:]:
        assert born.equals(met[0][0])
        assert tracks.equals(met[0][1])
        assert not actions.equals(met[0][2])


def test_a_trace_replays_to_the_live_result(helsinki, tmp_path, monkeypatch):
    monkeypatch.setattr("vectwin.sumo_scenarios.traffic.demand.TOUR_S", 1.0)
    monkeypatch.setattr("vectwin.bridge.recording.parquet.PART_BYTES", 100_000)
    scenario = helsinki.changed({"duration": 90.0})
    recording = scenario.changed({"offload": "local", "record.track_every_s": 0.1})
    run_scenario(recording, claim(tmp_path, ""))
    assert len(list(tmp_path.glob("tracks/*"))) > 20
    live, replayed = (
        run_scenario(scenario),
        run_scenario(scenario.changed({"traffic.trace": str(tmp_path)})),
    )
    for summary in (live, replayed):
        del summary["loop_wall_s"], summary["warm_up_wall_s"], summary["decision_wall_s"]
    assert replayed == live


def test_a_trace_from_a_newer_release_is_refused_by_name(helsinki, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format version 99"):
        run_scenario(helsinki.changed({"traffic.trace": str(tmp_path)}))
