"""Plug-ins, as a user gives them: what they get, what they change, and how their faults read."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from vectwin.bridge.protocol import Ready, Start
from vectwin.bridge.wire_settings import to_wire
from vectwin.controllers.checkpoints import read_weights
from vectwin.controllers.serving.validation import validating_controller
from vectwin.tools import api
from vectwin.tools.bench import plugins as built_in
from vectwin.tools.envs.single import OffloadEnv
from vectwin.tools.report.writing import write_report
from vectwin.twin.formats import SITE
from vectwin.twin.settings.parsing import checked, resolve
from vectwin.twin.settings.schema import NamedPolicy

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {
    "map": "grid:3x3", "vehicles": 20, "rsus": 3, "duration": 6, "offload": "greedy",
    "dispatch": "none", "sumo": "libsumo", "in_process": True,
    "traffic.warm_up_s": 8, "traffic.step_s": 1,
}  # fmt: skip
LEARNING = {"offload": "fl-mad3qn", "learn": True, "duration": 20, "learner.batch": 4}


@pytest.fixture(scope="module")
def plain():
    return api.run(SMALL)


@pytest.mark.parametrize("plugins", [{"workload": built_in.workload}, {"reward": built_in.reward}])
def test_a_copy_of_the_built_in_model_gives_the_same_outcomes(plain, plugins):
    result = api.run(SMALL, plugins=plugins)
    assert len(plain.tasks) > 200
    assert result.tasks.equals(plain.tasks)
    assert result.summary["fingerprint"] == plain.summary["fingerprint"]


def test_a_replayed_file_gives_exactly_its_tasks():
    plugins = {"workload": f"{EXAMPLES}/replay_workload.py:replay"}
    arguments = {"plugins.args.workload.file": EXAMPLES / "tasks.csv"}
    tasks = api.run(SMALL | arguments, plugins=plugins).tasks.sort("arrival_s")
    listed = pl.read_csv(EXAMPLES / "tasks.csv").sort("time_s")
    np.testing.assert_allclose(tasks["arrival_s"], listed["time_s"], atol=1e-9)
    np.testing.assert_allclose(tasks["size_bits"], listed["size_mbit"] * 1e6)
    np.testing.assert_allclose(tasks["cycles"], listed["gcycles"] * 1e9)


def test_draws_are_independent_and_follow_the_vehicle():
    seen = {}

    def note(slot, vehicles, draws):
        twice = draws.uniform("a", np.repeat(np.arange(len(vehicles)), 2)).reshape(-1, 2)
        for name, *numbers in zip(vehicles.name, *twice.T, draws.uniform("b"), strict=True):
            assert seen.setdefault((slot, name), numbers) == numbers

    api.run(SMALL, plugins={"workload": note})
    count = len(seen)
    api.run(SMALL | {"traffic.penetration": 0.5}, plugins={"workload": note})
    numbers = np.array([*seen.values()])
    assert len(seen) == count > 1000
    np.testing.assert_allclose(np.corrcoef(numbers.T), np.eye(3), atol=0.1)
    np.testing.assert_allclose(numbers.mean(axis=0), 0.5, atol=0.03)


def test_a_tasks_own_deadline_holds():
    def hopeless(slot, vehicles, draws):
        return {"row": [3, 1], "size_bits": 1e6, "cycles": 1e13, "deadline_s": [0.25, 0.5]}

    tasks = api.run(SMALL | {"tasks.early_drop": False}, plugins={"workload": hopeless}).tasks
    first = tasks.filter(slot=0).sort("task")
    assert first["delay_s"].to_list() == pytest.approx([0.5, 0.25])


def test_a_reward_reaches_the_tables_the_summary_and_a_policy(plain):
    class Adding:
        total = 0.0

        def act(self, seen):
            return np.zeros(len(seen))

        def on_outcomes(self, outcomes):
            self.total += outcomes.reward.sum()

    policy = Adding()
    result = api.run(SMALL, offload=policy, plugins={"reward": lambda ended: ended.completed})
    tasks = result.summary["tasks"]
    assert policy.total == result.tasks["reward"].sum() == tasks["completed"] > 0
    assert tasks["mean_reward"] == tasks["completion_rate"]


def test_an_aggregation_rule_decides_the_global_model():
    rounds = []

    def fedavg(weights, samples, agents, previous):
        rounds.append((agents.tolist(), previous))
        return sum(np.float64(n) * row for n, row in zip(samples, weights, strict=True)) / sum(
            samples
        )

    def learnt(**choices):
        result = api.run(SMALL | LEARNING, **choices)
        return read_weights(result.folder / "learnt.safetensors").arrays["networks"]

    np.testing.assert_array_equal(learnt(plugins={"aggregate": fedavg}), model := learnt())
    assert [(agents, previous is None) for agents, previous in rounds] == [
        ([0, 1, 2], True),
        ([0, 1, 2], False),
    ]
    # With all the weight on the last model, the first round's never changes.
    rule = {
        "aggregate": f"{EXAMPLES}/server_rules.py:proximal",
        "args": {"aggregate": {"mu": 1e12}},
    }
    np.testing.assert_allclose(learnt(plugins=rule)[0], rounds[1][1], atol=1e-7)
    assert np.abs(model[0] - rounds[1][1]).max() > 1e-3


def test_plug_ins_work_in_an_environment():
    plugins = {
        "workload": lambda slot, vehicles, draws: {"row": [0], "size_bits": 1e5},
        "reward": lambda ended: np.full(len(ended), 7),
        "pathloss": lambda site, points: np.full(len(points), -70),
        "metrics": lambda result: {"rows": len(result.tasks)},
    }
    undecided = {key: value for key, value in SMALL.items() if key != "offload"}
    env, total, over = OffloadEnv(undecided | {"rsu.radius_m": 900}, plugins=plugins), 0, False
    env.reset(seed=3)
    while not over:
        _, reward, _, over, info = env.step(np.zeros(env.action_space.shape, int))
        total += reward
    env.close()
    assert info["summary"]["metrics"] == {"rows": 60}
    assert info["summary"]["coverage"] == 1
    assert total == 7 * info["summary"]["tasks"]["completed"] > 0


def one_task(**values):
    return lambda slot, vehicles, draws: {"row": [0], "size_bits": 1e6} | values


FAULTS = [
    ("workload", lambda slot, vehicles, draws: 1 / (3 - slot) and None, "slot 3, .* ZeroDivision"),
    ("workload", lambda slot, vehicles, draws: [1], "not None or a dictionary"),
    ("workload", lambda slot, vehicles, draws: draws.uniform("a", [20]), "a row must be from 0"),
    ("workload", lambda slot, vehicles, draws: draws.poisson("a", -1), "from 0 to 500"),
    ("workload", one_task(size_bits=np.nan), "NaN as size_bits of task 0"),
    ("workload", one_task(size_bits=[1e6, 2e6]), r"shape \(2,\) as size_bits"),
    ("workload", one_task(cycles="many"), "'many' as cycles"),
    ("workload", one_task(row=[-1]), "row -1 for task 0"),
    ("workload", one_task(row=[0.5]), "not an array of whole numbers"),
    ("workload", one_task(row=np.zeros(50_001, int)), "the limit is 50,000"),
    ("workload", one_task(offset_s=0.2), "to 0.1, which is slot_s"),
    ("workload", one_task(deadline_s=2), "which is tasks.deadline_s"),
    ("workload", one_task(deadline=1), "did you mean 'deadline_s'"),
    ("reward", lambda ended: 1.0, r"the shape \(\), not"),
    ("reward", lambda ended: ended.delay_s * np.nan, "NaN for task 0"),
    ("reward", lambda ended: ended.delay, "there is no field 'delay'"),
    ("pathloss", lambda site, points: points.distance_m + 50, "with a minus sign"),
    ("pathloss", lambda site, points: points.x * np.nan, "NaN for the point"),
    ("aggregate", lambda weights, samples, agents, previous: weights, "round 1, .* the shape"),
    ("metrics", lambda result: {"a": np.nan}, "NaN for 'a'"),
    ("metrics", lambda result: {"../a": 1}, "a name is a letter"),
    ("metrics", lambda result: {"a": "1"}, "not a number"),
    ("metrics", lambda result: 1, "not a dictionary"),
]


@pytest.mark.parametrize(("kind", "function", "cause"), FAULTS, ids=[f[2] for f in FAULTS])
def test_bad_output_is_reported_with_the_plug_ins_name(kind, function, cause):
    choices = LEARNING | {"duration": 10} if kind == "aggregate" else {"duration": 1}
    with pytest.raises(api.RunError, match=cause) as error:
        api.run(SMALL | choices, plugins={kind: function})
    assert f"the {kind} plug-in <lambda>" in str(error.value)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"reward": "mine.py"}, "write it as file.py:name"),
        ({"reward": "other.py:reward"}, "the plug-in file other.py does not exist"),
        ({"reward": "mine.py:rewart"}, "did you mean 'reward'"),
        ({"workload": "mine.py:reward"}, r"a function of \(slot, vehicles, draws\)"),
        ({"reward": "mine.py:reward", "args": {"reward": {"bonus": 1}}}, "unexpected.*'bonus'"),
        ({"reward": "broken.py:reward"}, "(?s)cannot load the reward plug-in.*SyntaxError"),
        ({"args": {"reward": {"bonus": 1}}}, "applies only with plugins.reward"),
    ],
)
def test_a_plug_in_that_cannot_be_used_is_refused(tmp_path, monkeypatch, choices, cause):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def reward(ended): return ended.reward")
    Path("broken.py").write_text("def reward(")
    with pytest.raises(api.InputError, match=cause):
        api.run(SMALL, plugins=choices)


MARKING = """
from pathlib import Path
from beside import WORTH
Path(__file__).with_name("loaded").touch()
def reward(ended, file):
    return ended.delay_s * 0 + WORTH + float(Path(file).read_text())
