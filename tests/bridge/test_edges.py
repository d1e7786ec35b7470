"""Runs at the edge of what makes sense still add up, and write plain JSON."""

import json
import math

import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.bridge.traffic import sumo
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import checked

SHORT = {"sumo": "libsumo", "in_process": True, "duration": 12, "traffic.warm_up_s": 5}


def leaves(value):
    if not isinstance(value, dict | list):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [leaf for item in items for leaf in leaves(item)]


@pytest.fixture
def run(tmp_path, short_survey):
    """With the default policies, which have the most to divide by, after a short survey."""

    def summary_of(choices):
        summary = run_scenario(
            build_scenario(checked(SHORT | choices)), claim(tmp_path / "run", "")
        )
        assert summary["status"] == "complete", summary["cause"]
        assert all(math.isfinite(leaf) for leaf in leaves(summary) if isinstance(leaf, float))
        assert json.loads((tmp_path / "run/summary.json").read_text()) == summary
        tasks = summary["tasks"]
        assert tasks["generated"] == tasks["completed"] + tasks["dropped"] + tasks["in_flight"]
        assert tasks["generated"] == len(pl.read_parquet(tmp_path / "run/tasks"))
        assert tasks["dropped"] == sum(tasks["drops"].values())
        return summary

    return summary_of


@pytest.mark.parametrize("choices", [{"vehicles": 0}, {"traffic.penetration": 0}])
def test_no_vehicles(run, choices):
    summary = run(choices | {"imperfect.observation_age_s": 0.2})
    assert summary["slots"] == 120
    assert (summary["mean_vehicles"], summary["coverage"]) == (0, None)
    assert not any(leaves(summary["tasks"]) + leaves(summary["dispatch"]))


@pytest.mark.parametrize(
    "choices",
    [
        {"rsus": 0, "imperfect": {"observation_age_s": 0.2, "observation_noise": 1}},
        {"events.outages": [{"rsu": rsu} for rsu in range(8)]},
    ],
    ids=["none", "all down"],
)
def test_without_rsus_everything_runs_locally(run, helsinki, choices):
    summary, local = run(choices), helsinki.changed(checked(SHORT | {"offload": "local"}))
    assert (summary["coverage"], summary["tasks"]["covered_completion_rate"]) == (0, None)
    assert summary["dispatch"]["matched"] == 0 < summary["dispatch"]["jobs"]
    for figure in ("completed", "offloaded", "energy_j", "mean_delay_s"):
        assert summary["tasks"][figure] == run_scenario(local)["tasks"][figure]


def test_rsus_in_range_that_nobody_can_hear(run):
    summary = run({"radio.noise_dbm_per_hz": -100, "radio.antenna_gain_db": -30, "offload": "full"})
    assert summary["coverage"] == summary["dispatch"]["matched"] == 0
    assert summary["tasks"]["drops"]["coverage"] > 0.8 * summary["tasks"]["offloaded"] > 0


def test_one_rsu(run, tmp_path):
    summary = run({"rsus": 1})
    assert 0 < summary["coverage"] < 1
    assert set(pl.read_parquet(tmp_path / "run/tasks")["rsu"].drop_nulls()) == {0}


def test_total_gridlock_is_warned_of(run, monkeypatch):
    monkeypatch.setattr(sumo, "VEHICLE_TYPES", '<vType id="car" maxSpeed="0.001"/>')
    summary = run({})
    assert summary["mean_speed_mps"] == 0 < summary["tasks"]["completed"]
    assert "gridlock" in summary["warnings"][0]


def test_a_single_slot_in_which_no_task_ends(run):
    tasks = run({"duration": 0.1, "tasks.cycles_per_bit": 1e5, "tasks.early_drop": False})["tasks"]
    assert tasks["in_flight"] == tasks["generated"] > 0
    assert tasks["completion_rate"] is tasks["mean_delay_s"] is tasks["mean_reward"] is None
