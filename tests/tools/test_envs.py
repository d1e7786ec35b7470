import copy
import os

import gymnasium
import numpy as np
import polars as pl
import psutil
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from vectwin.tools import api
from vectwin.tools.envs import DispatchParallelEnv, OffloadEnv, OffloadParallelEnv

RUN = {"traffic.warm_up_s": 20, "sumo": "libsumo", "in_process": True}
OFFLOAD = RUN | {"dispatch": "none", "duration": 3}
DISPATCH = RUN | {"offload": "greedy", "duration": 60, "jobs.interval_s": 10}
PARALLEL = [(OffloadParallelEnv, OFFLOAD), (DispatchParallelEnv, DISPATCH | {"duration": 25})]
PAIR = {
    "subtasks": [
        {"name": "a", "gcycles": 0.1, "input_mbit": 1},
        {"name": "b", "gcycles": 0.3, "result_mbit": 0.1},
    ],
    "edges": [{"from": "a", "to": "b", "mbit": 0.5}],
}
TIERED = OFFLOAD | {
    "duration": 1,
    "tasks.classes": [{"name": "split", "divisible": True}, {"name": "pair", "graph": PAIR}],
    **{f"{tier}.enabled": True for tier in ("backhaul", "cloud", "v2v")},
    "v2v.parked": 30,
}

LANES = "".join(
    f'<lane id="ab_{n}" index="{n}" speed="14" length="900" shape="0,{3 * n} 900,{3 * n}"/>'
    for n in range(3)
)
ROAD = f"""<net version="1.20">
<location netOffset="0,0" convBoundary="0,0,900,9" origBoundary="0,0,900,9" projParameter="!"/>
<edge id="ab" from="a" to="b">{LANES}</edge>
<junction id="a" type="dead_end" x="0" y="0" incLanes="" intLanes=""/>
<junction id="b" type="dead_end" x="900" y="0" incLanes="ab_0 ab_1 ab_2" intLanes=""/>
</net>"""


class Quickest:
    def act(self, seen):
        return np.where(seen.size_bits < 3e6, 0, 1 + seen.rate_bps.argmax(axis=1))


class Eager:
    """Leases along the first way that it can, or else takes the first detour."""

    def act(self, bids):
        return bids.within_offers(bids.mask[:, 1:].argmax(axis=1) + bids.mask[:, 1:].any(axis=1))


def episode(env, seed, act):
    """Each step's observations and rewards, and the summary."""
    seen, _ = env.reset(seed=seed)
    observations, rewards = [seen], []
    while True:
        seen, reward, _, _, info = env.step(act(env, seen))
        observations.append(seen)
        rewards.append(reward)
        if "summary" in (info := info.get("rsu_0", info.get("vehicle_0", info))):
            return observations, rewards, info["summary"]


def at_random(seed):
    rng = np.random.default_rng(seed)

    def act(env, seen):
        if isinstance(seen, dict):
            return {agent: rng.integers(env.action_space(agent).nvec) for agent in seen}
        return rng.integers(len(env.option_names), size=env.action_space.shape)

    return act


@pytest.mark.filterwarnings("error")
def test_gymnasiums_own_check():
    with gymnasium.make("vectwin/Offload-v0", base=OFFLOAD) as env:
        check_env(env.unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "settings"), PARALLEL)
def test_pettingzoos_own_checks(kind, settings):
    parallel_api_test(kind(settings))
    parallel_seed_test(lambda: kind(settings))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [*PARALLEL, (OffloadEnv, OFFLOAD), (OffloadEnv, OFFLOAD | {"traces": 2})],
)
def test_a_seed_repeats_a_whole_episode_and_the_next(kind, settings):
    env = kind(**settings)
    first, second, *again, other = (
        episode(env, seed, at_random(0)) for seed in (3, None, 3, None, 4)
    )
    np.testing.assert_equal(again, [first, second])
    assert len({run[2]["fingerprint"] for run in (first, second, other)}) == 3
    for seen in first[0]:
        if kind is OffloadEnv:
            assert seen in env.observation_space
        else:
            assert all(seen[agent] in env.observation_space(agent) for agent in seen)


