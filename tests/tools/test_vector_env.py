"""The vector environment, against lone environments, which test_envs.py holds against runs."""

import copy
from contextlib import ExitStack

import gymnasium
import numpy as np
import pytest

from vectwin.bridge import replayed_worlds
from vectwin.tools import api
from vectwin.tools.envs import OffloadEnv, OffloadVectorEnv
from vectwin.tools.training.offloading import OffloadTraining
from vectwin.twin import worlds

SHORT = {"traffic.warm_up_s": 20, "dispatch": "none", "duration": 1.5}
EVENTS = {
    "events.outages": [{"rsu": rsu, "start_s": 0.4, "end_s": 0.9} for rsu in (1, 2)],
    "events.surges": [{"factor": 3, "start_s": 0.7, "end_s": 1.1}],
    "imperfect.decision_loss": 0.2,
}
BLURRED = {"imperfect.observation_age_s": 0.2, "imperfect.observation_noise": 0.3}
PAIR = {
    "subtasks": [
        {"name": "a", "gcycles": 0.1, "input_mbit": 1},
        {"name": "b", "gcycles": 0.3, "result_mbit": 0.1},
    ],
    "edges": [{"from": "a", "to": "b", "mbit": 0.5}],
}
TIERED = {
    "tasks.classes": [
        {"name": "split", "divisible": True, "priority": 1, "result_mbit": 0.1},
        {"name": "pair", "graph": PAIR, "rate_per_s": 1},
    ],
    **{f"{tier}.enabled": True for tier in ("backhaul", "cloud", "v2v")},
    "v2v.parked": 30,
}


def bursts(slot, vehicles, draws, state):
    state["calls"] = state.get("calls", 0) + 1
    rows = np.repeat(np.arange(len(vehicles)), draws.poisson("n", 0.2 * (state["calls"] % 4)))
    return {"row": rows, "size_bits": 1e6 + 4e6 * draws.uniform("bits", rows)}


def relative(ended):
    return ended.reward - ended.reward.mean() + ended.completed


def vector(count, base=SHORT, **arguments):
    return gymnasium.make_vec(
        "vectwin/Offload-v0", count, "vector_entry_point", base=base, **{"traces": 2} | arguments
    )


def assert_alike(ours, theirs, steps):
    """Returns how many episodes ended."""
    ours.action_space.seed(0)
    np.testing.assert_equal(ours.reset(seed=5), theirs.reset(seed=5))
    episodes = 0
    for _ in range(steps):
        actions = ours.action_space.sample()
        (*got, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(got, expected)
        for key in ("action_mask", "final_obs"):
            np.testing.assert_equal(list(infos.get(key, ())), list(their_infos.get(key, ())))
        if (ended := got[3]).any():
            summary, whole = (i.get("final_info", i)["summary"] for i in (infos, their_infos))
            for part, key in [
                ("tasks", "completed"),
                ("tasks", "dropped"),
                ("decisions", "masked"),
            ]:
                np.testing.assert_equal(summary[part][key][ended], whole[part][key][ended])
        episodes += ended.sum()
    np.testing.assert_equal(ours.state(), theirs.call("state"))
    np.testing.assert_equal(ours.graphs(), theirs.call("graph"))
    return episodes


@pytest.mark.filterwarnings("ignore:with rows")
@pytest.mark.parametrize(
    ("base", "arguments", "steps"),
    [
        pytest.param(SHORT, {"threads": 2}, 35, id="plain"),
        pytest.param(SHORT | EVENTS, {"autoreset_mode": "SameStep"}, 20, id="events"),
        pytest.param(SHORT | {"preset": "paper"}, {"rows": 9}, 20, id="paper, with few rows"),
        pytest.param(SHORT | BLURRED, {"step": "task"}, 300, id="blurred, by task"),
        pytest.param(
            SHORT, {"plugins": {"workload": bursts, "reward": relative}}, 35, id="plug-ins"
        ),
        pytest.param(SHORT | TIERED, {"allocate": ["power_w", "fraction"]}, 20, id="tiers"),
        pytest.param(SHORT | TIERED | BLURRED, {"allocate": []}, 20, id="blurred tiers"),
    ],
)
def test_each_world_goes_as_a_lone_environment_with_its_seed(base, arguments, steps):
    ours = vector(3, base, **arguments)
    lone = {
        key: value for key, value in arguments.items() if key not in ("threads", "autoreset_mode")
    }
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: OffloadEnv(base, traces=2, **lone)] * 3,
        autoreset_mode=ours.metadata["autoreset_mode"],
    )
    assert isinstance(ours, OffloadVectorEnv)
    assert assert_alike(ours, theirs, steps) >= 3
    ours.close()
    theirs.close()


def test_a_users_trace_is_replayed_until_it_ends():
    recorded = api.run(SHORT, offload="full", sumo="libsumo", in_process=True, duration=2)
    base = {"dispatch": "none", "duration": 3, "traffic.trace": recorded.folder}
    theirs = gymnasium.make_vec("vectwin/Offload-v0", 2, "sync", base=base)
    assert assert_alike(vector(2, base, traces=0), theirs, 16) == 2


