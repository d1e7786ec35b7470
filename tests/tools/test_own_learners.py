"""Named policies, and a user's learner in `vectwin train` and in sweeps."""

import json
import shutil
import uuid
from contextlib import chdir
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import safetensors.numpy
import torch

from vectwin.controllers.checkpoints import read_weights
from vectwin.tools import api
from vectwin.tools.cli import flags
from vectwin.tools.report.writing import write_report
from vectwin.tools.sweep.planning import plan_work
from vectwin.tools.sweep.run import run_sweep
from vectwin.tools.sweep.spec import read_spec
from vectwin.tools.sweep.workers import worker_process
from vectwin.tools.sweep.workers.bundles import install_digest
from vectwin.tools.sweep.workers.messages import WorkRequest
from vectwin.tools.training import offloading, trainer
from vectwin.twin.runtime.state_trees import packed, unpacked
from vectwin.twin.settings.parsing import checked

EXAMPLES = Path(__file__).parents[2] / "examples"
STORED = Path(__file__).parent / "stored" / "own-learner-1.safetensors"
FEDPROX = f"{EXAMPLES}/fedprox_learner.py:FedProx"
SMALL = {
    "map": "grid:3x3", "vehicles": 20, "rsus": 3, "dispatch": "none", "sumo": "libsumo",
    "traffic.warm_up_s": 8, "traffic.step_s": 1,
}  # fmt: skip
RUN = SMALL | {"duration": 6, "in_process": True}
BASE = "[base]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in RUN.items())
MINE = """
import os
import numpy as np

class Threshold:
    def __init__(self, mbit, actions=(0, 1)):
        self.bits, self.actions = mbit * 1e6, np.array(actions)
    def act(self, seen):
        return self.actions[(seen.size_bits > self.bits).astype(int)]

class Counting:
    "One agent, which offloads once it has had `after` episodes."
    def __init__(self, after=1):
        self.after, self.episodes = after, 0
    def on_start(self, settings):
        self.learning = settings.learn
        os.environ.get("THE_LABS_VARIABLE")
    def act(self, seen):
        return [self.episodes >= self.after] * len(seen)
    def on_episode_end(self):
        self.episodes += self.learning
        return 5
    def state_dict(self):
        return {"episodes": self.episodes}
    def load_state_dict(self, state):
        self.episodes = state["episodes"]

class Federating(Counting):
    "Its one weight starts as the number of its RSU."
    per_rsu = True
    def __init__(self, rsu):
        self.rsu, self.weights, self.tasks, self.after, self.episodes = rsu, [rsu], 0, 0, 0
    def act(self, seen):
        assert (seen.agent == self.rsu).all()
        self.tasks += len(seen)
        return [0] * len(seen)
    def on_outcomes(self, ended):
        assert (ended.agent == self.rsu).all()
    def get_weights(self):
        return self.weights
    def set_weights(self, weights):
        self.weights = weights
    def state_dict(self):
        return {"episodes": 0, "weights": self.weights, "tasks": self.tasks}

class Diverging(Federating):
    def get_weights(self):
        return [np.nan]

class Uneven(Federating):
    def get_weights(self):
        return [0.0] * (1 + self.rsu)

class Hanging(Federating):
    def act(self, seen):
        while True:
            pass

class Pickling(Counting):
    def state_dict(self):
        return {"nets": [self]}
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(offloading, "EVALUATION_S", 10.0)
    Path("mine.py").write_text(MINE)


def fingerprint(*base, **choices):
    return api.run(*base or [RUN], **choices).summary["fingerprint"]


def train(out, episodes, resume=False, **choices):
    folder = Path(out)
    if resume:
        log = trainer.resumed_log(folder, "offload", checked(choices), episodes)
    else:
        folder.mkdir()
        given = flags.gather(None, [], **SMALL, **{"training.lap_episodes": 1}, **choices)
        log = trainer.new_log("offload", given, episodes, "")
    return trainer.train(log, folder, lambda: None, lambda _: None)


def test_a_named_policy_gets_its_arguments_from_the_file_and_the_flags():
    Path("run.toml").write_text(
        BASE.removeprefix("[base]\n")
        + "offload = 'Mine'\n[policy.mine]\nsource = 'mine.py:Threshold'\nargs = {mbit = 99}\n"
        + "[policy.other]\nsource = 'Full'"
    )
    local, full = fingerprint(offload="local"), fingerprint(offload="full")
    assert fingerprint("run.toml") == local
    assert fingerprint("run.toml", offload="other") == full
    chosen = flags.gather(Path("run.toml"), ["policy.mine.args.actions=[1, 0]"])
    assert fingerprint(chosen, in_process=False, out="out") == full
    assert fingerprint("out/config.toml") == full
    assert fingerprint("out/config.toml", policy={"mine": {"args": {"mbit": 0}}}) == local


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"mine": {"label": "Ours"}}, "needs a source"),
        ({"mine": {"sauce": "x"}}, "did you mean 'source'"),
        ({"mine": {"source": "mine.py:Threshold"}}, "missing a required argument: 'mbit'"),
        ({"mine": {"source": "mine.py:Counting", "args": {"afterr": 1}}}, "'afterr'"),
        ({"mine": {"source": "priced", "args": {"price": 1}}}, "our learners take the learner"),
        ({"mine": {"source": "mine.py:Counting", "checkpoint": "no"}}, "does not exist"),
        ({"mine": {"source": "full"}, "greedy": {"source": "mine.py:X"}}, "name of a built-in"),
        ({"mine": {"source": "full"}, "spare": {"source": "local"}}, "would have no effect"),
    ],
)
def test_a_wrong_table_is_refused(table, cause):
    with pytest.raises(api.InputError, match=cause):
        api.run(RUN, offload="mine", policy=table)


def test_torchs_states_come_back_as_they_were():
    net = torch.nn.Linear(3, 2)
    optimiser, rng = torch.optim.Adam(net.parameters()), np.random.default_rng(1)
    net(torch.ones(3)).sum().backward()
    optimiser.step()
    plain = [rng.bit_generator.state, None, np.float32(2), (1, "a", -np.inf), {}]
    state = {"net": net.state_dict(), "adam": optimiser.state_dict(), "plain": plain}
    again = unpacked(safetensors.numpy.load(safetensors.numpy.save(packed(state, "x"))), "x")
    assert again["plain"] == plain
    assert again["adam"]["param_groups"] == state["adam"]["param_groups"]
    torch.testing.assert_close(again["adam"]["state"], state["adam"]["state"], rtol=0, atol=0)
    torch.testing.assert_close(again["net"], dict(state["net"]), rtol=0, atol=0)


def test_the_agents_are_averaged_by_their_samples_and_blended():
    result = api.run(RUN, offload="mine.py:Federating", learn=True, duration=10)
    arrays = read_weights(result.folder / "learnt.safetensors").arrays
    states = [unpacked(arrays, f"{rsu}/state") for rsu in range(3)]
    model = np.average(range(3), weights=[state["tasks"] for state in states])
    assert sum(state["tasks"] for state in states) == (result.tasks["agent"] >= 0).sum()
    blended = [state["weights"][0] for state in states]
    assert blended == pytest.approx([0.6 * rsu + 0.4 * model for rsu in range(3)])


def test_a_resumed_training_equals_an_unbroken_one_on_any_number_of_hosts():
    choices = {"offload": FEDPROX, "plugins.aggregate": f"{EXAMPLES}/server_rules.py:fedavgm"}
    whole = train("whole", 4, **choices)
    train("broken", 2, **choices)
    train("broken", 4, resume=True, hosts=2)
    ours, theirs = (read_weights(Path(run, trainer.STATE)) for run in ("whole", "broken"))
    np.testing.assert_equal(ours.arrays, theirs.arrays)
    assert whole["bytes_per_round"] == 2 * 3 * 60 * 5 * 4

    # The best weights run on more RSUs too, and have learnt something.
    trained = api.run(whole["config"], **RUN | {"rsus": 4}).summary["tasks"]["mean_reward"]
    for rival in (FEDPROX, "random"):
        assert trained > api.run(RUN, rsus=4, offload=rival).summary["tasks"]["mean_reward"]
    with pytest.raises(api.InputError, match="class FedProx, and weights bring no code"):
        api.run(RUN, offload="whole")


def test_a_stored_checkpoint_of_a_class_runs():
    mine = {"source": "mine.py:Counting", "checkpoint": STORED}
    assert fingerprint(offload="mine", policy={"mine": mine}) == fingerprint(offload="full")


def test_resuming_is_refused_after_an_edit():
    assert train("t", 2, offload="mine.py:Counting")["updates"] == 10
    assert fingerprint("t/policy.toml", **RUN) == fingerprint(offload="full")
    Path("mine.py").write_text(MINE + "# edited")
    with pytest.raises(api.InputError, match="has changed since it began"):
        train("t", 3, resume=True)


@pytest.mark.parametrize(
    ("name", "choices", "cause"),
    [
        ("Threshold", {}, r"needs the methods state_dict\(\) and load_state_dict"),
        ("Counting", {"hosts": 2}, "is one agent"),
        ("Diverging", {}, r"RSU 0 failed: after episode 1, get_weights\(\) returned NaN"),
        ("Uneven", {}, "differ in length"),
        ("Hanging", {"timeout_s": 0.5}, r"act\(\) hung"),
        ("Pickling", {}, r"state\['nets'\]\[0\] is a Pickling"),
    ],
)
def test_a_faulty_learner_is_told_what_is_wrong(name, choices, cause):
    with pytest.raises((api.InputError, api.RunError), match=cause):
        train("t", 1, offload=f"mine.py:{name}", in_process=True, **choices)


SWEEP = f"""{BASE}plugins.metrics = "plugins/mine.py:metrics"
plugins.reward = "plugins/mine.py:reward"
plugins.args.reward.file = "worth.txt"
[policy.mine]
source = "mine.py:Counting"
label = "Ours"
[grid]
offload = ["local", "full", "mine"]
policy.mine.args.after = [1, 9]
[train.mine]
episodes = 1
training.lap_episodes = 1
"""
PLUGINS = """
from pathlib import Path
def reward(ended, file):
    return ended.delay_s * 0 + float(Path(file).read_text())
