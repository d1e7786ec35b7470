"""`tasks.classes.NAME.key` and graph files, as settings and as the axes of a sweep."""

import json
import re

import pytest

from vectwin.tools import api
from vectwin.tools.sweep.planning import plan_work
from vectwin.tools.sweep.spec import read_spec
from vectwin.twin.settings.parsing import checked, read_assignment, resolve

GRAPH = 'subtasks = [{{name = "only", gcycles = {}, input_mbit = 1}}]'
MIXED = '[base]\npreset = "mixed"\n'


def planned(folder, text):
    (folder / "sweep.toml").write_text(text)
    return plan_work(read_spec(folder / "sweep.toml")).plan.runs


@pytest.mark.parametrize(
    "choices",
    [
        read_assignment("tasks.classes.map_update.Deadline-S=0.25"),
        checked({"tasks": {"classes": {"map_update": {"deadline_s": 0.25}}}}),
    ],
)
def test_a_key_changes_one_class_of_a_preset(choices):
    before, after = (resolve({"preset": "mixed"} | more).tasks.classes for more in ({}, choices))
    assert after[1].deadline_s == 0.25 != before[1].deadline_s
    assert (after[0], after[2], after[1].priority) == (before[0], before[2], before[1].priority)


def test_a_name_keeps_its_case_and_its_dots():
    graph = {"subtasks": [{"name": "A", "gcycles": 1}]}
    choices = {"tasks.classes": [{"name": "Video 2.0"}], "tasks.classes.Video 2.0.graph": graph}
    assert resolve(checked(choices)).tasks.classes[0].graph.subtasks[0].name == "A"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"tasks.classes.percepton.priority": 1}, "did you mean 'perception'"),
        ({"tasks.classes.perception.prio": 1}, "did you mean 'priority'"),
        ({"tasks.classes.perception.name": "other"}, "unknown key 'name'"),
        ({"tasks.classes.priority": 1}, "write tasks.classes.NAME.KEY"),
        ({"tasks.classes.perception.priority": -1}, "a whole number from 0 to 100"),
        ({"tasks.classes.perception.min_mbit": 3}, "is above max_mbit"),
        ({"preset": "urban", "tasks.classes.a.priority": 1}, "there are no classes"),
    ],
)
def test_a_wrong_key_is_refused_by_name(choices, message):
    with pytest.raises(api.InputError, match=re.escape(message)):
        api.make_settings({"preset": "mixed"} | choices)


def test_a_size_of_a_class_with_a_graph_is_refused(tmp_path):
    (tmp_path / "a.toml").write_text(GRAPH.format(1))
    grid = "[grid]\ntasks.classes.perception.min_mbit = [0.6, 0.7]"
    with pytest.raises(api.InputError, match="applies only without a graph"):
        planned(tmp_path, f'{MIXED}tasks.classes.perception.graph = "a.toml"\n{grid}')


@pytest.mark.parametrize("axis", ["tasks.graph", "tasks.classes.a.graph"])
def test_a_graphs_content_is_in_the_key_and_its_layout_is_not(tmp_path, axis):
    sweep = f'[[base.tasks.classes]]\nname = "a"\n[grid]\n{axis} = ["One.toml", "Two.toml"]'
    for name in ("One", "Two"):
        (tmp_path / f"{name}.toml").write_text(GRAPH.format(1))
    one, two = planned(tmp_path, sweep)
    (tmp_path / "One.toml").write_text("# a comment\n" + GRAPH.format(1.0))
    (tmp_path / "Two.toml").write_text(GRAPH.format(2))
    again = planned(tmp_path, sweep)
    assert [entry.point for entry in again] == [["One.toml"], ["Two.toml"]]
    assert (again[0].run == one.run, again[1].run == two.run) == (True, False)


def test_a_grid_that_leaves_a_class_key_out_shows_its_value(tmp_path):
    grids = "[[grid]]\ntasks.classes.perception.priority = [0]\n[[grid]]\ncloud.rtt_ms = [20]"
    assert [entry.point for entry in planned(tmp_path, MIXED + grids)] == [[0, 150], [2, 20]]


def test_a_sweep_gives_what_single_runs_give(call, tmp_path):
    (tmp_path / "a.toml").write_text(GRAPH.format(0.5))
    base = 'duration = 4\ntraffic.warm_up_s = 10\noffload = "greedy"\ndispatch = "none"\n'
    grid = "tasks.classes.perception.deadline_s = [0.05, 0.2]"
    graph = 'tasks.classes.map_update.graph = "a.toml"'
    (tmp_path / "s.toml").write_text(f"{MIXED}{base}{graph}\n[grid]\n{grid}")
    assert call("sweep", "s.toml", "--out", "out", "--workers", 1).returncode == 0

    short, long = api.load_sweep(tmp_path / "out").rows(named=True)
    rate = "classes.perception.completion_rate"
    assert short[rate] < long[rate] - 0.1
    (tmp_path / "a.toml").unlink()  # a run's settings hold the graph itself
    config = tmp_path / "out/runs" / short["run"] / "config.toml"
    change = "tasks.classes.perception.deadline_s=0.2"
    again = json.loads(call("run", config, "--set", change, "--json").stdout)
    assert again["fingerprint"] == long["fingerprint"]
    assert again["places"]["vehicle"] == long["places.vehicle"] > 0
