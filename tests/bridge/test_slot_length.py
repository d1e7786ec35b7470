"""Whole runs with other slots than the default."""

import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs import run
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.runs.traces import cached_trace
from vectwin.twin.settings.parsing import checked

SOURCES = (("process", False), ("traci", True), ("libsumo", True))


@pytest.mark.parametrize(("slot_s", "duration"), [(0.1 / 7, 21.0), (0.95, 60.0)])
def test_one_fingerprint_on_every_connection(helsinki, monkeypatch, tmp_path, slot_s, duration):
    monkeypatch.setattr(run, "fit_value_tables", lambda _: b"")
    jobs = {"dispatch": "cover", "jobs.interval_s": 60.0, "jobs.detour_cost_per_s": 0.01}
    timing = {"slot_s": slot_s, "duration": duration, "traffic.step_s": 0.25}
    summaries = [
        run_scenario(
            helsinki.changed(jobs | timing | {"sumo": sumo, "in_process": in_process}),
            claim(tmp_path / sumo, ""),
        )
        for sumo, in_process in SOURCES
    ]

    assert summaries[0]["dispatch"]["reroutes"] > 0
    assert len({summary["fingerprint"] for summary in summaries}) == 1
    rounds_s = pl.read_parquet(tmp_path / "libsumo/jobs")["slot"].unique().sort() * slot_s
    assert rounds_s.diff().fill_null(rounds_s[0]).to_numpy() == pytest.approx(10, abs=slot_s / 2)


@pytest.mark.parametrize("slot_s", [0.005, 0.1 / 7, 1.0])
def test_a_cached_trace_replays_to_the_live_result(helsinki, slot_s):
    scenario = helsinki.changed({"slot_s": slot_s, "duration": 4.0})
    replay = scenario.changed({"traffic.trace": cached_trace(scenario)})

    assert run_scenario(replay)["fingerprint"] == run_scenario(scenario)["fingerprint"]


def test_a_run_is_replayed_under_another_slot(helsinki):
    fine = helsinki.changed({"slot_s": 0.1 / 7, "duration": 4.0})
    coarse = fine.changed({"slot_s": 0.2})
    replay = coarse.changed({"traffic.trace": cached_trace(fine)})

    assert run_scenario(replay)["fingerprint"] == run_scenario(coarse)["fingerprint"]


def test_a_closure_comes_at_the_same_time_whatever_the_slot(helsinki, tmp_path):
    x, y = helsinki.sites[["x", "y"]][0].tolist()
    closed = checked({"events.closures": {"x": x, "y": y, "radius_m": 200, "start_s": 2}})
    places = []
    for number, choices in enumerate((closed | {"slot_s": 0.02}, closed | {"slot_s": 1.0}, {})):
        run_scenario(helsinki.changed(choices), folder := claim(tmp_path / str(number), ""))
        places.append(pl.read_parquet(folder / "tracks").select("vehicle", "x", "y"))

    assert places[0].equals(places[1])
    assert not places[0].equals(places[2])
