"""`vectwin compare`, on a suite of two tiny scenarios."""

import json
from unittest import mock

import numpy as np
import pytest
from scipy import stats

from vectwin.controllers.catalog import HEURISTICS, LEARNERS
from vectwin.controllers.checkpoints import SHIPPED
from vectwin.tools import api
from vectwin.tools.compare import cache, suite, sweep_file
from vectwin.tools.compare.entrants import Entrant, list_entrants
from vectwin.tools.compare.standings import Measured, standings
from vectwin.twin.settings.parsing import resolve

TOWN = {"map": "grid:3x3", "vehicles": 12, "traffic.warm_up_s": 8, "traffic.step_s": 1}
OUTAGE = {"rsus": 1, "events.outages": [{"rsu": 0, "start_s": 60, "end_s": 90}]}
TINY = {
    "calm": suite.Case("Calm", {"rsus": 2}, TOWN, {}),
    "outage": suite.Case("An outage", OUTAGE, TOWN, {}),
}
POLICY = """
class Mine:
    def __init__(self, action=0):
        self.action = action

    def act(self, observation):
        return [self.action] * len(observation)
"""
CONFIG = """
[policy.ours]
source = "mine.py:Mine"
label = "<b>Ours</b> & co_"
args = { action = 1 }
"""


def test_the_suite_keeps_its_test_maps_and_seeds_out_of_training():
    def maps(training):
        return {resolve(case.choices(training=training)).map for case in suite.SUITE.values()}

    assert maps(training=True).isdisjoint(maps(training=False))
    assert set(suite.TUNING_SEEDS).isdisjoint(suite.TEST_SEEDS)
    assert set(sweep_file.QUICK.seeds) < set(suite.TEST_SEEDS)


def test_every_built_in_policy_takes_part_once():
    checkpoint = str(SHIPPED / "madqn.safetensors")
    entrants = list_entrants(["Greedy", checkpoint, checkpoint], {})
    names = [entrant.policy for entrant in entrants]
    assert sorted(names) == sorted([checkpoint, *HEURISTICS["offload"], *LEARNERS["offload"]])
    assert {each.policy for each in entrants if each.learned} == {checkpoint, *LEARNERS["offload"]}


def test_differences_are_paired_by_seed_against_the_best_other_built_in_policy():
    entrants = [Entrant(name, name, name != "mine", False) for name in ("mine", "a", "b")]
    rng = np.random.default_rng(1)
    dropped = rng.uniform(0.2, 0.4, (2, 5, 1)) + rng.normal(0, 0.002, (2, 5, 3))
    dropped += np.array([[-0.05, 0, 0.05], [0.02, 0.04, 0]])[:, None]
    bounds = {"x": [0.1] * 5, "y": [0.05] * 5}
    rows, overall = standings(entrants, bounds, Measured(dropped, dropped, dropped))
    assert [(row.scenario, row.policy, row.rank, row.rival) for row in rows] == [
        ("x", "mine", 1, "a"), ("x", "a", 2, "b"), ("x", "b", 3, "a"),
        ("y", "b", 1, "a"), ("y", "mine", 2, "b"), ("y", "a", 3, "b"),
    ]  # fmt: skip
    mine, rival = dropped[0, :, 0], dropped[0, :, 1]
    interval = stats.ttest_rel(rival, mine).confidence_interval()
    assert rows[0].fewer_drops_ci95 == pytest.approx(np.array(interval) / rival.mean())
    assert rows[0].gap_to_bound == pytest.approx(mine.mean() - 0.1)
    assert (overall[0].policy, overall[0].rank) == ("mine", 1.5)
    assert overall[0].fewer_drops == pytest.approx((rows[0].fewer_drops + rows[4].fewer_drops) / 2)


@pytest.fixture
def tiny_suite(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(cache, "code_cache", lambda *_: tmp_path / "cache")
    monkeypatch.setattr(sweep_file, "QUICK", sweep_file.Size(6.0, range(1, 3)))
    monkeypatch.setitem(HEURISTICS, "offload", ("local", "full"))
    monkeypatch.setitem(LEARNERS, "offload", ("fl-mad3qn",))
    with mock.patch.dict(suite.SUITE, TINY, clear=True):
        yield


def test_a_comparison_from_the_command_to_its_cache(call, tmp_path, tiny_suite):
    (tmp_path / "mine.py").write_text(POLICY)
    (tmp_path / "named.toml").write_text(CONFIG)
    arguments = "mine.py:Mine", "ours", "--config", "named.toml", "--quick", "--workers", 1
    done = call("compare", *arguments, "--out", "first", "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found == json.loads((tmp_path / "first/compare.json").read_text())
    rows = {(row["scenario"], row["policy"]): row for row in found["rows"]}
    for name in TINY:
        assert rows[name, "mine.py:Mine"]["drop_rate"] == rows[name, "local"]["drop_rate"]
        assert rows[name, "ours"]["drop_rate"] == rows[name, "full"]["drop_rate"]
    for row in rows.values():
        assert 0 < found["bounds"][row["scenario"]] < row["drop_rate"] < row["ci95"][1]
        assert row["learned"] == (row["policy"] == "fl-mad3qn")
        assert row["decision_s"] > 0
    alone = TOWN | OUTAGE | {"events.outages": [{"rsu": 0, "start_s": 3, "end_s": 4.5}]}
    alone |= {"duration": 6, "dispatch": "none", "sumo": "libsumo", "in_process": True}
    rates = [api.run(alone, seed=seed).summary["tasks"]["drop_rate"] for seed in (1, 2)]
    assert rows["outage", "fl-mad3qn"]["drop_rate"] == pytest.approx(np.mean(rates))
    assert "&lt;b&gt;Ours&lt;/b&gt;" in (tmp_path / "first/index.html").read_text()
    assert r"\& co\_" in (tmp_path / "first/tables/overall.tex").read_text()

    with mock.patch("vectwin.tools.sweep.workers.cluster.Client", side_effect=AssertionError):
        again = api.compare(out=tmp_path / "second", quick=True)
    assert again["bounds"] == found["bounds"]
    for row in again["rows"]:
        assert row["decision_s"] == rows[row["scenario"], row["policy"]]["decision_s"]


@pytest.mark.parametrize(
    ("policy", "out", "cause"),
    [
        ("gredy", "new", "greedy"),
        ("missing.py:Mine", "new", "does not exist"),
        ("ipc://nobody", "new", "one run at a time"),
        ("greedy", ".", "is not a comparison"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(call, tmp_path, policy, out, cause):
    (tmp_path / "notes.txt").write_text("mine")
    done = call("compare", policy, "--out", out)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