def metrics(result):
    return {"mean_size": result.tasks["size_bits"].mean(), "unknown": None}
"""


def test_a_run_records_its_plug_ins_and_opening_it_runs_none(tmp_path, monkeypatch):
    for name, text in {"mine.py": MARKING, "beside.py": "WORTH = 1", "bonus.txt": "2"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "run.toml").write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in SMALL.items())
        + "[plugins]\nreward = 'mine.py:reward'\nmetrics = 'mine.py:metrics'\n"
        + "args.reward.file = 'bonus.txt'"
    )
    result = api.run(tmp_path / "run.toml", out=tmp_path / "out")
    assert result.summary["tasks"]["mean_reward"] == 3
    mean_size = pytest.approx(result.tasks["size_bits"].mean())
    assert result.summary["metrics"] == {"mean_size": mean_size, "unknown": None}
    hashes = json.loads((result.folder / "manifest.json").read_text())["weights"]
    assert hashes.keys() == {"plugins.reward", "plugins.metrics", "plugins.args.reward.file"}

    (tmp_path / "loaded").unlink()
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **k: Path(path).touch())
    write_report(result.folder)
    assert "mean_size" in (result.folder / "report/index.html").read_text()
    assert api.load_run(result.folder).settings == result.settings
    api.run(SMALL | {"traffic.trace": result.folder, "duration": 5})
    assert not (tmp_path / "loaded").exists()

    (tmp_path / "beside.py").write_text("WORTH = 10")
    (tmp_path / "bonus.txt").write_text("20")
    with pytest.warns(UserWarning, match="has changed") as warnings:
        assert api.run(result.folder / "config.toml").summary["tasks"]["mean_reward"] == 30
    told = " ".join(str(warning.message) for warning in warnings)
    assert all(name in told for name in ("beside.py", "plugins.args.reward.file"))


def test_a_host_loads_nothing_that_a_message_names(tmp_path):
    (tmp_path / "mine.py").write_text(MARKING.replace("from beside import WORTH", ""))
    name = f"{tmp_path}/mine.py:reward"
    plugins = dict.fromkeys(("workload", "pathloss", "reward", "aggregate", "metrics"), name)
    wire = to_wire(resolve(checked({"plugins": plugins, "learn": True, "rsus": 1})))
    wire["settings"] |= {"plugins": plugins, "policy": {"fl-mad3qn": {"source": name}}}
    start = Start(1, map_digest="", sites=bytes(SITE.itemsize), train=False, first=True, **wire)
    assert isinstance(validating_controller("offload", NamedPolicy("")).answer(start), Ready)
    assert not (tmp_path / "loaded").exists()
