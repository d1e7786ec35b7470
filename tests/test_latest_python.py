"""The latest Python, whose interpreter `make test-latest` names in LATEST_PYTHON."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

LATEST = os.environ.get("LATEST_PYTHON")
pytestmark = pytest.mark.skipif(not LATEST, reason="`make test-latest` runs these")


def run(python, *arguments, folder):
    return subprocess.run([python, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_default_run_has_one_fingerprint(tmp_path):
    def fingerprint(python):
        done = run(python, "-m", "vectwin.tools", "run", "--json", "--duration=60", folder=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["fingerprint"]

    with ThreadPoolExecutor() as pool:
        ours, latest = pool.map(fingerprint, (sys.executable, LATEST))
    assert ours == latest


def test_gymnasium_works_and_pettingzoos_absence_is_explained(tmp_path):
    script = """
from vectwin.tools.envs import OffloadEnv
env = OffloadEnv(dispatch="none", duration=1)
env.reset(seed=1)
print(env.step(env.action_space.sample())[1])
from vectwin.tools.envs import OffloadParallelEnv
"""
    done = run(LATEST, "-c", script, folder=tmp_path)
    assert isinstance(json.loads(done.stdout), float)
    assert "PettingZoo has no release for Python 3.15" in done.stderr
