import json

import numpy as np
import pytest

from vectwin.controllers.dispatch.paper_grid import grid_tables, play
from vectwin.controllers.dispatch.policies import Dispatcher
from vectwin.controllers.dispatch.value_tables import History, ValueTables, look_up
from vectwin.tools.paper_grid import scores
from vectwin.twin.paper_grid.upper_bound import clairvoyant_bound
from vectwin.twin.paper_grid.world import CELLS, STEPS, XY, GridWorld, draw_offers


def test_offers_follow_the_mixture():
    offers = draw_offers(np.random.default_rng(0), 50_000)
    early = offers["opens"] < 10
    assert early.mean() == pytest.approx(1 / 3, abs=0.03)
    assert np.bincount(offers["opens"]).argmax() == 15
    assert [
        XY[np.bincount(offers["cell"][part]).argmax()].tolist() for part in (early, ~early)
    ] == [
        [3, 3],
        [6, 6],
    ]
    assert set(offers["closes"] - offers["opens"]) == set(range(6))


def test_one_service_and_the_bound_by_hand():
    world = GridWorld(vehicles=2, seed=0)
    world.cell[:] = 0, 80
    world.offers["opens"] = 99
    # Both are in reach of the first vehicle alone, and only if it serves the cheap one first.
    world.offers[:2] = [(2, 3, 0, 0, 1), (4, 8, 0, 3, 4)]
    assert clairvoyant_bound(world) == pytest.approx(5)
    world.advance(np.array([0]), np.array([0]), np.array([1]), np.array([3]))
    assert (world.free_at.tolist(), world.cell.tolist()) == ([3, 0], [3, 71])
    assert world.score() == (1, 1, 2, 0.01, 1.5)


def test_the_value_table_equals_backward_induction():
    history, values = History(), np.zeros((STEPS + 1) * CELLS)
    for seed in range(30):
        play(Dispatcher("distance", ValueTables()), 25, seed, history)
    origin, profit, steps, target = map(np.concatenate, zip(*history._transitions, strict=True))
    assert ((target == -1) == (origin // CELLS + steps >= STEPS)).all()
    for state in np.unique(origin)[::-1]:
        values[state] = (profit + 0.9**steps * values[target])[origin == state].mean()
    assert values.max() > 5
    assert look_up(history.fit().values, np.arange(len(values))) == pytest.approx(values)


def test_the_policies_rank_as_expected_and_stay_under_the_bound():
    seeds = range(1, 61)
    names = ("distance", "advantage", "cover", "marddpg")
    played = {name: scores(name, 50, seeds) for name in names}
    distance, advantage, cover, marddpg = (np.array(played[n]["overall_profit"]) for n in names)
    assert advantage.mean() >= 1.05 * distance.mean()
    assert marddpg.mean() >= max(1.10 * advantage.mean(), 0.99 * cover.mean())
    assert np.mean(played["marddpg"]["response_rate"]) >= 0.95
    for number, seed in enumerate(seeds[:4]):
        assert max(cover[number], marddpg[number]) <= clairvoyant_bound(GridWorld(50, seed)) + 1e-4
    loser = [play(Dispatcher("advantage", grid_tables(50), "loser-km"), 50, s) for s in seeds]
    assert np.mean([s.overall_profit for s in loser]) == pytest.approx(advantage.mean(), rel=0.01)


def test_training_on_the_grid_and_playing_the_result(call):
    train = ("train", "dispatch", "--map", "paper-grid", "--algo", "marddpg-paper", "--vehicles", 5)
    trained = json.loads(call(*train, "--episodes", 32, "--out", "t", "--json").stdout)
    assert (trained["slots"], trained["updates"]) == (32 * STEPS, 12)
    done = call("paper-grid", "--dispatch", "./t", "--vehicles", 5, "--seeds", 3, "--json")
    assert min(json.loads(done.stdout)[0]["overall_profit"]) > 0
    refused = call("run", "--dispatch", "./t", "--in-process", "--sumo", "libsumo")
    assert refused.returncode == 2
    assert "do not fit" in refused.stderr
