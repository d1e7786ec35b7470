import numpy as np
import pytest
from msgspec.structs import replace

from vectwin.controllers.catalog import LEARNERS, find_policy
from vectwin.controllers.checkpoints import SHIPPED
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.runs.traces import cached_trace
from vectwin.twin.runtime.errors import InputError


def replayed(scenario):
    return scenario.changed({"traffic.trace": cached_trace(scenario)})


def test_every_learner_ships_with_the_command_that_trained_it():
    for role, names in LEARNERS.items():
        for name in names:
            about = find_policy(role, name).weights.about
            assert about.algorithm == name
            assert about.command.startswith(f"vectwin train {role}")
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6


def test_the_shipped_learners_beat_the_simple_policies_on_an_unseen_seed(helsinki):
    city = replayed(helsinki.changed({"seed": 11, "duration": 60.0}))

    def reward(policy):
        return run_scenario(city.changed({"offload": policy}))["tasks"]["mean_reward"]

    simple = max(map(reward, ("local", "full", "random")))
    for policy in ("greedy", *LEARNERS["offload"]):
        assert reward(policy) > simple, policy


def test_under_load_plus_drops_fewest(helsinki):
    rush = replayed(helsinki.changed({"tasks.rate_per_s": 5.0, "seed": 11, "duration": 60.0}))
    policies = ("greedy", "priced", "fl-mad3qn", "fl-mad3qn-plus")
    *others, plus = (run_scenario(rush.changed({"offload": name}))["tasks"] for name in policies)
    assert plus["drop_rate"] < 0.9 * min(tasks["drop_rate"] for tasks in others)


@pytest.mark.parametrize(
    ("role", "about", "arrays", "cause"),
    [
        ("offload", {"layout": "speed"}, {}, "'fl-mad3qn' weights do not fit .* expect 'speed'"),
        ("dispatch", {"layout": "speed"}, {}, "'marddpg' weights do not fit"),
        ("offload", {"format": 2}, {}, "format version 2"),
        ("offload", {"role": "dispatch"}, {}, "no --offload policy"),
        ("offload", {}, {"networks": np.zeros((1, 7), np.float32)}, "damaged: bad 'networks'"),
    ],
)
def test_weights_that_do_not_fit_are_refused(helsinki, tmp_path, role, about, arrays, cause):
    good = find_policy(role, LEARNERS[role][0]).weights
    path = tmp_path / "odd.safetensors"
    path.write_bytes(type(good)(replace(good.about, **about), good.arrays | arrays).to_bytes())
    with pytest.raises(InputError, match=cause):
        run_scenario(helsinki.changed({role: str(path)}))


def test_another_kind_of_file_is_not_a_checkpoint(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"PK\x03\x04" * 20)
    with pytest.raises(InputError, match="not a vectwin checkpoint"):
        find_policy("offload", str(tmp_path / "model.pt"))
