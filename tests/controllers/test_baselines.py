"""`lyapunov` and `assign`, on the slots of real runs."""

import itertools
from functools import partial

import numpy as np
import pytest

from vectwin.bridge.loop import open_twin
from vectwin.controllers.offloading.assignment import cost_of
from vectwin.controllers.offloading.controller import open_rule
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools import api
from vectwin.tools.runs.frames import frames_of
from vectwin.twin.formats import Place, Requests, Status
from vectwin.twin.settings.parsing import checked

SMALL = {
    "map": "grid:3x3", "vehicles": 20, "rsus": 2, "duration": 6, "dispatch": "none",
    "sumo": "libsumo", "in_process": True, "traffic": {"warm_up_s": 8, "step_s": 1},
}  # fmt: skip
CROWDED = {"tasks.rate_per_s": 5, "rsu.cpu_ghz": 20}
MIXED = {"preset": "mixed", "rsu.cpu_ghz": 20}


def slots_under(policy, choices):
    """Each slot's rule and requests, and the tasks that ended."""
    scenario = build_scenario(checked(SMALL | choices))
    twin, rule = open_twin(scenario), open_rule(policy, scenario.settings)
    twin.lists_options = True
    for frame in frames_of(scenario):
        twin.observe(frame)
        yield rule, twin.requests, twin.advance(*rule.act(twin.requests))


def ended_under(policy, choices):
    return np.concatenate([ended for _, _, ended in slots_under(policy, choices)])


@pytest.mark.parametrize("policy", ["lyapunov", "assign"])
@pytest.mark.parametrize("choices", [CROWDED, MIXED], ids=["crowded", "mixed"])
def test_it_drops_fewer_than_greedy_and_uses_every_place(policy, choices):
    ours, greedy = ended_under(policy, choices), ended_under("greedy", choices)
    dropped = [np.mean(tasks["status"] != Status.COMPLETED) for tasks in (ours, greedy)]
    assert dropped[0] < 0.9 * dropped[1]
    completed = ours["place"][ours["status"] == Status.COMPLETED]
    assert set(completed) == (set(Place) if choices is MIXED else {Place.LOCAL, Place.RSU})


def least_total(costs, nodes, actions):
    """Over all orders in which the tasks at one node could take its positions."""
    total = 0.0
    for node in {nodes[i][k] for i, k in enumerate(actions)}:
        there = [costs[i][k] for i, k in enumerate(actions) if nodes[i][k] == node]
        orders = itertools.permutations(there)
        total += min(sum(own[n] for n, own in enumerate(order)) for order in orders)
    return total


@pytest.mark.parametrize("choices", [CROWDED, MIXED], ids=["crowded", "mixed"])
def test_assign_finds_what_brute_force_finds(choices):
    congested = 0
    for rule, requests, _ in slots_under("assign", choices | {"assign.crowding": 4, "duration": 2}):
        few = np.unique(requests.rows["vehicle"], return_index=True)[1][:4]
        small = Requests(*(part[few] for part in requests))
        bookings = rule.open_bookings(small)[0]
        costs = [
            {
                k: [cost_of(bookings, i, k, position, rule.tariff) for position in range(4)]
                for k in np.flatnonzero(mask).tolist()
            }
            for i, mask in enumerate(small.options["mask"])
        ]
        total = partial(least_total, costs, bookings.nodes.tolist())
        best = min(map(total, itertools.product(*costs)))
        assert total(rule.act(small)[0].tolist()) == pytest.approx(best)
        congested += total([min(own, key=own.get) for own in costs]) > best + 1e-9
    assert congested  # or each task's own best choice would pass too


@pytest.mark.parametrize("policy", ["lyapunov", "assign"])
def test_it_runs_behind_the_protocol_but_on_one_host_only(policy):
    direct = ended_under(policy, {})
    tasks = api.run(SMALL, offload=policy).summary["tasks"]
    assert tasks["completed"] == np.sum(direct["status"] == Status.COMPLETED)
    with pytest.raises(api.InputError, match="takes one host"):
        api.run(SMALL, offload=policy, hosts=2)
