import numpy as np
import polars as pl
import pytest
import torch

from vectwin.bridge.recording.run_folder import claim
from vectwin.controllers.checkpoints import FORMAT, About, Weights
from vectwin.controllers.dispatch.actors import MovingActors, RoutingActors
from vectwin.controllers.dispatch.city import LOADS, CityProblem, fit_misses, state_of
from vectwin.controllers.dispatch.learned_routing import RouteNetworks
from vectwin.controllers.dispatch.marddpg import Episode, Networks, Trainer
from vectwin.controllers.dispatch.policies import Dispatcher, cover
from vectwin.controllers.dispatch.value_tables import (
    ENTRY,
    History,
    ValueTables,
    advantage,
    look_up,
)
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.formats import BID, OFFER, WHEREABOUTS, Round
from vectwin.twin.settings.schema import Settings


def problem(slices, *ways_by_bid, usual=None, misses=()):
    """Each way is (rsu, approach, detour). Every vehicle is at the origin with a 20-cent job."""
    bids = np.zeros(len(ways_by_bid), BID)
    bids["rsu"], bids["cycles"], bids["slack_s"], bids["remaining_s"] = -1, 100e9, 120, 500
    bids["vehicle"], bids["dwell_s"], bids["upload_s"] = np.arange(len(bids)), 20, 2
    bids["meets_s"] = np.inf
    for bid, ways in zip(bids, ways_by_bid, strict=True):
        for way, (rsu, approach_s, detour_s) in enumerate(ways):
            bid["rsu"][way] = rsu
            bid["approach_s"][way] = bid["meets_s"][way, way] = approach_s
            bid["detour_s"][way], bid["reroute"][way] = detour_s, detour_s > 0
    offers = np.zeros(len(slices), OFFER)
    offers["slices"], offers["unleased_hz"], offers["demand_hz"] = slices, 30e9, 15e9
    offers["tasks"] = 100
    state = Round(bids, offers, bids[["vehicle", "x", "y"]].astype(WHEREABOUTS))
    return CityProblem(state, np.array(usual or slices, float), np.array(misses), Settings())


def orders(city, algorithm, repositioner=None):
    return city.orders(
        Dispatcher(algorithm, ValueTables(), repositioner=repositioner).decide(city)
    ).tolist()


def test_distance_fills_the_most_slices_by_the_shortest_approaches():
    city = problem(
        [1, 2, 5],
        [(0, 1, 0), (1, 15, 0)],
        [(0, 5, 0)],
        [(0, 9, 0)],
        [(1, 3, 0)],
        [(2, 21, 0)],  # too far
        [(2, 1, 51)],  # 20 cents do not pay for 51 s
    )
    assert orders(city, "distance") == [(1, 1), (0, 1), (-1, 0), (0, 1), (-1, 0), (-1, 0)]


def test_greedy_prefers_profit_to_nearness():
    city = problem([1], [(0, 1, 10)], [(0, 15, 0)])
    assert orders(city, "distance") == [(0, 1), (-1, 0)]
    assert orders(city, "greedy") == [(-1, 0), (0, 1)]


def test_the_advantage_by_hand():
    pairs = problem([1], [(0, 5, 10)]).pairs  # earns 20 - 4 cents in 5 + 2 + 20 s: three epochs
    busy, free = (int(state_of(np.zeros(1), np.zeros(1), job)[0]) for job in (True, False))
    values = np.array([(free, 3.0), (busy, 7.0)], ENTRY)
    expected = 16 / 3 * (1 + 0.9 + 0.81) + 0.729 * 3 - 7
    assert advantage(values, pairs, np.array([busy])) == pytest.approx([expected])


def test_a_lease_is_charged_for_the_tasks_that_it_will_cost():
    seen = np.zeros(3, OFFER)
    seen["unleased_hz"], seen["tasks"] = 10, 9900
    seen["demand_hz"], seen["missed"] = (5, 6, 7), (100, 500, 300)
    misses = fit_misses(seen)
    assert np.interp([0.4, 0.5, 0.6, 0.7], LOADS, misses) == pytest.approx([0, 0.01, 0.05, 0.05])
    # The lease takes the load from 0.5 to 0.6 for 27 s, in which 270 tasks come.
    pairs = problem([1], [(0, 5, 0)], misses=misses).pairs
    assert pairs.profit == pytest.approx([20 - 0.33 * 0.04 * 270])


def test_a_steady_earner_is_worth_the_geometric_series():
    city, history = problem([1], [(0, 5, 0)]), History()  # 20 cents every three epochs
    for _ in range(30):
        history.add(city, city.pairs)
    history.end_episode(time_is_up=False)
    assert look_up(history.fit().values, city.now) == pytest.approx([20 / 3 / (1 - 0.9)])


