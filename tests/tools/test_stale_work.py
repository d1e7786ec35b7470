"""A result is reused only while all that made it is unchanged, and no user's file is lost."""

import importlib
import os
import shutil
import sys
import warnings
from pathlib import Path

import pytest
from msgspec.structs import replace

from vectwin.bridge.recording.run_folder import held, read_manifest, write_json
from vectwin.controllers.checkpoints import SHIPPED
from vectwin.tools import api
from vectwin.tools.api.choices import RunRequest
from vectwin.tools.report.writing import write_report
from vectwin.tools.sweep import results
from vectwin.tools.sweep.run import run_sweep
from vectwin.tools.sweep.store import load_sweep, read_plan
from vectwin.tools.sweep.workers import worker_process
from vectwin.tools.sweep.workers.bundles import install_digest
from vectwin.tools.sweep.workers.messages import WorkRequest
from vectwin.tools.training import trainer
from vectwin.twin.runtime.errors import InputError

STORED = Path(__file__).parent / "stored"
SMALL = {
    "map": "grid:2x2",
    "vehicles": 5,
    "duration": 2.0,
    "dispatch": "none",
    "traffic.warm_up_s": 5.0,
    "sumo": "libsumo",
    "in_process": True,
}
BASE = "[base]\nmap = 'grid:2x2'\nvehicles = 5\nrsus = 1\nduration = 2\ndispatch = 'none'\n"
BASE += "traffic.warm_up_s = 5\n"
POLICIES = """
import os
from pathlib import Path

class Imports:
    def act(self, seen):
        from the_labs_package import ACTION
        return [ACTION] * len(seen)

class Reads:
    def act(self, seen):
        tuned = Path(os.environ["WEIGHT_FILE"])
        return [int(tuned.read_text()) if tuned.exists() else 0] * len(seen)

class Beside:
    def on_start(self, settings):
        self.action = int(open("ppo.pt").read())
        assert not Path("learnt.txt").exists()
    def act(self, seen):
        return [self.action] * len(seen)
    def on_episode_end(self):
        open("learnt.txt", "w").write("much")

class Unlisted:
    def act(self, seen):
        open(f"seed{1}.pt")
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_sweep_follows_what_its_policies_import_and_read(tmp_path, monkeypatch):
    sweep = f"""{BASE}
        [[grid]]
        offload = ["p/mine.py:Imports", "p/mine.py:Beside", "p/mine.py:Unlisted"]
        [[grid]]
        offload = ["p/mine.py:Reads"]
        in_process = [false]
    """

    def set_actions(action):
        write(tmp_path, {"lib/the_labs_package.py": f"ACTION = {action}", "w.txt": str(action)})
        if not action:
            (tmp_path / "w.txt").unlink()

    def offloads(ran, **flags):
        assert run_sweep(tmp_path / "s.toml", tmp_path / "out", 1, **flags)["ran"] == ran
        return (load_sweep(tmp_path / "out")["tasks.offloaded"] > 0).to_list()

    write(tmp_path, {"s.toml": sweep, "p/mine.py": POLICIES, "p/ppo.pt": "1", "p/seed1.pt": ""})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("WEIGHT_FILE", str(tmp_path / "w.txt"))
    set_actions(0)
    assert offloads(ran=3) == [False, True, None, False]
    runs = load_sweep(tmp_path / "out")
    assert "seed1.pt" in runs["cause"][2]
    assert "`files`" in runs["cause"][2]
    assert 'File "mine.py"' in runs["cause"][2]
    imports, beside = (tmp_path / "out/runs" / key for key in runs["run"][:2])
    assert (beside / "policy/learnt.txt").read_text() == "much"
    with warnings.catch_warnings(action="error"):  # its reads were those of a copy
        RunRequest(beside / "config.toml", {})

    write(tmp_path, {"s.toml": sweep.replace(', "p/mine.py:Unlisted"', "")})
    assert offloads(ran=0) == [False, True, False]
    for folder in (imports, beside):
        write(folder, {"notes.txt": "mine"})
    set_actions(1)
    assert run_sweep(tmp_path / "s.toml", tmp_path / "out", 1, tables=True)["ran"] == 3
    assert offloads(ran=0, tables=True) == [True, True, True]
    set_actions(0)
    assert offloads(ran=0) == [False, True, False]
    assert [(folder / "notes.txt").read_text() for folder in (imports, beside)] == ["mine"] * 2


def test_a_worker_leaves_a_policys_copy_so_that_it_can_be_removed(tmp_path, monkeypatch):
    (tmp_path / "copy").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(worker_process, "check", lambda *_: os.chdir("copy"))
    request = WorkRequest("check", "", {}, install_digest(), 1, out=str(tmp_path / "out"))
    assert worker_process._carry_out(request, print).state == "done"
    assert Path.cwd() == tmp_path


def test_replacing_a_result_deletes_only_what_is_as_we_left_it(tmp_path):
    run = tmp_path / "run"
    results.put(run, {"summary.json": b"1", "config.toml": b"1", "old/0": b"1", "gone/0": b"1"})
    write(run, {"config.toml": "edited", "old/mine": "mine", "tasks/0": "in the way"})
    results.put(run, {"summary.json": b"2", "config.toml": b"2", "tasks/0": b"2"})
    files = {str(f.relative_to(run)): f.read_text() for f in run.rglob("[!.]*") if f.is_file()}
    assert files == dict.fromkeys(["summary.json", "config.toml", "tasks/0"], "2") | {
        "config.toml.kept-1": "edited",
        "old/mine": "mine",
        "tasks/0.kept-1": "in the way",
    }
    assert not (run / "gone").exists()


def test_a_training_whose_weights_were_overwritten_counts_no_more(tmp_path):
    folder = tmp_path / "trainings/key"
    results.put(folder, {"summary.json": b'{"status": "complete"}', "best": b"trained"})
    assert results.find_valid(folder, str, "best") == folder
    write(folder, {"best": "other"})
    assert results.find_valid(folder, str, "best") is None


def test_a_rerun_tells_which_inputs_have_changed_and_runs(tmp_path, call):
    write(tmp_path, {"sites.csv": "x,y\n50,50\n"})
    shutil.copy(SHIPPED / "fl-dqn.safetensors", tmp_path / "w.safetensors")
    files = {"offload": tmp_path / "w.safetensors", "rsu.sites": tmp_path / "sites.csv"}
    first = api.run(SMALL | files, out=tmp_path / "a")
    with warnings.catch_warnings(record=True, action="always") as told:
        assert api.run(tmp_path / "a/config.toml").summary["tasks"] == first.summary["tasks"]
        write(tmp_path, {"sites.csv": "x,y\n60,50\n"})
        api.run(tmp_path / "a/config.toml", offload="greedy")
    assert [str(w.message).split()[0] for w in told if "changed" in str(w.message)] == ["rsu.sites"]
    shutil.copy(SHIPPED / "fl-mad3qn.safetensors", tmp_path / "w.safetensors")
    done = call("run", "a/config.toml")
    assert done.returncode == 0
    assert f"offload ({files['offload']}) has changed" in " ".join(done.stderr.split())


TUNABLE = """
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "lib"))
from {knob} import ACTION

