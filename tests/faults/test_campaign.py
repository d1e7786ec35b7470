import runpy
from pathlib import Path

import pytest

CAMPAIGN = runpy.run_path(str(Path(__file__).with_name("campaign.py")))


@pytest.mark.parametrize("seed", range(5))
def test_a_fault_leaves_no_hang_orphan_or_false_result(seed):
    done, wrong = CAMPAIGN["trial"](seed)
    assert not wrong, done