@pytest.mark.parametrize("traces", [0, 2])
def test_a_seed_in_the_settings_gives_each_world_its_own(traces):
    envs = gymnasium.make_vec("vectwin/Offload-v0", 2, base=SHORT, seed=3, traces=traces)
    first = envs.reset()[0]
    assert (first[0] != first[1]).any()
    np.testing.assert_equal(envs.reset(seed=3)[0], first)
    envs.close()
    with pytest.raises(api.InputError, match=r"give the seed to reset\(seed=3\)"):
        gymnasium.make_vec("vectwin/Offload-v0", 2, "sync", base=SHORT, seed=3)


def test_a_copy_goes_on_alike_and_apart():
    envs = vector(2, threads=2)
    envs.reset(seed=1)
    ones = np.ones(envs.action_space.shape, int)
    envs.step(ones)
    other = copy.deepcopy(envs)
    ahead = [envs.step(ones) for _ in range(20)]
    np.testing.assert_equal([other.step(ones) for _ in range(20)], ahead)


def test_without_autoreset_the_caller_resets_the_worlds_that_it_chooses():
    envs = vector(2, autoreset_mode="Disabled")
    first, _ = envs.reset(seed=1)
    zeros = np.zeros(envs.action_space.shape, int)
    for _ in range(15):
        last, *_ = envs.step(zeros)
    seen, _ = envs.reset(seed=1, options={"reset_mask": np.array([True, False])})
    np.testing.assert_equal(seen, [first[0], last[1]])
    with pytest.raises(api.InputError, match="world 1 is over"):
        envs.step(zeros)


def test_stable_baselines_learns_across_the_ends_of_episodes():
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    from vectwin.tools.envs.stable_baselines import OffloadVecEnv

    envs = OffloadVecEnv(2, SHORT, traces=2)
    MaskablePPO("MlpPolicy", envs, n_steps=16, batch_size=32, n_epochs=1, seed=1).learn(32)
    assert min(envs.worlds.seeds) >= 2_000_000  # so each is in its second episode
    *_, infos = envs.worlds.step(np.zeros(envs.worlds.action_space.shape, int))
    assert not np.concatenate([shard.scores["masked"] for shard in envs.worlds._shards]).any()
    assert infos["action_mask"].mean() < 0.5
    envs = OffloadVecEnv(2, SHORT, traces=2, allocate="power_w")
    PPO("MlpPolicy", envs, n_steps=16, batch_size=32, n_epochs=1).learn(32)


def test_misuse_is_named(monkeypatch):
    envs = vector(2, rows=4)
    with pytest.raises(api.InputError, match="call reset"):
        envs.step(np.zeros((2, 4), int))
    envs.reset(seed=1)
    for action, named in [([0], "shape"), ([5] * 4, "0 to 4"), ([np.nan] * 4, "NaN")]:
        with pytest.raises(api.BreachError, match=named):
            envs.step([action] * 2)
    for count, bad, named in [
        (0, {"traces": 2}, "num_envs"),
        (2, {"traces": 2, "threads": 3}, "threads"),
        (2, {"traces": 2, "threads": 2, "plugins": {"reward": relative}}, "one thread"),
        (2, {}, "traces=8"),
    ]:
        with pytest.raises(api.InputError, match=named):
            OffloadVectorEnv(count, SHORT, **bad)
    monkeypatch.setattr(replayed_worlds, "MAX_FRAME_BYTES", 1000)
    with pytest.raises(api.InputError, match="fewer or shorter traces"):
        vector(2)


def trained(**choices):
    """The weights after one episode, and what the agents stored in it."""
    choices |= {"offload": "fl-mad3qn", "in_process": True, "training.lap_episodes": 1}
    with ExitStack() as resources:
        job = OffloadTraining(
            OffloadTraining.defaults | {"traffic.warm_up_s": 20} | choices, resources
        )
        lap = job.lap(range(1), 0, lambda: None)
        stored = job.trainee._controller._learner._replay.memory.stored.sum()
        return job.save(resumable=False), lap, stored


def test_a_training_in_the_worlds_equals_one_in_a_runs_loop(monkeypatch):
    slots, advance = [], worlds.Worlds.advance
    monkeypatch.setattr(worlds.Worlds, "advance", lambda *a: (advance(*a), slots.extend(a[1])))
    weights, lap, stored = trained()
    assert len(slots) == lap.slots == 100
    _, wide_lap, wide_stored = trained(**{"training.worlds": 3})
    assert (wide_lap.slots, wide_lap.updates) == (300, lap.updates)
    assert wide_stored > 2 * stored > 0

    monkeypatch.setattr(replayed_worlds, "MAX_FRAME_BYTES", 0)
    in_a_loop, its_lap, _ = trained()
    assert len(slots) == 400
    assert in_a_loop == weights
    assert its_lap.training == pytest.approx(lap.training)
