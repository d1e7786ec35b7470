"""Real processes are killed here, so these tests do look at the clock, with wide margins."""

import json
import signal
import sys
import time

import numpy as np
import polars as pl
import psutil
import pytest

from vectwin.bridge.sumo import traci_socket
from vectwin.controllers.offloading.heuristics import Greedy
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import RunError

ENDLESS = ("run", "--duration", 100_000, "--offload", "greedy", "--dispatch", "distance")
EAGER = """
from vectwin.bridge.recording import parquet
from vectwin.tools.cli.main import main
parquet.PART_S = 0.2
main()
"""
"""The command, which does not wait two seconds for its first part."""


def role(child):
    words = child.cmdline()
    return "sumo" if "--configuration-file" in words else words[-2]


def under_way(launch, folder, *flags):
    """An endless run that has written its first part, and its children by name."""
    process = launch(
        *ENDLESS, "--out", folder, "--json", *flags, program=(sys.executable, "-c", EAGER)
    )
    while not (folder / "trips").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    children = psutil.Process(process.pid).children()
    return process, {role(child): child for child in children}


def assert_ended(children):
    def alive(child):
        return child.is_running() and child.status() != psutil.STATUS_ZOMBIE

    psutil.wait_procs([child for child in children.values() if alive(child)], timeout=1)
    assert len(children) == 3
    assert not any(map(alive, children.values()))


def assert_readable(folder, status):
    assert json.loads((folder / "manifest.json").read_text())["status"] == status
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["status"] == status
    assert len(pl.read_parquet(folder / "slots")) == summary["slots"] > 0
    assert len(pl.read_parquet(folder / "tasks")) == summary["tasks"]["generated"]


@pytest.mark.parametrize(
    ("victim", "name"),
    [("sumo", "SUMO"), ("offload", "the offloading controller"), ("dispatch", "the base station")],
)
def test_a_killed_child_ends_the_run_with_its_cause(launch, tmp_path, victim, name):
    process, children = under_way(launch, tmp_path / "out")
    children[victim].kill()
    out, err = process.communicate(timeout=5)
    assert process.returncode == 1
    assert f"{name} was killed by SIGKILL" in err
    assert "Traceback" not in err
    assert json.loads(out)["status"] == "failed"
    assert_ended(children)
    assert_readable(tmp_path / "out", "failed")


@pytest.mark.parametrize(
    ("victim", "sumo"), [("sumo", "process"), ("sumo", "traci"), ("offload", "process")]
)
def test_a_frozen_child_times_out(launch, tmp_path, victim, sumo):
    process, children = under_way(launch, tmp_path / "out", "--set", "timeout_s=2", "--sumo", sumo)
    children[victim].suspend()
    _, err = process.communicate(timeout=20)
    assert "did not answer within 2 s" in err
    assert_ended(children)
    assert_readable(tmp_path / "out", "failed")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_results_so_far(launch, tmp_path, stop):
    process, children = under_way(launch, tmp_path / "out")
    process.send_signal(stop)
    assert process.wait(timeout=5) == 130
    assert_ended(children)
    assert_readable(tmp_path / "out", "interrupted")


def test_a_killed_bridge_leaves_no_orphan_and_readable_tables(launch, tmp_path):
    process, children = under_way(launch, tmp_path / "out")
    process.kill()
    process.wait()
    assert_ended(children)
    assert json.loads((tmp_path / "out/manifest.json").read_text())["status"] == "running"
    assert len(pl.read_parquet(tmp_path / "out/tasks")) > 0


@pytest.mark.parametrize("sumo", ["process", "traci", "libsumo"])
def test_sumos_own_error_is_shown(helsinki, monkeypatch, sumo):
    monkeypatch.setattr(
        "vectwin.bridge.traffic.sumo.VEHICLE_TYPES", '<vType id="car" accel="quick"/>'
    )
    with pytest.raises(RunError, match=r"SUMO stopped.*accel"):
        run_scenario(helsinki.changed({"sumo": sumo}))


def test_a_missing_library_is_named_with_its_install_line(helsinki, monkeypatch, tmp_path):
    loader = tmp_path / "sumo"
    loader.write_text("#!/bin/sh\necho 'libGL.so.1: cannot open shared object file'; exit 127\n")
    loader.chmod(0o755)
    monkeypatch.setattr(traci_socket, "program", lambda _: str(loader))
    with pytest.raises(RunError, match=r"(?s)libGL\.so\.1.*apt-get install .*libgl1"):
        run_scenario(helsinki.changed({"sumo": "traci"}))


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda asked: np.full(len(asked.rows), 4, np.uint8), "masked action 4"),
        (lambda asked: np.zeros(len(asked.rows) + 1, np.uint8), "actions for"),
    ],
)
def test_impossible_actions_end_the_run(helsinki, monkeypatch, act, cause):
    monkeypatch.setattr(Greedy, "act", lambda _, asked: (act(asked), np.zeros(0)))
    summary = run_scenario(helsinki)
    assert summary["status"] == "failed"
    assert cause in summary["cause"]
    assert "slot 0" in summary["cause"]
