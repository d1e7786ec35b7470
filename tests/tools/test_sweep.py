"""Real sweeps: on the local cluster, and on a scheduler whose workers have folders of their own."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import psutil
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.controllers.checkpoints import SHIPPED
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.sweep.run import run_sweep
from vectwin.tools.sweep.store import load_sweep
from vectwin.twin.settings.parsing import checked, read_toml

TOWN = Path(__file__).parents[1] / "sumo_scenarios" / "samples" / "town.osm"
SWEEP = ("sweep", "sweep.toml", "--out", "out", "--workers", 1)
SHORT = "[base]\nduration = 3\ntraffic.warm_up_s = 5\nvehicles = 10\n"
POLICIES = """
import ctypes, os, time
from beside import ACTION

class Mine:
    def act(self, observation):
        print("chatter")
        return [ACTION] * len(observation)

class Raises:
    def act(self, observation):
        return 1 / 0

class Crashes:
    def act(self, observation):
        os.abort()

class Freezes:
    def act(self, observation):
        if observation.slot > 12:
            ctypes.PyDLL(None).sleep(600)  # and lets no other thread run
        return [0] * len(observation)
"""
MANY = f"""{SHORT}map = "town.osm"
rsus = 2
dispatch = "none"
[grid]
offload = ["greedy", "random", "w.safetensors", "mine.py:Mine"]
tasks.rate_per_s = "1..5"
seed = "1..3"
"""


def write_inputs(folder, sweep):
    shutil.copy(TOWN, folder)
    shutil.copy(SHIPPED / "fl-dqn.safetensors", folder / "w.safetensors")
    (folder / "mine.py").write_text(POLICIES)
    (folder / "beside.py").write_text("ACTION = 1\n")
    (folder / "sweep.toml").write_text(sweep)


def finished(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("runs/[!.]*/summary.json")}


def wait_until(condition, process):
    deadline = time.monotonic() + 280
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def table(out):
    return load_sweep(out).drop("^.*wall_s$")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    write_inputs(folder, MANY)
    run_sweep(folder / "sweep.toml", folder / "out", 1)
    return table(folder / "out")


def test_each_run_is_what_run_gives_and_only_changes_run_again(call, tmp_path):
    grid = """
        [grid]
        offload = ["trained", "w.safetensors", "mine.py:Mine"]
        dispatch = ["none", "distance"]
        [train.trained]
        algo = "madqn"
        episodes = 2
        training.lap_episodes = 2
    """
    write_inputs(tmp_path, f"{SHORT}map = 'town.osm'\nrsus = 2\n{grid}")
    counts = json.loads(call(*SWEEP, "--tables", "--json").stdout)
    assert counts.items() >= {"total": 6, "ran": 6, "skipped": 0, "failed": 0}.items()
    runs = load_sweep(tmp_path / "out")
    for key, fingerprint, generated in runs["run", "fingerprint", "tasks.generated"].iter_rows():
        stored = tmp_path / "out" / "runs" / key
        choices = checked(read_toml(stored / "config.toml"))
        assert not choices["traffic.trace"]
        again = claim(tmp_path / key, "")
        assert run_scenario(build_scenario(choices), again)["fingerprint"] == fingerprint
        assert len(pl.read_parquet(stored / "tasks")) == generated > 0
        for name in ("tracks", "trips"):
            assert pl.read_parquet(stored / name).equals(pl.read_parquet(again / name))

    (tmp_path / "beside.py").write_text("ACTION = 0\n")
    counts = json.loads(call(*SWEEP, "--dry-run", "--json").stdout)
    assert (counts["due"], counts["skipped"], counts["trainings"]) == (2, 4, 0)
    assert counts["estimate_s"] > 0
    assert load_sweep(tmp_path / "out").equals(runs)


def test_a_sweep_that_is_killed_three_times_repeats_nothing(launch, call, tmp_path, unbroken):
    write_inputs(tmp_path, MANY)
    out, done = tmp_path / "out", {}
    for workers in (2, 1, 1):
        process = launch("sweep", "sweep.toml", "--out", "out", "--workers", workers)
        enough = len(done) + 8
        wait_until(lambda enough=enough: len(finished(out)) > enough, process)
        ours = psutil.Process(process.pid)
        children = ours.children(recursive=True)
        sockets = [s for p in (ours, *children) for s in p.net_connections("inet")]
        process.kill()
        process.wait()
        assert {socket.laddr.ip for socket in sockets} <= {"127.0.0.1"}
        alive = psutil.wait_procs(children, timeout=5)[1]
        assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
        assert finished(out).items() >= done.items()
        done = finished(out)
    counts = json.loads(call(*SWEEP, "--json").stdout)
    assert (counts["skipped"], counts["ran"]) == (len(done), 60 - len(done))
    assert finished(out).items() >= done.items()
    assert table(out).equals(unbroken)


def test_a_sweep_outlives_a_worker_of_a_real_scheduler_with_tls(
    launch, tmp_path, unbroken, monkeypatch
):
    write_inputs(tmp_path, MANY)
    page = (Path(__file__).parents[2] / "docs/sweeps.md").read_text()
    make, exports = re.findall(r"(?s)```sh\n((?:\(umask|export DASK).*?)```", page)
    listed = subprocess.run(
        ["bash", "-ec", f"{make}{exports}env"],
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    for name, value in re.findall(r"(?m)^(DASK_\w+)=(.*)", listed.stdout):
        monkeypatch.setenv(name, value)
    dask, contact, cluster = Path(sys.executable).with_name("dask"), tmp_path / "contact.json", []

    def start(name, *arguments):
        (cache := tmp_path / name / "cache").mkdir(parents=True)
        (cache / "kernels").symlink_to(Path(os.environ["VECTWIN_CACHE"], "kernels"))
        local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command = [dask, *arguments, *local, "--scheduler-file", contact]
        environment = os.environ | {"VECTWIN_CACHE": str(cache)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        cluster.append(subprocess.Popen(command, cwd=cache.parent, env=environment, **quiet))

    try:
        start("scheduler", "scheduler", "--port", "0", "--protocol", "tls")
        for name in ("first", "second"):
            start(name, "worker", "--nthreads", "1", "--no-nanny", "--protocol", "tls")
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"), cluster[0])
        address = json.loads(contact.read_text())["address"]
        assert address.startswith("tls://")
        process = launch("sweep", "sweep.toml", "--out", "out", "--scheduler", address, "--json")
        wait_until(lambda: len(finished(tmp_path / "out")) > 12, process)
        cluster[1].kill()
        assert json.loads(process.communicate(timeout=280)[0])["ran"] == 60
        assert not psutil.Process(cluster[2].pid).children()
    finally:
        for member in cluster:
            member.kill()
            member.wait()
    assert table(tmp_path / "out").equals(unbroken)


def test_failed_and_hung_runs_are_recorded_and_the_others_go_on(call, tmp_path, unbroken):
    policies = ["mine.py:Raises", "mine.py:Crashes", "mine.py:Freezes", "greedy"]
    write_inputs(tmp_path, f"{SHORT}dispatch = 'none'\ntimeout_s = 3\n[grid]\noffload = {policies}")
    done = call(*SWEEP, "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout).items() >= {"ran": 1, "failed": 3}.items()
    runs = load_sweep(tmp_path / "out")
    assert runs["status"].to_list() == ["failed"] * 3 + ["complete"]
    for cause, named in zip(
        runs["cause"], ("ZeroDivisionError", "SIGABRT", "timed out"), strict=False
    ):
        assert named in cause


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        ("rsus = [2, 1900]", "rsus=1900: map"),
        ("offload = ['full', 'mine.py:Mien']", ": mine.py: unknown class 'Mien'"),
    ],
)
def test_an_impossible_value_is_refused_before_any_run(call, tmp_path, axis, message):
    write_inputs(tmp_path, f"{SHORT}map = 'town.osm'\ndispatch = 'none'\n[grid]\n{axis}")
    done = call(*SWEEP)
    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.glob("out/[!.]*"))


def test_a_folder_of_the_users_own_is_left_alone(call, tmp_path):
    write_inputs(tmp_path, SHORT)
    done = call("sweep", "sweep.toml", "--out", ".")
    assert (done.returncode, "not a sweep" in done.stderr) == (2, True)