class Tunable:
    def act(self, seen):
        return [int((HERE / "tuned.txt").exists()) or ACTION] * len(seen)
"""


@pytest.fixture
def tunable(tmp_path, monkeypatch):
    """A policy, and the module that it imports from another folder."""
    knob = tmp_path / f"study/lib/knob_{tmp_path.name}.py"
    write(tmp_path, {"study/p/mine.py": TUNABLE.format(knob=knob.stem), knob: "ACTION = 0"})
    monkeypatch.setattr(sys, "path", list(sys.path))
    return f"{tmp_path}/study/p/mine.py:Tunable", knob


@pytest.mark.parametrize("how", ["in a process", "in this process", "already imported"])
def test_a_rerun_tells_what_a_policy_read_or_missed_that_has_changed(tmp_path, tunable, how):
    def told(**flags):
        with warnings.catch_warnings(record=True, action="always") as found:
            RunRequest(tmp_path / "a/config.toml", flags)
        return [str(warning.message).partition(",")[0] for warning in found]

    policy, knob = tunable
    if how == "already imported":
        sys.path.append(str(knob.parent))
        importlib.import_module(knob.stem)
    api.run(SMALL, offload=policy, in_process=how != "in a process", out=tmp_path / "a")
    assert told() == []
    write(tmp_path, {knob: "ACTION = 1", "study/p/tuned.txt": ""})
    assert told() == [str(knob), str(tmp_path / "study/p/tuned.txt")]
    assert told(offload="greedy") == []


def test_a_rerun_tells_that_another_release_made_the_run(tmp_path):
    api.run(SMALL, offload="greedy", out=tmp_path)
    other = replace(read_manifest(tmp_path), versions={"vectwin": "0.0.7"})
    write_json(tmp_path / "manifest.json", other)
    with pytest.warns(UserWarning, match=r"is from vectwin 0\.0\.7"):
        RunRequest(tmp_path / "config.toml", {})


def test_a_run_of_our_own_policies_records_no_reads(tmp_path, monkeypatch):
    monkeypatch.delattr("vectwin.tools.runs.inputs.recording")
    api.run(SMALL, offload="greedy", out=tmp_path / "a")
    assert not (tmp_path / "a/inputs.json").exists()


@pytest.mark.usefixtures("short_survey")
def test_a_training_resumes_only_with_what_its_policy_read_wherever_that_lies(tmp_path, tunable):
    def resume(choices):
        log = trainer.resumed_log(folder, "dispatch", choices, None)
        return trainer.train(log, folder, lambda: None, lambda _: None)

    (policy, knob), folder = tunable, tmp_path / "t"
    choices = SMALL | {"offload": policy, "dispatch": "marddpg", "rsus": 1}
    first = trainer.train(trainer.new_log("dispatch", choices, 1, ""), folder, tuple, str)
    knob.write_text("ACTION = 1")
    with pytest.raises(InputError, match=rf"{knob.name}, which a policy reads, has changed"):
        resume({})
    knob.write_text("ACTION = 0")
    (tmp_path / "study").rename(tmp_path / "moved")
    moved = {"offload": policy.replace("/study/", "/moved/")}
    assert resume(moved) == first
    write(tmp_path, {"moved/p/tuned.txt": ""})
    with pytest.raises(InputError, match=r"tuned\.txt, which a policy reads, has changed"):
        resume({})


def test_a_training_resumes_only_with_its_inputs_and_alone(tmp_path, command):
    def train(log):
        return trainer.train(log, folder, lambda: None, lambda _: None)

    def resume(choices, episodes):
        return train(trainer.resumed_log(folder, "offload", choices, episodes))

    write(tmp_path, {"sites.csv": "x,y\n50,50\n", "moved.csv": "x,y\n50,50\n"})
    choices = {"rsu.sites": str(tmp_path / "sites.csv"), "training.lap_episodes": 1}
    folder, scene = tmp_path / "t", {k: v for k, v in SMALL.items() if k != "duration"}
    first = train(trainer.new_log("offload", scene | choices, 1, ""))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    write(tmp_path, {"sites.csv": "x,y\n60,50\n"})
    with pytest.raises(InputError, match=r"rsu\.sites .*sites\.csv\) has changed"):
        resume({}, 2)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    assert resume({"rsu.sites": str(tmp_path / "moved.csv")}, 1) == first
    with held(folder, "training"):
        done = command("train", "offload", "--resume", "--out", "t")
    assert (done.returncode, "another training is running in t" in done.stderr) == (2, True)


def test_a_moved_sweep_of_release_0_1_opens_runs_and_goes_on(tmp_path):
    folder = shutil.copytree(STORED / "sweep-1", tmp_path / "moved")
    stored = {file: file.read_bytes() for file in folder.glob("*/*/*")}
    assert write_report(folder, tmp_path / "report")["tables"]
    entry = read_plan(folder).runs[2]
    training, run = folder / "trainings" / entry.trainings[0], folder / "runs" / entry.run
    assert trainer.read_log(training).curve[-1].episodes == 1
    assert api.load_run(run).settings.offload == str(training)
    again = api.run(run / "config.toml", in_process=True)
    assert (again.summary["status"], again.settings.offload) == ("complete", str(training))

    counts = run_sweep(STORED / "sweep-1-inputs/sweep.toml", folder, 1)
    assert (counts["ran"] + counts["skipped"], counts["failed"]) == (2, 1)
    assert {file: file.read_bytes() for file in stored} == stored
