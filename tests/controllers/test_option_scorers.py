"""The agents that score options: how they act, and that they learn."""

from contextlib import closing

import numpy as np
import pytest
from scipy import special, stats

from vectwin.bridge.protocol import Slot
from vectwin.controllers.catalog import find_policy
from vectwin.controllers.offloading.batched_mlp import BatchedMLP
from vectwin.controllers.offloading.option_features import OF_THE_TASK
from vectwin.controllers.offloading.option_scoring import WIDTHS, Exploration, OptionScorer
from vectwin.tools.runs.run import open_run, run_scenario, with_policies
from vectwin.tools.training.trainer import new_log, resumed_log, train
from vectwin.twin.formats import Requests
from vectwin.twin.settings.parsing import checked
from vectwin.twin.settings.presets import PRESETS

PLUS = "fl-mad3qn-plus"


@pytest.fixture(scope="module")
def mixed(helsinki):
    return helsinki.changed(checked(PRESETS["mixed"] | {"duration": 10.0}))


@pytest.fixture(scope="module")
def requests(mixed):
    with closing(open_run(mixed)) as session:
        session.start()
        for _ in range(10):
            session.step()
        return session.twin.requests


@pytest.fixture
def choose(mixed):
    """With random weights. Returns the choice, and each task's scores by plain matrix products."""
    net = BatchedMLP(1, WIDTHS)
    net.put(np.random.default_rng(0).normal(0, 0.2, (1, net.size)).astype(np.float32))

    def chosen(requests, exploration=Exploration()):  # noqa: B008
        sent, serving = Slot.of(0, requests, b"").requests(), np.zeros(len(requests.rows), np.int32)
        choice = OptionScorer(PLUS, mixed.settings).choose(sent, net.weights, serving, exploration)
        scores = net.forward(choice.inputs[None])[-1][0, :, 0]
        scores[choice.firsts] = 0
        spans = zip(choice.firsts, choice.counts, strict=True)
        return choice, [scores[first : first + count] for first, count in spans]

    return chosen


def rows_taken(choice):
    return (choice.remotes - choice.firsts) * (choice.actions > 0)


def taken(requests, rows):
    return Requests(*(part[rows] for part in requests))


def test_each_task_takes_the_allowed_option_that_the_network_scores_highest(requests, choose):
    choice, scores = choose(requests)

    assert rows_taken(choice).tolist() == [own.argmax() for own in scores]
    assert requests.options["mask"][np.arange(len(scores)), choice.actions].all()
    assert len(set(choice.actions)) > 2


def test_exploring_samples_the_softmax_that_mappo_learns_from(requests, choose):
    one = taken(requests, [choose(requests)[0].counts.argmax()])
    draws = [choose(one, Exploration(key, temperature=1.0)) for key in range(1, 1001)]
    chances = special.softmax(draws[0][1][0].astype(float))
    counts = np.bincount([rows_taken(choice)[0] for choice, _ in draws], minlength=len(chances))

    assert len(chances) > 4
    assert stats.chisquare(counts, 1000 * chances).pvalue > 1e-3


def test_an_agent_decides_alike_whatever_the_others_are_asked(requests, choose):
    whole, agents = choose(requests)[0], requests.rows["agent"]
    for agent in set(agents):
        own = choose(taken(requests, agents == agent))[0]
        assert own.actions.tolist() == whole.actions[agents == agent].tolist()


def test_a_task_waits_behind_those_that_were_kept_earlier_in_the_slot(requests, choose):
    burst = taken(requests, [0, 0, 0])
    burst.options["mask"][:, 1:], burst.options["cpu_wait_s"] = False, 0
    burst.details["deadline_s"], burst.details["offset_s"] = 1, [0.02, 0, 0.01]
    burst.rows["cycles"] = 0.2 * burst.rows["local_hz"]
    choice = choose(burst)[0]
    squashed = choice.inputs[choice.firsts, OF_THE_TASK.index("local delay")]

    assert 2 / (2 - squashed) - 1 == pytest.approx([0.58, 0.2, 0.39], rel=1e-4)


def test_a_bridge_that_sends_no_options_is_served_too(requests, choose):
    near = Requests(requests.rows[requests.rows["agent"] >= 0])
    actions = choose(near)[0].actions

    assert near.rows["mask"][np.arange(len(actions)), actions].all()
    assert actions.any()


def test_the_shipped_weights_use_every_place_and_beat_greedy_there(mixed):
    greedy, plus = (run_scenario(mixed.changed({"offload": name})) for name in ("greedy", PLUS))

    assert min(plus["places"].values()) > 0
    assert plus["tasks"]["drop_rate"] < 0.85 * greedy["tasks"]["drop_rate"]
    assert not plus["warnings"]


def test_learning_does_not_depend_on_the_hosts_even_for_tasks_with_no_rsu(helsinki):
    chosen = with_policies({"offload": PLUS, "learn": True, "duration": 12.0, "v2v.enabled": True})
    down = checked({"events.outages": [{"rsu": 1}, {"rsu": 2}, {"rsu": 3}]})
    runs = [run_scenario(helsinki.changed(chosen | down | {"hosts": n})) for n in (1, 3)]

    assert runs[0]["fingerprint"] == runs[1]["fingerprint"]


SMALL = {"map": "grid:3x3", "vehicles": 20, "rsus": 2, "traffic.warm_up_s": 10.0, "hosts": 1}
SMALL |= {"traffic.step_s": 1.0, "in_process": True}


def trained(log, folder):
    folder.mkdir(exist_ok=True)
    train(log, folder, tick=lambda: None, report=lambda _: None)
    return find_policy("offload", str(folder / "last.safetensors")).weights.arrays["networks"]


@pytest.mark.parametrize("algorithm", [PLUS, "mappo"])
def test_a_short_training_beats_the_simple_rules(algorithm, tmp_path, helsinki):
    chosen = SMALL | {"offload": algorithm, "training.lap_episodes": 20}
    trained(new_log("offload", chosen, 20, ""), tmp_path)
    policies = (str(tmp_path), "local", "full", "random")
    ours, *rules = (run_scenario(helsinki.changed({"offload": p}))["tasks"] for p in policies)

    assert ours["drop_rate"] < 0.8 * min(tasks["drop_rate"] for tasks in rules)


@pytest.mark.parametrize("algorithm", [PLUS, "mappo"])
def test_training_on_random_systems_resumes_to_the_same_weights(algorithm, tmp_path):
    chosen = SMALL | {
        "offload": algorithm,
        "training.random_systems": True,
        "training.lap_episodes": 4,
    }
    unbroken = trained(new_log("offload", chosen, 8, ""), tmp_path / "unbroken")
    halfway = trained(new_log("offload", chosen, 4, ""), tmp_path / "broken")
    resumed = trained(resumed_log(tmp_path / "broken", "offload", {}, 8), tmp_path / "broken")

    assert (resumed == unbroken).all()
    assert (resumed != halfway).any()