@pytest.mark.parametrize("kind", [OffloadEnv, OffloadParallelEnv])
def test_an_offloading_policy_scores_the_same_as_in_a_run(kind):
    settings = OFFLOAD | {"imperfect": {"observation_age_s": 0.2}}
    run = api.run(settings, offload=Quickest, seed=7)
    _, rewards, summary = episode(
        kind(settings), 7, lambda e, _: e.padded(Quickest().act(e.question))
    )
    assert summary["tasks"] == run.summary["tasks"]
    assert summary["fingerprint"] == run.summary["fingerprint"]
    if kind is OffloadEnv:
        assert sum(rewards) == pytest.approx(run.tasks["reward"].sum())
    else:
        for rsu in range(8):
            earnt = run.tasks.filter(agent=rsu)["reward"].sum()
            assert sum(step[f"rsu_{rsu}"] for step in rewards) == pytest.approx(earnt)


def test_a_dispatcher_scores_the_same_as_in_a_run():
    run = api.run(DISPATCH, dispatch=Eager, seed=7).summary
    env = DispatchParallelEnv(DISPATCH)
    _, rewards, summary = episode(env, 7, lambda env, _: env.padded(Eager().act(env.question)))
    assert (summary["fingerprint"], len(rewards)) == (run["fingerprint"], 5)
    assert min(run["dispatch"]["completed"], run["dispatch"]["reroutes"]) > 0
    profit = sum(sum(step.values()) for step in rewards)
    assert profit == pytest.approx(run["dispatch"]["total_profit"])


@pytest.mark.parametrize(("kind", "settings"), [*PARALLEL, (OffloadEnv, OFFLOAD)])
def test_a_trained_function_is_a_policy_for_a_run(kind, settings):
    def predict(seen):
        if isinstance(seen, dict):
            return {agent: predict(rows) for agent, rows in seen.items()}
        return (997 * seen[:, :3].sum(axis=1)).astype(int) % 5

    env = kind(settings)
    summary = episode(env, 1, lambda _, seen: predict(seen))[2]
    role = "dispatch" if kind is DispatchParallelEnv else "offload"
    run = api.run(settings, **{role: env.as_policy(predict)})
    assert run.summary["fingerprint"] == summary["fingerprint"]
    assert sum(summary["decisions"].values()) > 0


def test_masked_actions_and_tasks_without_a_row_run_locally_and_are_counted():
    expected = {"masked": 0, "overflow": 0, "offloaded": 0}

    def second_candidate(env, _):
        allowed = env.question.mask[:, 2]
        expected["offloaded"] += allowed[:10].sum()
        expected["masked"] += (~allowed[:10]).sum()
        expected["overflow"] += len(allowed[10:])
        return np.full(10, 2)

    with pytest.warns(UserWarning, match="with rows=10, some tasks reach no agent"):
        summary = episode(OffloadEnv(OFFLOAD, rows=10), 1, second_candidate)[2]
    assert "reach no agent" in summary["warnings"][-1]
    assert min(expected.values()) > 0
    assert (summary["decisions"] | summary["tasks"]).items() >= expected.items()


@pytest.mark.parametrize("source", ["scenario", "trace"])
def test_the_default_rows_fit_the_vehicles_that_are_really_there(tmp_path, source):
    """Either brings several times the vehicles of the settings' own fleet."""
    if source == "trace":
        recorded = api.run(OFFLOAD, offload="local", vehicles=150)
        settings = OFFLOAD | {"traffic.trace": recorded.folder, "duration": 2}
    else:
        (tmp_path / "cars.rou.xml").write_text(
            '<routes><flow id="f" from="ab" to="ab" end="999" period="0.5" departLane="free" '
            'departSpeed="max"/></routes>'
        )
        (tmp_path / "road.net.xml").write_text(ROAD)
        (tmp_path / "s.sumocfg").write_text(
            '<configuration><net-file value="road.net.xml"/>'
            '<route-files value="cars.rou.xml"/></configuration>'
        )
        settings = OFFLOAD | {"map": tmp_path / "s.sumocfg", "rsus": 2, "traffic.warm_up_s": 70}
    env, asked = OffloadEnv(settings), []

    def count(env, seen):
        asked.append(len(env.question))
        assert seen.any(axis=1).sum() == asked[-1]
        return np.zeros(env.rows, int)

    summary = episode(env, 1, count)[2]
    assert summary["mean_vehicles"] >= 3 * env.settings.vehicles
    assert len(asked) == summary["slots"]
    assert sum(asked) > 0 == summary["decisions"]["overflow"]