def test_cover_spreads_out_and_skips_detours_that_do_not_pay():
    both = [(0, 30, 20), (1, 30, 20)]
    city = problem([0, 0], [(0, 30, 49)], both, both, [(1, 200, 1)], usual=[3, 3])
    assert orders(city, "cover", cover) == [(-1, 0), (0, 0), (1, 0), (-1, 0)]


def test_unmatched_jobs_can_fall_back_to_the_base_station(helsinki, tmp_path):
    terms = {"jobs.fallback_share": 0.25, "jobs.patience_s": 5.0, "jobs.interval_s": 20.0}
    summary = run_scenario(helsinki.changed(terms), claim(tmp_path, ""))["dispatch"]
    jobs = pl.read_parquet(tmp_path / "jobs").filter(status="fell_back")
    assert summary["fell_back"] == len(jobs) > 10
    assert summary["total_profit"] == pytest.approx(0.05 * jobs["cycles"].sum() / 1e9)


@pytest.mark.usefixtures("short_survey")
@pytest.mark.usefixtures("short_survey")
def test_leases_take_cpu_from_tasks(helsinki, tmp_path):
    scenario = helsinki.changed({"duration": 60.0, "jobs.interval_s": 10.0, "offload": "full"})
    leasing = run_scenario(scenario.changed({"dispatch": "distance"}), claim(tmp_path, ""))
    assert leasing["tasks"]["mean_delay_s"] > run_scenario(scenario)["tasks"]["mean_delay_s"]
    rsus = pl.read_parquet(tmp_path / "rsus")
    assert rsus["leased_share"].max() == 0.5
    assert (rsus["leased_share"] + rsus["task_share"]).max() <= 1 + 1e-6


def weights_of(networks):
    arrays = {name: tensor.numpy() for name, tensor in networks.state_dict().items()}
    return Weights(About(FORMAT, "dispatch", "marddpg", "", 0), arrays)


@pytest.mark.parametrize("routing", [False, True])
@torch.no_grad()
def test_the_actors_score_and_remember_as_the_trained_networks_do(routing):
    torch.manual_seed(0)
    nets = RouteNetworks() if routing else Networks(features=4, moves=3, hidden=64, message=16)
    for parameter in nets.parameters():
        parameter.normal_(0, 0.3)
    actors = RoutingActors(weights_of(nets)) if routing else MovingActors(weights_of(nets), 3)
    state = (torch.zeros(1, 16),) * 2
    for idle, fleet in ((5, 9), (1, 9), (0, 0), (7, 7), (3, 8)):
        seen = torch.randn(idle, nets.embed.in_features - nets.moves)
        message, moves = state[0].expand(idle, -1), torch.randint(nets.moves, (idle,))
        if routing:
            ours, theirs = actors.correction(seen.numpy()), nets.correction(message, seen)
        else:
            ours, theirs = actors.scores(seen.numpy()), nets.actor(torch.cat([message, seen], 1))
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
        actors.tell(seen.numpy(), moves.numpy(), fleet)
        news = nets.news(seen, nets.one_hot(moves), torch.zeros_like(moves), torch.tensor([fleet]))
        state = nets.lstm(news, state)[1]


def test_marddpg_learns_a_move_that_only_the_message_reveals():
    """A scout sees a cue. One step later, another vehicle is paid for the move that it names."""
    torch.manual_seed(0)
    rng, trainer = (
        np.random.default_rng(0),
        Trainer(Networks(features=2, moves=3, hidden=64, message=16)),
    )
    allowed = np.array([[True, True, False]])

    def play(cue, explore):
        actors, episode = MovingActors(weights_of(trainer.networks), moves=3), Episode()
        for vehicle, seen in enumerate(np.array([[[1, 2 * cue - 1]], [[0, 0]]], np.float32)):
            moves = actors.act(seen, allowed, 2, explore * 100 * rng.gumbel(size=(1, 3)))
            episode.end_step(2, np.array([vehicle]), seen, allowed, moves, np.zeros(1))
        episode.earned(np.array([1]), 1.0 * (moves == cue))
        episode.end_step(2, moves[:0], seen[:0], allowed[:0], moves[:0], np.zeros(0))
        return episode, moves[0]

    for number in range(100):
        trainer.remember(play(number % 2, explore=True)[0], time_is_up=True)
    for update in range(500):
        trainer.update(rng, with_actor=update > 200)
    assert [play(cue, explore=False)[1] for cue in (0, 1)] == [0, 1]
