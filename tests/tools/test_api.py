import errno
import gc
import json
import resource
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from vectwin.bridge.recording import run_folder
from vectwin.bridge.recording.parquet import Tables
from vectwin.tools import api

BRIEF = {"dispatch": "none", "duration": 3, "traffic.warm_up_s": 20}
QUICK = BRIEF | {"sumo": "libsumo", "in_process": True}
FLAGS = ("--dispatch", "none", "--duration", 3, "--set", "traffic.warm_up_s=20")


class Full:
    def act(self, seen):
        return np.ones(len(seen), int)


class Forgetful:
    runs = 0

    def on_start(self, settings):
        self.runs += 1

    def act(self, seen):
        return np.full(len(seen), self.runs == 1)


@pytest.fixture(scope="module")
def full():
    return api.run(QUICK, offload="full")


def fingerprint(result):
    return result.summary["fingerprint"]


def children():
    return set(psutil.Process().children())


def test_the_api_and_the_command_agree(call, tmp_path, full):
    call("run", *FLAGS, "--offload", "full", "--out", "a")
    stored = api.load_run(tmp_path / "a")
    assert stored.tasks.equals(full.tasks)
    assert len(full.tasks) == full.summary["tasks"]["generated"] > 0
    assert (len(full.slots), len(full.sites), len(full.reroutes)) == (30, 8, 0)
    for base in (stored.settings, tmp_path / "a/config.toml"):
        assert fingerprint(
            api.run(base, offload=Full, sumo="libsumo", in_process=True)
        ) == fingerprint(full)


def test_settings_are_checked_and_follow_a_new_preset(tmp_path):
    first = api.make_settings(seed=np.int64(4), tasks={"reward": np.float32(9)})
    rush = api.make_settings(first, preset="rush")
    assert (rush.seed, rush.tasks.reward, rush.tasks.rate_per_s) == (4, 9, 5)
    for bad, named in [({"vehicle_": 3}, "unknown setting"), ({"offload": 3}, "method act")]:
        with pytest.raises(api.InputError, match=named):
            api.run(out=tmp_path / "out", **bad)
    assert not list(tmp_path.iterdir())


def test_a_result_keeps_its_files_as_long_as_needed(tmp_path):
    result = api.run(QUICK, offload="local")
    folder = result.folder
    del result
    gc.collect()
    assert not folder.exists()
    api.run(QUICK, offload="local", out=tmp_path / "kept[1]")
    with pytest.raises(api.InputError, match="already exists"):
        api.run(QUICK, out=tmp_path / "kept[1]")
    assert len(api.load_run(tmp_path / "kept[1]").slots) == 30


def test_a_failure_is_raised_and_the_next_run_is_unharmed(full):
    class Broken:
        def act(self, seen):
            return {}[seen.slot]

    with pytest.raises(api.RunError, match=r"(?s)Broken failed: in slot 0.*KeyError: 0"):
        api.run(QUICK, offload=Broken())
    assert fingerprint(api.run(QUICK, offload=Full())) == fingerprint(full)


def test_stepping_gives_the_result_of_a_run(full):
    reward = 0
    with api.Simulation(BRIEF, caller="offload") as simulation:
        assert (len(simulation.vehicles) > 40, len(simulation.rsus)) == (True, 8)
        with pytest.raises(api.BreachError, match="masked action 4"):
            simulation.step(np.full(len(simulation.observation), 4))
        while not simulation.done:
            reward += simulation.step(Full().act(simulation.observation)).reward.sum()
    assert fingerprint(simulation.result) == fingerprint(full)
    assert reward == pytest.approx(full.tasks["reward"].sum())


def test_a_run_that_is_closed_early_is_interrupted():
    with api.Simulation(QUICK, offload="greedy") as simulation:
        simulation.step()
    assert (simulation.result.summary["status"], len(simulation.result.slots)) == ("interrupted", 1)
    with pytest.raises(api.InputError, match="is over"):
        simulation.step()


def test_runs_at_once_in_threads_agree_and_leave_no_process(full):
    before = children()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: api.run(QUICK, offload="full"), range(3)))
        made = pool.submit(api.Simulation, BRIEF, offload="full", sumo="traci").result()
    while not made.done:  # its SUMO outlives the thread that started it
        made.step()
    assert {fingerprint(result) for result in (*results, made.result)} == {fingerprint(full)}
    forgotten = api.Simulation(BRIEF, offload="local", sumo="traci")
    assert children() > before
    del forgotten
    assert children() <= before


@pytest.mark.usefixtures("full")  # which fills the caches while the disk has room
def test_a_full_disk_is_named_and_nothing_is_marked_complete(command, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    flags = (*FLAGS, "--duration", 1000, "--offload", "full", "--in-process", "--out", "a")
    done = command("run", *flags, "--set", "tasks.rate_per_s=50", preexec_fn=small_disk)
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert run_folder.read_manifest(tmp_path / "a").status == "failed"
    assert not (tmp_path / "a/summary.json").exists()


@pytest.mark.parametrize("failing", ["tables", "manifest.json", "learnt.safetensors"])
def test_a_disk_that_fills_at_the_very_end(monkeypatch, tmp_path, failing):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    replace = type(tmp_path).replace

    def replace_unless_failing(path, target):
        late = (tmp_path / "tasks").exists() and target.name == failing
        return (full_disk if late else replace)(path, target)

    monkeypatch.setattr(type(tmp_path), "replace", replace_unless_failing)
    if failing == "tables":
        monkeypatch.setattr(Tables, "write", full_disk)
    with pytest.raises(api.RunError, match=r"No space left on device.*incomplete"):
        api.run(QUICK, learn=True, out=tmp_path)
    assert run_folder.read_manifest(tmp_path).status != "complete"
    assert not (tmp_path / "summary.json").exists()


def test_the_checker_finds_what_an_ordinary_run_would_miss(call, tmp_path):
    source = "class A:\n    def act(self, seen):\n        return seen.mask[:, 1:2].squeeze()"
    (tmp_path / "a.py").write_text(source)
    done = call("check", "a.py:A", "--json")
    *passed, failed = json.loads(done.stdout)["trials"]
    assert (done.returncode, len(passed), failed["name"]) == (1, 2, "one vehicle")
    assert "the shape (), not (1,)" in done.stderr


def test_the_checker_warns_of_a_result_that_does_not_repeat():
    base = {"in_process": True, "sumo": "libsumo", "traffic.warm_up_s": 20}
    assert {trial.verdict for trial in api.check(Full, base=base)} == {"passed"}
    assert api.check(Forgetful(), base=base)[-1].verdict == "warning"
