"""Results depend on the load, and not on how its times compare with the slot."""

import pytest

from vectwin.tools.runs.run import run_scenario
from vectwin.tools.runs.traces import cached_trace


@pytest.fixture(scope="module")
def completion(helsinki):
    """In percent, on 30 s of Helsinki's traffic."""
    scenario = helsinki.changed({"duration": 30.0})
    scenario = scenario.changed({"traffic.trace": cached_trace(scenario)})

    def measured(policy, choices):
        summary = run_scenario(scenario.changed(choices | {"offload": policy}))
        return 100 * summary["tasks"]["completion_rate"]

    return measured


def scaled(factor):
    sizes = {
        "tasks.min_mbit": factor,
        "tasks.max_mbit": 10 * factor,
        "tasks.step_mbit": factor / 10,
    }
    return sizes | {"tasks.deadline_s": factor, "tasks.rate_per_s": 3 / factor}


@pytest.mark.parametrize("factor", [1 / 4, 1 / 30])
@pytest.mark.parametrize("policy", ["local", "full", "greedy", "fl-mad3qn-plus"])
def test_scaling_all_times_leaves_the_completion_rate(completion, policy, factor):
    slot = {"slot_s": max(0.1 * factor, 0.005)} if policy not in ("local", "full") else {}

    assert completion(policy, scaled(factor) | slot) == pytest.approx(completion(policy, {}), abs=2)


@pytest.mark.parametrize("policy", ["greedy", "fl-mad3qn", "fl-mad3qn-plus"])
def test_offloading_into_a_dead_radio_is_as_good_as_not_offloading(completion, policy):
    dead = completion(policy, {"radio.band_mhz": 0.1})

    assert dead == pytest.approx(completion("local", {}), abs=2)
