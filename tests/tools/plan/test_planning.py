"""Whole plans on a short road, checked with runs of the real SUMO."""

import json
import re

import polars as pl
import pytest

from vectwin.tools import api
from vectwin.tools.plan.trials import Trials

pytestmark = pytest.mark.usefixtures("kept_worker")

RUN = {"map": "road:1200", "vehicles": 8, "duration": 12, "offload": "greedy"}
RUN |= {"traffic.warm_up_s": 20, "slot_s": 0.25}
QUICK = {"seeds": 3, "workers": 1, "cpu": [40]}
CANDIDATES = (
    "name;x;y;owner;built;cost\n"
    "Old;150;10;<b>city</b>;yes;\n"
    "=A1;350;10;power;;9000\n"
    "B;600;10;power;;9000\n"
    "Dear;610;10;rail;;900000\n"
    "C;1000;10;rail;;9000\n"
)


def flags(choices):
    return [part for key, value in choices.items() for part in ("--set", f"{key}={value}")]


def rerun(folder, seed, **changes):
    result = api.run(folder / "config.toml", seed=seed, sumo="libsumo", in_process=True, **changes)
    return result.summary


def test_a_plan_survives_any_failure_and_its_config_gives_its_figures(call, tmp_path, monkeypatch):
    (tmp_path / "poles.csv").write_text(CANDIDATES)
    command = ["plan", "--target", "72%", "--survive", 1, "--candidates", "poles.csv"]
    command += ["--cpu", 40, "--seeds", 3, "--workers", 1, *flags(RUN), "--out", "p", "--json"]
    loads, load = [], Trials._load

    def interrupting(self, key):
        loads.append(load(self, key))
        if len(loads) == 15:
            raise KeyboardInterrupt
        return loads[-1]

    monkeypatch.setattr(Trials, "_load", interrupting)
    assert call(*command).returncode == 130
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.glob("p/.trials/*.json")}
    done = call(*command)
    assert done.returncode == 0, done.stderr
    assert stored
    assert stored == {path: path.stat().st_mtime_ns for path in stored}
    plan, out = json.loads(done.stdout), (tmp_path / "p").rename(tmp_path / "moved")

    sites = pl.read_csv(out / "sites.csv")
    assert plan["met"]
    assert plan["bottleneck"] is None
    assert sites.row(0, named=True)["owner"] == "<b>city</b>"
    assert "Dear" not in sites["name"]
    assert plan["cost"] == sites["plan_cost"].sum() == (plan["count"] - 1) * (9000 + 40 * 100)
    features = json.loads((out / "sites.geojson").read_text())["features"]
    assert [each["properties"]["owner"] for each in features] == sites["owner"].to_list()
    assert len(re.findall("<img", (out / "index.html").read_text())) == 3

    worst = plan["failures"][0]
    assert len(plan["failures"]) == plan["count"]
    assert worst["ci95"][0] >= 0.72
    for figures, changes in ((plan, {}), (worst, {"events.outages": [{"rsu": worst["rsu"]}]})):
        rates = [rerun(out, seed, **changes)["tasks"]["completion_rate"] for seed in plan["seeds"]]
        mean, margin = api.mean_and_margin(rates)
        assert figures["completion_rate"] == pytest.approx(mean)
        assert figures["ci95"] == pytest.approx([mean - margin, mean + margin])


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.setattr("vectwin.tools.plan.report.write_page", lambda *_: None)
    return lambda **more: api.plan(**RUN | QUICK | {"out": tmp_path / "p"} | more)


@pytest.mark.parametrize(
    ("bottleneck", "changes"),
    [
        ("coverage", {"candidates": "x,y\n0,10\n"}),
        ("uplink", {"radio.band_mhz": 1}),
        ("cpu", {"cpu": [1]}),
        ("vehicles", {"offload": "local"}),
    ],
)
def test_a_target_out_of_reach_names_what_limits_it(plan, tmp_path, bottleneck, changes):
    (tmp_path / "few.csv").write_text(changes.get("candidates", "x,y\n300,10\n900,10\n"))
    found = plan(target=0.95, **changes | {"candidates": tmp_path / "few.csv"})
    assert (found["met"], found["bottleneck"]) == (False, bottleneck)
    assert found["completion_rate"] < 0.95


def test_a_target_for_each_class_protects_a_rare_one(plan, tmp_path):
    light = {"name": "light", "rate_per_s": 6, "min_mbit": 0.1, "max_mbit": 0.1}
    heavy = {"name": "heavy", "rate_per_s": 1, "min_mbit": 1, "max_mbit": 1, "cycles_per_bit": 5000}
    classes = {"tasks.classes": [light, heavy], "target": 0.7}
    overall = plan(**classes)
    assert (overall["met"], overall["count"], overall["cost"]) == (True, 0, 0)
    assert api.make_settings(tmp_path / "p/config.toml").rsus == 0
    each = plan(**classes, each_class=True)
    assert each["met"]
    assert each["classes"]["heavy"]["ci95"][0] >= 0.7


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--target 95", "below 1, such as 0.95"),
        ("--target most", "must be a share"),
        ("--target video=0.9", "unknown class 'video'"),
        ("--target 0.9 --survive 2", "0 or 1"),
        ("--target 0.9 --cpu 40,big", "--cpu must be GHz"),
        ("--target 0.9 --cpu 0", "cpu_ghz"),
        ("--target 0.9 --site-cost nan", "the cost of a site"),
        ("--target 0.9 --seeds 1", "from 3 to 200"),
        ("--target 0.9 --set rsus=8", "a plan places the RSUs"),
        ("--target 0.9 --set v2v.parked=5", "would have no effect"),
        ("--target 0.9 --candidates absent.csv", "cannot read absent.csv"),
    ],
)
def test_a_bad_question_is_refused_before_any_work(call, tmp_path, words, cause):
    done = call("plan", "--map", "road:1200", "--out", "p", *words.split())
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "p").exists()


def test_a_folder_with_other_files_is_left_alone(plan, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(api.InputError, match="is not a plan"):
        plan(target=0.9, out=tmp_path)
