"""SUMO's private process: no port, the result of the other connections, and a clean end."""

import subprocess
import sys
import time
from contextlib import suppress

import libsumo
import psutil
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.sumo import server
from vectwin.bridge.sumo.process import ProcessConnection
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.sumo_binaries import environment
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import RunError

BRIEF = ("run", "--duration", 20, "--offload", "greedy", "--dispatch", "none", "--json")


@pytest.mark.parametrize(("flags", "opens_ports"), [((), False), (("--sumo", "traci"), True)])
def test_only_traci_opens_a_network_socket(launch, flags, opens_ports):
    process, sockets, sumos = launch(*BRIEF, *flags), set(), set()
    while process.poll() is None:
        with suppress(psutil.Error):
            run = psutil.Process(process.pid)
            for member in (run, *run.children(recursive=True)):
                sockets.update(member.net_connections("inet"))
                if "--configuration-file" in member.cmdline():
                    sumos.add(member)
        time.sleep(0.05)
    assert process.returncode == 0, process.communicate()
    assert sumos
    assert bool(sockets) == opens_ports


@pytest.mark.parametrize(
    "choices",
    [
        {"traffic.demand": "profile", "traffic.profile": (0.2, 1.0) * 720, "traffic.step_s": 0.3},
        {"traffic.penetration": 0.5, "traffic.background": 10},
        {"map": "a10", "traffic.penetration": 0.3, "traffic.background": 3, "duration": 21.0},
    ],
)
def test_running_ahead_changes_no_result(monkeypatch, choices):
    monkeypatch.setattr("vectwin.sumo_scenarios.traffic.demand.TOUR_S", 1.0)
    monkeypatch.setattr("vectwin.tools.runs.run.fit_value_tables", lambda scenario: b"")
    choices = {"offload": "greedy", "dispatch": "random", "duration": 45.0} | choices
    choices |= {"in_process": True, "jobs.interval_s": 5.0, "traffic.warm_up_s": 20.0}
    ahead = run_scenario(build_scenario(choices))
    monkeypatch.setattr("vectwin.bridge.traffic.sumo.PLAN_STEPS", 1)
    in_step = run_scenario(build_scenario(choices | {"sumo": "libsumo"}))
    for summary in (ahead, in_step):
        del summary["loop_wall_s"], summary["warm_up_wall_s"], summary["decision_wall_s"]
    assert ahead["tasks"]["generated"]
    assert ahead == in_step


def test_a_users_own_libsumo_is_left_alone(helsinki):
    libsumo.start(["sumo", "--net-file", str(helsinki.map.net), "--begin", "77"])
    try:
        assert run_scenario(helsinki)["status"] == "complete"
        assert libsumo.simulation.getTime() == 77
    finally:
        libsumo.close()


def test_a_refused_command_leaves_it_running_and_a_bad_option_is_named():
    with Children() as children:
        net, log = ["--net-file", str(open_map("road").net)], children.folder / "log"
        sumo = ProcessConnection(net, log, children, 60)
        with pytest.raises(sumo.Refusal, match="'nobody' is not known"):
            sumo.api.vehicle.getRoute("nobody")
        assert sumo.api.simulation.getTime() == 0
        sumo = ProcessConnection([*net, "--sped", "1"], log, children, 60)
        with pytest.raises(RunError, match=r"SUMO stopped.*sped"), sumo.explained():
            sumo.api.simulation.getTime()


def test_it_loads_nothing_heavy_and_ends_when_its_pipe_closes():
    """Which ends it with the bridge where no signal does."""
    command = [sys.executable, "-X", "importtime", "-m", server.__name__]
    done = subprocess.run(
        [*command, "--net-file", open_map("road").net],
        input=b"",
        capture_output=True,
        env=environment(),
        timeout=120,
    )
    assert done.returncode == 0
    imported = {line.split()[-1].decode() for line in done.stderr.splitlines() if line}
    assert "libsumo.libsumo" in imported
    assert imported.isdisjoint({"numba", "numpy.linalg", "pyproj.crs", "scipy"})
