import runpy
from pathlib import Path

import pytest

CAMPAIGN = runpy.run_path(str(Path(__file__).with_name("campaign.py")))


# Three on the default run, and two on a sweep.
@pytest.mark.parametrize("seed", [0, 16, 17, 35, 59])
def test_a_fault_leaves_no_hang_orphan_or_false_result(seed):
    done, wrong = CAMPAIGN["trial"](seed)
    assert not wrong, done