@pytest.mark.filterwarnings("error:with rows")
@pytest.mark.parametrize(("kind", "settings"), [*PARALLEL, (OffloadEnv, OFFLOAD)])
def test_what_the_default_rows_cannot_hold_comes_in_further_steps(kind, settings, monkeypatch):
    def predict(seen):
        if isinstance(seen, dict):
            return {agent: predict(rows) for agent, rows in seen.items()}
        return (997 * seen[:, :3].sum(axis=1)).astype(int) % 5

    _, rewards, roomy = episode(kind(settings), 1, lambda _, seen: predict(seen))
    monkeypatch.setattr(kind(settings)._episodes.__class__, "_enough_rows", lambda *_: 2)
    env = kind(settings)
    _, more_rewards, tight = episode(env, 1, lambda _, seen: predict(seen))
    role = "dispatch" if kind is DispatchParallelEnv else "offload"

    assert len(more_rewards) > len(rewards)
    assert tight == roomy
    run = api.run(settings, **{role: env.as_policy(predict)})
    assert run.summary["fingerprint"] == roomy["fingerprint"]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vectorised_copies_match_a_lone_one_and_leave_no_process(mode):
    before = set(psutil.Process().children(recursive=True))
    alone = episode(OffloadEnv(OFFLOAD), 6, lambda env, _: np.ones(env.rows, int))
    envs = gymnasium.make_vec("vectwin/Offload-v0", 2, mode, base=OFFLOAD)
    envs.reset(seed=5)
    steps = [envs.step(np.ones(envs.action_space.shape, int)) for _ in range(35)]
    envs.close()
    assert [step[1][1] for step in steps[:30]] == alone[1]
    assert [bool(step[3].all()) for step in steps].index(True) == 29
    # multiprocessing keeps its fork server and resource tracker, whose children are the copies.
    left = set(psutil.Process().children(recursive=True)) - before
    assert all(child.ppid() == os.getpid() for child in left)
    assert all("from multiprocessing." in " ".join(child.cmdline()) for child in left)


def test_misuse_is_named():
    env = OffloadEnv(OFFLOAD, rows=4)
    with pytest.raises(api.InputError, match="call reset"):
        env.step([0] * 4)
    env.reset(seed=1)
    for action, named in [([0], "shape"), ([5] * 4, "0 to 4"), ([np.nan] * 4, "NaN")]:
        with pytest.raises(api.BreachError, match=named):
            env.step(action)
    env.close()
    for bad, named in [
        ({"rows": 0}, "rows"),
        ({"offload": "full"}, "leave"),
        ({"rsus": 0}, "RSUs"),
        ({"step": "tasks"}, "task"),
        ({"step": "task", "rows": 3}, "leave rows out"),
        ({"allocate": ["power"]}, "power_w"),
        ({"allocate": "fraction"}, "tasks.divisible"),
        ({"allocate": "cpu_weight", "rsu": {"scheduler": "edf"}}, "rsu.scheduler=fair"),
    ]:
        with pytest.raises(api.InputError, match=named):
            OffloadEnv(OFFLOAD, **bad)
    with pytest.raises(api.InputError, match="traces need"):
        OffloadEnv(traces=2)
    with pytest.raises(api.InputError, match="before the first decision"):
        DispatchParallelEnv(DISPATCH, duration=5).reset()


