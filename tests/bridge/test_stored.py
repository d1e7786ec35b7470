"""What an earlier release stored must still open. These files are never made again.

run-1 is from release 0.1, with both learners, leases, a reroute, a road closure and an outage.
"""

import json
import shutil
from pathlib import Path

import pytest

from vectwin.tools import api
from vectwin.tools.api.choices import RunRequest
from vectwin.tools.report.writing import write_report
from vectwin.tools.runs.config_files import read_config
from vectwin.tools.sweep.store import flattened
from vectwin.twin.settings.parsing import as_choices, checked, read_toml

RUNS = sorted((Path(__file__).parent / "stored").glob("run-*"))
pytestmark = pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)


def test_a_stored_run_loads_whole(run):
    result = api.load_run(run)
    summary, stored = result.summary, checked(read_toml(run / "config.toml"))

    assert as_choices(result.settings).items() >= stored.items()
    assert (result.settings.tasks.early_drop, result.settings.radio.uplink_efficiency) == (
        False,
        0.6,
    )
    assert len(result.tasks) == summary["tasks"]["generated"] > 0
    assert len(result.tasks.filter(status="completed")) == summary["tasks"]["completed"]
    assert len(result.jobs) == summary["dispatch"]["jobs"] > 0
    assert len(result.reroutes.filter("accepted")) == summary["dispatch"]["reroutes"] > 0
    assert len(result.slots) == summary["slots"] == len(result.rsus) / len(result.sites)
    assert result.rsus["down"].any()
    assert result.tracks["vehicle"].n_unique() >= result.settings.vehicles
    assert "duration_s" in result.trips.columns


def test_a_stored_runs_report_has_its_figures(run, tmp_path):
    written = write_report(run, out=tmp_path)
    drawn = {Path(figure).stem for figure in written["figures"]}
    assert drawn >= {"completion", "delays", "drops", "fairness", "rsu-load", "jobs", "profit"}

    stored = dict(flattened(api.load_run(run).summary))
    for table in ("tasks", "delays", "fairness", "dispatch", "traffic"):
        keys, values = (tmp_path / f"tables/{table}.csv").read_text().split()
        assert [stored[key] for key in keys.split(",")] == json.loads(f"[{values}]")


@pytest.mark.usefixtures("short_survey")
def test_a_stored_runs_settings_run_again(run):
    with pytest.warns(UserWarning, match="another model, so the result will differ"):
        again, stored = api.run(run / "config.toml"), api.load_run(run)
    assert (again.summary["status"], len(again.slots)) == ("complete", stored.summary["slots"])
    assert again.settings == stored.settings
    assert again.sites["x", "y"].equals(stored.sites["x", "y"])


def test_a_copy_of_its_config_takes_flags_and_a_short_config_gets_todays_model(run, tmp_path):
    copy = shutil.copy(run / "config.toml", tmp_path / "mine.toml")
    settings = RunRequest(copy, {"radio.rate": "shannon"}).scenario.settings
    assert not settings.tasks.early_drop
    copy.write_text("[tasks]\nrate_per_s = 2\n[radio]\nrate = 'attenuated'\n[rsu]\ncpu_ghz = 9\n")
    assert read_config(copy).keys() == {"tasks.rate_per_s", "radio.rate", "rsu.cpu_ghz"}


def test_a_stored_run_replays_as_a_trace(run):
    stored = api.load_run(run)
    traffic = {"traffic.trace": run, "events.closures": [], "dispatch": "none", "duration": 20}
    replayed = api.run(run / "config.toml", offload="greedy", in_process=True, **traffic)

    places = ["slot", "vehicle", "x", "y", "speed_mps"]
    assert len(replayed.tracks) > 100
    assert replayed.tracks[places].equals(stored.tracks[places].head(len(replayed.tracks)))
