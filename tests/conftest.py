import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Set before vectwin is imported. It outlives the test run, so that kernels compile only once.
os.environ["VECTWIN_CACHE"] = str(Path(__file__).parents[1] / ".vectwin_cache")
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

QUICK = {
    "offload": "greedy",
    "dispatch": "none",
    "sumo": "libsumo",
    "in_process": True,
    "duration": 20.0,
    "traffic.warm_up_s": 20.0,
}


@pytest.fixture(scope="session")
def helsinki():
    """A stage for short runs inside the test's own process."""
    from vectwin.sumo_scenarios.scenario import build_scenario

    return build_scenario(QUICK)


@pytest.fixture
def launch(tmp_path):
    """Starts the installed command in an empty folder, and ends what is left of it afterwards."""
    processes = []

    def start(*arguments, **options):
        command = [Path(sys.executable).with_name("vectwin"), *map(str, arguments)]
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