def metrics(result):
    return {"offloaded": (result.tasks["action"] > 0).sum()}
"""


def write_sweep():
    Path("plugins").mkdir()
    for name, text in {"sweep.toml": SWEEP, "plugins/mine.py": PLUGINS, "worth.txt": "4"}.items():
        Path(name).write_text(text)


@pytest.mark.filterwarnings("error:.*has changed")
def test_a_sweep_trains_for_each_argument_and_reports_by_label(monkeypatch):
    write_sweep()
    counts = run_sweep(Path("sweep.toml"), Path("out"), workers=1)
    assert (counts["ran"], counts["trainings"], counts["failed"]) == (4, 2, 0)
    runs = api.load_sweep("out")
    local, _, full, _, early, late = runs["fingerprint"]
    assert (early, late) == (full, local)
    assert runs["tasks.mean_reward"].to_list() == [4] * 6
    assert runs["metrics.offloaded"].to_list() == runs["tasks.offloaded"].to_list()
    assert len([*Path("out").glob("trainings/*/curve.png")]) == 2

    Path("sweep.toml").write_text(SWEEP.replace("Ours", "Proposed"))
    assert run_sweep(Path("sweep.toml"), Path("out"))["skipped"] == 4
    shutil.move("out", "moved")
    assert fingerprint(f"moved/runs/{runs['run'][4]}/config.toml") == full
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **k: Path(path).touch())
    write_report(Path("moved"), baseline="mine")
    assert "Proposed" in Path("moved/report/tables/metrics.csv").read_text()
    assert Path("moved/report/figures/metrics-offloaded-difference.png").exists()


def test_a_sweeps_keys_follow_the_plug_ins_and_their_files():
    def keys():
        work = plan_work(read_spec(Path("sweep.toml")))
        return {item.key for item in (*work.runs, *work.trainings)}

    write_sweep()
    first = keys()
    for name, text in (("worth.txt", "5"), ("plugins/mine.py", PLUGINS + "# edited")):
        before = Path(name).read_text()
        Path(name).write_text(text)
        assert first.isdisjoint(keys())
        Path(name).write_text(before)
    assert keys() == first
    Path("sweep.toml").write_text(SWEEP.replace("mine.args.after", "mien.args.after"))
    with pytest.raises(api.InputError, match=r"no run uses policy\.mien"):
        keys()


@pytest.mark.parametrize(("variable", "episodes"), [("same", 1), ("other", 2)])
def test_a_sweeps_training_resumes_unless_its_reads_have_changed(monkeypatch, variable, episodes):
    def carry_out(attempt, tick):
        copy = Path.cwd() / attempt / "copy"
        copy.mkdir(parents=True)
        shutil.copy("mine.py", copy)
        choices = SMALL | {"offload": "/elsewhere/mine.py:Counting", "training.lap_episodes": 1}
        request = WorkRequest(
            "train", key, choices, install_digest(), 1, role="offload", episodes=2,
            inputs={"offload": f"{copy}/mine.py:Counting"}, out=str(copy.with_name("out")),
        )  # fmt: skip
        with chdir("."):
            return worker_process._carry_out(request, tick)

    key, ticks = uuid.uuid4().hex, []
    monkeypatch.setenv("THE_LABS_VARIABLE", "same")
    assert carry_out("first", Mock(side_effect=[None, OSError("killed")])).cause == "killed"
    shutil.rmtree("first")
    monkeypatch.setenv("THE_LABS_VARIABLE", variable)
    report = carry_out("second", lambda: ticks.append(1))
    assert (report.state, len(ticks)) == ("done", 2 * episodes)  # one an episode, and one a lap
    assert "variable THE_LABS_VARIABLE" in report.reads
