import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Set before vectwin is imported. It outlives the test run, so that kernels compile only once.
os.environ["VECTWIN_CACHE"] = str(Path(__file__).parents[1] / ".vectwin_cache")
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
gc.set_threshold(100_000)  # as the command does
# A shell starts a background job with Ctrl-C ignored, which the tests' commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

VECTWIN = Path(sys.executable).with_name("vectwin")
QUICK = {
    "offload": "greedy",
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
    "duration": 20.0,
    "traffic.warm_up_s": 20.0,
}


@pytest.fixture(scope="session", autouse=True)
def stable_baselines_logs(tmp_path_factory):
    """Each of its trainings would otherwise leave a folder in /tmp."""
    os.environ["SB3_LOGDIR"] = str(tmp_path_factory.mktemp("sb3"))


def holds_libsumo():
    module = sys.modules.get("vectwin.bridge.sumo.in_process")
    return bool(module and module._TAKEN.locked())


@pytest.fixture(autouse=True)
def dropped_runs_end():
    yield
    if holds_libsumo():
        gc.collect()


@pytest.fixture(scope="module", autouse=True)
def no_run_stays_open(request):
    """While one holds libsumo, each later run has to start a SUMO process, which takes longer."""
    before = holds_libsumo(), request.session.testsfailed
    yield
    if holds_libsumo() and before == (False, request.session.testsfailed):
        gc.collect()
        assert not holds_libsumo(), "a test of this file has left a run or an environment open"


@pytest.fixture(scope="session")
def helsinki():
    """A stage for short runs inside the test's own process."""
    from vectwin.sumo_scenarios.scenario import build_scenario

    return build_scenario(QUICK)


@pytest.fixture
def short_survey(monkeypatch, request):
    """Fits the dispatchers' tables from 100 s, not half an hour, and for this test alone."""
    from vectwin.tools.runs import value_fitting
    from vectwin.twin.runtime.cache import cached_path

    def own_path(kind, inputs, layer, make):
        return cached_path(kind, (request.node.nodeid, inputs), layer, make)

    monkeypatch.setattr(value_fitting, "STRIDES", 1)
    monkeypatch.setattr(value_fitting, "cached_path", own_path)


@pytest.fixture
def launch(tmp_path):
    """Starts the installed command in an empty folder, and ends what is left of it afterwards."""
    processes = []

    def start(*arguments, program=(VECTWIN,), **options):
        command = [*program, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, cwd=tmp_path, **pipes, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def command(launch):
    """Runs the installed command to its end."""

    def run(*arguments, **options):
        process = launch(*arguments, **options)
        out, err = process.communicate(timeout=300)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    return run


@pytest.fixture
def call(tmp_path, monkeypatch, capfd):
    """Like `command`, but inside the test's process, which saves a second or more of imports."""
    from vectwin.tools.cli.main import main

    def run(*arguments):
        words = ["vectwin", *map(str, arguments)]
        capfd.readouterr()
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ending:  # noqa: PT012
            patch.chdir(tmp_path)
            patch.setattr(sys, "argv", words)
            patch.setattr("vectwin.tools.display.reserve_stdout", lambda: None)
            main()
        return subprocess.CompletedProcess(words, ending.value.code or 0, *capfd.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
