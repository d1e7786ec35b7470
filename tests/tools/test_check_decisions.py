"""`vectwin check` on policies that return a `Decision`."""

import pytest

POLICIES = """
import numpy as np
from vectwin.tools.api import Decision

class Halves:
    def act(self, seen):
        last = (seen.options.mask * np.arange(seen.options.mask.shape[1])).argmax(axis=1)
        return Decision(last, fraction=0.5, cpu_weight=2, power_w=0.1)

class IgnoresTheMask:
    def act(self, seen):
        return Decision(np.ones(len(seen)))
"""
TIERS = ("--set", "tasks.divisible=true", "--set", "cloud.enabled=true", "--set", "vehicles=15")
QUICK = ("--set", "in_process=true", "--set", "duration=3")


@pytest.fixture(autouse=True)
def policies(tmp_path):
    (tmp_path / "mine.py").write_text(POLICIES)


def test_a_decision_passes_where_the_model_allows_it(call):
    done = call("check", "mine.py:Halves", *TIERS, *QUICK)
    assert (done.returncode, done.stdout.count("passed")) == (0, 6)


@pytest.mark.parametrize(
    ("policy", "flags", "cause"),
    [
        ("Halves", (), "set tasks.divisible=true"),
        ("IgnoresTheMask", TIERS, "the masked action 1"),
    ],
)
def test_one_that_it_does_not_allow_fails_with_the_cause(call, policy, flags, cause):
    done = call("check", f"mine.py:{policy}", *flags, *QUICK)
    assert done.returncode == 1
    assert cause in done.stderr