@pytest.mark.parametrize(("kind", "settings"), [*PARALLEL, (OffloadEnv, OFFLOAD)])
def test_the_last_observation_is_the_one_that_a_longer_episode_goes_on_from(kind, settings):
    longer = settings | {"duration": settings["duration"] + (10 if "offload" in settings else 1)}
    short, long = (episode(kind(base), 2, at_random(0))[0] for base in (settings, longer))
    np.testing.assert_equal(short, long[: len(short)])
    assert np.any(list(short[-1].values()) if isinstance(short[-1], dict) else short[-1])


@pytest.mark.parametrize(
    ("kind", "settings"), [PARALLEL[1], (OffloadEnv, OFFLOAD | {"step": "task", "duration": 1})]
)
def test_a_copy_goes_on_alike_and_apart(kind, settings):
    def rest(env):
        act, steps = at_random(1), []
        while not steps or "summary" not in steps[-1][4].get("rsu_0", steps[-1][4]):
            steps.append(env.step(act(env, seen)))
        return steps, env.reset()

    env, act = kind(**settings), at_random(0)
    seen, _ = env.reset(seed=1)
    for _ in range(40 if kind is OffloadEnv else 1):
        env.step(act(env, seen))
    other = copy.deepcopy(env)
    np.testing.assert_equal(rest(env), rest(other))


class Allocator:
    """Places that depend on the task, with allocations that single precision holds exactly."""

    def act(self, seen):
        scores = np.sin(
            np.outer(1 + seen.task + seen.subtask, range(1, seen.options.mask.shape[1] + 1))
        )
        return api.Decision(
            np.where(seen.options.mask, scores, -2).argmax(axis=1),
            fraction=np.where(seen.divisible, (1 + seen.task % 4) / 4, 1),
            cpu_weight=10.0 ** (seen.task % 2),
        )


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (OffloadEnv, {"step": "task"}),
        (OffloadParallelEnv, {}),
        (OffloadParallelEnv, {"agents": "vehicles"}),
    ],
)
def test_every_place_and_allocation_is_reached_as_in_a_run(kind, arguments, tiered_run):
    env = kind(TIERED, allocate=["fraction", "cpu_weight"], **arguments)
    seen, rewards, summary = episode(env, 7, lambda e, _: e.padded(Allocator().act(e.question)))
    assert summary["fingerprint"] == tiered_run.summary["fingerprint"]
    assert min(summary["places"].values()) > 0
    earnt = sum(sum(step.values()) if isinstance(step, dict) else step for step in rewards)
    assert earnt == pytest.approx(tiered_run.tasks["reward"].sum())
    if kind is OffloadParallelEnv and not arguments:
        alone = tiered_run.tasks.filter(pl.col("agent").fill_null(-1) < 0)
        assert sum(step["base_station"] for step in rewards) == pytest.approx(alone["reward"].sum())
        assert any(step["base_station"].any() for step in seen)


@pytest.fixture(scope="module")
def tiered_run():
    with pytest.warns(UserWarning, match="still in flight"):
        return api.run(TIERED, offload=Allocator, seed=7)


def test_the_features_and_the_mask_tell_of_each_option_class_and_subtask():
    env, holes = OffloadEnv(TIERED, allocate=[]), 0
    seen, info = env.reset(seed=1)
    for _ in range(5):
        asked = env.question
        column = dict(zip(env.feature_names, seen[: len(asked)].T, strict=True))
        mask = info["action_mask"][: len(asked)]
        np.testing.assert_equal(mask, asked.options.mask)
        np.testing.assert_equal(env.mask_of(seen), info["action_mask"])
        holes += np.count_nonzero(np.diff(mask) > 0)
        late = np.minimum(asked.estimate()[0] / asked.deadline_s[:, None], 2)
        for number, option in enumerate(env.option_names):
            np.testing.assert_equal(column[f"{option}: allowed"], mask[:, number])
            expected = late[:, number] * mask[:, number]
            np.testing.assert_allclose(column[f"{option}: delay"], expected, rtol=1e-5)
        np.testing.assert_equal(column["class pair"], asked.task_class == 1)
        np.testing.assert_equal(column["subtask 1"], asked.subtask == 1)
        assert (asked.options.place[:, env.option_names.index("macro")] == api.Place.CLOUD).any()
        seen, *_, info = env.step(env.padded(Allocator().act(asked).option))
    assert holes


