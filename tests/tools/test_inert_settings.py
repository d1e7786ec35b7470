"""Settings that would have no effect, and the ways of working that must not be refused for them."""

import json
import re
import shutil
from pathlib import Path

import pytest

from vectwin.tools import api
from vectwin.tools.runs.applicability import Use, is_for_training
from vectwin.tools.runs.inert_settings import refuse_inert
from vectwin.tools.sweep.planning import plan_work
from vectwin.tools.sweep.spec import read_spec
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import as_choices, checked, resolve

pytestmark = pytest.mark.filterwarnings("ignore:.*still in flight")

BRIEF = {"offload": "greedy", "dispatch": "none", "sumo": "libsumo", "in_process": True}
BRIEF |= {"duration": 1, "traffic.warm_up_s": 5}
STORED_TRAINING = Path(__file__).parents[1] / "controllers/stored/training-1-offload"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("run --set traffic.start_hour=17", "only with traffic.demand=profile"),
        ("run --duration 30 --set events.outages={rsu=1,start_s=30}", "the run ends after 30"),
        ("train offload --in-process --duration 10", "outside 'vectwin train offload'"),
    ],
)
def test_a_command_refuses_with_the_reason_and_leaves_nothing(call, tmp_path, arguments, reason):
    done = call(*arguments.split(), "--out", "out")

    assert done.returncode == 2
    assert reason in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_config_may_hold_what_another_command_or_policy_reads(tmp_path, caplog):
    config = tmp_path / "study.toml"
    config.write_text("learner.discount = 0.5\ntraining.lap_episodes = 2\njobs.miss_cost = 2\n")

    assert api.run(config, **BRIEF).summary["status"] == "complete"
    assert "does not use learner.discount, training.lap_episodes, jobs.miss_cost" in caplog.text
    with pytest.raises(InputError, match=r"learner\.discount would have no effect"):
        api.run(config, **BRIEF, learner={"discount": 0.6})


@pytest.mark.parametrize(
    "line", ["traffic.start_hour = 9", "events.surges = {factor=2, start_s=9}"]
)
def test_a_config_may_not_hold_what_its_scenario_ignores(tmp_path, line):
    (tmp_path / "config.toml").write_text(line)

    with pytest.raises(InputError, match="would have no effect"):
        api.run(tmp_path / "config.toml", **BRIEF)


def test_a_saved_run_is_repeated_under_any_flags(tmp_path):
    rush_hour = {"traffic.demand": "profile", "traffic.start_hour": 8, "record.track_every_s": 0.1}
    first = api.run(BRIEF | rush_hour, events={"outages": {"rsu": 0, "start_s": 0.5}})
    saved = first.folder / "config.toml"

    assert api.run(saved, duration=0.3, traffic={"demand": "fleet"}).summary["slots"] == 3
    replays = (api.run(base, traffic={"trace": first.folder}) for base in (saved, first.settings))
    assert {replay.summary["fingerprint"] for replay in replays} == {first.summary["fingerprint"]}
    with pytest.raises(InputError, match="vehicles would have no effect"):
        api.run(saved, traffic={"trace": first.folder}, vehicles=7)


def test_the_first_releases_training_serves_as_the_config_of_a_run(call, caplog, tmp_path):
    config = shutil.copytree(STORED_TRAINING, tmp_path / "training") / "config.toml"
    config.write_text(config.read_text().replace("start_hour = 7.0", "start_hour = 9.0"))
    done = call("run", config, "--duration", 1, "--hosts", 1, "--json")

    assert json.loads(done.stdout)["status"] == "complete"
    assert "does not use traffic.start_hour" in caplog.text


@pytest.mark.parametrize("chosen", [{}, {"preset": "paper"}, {"offload": "fl-mad3qn-plus"}])
def test_values_that_would_hold_anyway_pass_in_silence(chosen, caplog):
    settings = api.make_settings(dispatch="none", rsus=0, **chosen)
    refuse_inert(Use(settings), as_choices(settings))

    assert not caplog.text


def test_a_users_policy_may_read_the_learners_settings():
    chosen = checked({"offload": "mine.py:Mine", "learner": {"discount": 0.5, "price": 1}})
    refuse_inert(Use(resolve(chosen)), chosen)

    with pytest.raises(InputError, match=r"(?s)learner\.discount.*learner\.price"):
        refuse_inert(Use(resolve(chosen | {"offload": "greedy"})), chosen)


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"duration": 10}, "outside 'vectwin train offload'"),
        ({"jobs.interval_s": 10}, "outside 'vectwin train offload'"),
        ({"jobs.max_slices": 1, "training.leased_episodes": 0}, "random leases"),
        ({"record.track_every_s": 0.1}, "only to a run"),
        ({"training.lap_episodes": 2, "events.outages": {"rsu": 0, "start_s": 20}}, "a lap ends"),
    ],
)
def test_a_training_refuses_what_it_does_not_read(chosen, reason):
    chosen = checked(chosen)
    with pytest.raises(InputError, match=reason):
        refuse_inert(Use(resolve(chosen | {"dispatch": "none"}), "offload"), chosen)


def planned(folder, text):
    (folder / "sweep.toml").write_text(text)
    return plan_work(read_spec(folder / "sweep.toml"))


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ('grid = {offload = ["greedy", "priced"], learner.price = [1, 2]}', 4),
        ('base.jobs.miss_cost = 2\ngrid.dispatch = ["none", "advantage"]', 2),
        ("base.events.outages = {rsu = 0, start_s = 50}\ngrid.duration = [10, 60]", 2),
        ('base.learner.batch = 8\ngrid.offload = ["greedy", "mad3qn"]\ntrain.mad3qn = {}', 2),
    ],
)
def test_a_sweep_may_cross_a_setting_with_runs_that_do_not_read_it(tmp_path, text, entries):
    assert len(planned(tmp_path, text).plan.runs) == entries


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('grid = {offload = ["greedy", "local"], learner.price = [1, 2]}', "learner.price"),
        ("grid.traffic.start_hour = [7, 17]", "traffic.start_hour"),
        ("grid.events.outages = [{rsu = 0}, {rsu = 0, start_s = 300}]", "events.outages[0]"),
        ('grid.offload = ["mad3qn"]\ntrain.mad3qn.learner.local_keep = 0.1', "learner.local_keep"),
        ('base.map = "paper-grid"\ngrid.rsus = [4, 8]', "rsus"),
    ],
)
def test_a_sweep_refuses_a_value_that_none_of_its_runs_reads(tmp_path, text, key):
    with pytest.raises(InputError, match=re.escape(f"{key} would have no effect")):
        planned(tmp_path, text)


@pytest.mark.parametrize(
    ("role", "learn", "expected"),
    [
        ("offload", False, "lap_episodes min_load epsilon_decay discount local_keep participation"),
        ("offload", True, "lap_episodes min_load epsilon_decay"),
        ("dispatch", False, "lap_episodes"),
    ],
)
def test_which_settings_only_a_training_reads(role, learn, expected):
    keys = ["training.lap_episodes", "training.min_load", "learner.epsilon_decay"]
    keys += ["learner.discount", "learner.local_keep", "federation.participation"]
    keys += ["learner.price", "jobs.slice_ghz", "tasks.rate_per_s"]
    found = [key.partition(".")[2] for key in keys if is_for_training(key, role, learn)]
    assert found == expected.split()
