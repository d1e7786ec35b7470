"""What an earlier release stored must still open. These files are never made again."""

import json
from pathlib import Path

import pytest

from vectwin.tools import api
from vectwin.tools.report.writing import write_report

RUNS = sorted((Path(__file__).parent / "stored").glob("run-*"))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_stored_runs_settings_and_tracks_replay(command, run):
    done = command("run", run / "config.toml", "--set", f"traffic.trace={run}", "--json")
    replayed, stored = json.loads(done.stdout), json.loads((run / "summary.json").read_text())
    for key in ("status", "slots", "mean_vehicles", "mean_speed_mps"):
        assert replayed[key] == stored[key]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_stored_run_loads_and_is_viewed(command, run, tmp_path):
    result = api.load_run(run)
    assert len(result.tasks) == result.summary["tasks"]["generated"] > 0
    assert command("view", run, "--export", "run.html").returncode == 0
    assert write_report(run, out=tmp_path / "report")["figures"]
