"""A real run's report. Its figures come from the tables, and must agree with the summary."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.report.writing import write_report
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError

pytestmark = pytest.mark.usefixtures("drawn")


@pytest.fixture(scope="module")
def original(helsinki, tmp_path_factory):
    folder = claim(tmp_path_factory.mktemp("run"), "")
    jobs = {"dispatch": "distance", "jobs.interval_s": 20.0, "duration": 50.0}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vectwin.tools.runs.run.fit_value_tables", lambda scenario: b"")
        run_scenario(helsinki.changed(jobs), folder)
    return folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "[a] run*")


def test_times_follow_the_runs_own_slot(helsinki, tmp_path, drawn):
    run_scenario(helsinki.changed({"slot_s": 0.25}), claim(tmp_path, ""))
    write_report(tmp_path)

    assert drawn["vehicles"][0].lines[0].get_xdata().tolist() == [s + 0.5 for s in range(20)]
    assert "20.0 s" in (tmp_path / "report/index.html").read_text("utf-8")


def test_the_figures_agree_with_the_summary(run, drawn, read_table):
    summary = json.loads((run / "summary.json").read_text())
    tasks, jobs = summary["tasks"], summary["dispatch"]

    assert "One run is one seed" in write_report(run)["warnings"][-1]

    delay_s, percent = drawn["delays"][0].lines[0].get_data()
    assert percent[-1] == pytest.approx(100 * tasks["completion_rate"])
    median_s = np.interp(percent[-1] / 2, percent, delay_s)
    assert median_s == pytest.approx(tasks["delay_percentiles_s"]["p50"], abs=0.005)
    vehicles = sum(bar.get_height() for bar in drawn["fairness"][0].patches)
    assert vehicles == summary["fairness"]["vehicles"]
    loads = [float(row["task_share"]) for row in read_table(run, "rsus")]
    assert max(loads) == pytest.approx(summary["rsu_load"]["max"])
    revenue, cost = (line.get_ydata()[-1] for line in drawn["profit"][0].lines)
    assert revenue - cost == pytest.approx(jobs["total_profit"])
    assert sum(bar.get_width() for bar in drawn["jobs"][0].patches) == jobs["jobs"] > 0


def test_a_run_without_tables_is_drawn_from_its_summary(run, drawn):
    for table in run.glob("*/"):
        shutil.rmtree(table)

    assert "kept no tables" in write_report(run)["warnings"][-1]
    assert set(drawn) == {"delays", "drops"}


def test_a_killed_run_is_drawn_from_its_tables(run, drawn):
    (run / "summary.json").unlink()

    assert "was killed" in write_report(run)["warnings"][0]
    assert {"delays", "fairness", "rsu-load", "profit"} <= set(drawn)


def test_a_failed_run_names_its_cause(run):
    summary = json.loads((run / "summary.json").read_text())
    (run / "summary.json").write_text(
        json.dumps(summary | {"status": "failed", "cause": "no SUMO"})
    )

    assert "no SUMO" in Path(write_report(run)["page"]).read_text()


def test_a_damaged_table_is_refused(run):
    next(run.glob("tasks/*")).write_bytes(b"torn")

    with pytest.raises(InputError, match="is damaged"):
        write_report(run)


@pytest.mark.parametrize("empty", ["vehicles", "rsus"])
def test_an_empty_world(helsinki, tmp_path, read_table, empty):
    run_scenario(helsinki.changed({empty: 0, "duration": 10.0}), claim(tmp_path, ""))
    write_report(tmp_path)

    assert (read_table(tmp_path, "tasks")[0]["tasks.mean_delay_s"] == "") == (empty == "vehicles")


def test_a_run_that_ends_with_most_tasks_in_flight_gets_no_rates(
    helsinki, tmp_path, drawn, read_table
):
    patient = {"offload": "local", "tasks.deadline_s": 30.0, "duration": 10.0}
    run_scenario(helsinki.changed(patient), claim(tmp_path, ""))

    assert "still in flight" in write_report(tmp_path)["warnings"][0]
    assert drawn.keys().isdisjoint(["completion", "delays", "drops", "fairness"])
    for table in ("tasks", "delays", "drops", "fairness"):
        assert not any(any(row.values()) for row in read_table(tmp_path, table))