def test_continuous_actions_span_their_ranges_in_a_run():
    def predict(seen):
        size = seen[:, :1]  # at most 1
        return np.hstack([np.tile([-1, 1, 0, 0, 0], (len(seen), 1)), np.where(size > 0.5, 9, -1)])

    env = OffloadEnv(OFFLOAD, allocate="power_w")
    run = api.run(OFFLOAD, offload=env.as_policy(predict))
    sent = run.tasks.filter(pl.col("action") > 0)
    assert set(sent["action"]) == {1}
    expected = np.where(sent["size_bits"] > 5e6, 0.2, 0.002)
    np.testing.assert_allclose(sent["power_w"], expected, rtol=1e-6)
    assert episode(env, 1, lambda _, seen: predict(seen))[2]["tasks"] == run.summary["tasks"]


@pytest.mark.filterwarnings("error")
def test_each_vehicle_is_an_agent_with_its_own_tasks_and_rewards():
    env, owners = OffloadParallelEnv(OFFLOAD, agents="vehicles"), {}

    def act(env, seen):
        asked = env.question
        for vehicle in set(asked.vehicle):
            marked = env.padded(asked.vehicle == vehicle)
            (agent,) = (agent for agent, rows in marked.items() if rows.any())
            assert owners.setdefault(agent, vehicle) == vehicle
        return env.padded(Quickest().act(asked))

    _, rewards, _ = episode(env, 7, act)
    tasks = api.run(OFFLOAD, offload=Quickest, seed=7).tasks
    earnt = [sum(step[agent] for step in rewards) for agent in env.possible_agents]
    assert sorted(earnt) == pytest.approx(
        sorted(tasks.group_by("vehicle").agg(pl.sum("reward"))["reward"])
    )
    assert len(owners) > 40
    parallel_api_test(OffloadParallelEnv(OFFLOAD | {"duration": 1}, agents="vehicles", step="task"))


def test_the_graph_and_the_state_agree_with_a_simulation():
    env = OffloadParallelEnv(TIERED)
    env.reset(seed=3)
    graph, asked = env.graph(), env.question
    with api.Simulation(TIERED, offload="local", seed=3) as simulation:
        places = np.vstack([simulation.rsus["x", "y"], simulation.vehicles["x", "y"]])
    np.testing.assert_equal(graph.positions_m[: len(places)], places)
    assert len(graph.nodes) == len(places) + env.settings.v2v.parked
    apart_m = np.linalg.norm(graph.positions_m[:, None] - graph.positions_m, axis=2)
    expected = np.zeros((2, *apart_m.shape), bool)
    moving = slice(8, len(places))
    expected[0, moving, :8], expected[1, moving, 8:] = (
        apart_m[moving, :8] <= 300,
        apart_m[moving, 8:] <= 150,
    )
    for kind, links in enumerate(expected):
        found = np.zeros_like(links)
        found[*graph.edge_index[:, graph.edges[:, kind] == 1]] = True
        np.testing.assert_equal(found, (links | links.T) & ~np.eye(len(links), dtype=bool))
    np.testing.assert_allclose(graph.positions_m[graph.row_nodes].T, [asked.x, asked.y], rtol=1e-6)
    assert env.state() in env.state_space
    np.testing.assert_equal(env.state(), graph.nodes[: len(places)].ravel())


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL", "ignore:Creating a tensor")
@pytest.mark.parametrize("arguments", [{}, {"allocate": "cpu_weight"}])
def test_torchrl_takes_the_rsus_across_an_episodes_end(arguments):
    from torchrl.envs import PettingZooWrapper

    ours = OffloadParallelEnv(OFFLOAD | {"duration": 0.5}, **arguments)
    steps = PettingZooWrapper(ours, return_state=True).rollout(8, break_when_any_done=False)
    ours.close()
    assert steps["next", "truncated"].ravel().tolist() == [n == 4 for n in range(8)]
    assert steps["next", "rsu", "observation"][4].any()
