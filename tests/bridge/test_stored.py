"""What an earlier release stored must still open. These files are never made again."""

import json
from pathlib import Path

import pytest

RUNS = sorted((Path(__file__).parent / "stored").glob("run-*"))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_stored_runs_settings_and_tracks_replay(command, run):
    done = command("run", run / "config.toml", "--set", f"traffic.trace={run}", "--json")
    replayed, stored = json.loads(done.stdout), json.loads((run / "summary.json").read_text())
    for key in ("status", "slots", "mean_vehicles", "mean_speed_mps"):
        assert replayed[key] == stored[key]
