import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from vectwin.sumo_scenarios import sumo_binaries
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.runtime.processes import spawn

ENDLESS = ["--net-file", str(open_map("grid:2x2").net), "--end", "1e9", "--no-step-log"]


def sumo_of(parent):
    for _ in range(6000):
        for child in parent.children():
            with suppress(psutil.NoSuchProcess):
                if child.name() == "sumo":
                    return child
        time.sleep(0.01)
    pytest.fail("SUMO did not start")


def test_a_child_outlives_the_thread_that_started_it():
    with ThreadPoolExecutor() as pool:
        child = pool.submit(spawn, ["sleep", "0.5"]).result()
    assert child.wait() == 0


def test_a_program_that_cannot_start_raises_in_the_caller():
    with pytest.raises(FileNotFoundError):
        spawn(["no such program"])


def test_sumos_programs_die_with_a_killed_importer():
    script = (
        f"from vectwin.sumo_scenarios.sumo_binaries import *; run_program('sumo', {ENDLESS}, HOME)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as importer:
        sumo = sumo_of(psutil.Process(importer.pid))
        importer.kill()
    for _ in range(1000):
        try:
            if sumo.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.01)
    sumo.kill()
    pytest.fail("SUMO was left running")


def test_a_paused_program_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(sumo_binaries, "PAUSED_S", 1)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sumo_binaries.run_program, "sumo", ENDLESS, tmp_path)
        sumo = sumo_of(psutil.Process())
        sumo.suspend()
        with pytest.raises(RunError, match="sumo was stopped by a signal"):
            running.result()
    assert not sumo.is_running()
