import json
import os
import tomllib

import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.cli.flags import gather
from vectwin.tools.runs.run import run_scenario, with_policies
from vectwin.twin.settings.parsing import as_choices, checked, to_toml
from vectwin.twin.settings.schema import Settings


def test_the_default_run_and_its_records(command, call, tmp_path):
    for shadow in ("tools.py", "zmq.py"):
        (tmp_path / shadow).write_text("raise SystemExit('the user\\'s own module was imported')")
    done = command("run", "--json", "--out", "a", env=os.environ | {"SUMO_HOME": "/stale"})
    assert (done.returncode, done.stderr) == (0, "")
    summary = json.loads(done.stdout)
    tasks, jobs = summary["tasks"], summary["dispatch"]
    assert (summary["status"], summary["slots"]) == ("complete", 3000)
    assert summary["mean_vehicles"] > 49
    assert min(tasks["offloaded"], jobs["matched"], jobs["reroutes"]) > 0
    assert tasks["generated"] == tasks["completed"] + tasks["dropped"] + tasks["in_flight"]

    table = pl.read_parquet(tmp_path / "a/tasks")
    completed = table.filter(status="completed")
    assert (len(table), len(completed)) == (tasks["generated"], tasks["completed"])
    assert completed["delay_s"].mean() == pytest.approx(tasks["mean_delay_s"])
    assert table["rsu"].is_not_null().sum() == tasks["offloaded"]
    revenue = pl.read_parquet(tmp_path / "a/jobs")["revenue"].sum()
    detour_s = pl.read_parquet(tmp_path / "a/reroutes").filter("accepted")["detour_s"].sum()
    assert jobs["total_profit"] == pytest.approx(revenue - 0.4 * detour_s)
    assert len(pl.read_parquet(tmp_path / "a/rsus")) == 3000 * 8
    assert pl.read_parquet(tmp_path / "a/tracks")["slot"].n_unique() == 300

    again = call("run", "a/config.toml", "--sumo", "libsumo", "--in-process", "--out", "b")
    assert summary["fingerprint"] in again.stdout
    assert call("run", "--out", "a").returncode == 2
    assert json.loads((tmp_path / "a/summary.json").read_text())["tasks"] == tasks


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--vehicle", "5"], "--vehicle"),
        (["--vehicles", "-1"], "vehicles must be a whole number from 0 to 50000"),
        (["--duration", "nan"], "duration must be"),
        (["--map", "helsinky"], "unknown map 'helsinky'; did you mean 'helsinki'?"),
        (["--offload", "gredy"], "did you mean 'greedy'?"),
        (["--preset", "fast"], "urban, rush, paper"),
        (["--set", "rsu.radius=5"], "did you mean 'rsu.radius_m'?"),
        (["--set", "seed"], "KEY=VALUE"),
        (["--rsus", "1999", "--map", "road:200"], "has room for"),
        (["--learn", "--offload", "greedy"], "'greedy' is a heuristic"),
        (["missing.toml"], "missing.toml"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(call, tmp_path, arguments, named):
    done = call("run", *arguments, "--out", "out", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
    assert len(done.stderr.splitlines()) <= 4
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("short_survey")
@pytest.mark.parametrize("empty", ["vehicles", "rsus"])
def test_an_empty_world_has_a_summary_without_invented_rates(call, empty):
    done = call("run", f"--{empty}", 0, "--duration", 25, "--in-process", "--json")
    summary = json.loads(done.stdout)
    assert summary["status"] == "complete"
    assert (summary["tasks"]["completion_rate"] is None) == (empty == "vehicles")
    assert summary["tasks"]["covered_completion_rate"] is None
    assert summary["tasks"]["offloaded"] == summary["dispatch"]["matched"] == 0
    assert (summary["tasks"]["generated"] == 0) == (empty == "vehicles")


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["numpy", "torch"])
def test_learning_goes_on_during_a_run(helsinki, tmp_path, device):
    frozen = helsinki.changed({"offload": "fl-mad3qn", "learner.device": device})
    learning = run_scenario(frozen.changed({"learn": True}), claim(tmp_path, ""))
    learnt = run_scenario(frozen.changed({"offload": str(tmp_path / "learnt.safetensors")}))
    runs = (run_scenario(frozen), learning, learnt)
    assert len({run["fingerprint"] for run in runs}) == 3
    assert min(run["tasks"]["mean_reward"] for run in runs) > 0.95 * runs[0]["tasks"]["mean_reward"]


def test_ddpgs_trained_actor_waits_for_its_new_critic(helsinki):
    frozen = helsinki.changed(
        {"tasks.early_drop": False, "offload": "ddpg", "learner.min_epsilon": 0.0}
    )
    learning = run_scenario(frozen.changed({"learn": True}))
    assert learning["fingerprint"] == run_scenario(frozen)["fingerprint"]


def test_the_presets_make_the_choice_matter(helsinki):
    def completion(policy, rate_per_s):
        choices = {"offload": policy, "tasks.rate_per_s": rate_per_s, "duration": 120.0}
        summary = run_scenario(helsinki.changed(choices))
        assert summary["coverage"] > 0.8
        return summary["tasks"]["completion_rate"]

    local, full = completion("local", 3.0), completion("full", 3.0)
    assert 0.2 < local < full < min(0.9, completion("greedy", 3.0))
    assert 0.55 < completion("greedy", 5.0) < 0.8


def test_flags_win_over_a_runs_own_config(call, tmp_path):
    quick = 'duration = 1\noffload = "local"\ndispatch = "none"\nout = "a"\njson = true\n'
    (tmp_path / "run.toml").write_text(quick + "in_process = true\n[tasks]\nreward = 9\n")
    assert json.loads(call("run", "run.toml").stdout)["slots"] == 10
    assert call("run", "a/config.toml", "--preset", "paper", "--out", "b").returncode == 0
    resolved = tomllib.loads((tmp_path / "b/config.toml").read_text())
    assert (resolved["tasks"]["cycles_per_bit"], resolved["tasks"]["reward"]) == (1000, 9)
    assert resolved["rsu"]["height_m"] == 25


def test_a_saved_config_follows_another_map_and_learner(helsinki, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(to_toml(helsinki.changed({"rsus": 3, "learner.batch": 7}).settings))
    settings = build_scenario(
        with_policies(gather(config, [], map="a10", offload="fl-mad3qn-plus"))
    ).settings
    assert (settings.traffic.demand, settings.radio.pathloss) == ("scenario", "tr37885-highway")
    assert (settings.rsus, settings.learner.batch, settings.learner.cpu_harm_price) == (3, 7, 110)

    config.write_text(to_toml(settings))
    settings = build_scenario(
        with_policies(gather(config, [], vehicles=9, offload="mad3qn"))
    ).settings
    assert (settings.map, settings.traffic.demand, settings.vehicles) == ("a10", "fleet", 9)
    assert settings.learner.cpu_harm_price == 0


def test_the_list_of_settings_is_a_config_file_of_the_defaults(call):
    listed = checked(tomllib.loads(call("settings").stdout))
    assert listed == as_choices(Settings())
