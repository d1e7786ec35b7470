"""Classes, places and steps in the reports of runs and of sweeps."""

import shutil

import pytest
from scipy import stats

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.report.grid import axis_title
from vectwin.tools.report.writing import write_report
from vectwin.tools.runs.result import Result
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import checked
from vectwin.twin.settings.presets import PRESETS

pytestmark = pytest.mark.usefixtures("drawn")

HOSTILE = "=../<b>^a.*$"


@pytest.fixture(scope="module")
def original(helsinki, tmp_path_factory):
    folder = claim(tmp_path_factory.mktemp("run"), "")
    run_scenario(helsinki.changed(checked(PRESETS["mixed"]) | {"offload": "random"}), folder)
    return folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def bar_lengths(axes):
    """Of each row's stack."""
    return [sum(bar.get_width() for bar in row) for row in zip(*axes.containers, strict=True)]


def test_a_runs_classes_places_and_steps_add_up_to_its_summary(run, drawn, read_table):
    write_report(run)
    result = Result(run)
    tasks, classes, places = (result.summary[key] for key in ("tasks", "classes", "places"))

    by_class = {row["class"]: float(row["mean_energy_j"]) for row in read_table(run, "classes")}
    assert by_class == {name: own["mean_energy_j"] for name, own in classes.items()}
    drop_rates = [100 * own["drop_rate"] for own in classes.values()]
    assert bar_lengths(drawn["class-drops"][0]) == pytest.approx(drop_rates)
    assert bar_lengths(drawn["places"][0]) == pytest.approx([100] * 3)
    (shares,) = read_table(run, "places")
    for place, count in places.items():
        assert float(shares[f"place_shares.{place}"]) == pytest.approx(count / tasks["generated"])
    outcomes = read_table(run, "place-outcomes")
    completed = sum(int(row["tasks"]) * float(row["completion_rate"]) for row in outcomes)
    assert completed == pytest.approx(tasks["completed"])

    steps = read_table(run, "steps")
    assert len(steps) == 9
    assert sum(int(row["dropped"]) for row in steps) == tasks["dropped"]
    energy_j = tasks["mean_energy_j"] * (tasks["completed"] + tasks["dropped"])
    assert sum(bar_lengths(drawn["energy"][0])) == pytest.approx(energy_j, rel=1e-5)
    assert float(read_table(run, "drops")[0]["tasks.drop_rates.lender_queue"]) > 0
    assert "tasks.classes.perception.deadline_s" in (run / "report/index.html").read_text("utf-8")


def test_without_tables_the_summary_still_gives_classes_and_places(run, drawn, read_table):
    for table in run.glob("*/"):
        shutil.rmtree(table)
    write_report(run)

    assert {"class-delays", "class-drops"} <= set(drawn)
    assert read_table(run, "places")


def test_a_plain_run_has_none_of_it(helsinki, tmp_path):
    run_scenario(helsinki.changed({"duration": 5.0}), claim(tmp_path, ""))
    files = write_report(tmp_path)

    names = " ".join(
        path.removeprefix(str(tmp_path)) for path in files["figures"] + files["tables"]
    )
    assert not any(word in names for word in ("class", "place", "steps", "energy"))


def test_a_sweep_has_a_table_for_each_class_and_the_places_shares(make_sweep, read_table, drawn):
    def with_tiers(point, summary):
        rate, cloud = summary["tasks"]["completion_rate"], 10 * point["seed"] * (point["rsus"] == 4)
        own = {"generated": 50, "completion_rate": rate / 2, "mean_delay_s": None}
        classes = {"Maps": own | {"completion_rate": rate}, HOSTILE: own}
        places = {"local": 50, "rsu": 50 - cloud, "cloud": cloud, "vehicle": 0}
        return summary | {"classes": classes, "places": places}

    folder = make_sweep({"rsus": [4, 8], "seed": range(5)}, with_tiers)
    write_report(folder)

    overall = [float(row["tasks.completion_rate"]) for row in read_table(folder, "tasks")]
    key = f"classes.{HOSTILE}.completion_rate"
    assert [2 * float(row[key]) for row in read_table(folder, "class-2-b-a")] == overall
    (gain,) = read_table(folder, "class-1-maps-differences")
    assert float(gain["classes.Maps.completion_rate"]) == pytest.approx(overall[1] - overall[0])
    assert "class-2-b-a-completion-rate" in drawn
    assert "<b>" not in (folder / "report/index.html").read_text("utf-8")

    few, _ = read_table(folder, "places")
    high = stats.ttest_1samp([0, 0.1, 0.2, 0.3, 0.4], 0).confidence_interval().high
    cloud = float(few["place_shares.cloud"]) + float(few["place_shares.cloud.ci95"])
    assert cloud == pytest.approx(high)
    assert "place_shares.vehicle" not in few


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("tasks.classes.map_update.deadline_s", "map_update: deadline (s)"),
        ("tasks.classes.A.rate_per_s", "A: tasks per vehicle (1/s)"),
        ("cloud.rtt_ms", "Cloud RTT (ms)"),
        ("backhaul.rate_mbps", "Backhaul rate (Mbit/s)"),
        ("v2v.range_m", "V2V range (m)"),
    ],
)
def test_an_axis_has_its_unit(key, title):
    assert axis_title(key) == title
