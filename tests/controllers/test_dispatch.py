from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vectwin.controllers.dispatchers import Distance
from vectwin.controllers.guidance import idle_vehicles
from vectwin.controllers.marddpg import Actors, Episode, Networks, Trainer
from vectwin.controllers.market import possible_deals
from vectwin.controllers.matching import exact
from vectwin.controllers.values import ValueLog, ValueTable, state_of
from vectwin.twin.jobs import JOB
from vectwin.twin.rounds import BID, WHEREABOUTS, Round
from vectwin.twin.settings import Jobs


def market(offers, *ways_by_bid, cycles=100e9):
    """A round in which each way is (rsu, approach, detour). Every vehicle stands at the origin."""
    bids = np.zeros(len(ways_by_bid), BID)
    bids["rsu"], bids["cycles"], bids["slack_s"], bids["remaining_s"] = -1, cycles, 120, 500
    bids["vehicle"], bids["dwell_s"], bids["upload_s"] = np.arange(len(bids)), 20, 2
    for bid, ways in zip(bids, ways_by_bid, strict=True):
        for way, (rsu, approach_s, detour_s) in enumerate(ways):
            bid["rsu"][way], bid["approach_s"][way] = rsu, approach_s
            bid["detour_s"][way], bid["reroute"][way] = detour_s, detour_s > 0
    fleet = bids[["vehicle", "x", "y"]].astype(WHEREABOUTS)
    return Round(100, bids, np.array(offers, np.int32), fleet, np.zeros(0, JOB))


@given(st.integers(0, 10**6))
def test_matching_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 5, size=2)
    weights = np.where(rng.random(shape) < 0.6, rng.integers(-5, 10, shape), np.nan)
    best = max(
        (len(pairs), sum(weights[pair] for pair in pairs))
        for choice in product(range(-1, shape[1]), repeat=shape[0])
        for pairs in [[(row, column) for row, column in enumerate(choice) if column >= 0]]
        if len({column for _, column in pairs}) == len(pairs)
        and not any(np.isnan(weights[pair]) for pair in pairs)
    )
    rows, columns = np.nonzero(~np.isnan(weights))
    chosen = exact(rows, columns, weights[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    assert (len(chosen), weights[rows, columns][chosen].sum()) == best


def test_distance_fills_the_most_slices_by_the_shortest_approaches():
    state = market(
        [1, 2, 5],
        [(0, 1, 0), (1, 15, 0)],
        [(0, 5, 0)],
        [(0, 9, 0)],
        [(1, 3, 0)],
        [(2, 21, 0)],  # too far
        [(2, 1, 51)],  # 20 cents do not pay for 51 s
    )
    orders = Distance(Jobs()).decide(state)
    assert orders.tolist() == [(1, 1), (0, 1), (-1, 0), (0, 1), (-1, 0), (-1, 0)]


def test_the_advantage_by_hand():
    state = market([1], [(0, 5, 10)])  # earns 20 - 4 cents, in 5 + 2 + 20 s: three epochs
    state.bids["ahead"][0, 2] = (400, 0)
    states = state_of(np.array([0, 400]), np.zeros(2), np.array([True, False]))
    table = ValueTable(states, np.array([7.0, 3.0]))
    advantage = table.advantage(state, possible_deals(state, Jobs()))
    assert advantage == pytest.approx([16 / 3 * (1 + 0.9 + 0.81) + 0.729 * 3 - 7])


def test_a_steady_earner_is_worth_the_geometric_series():
    state, log = market([1], [(0, 5, 0)]), ValueLog()  # 20 cents every three epochs
    for _ in range(30):
        log.add(state, possible_deals(state, Jobs()))
    here = state_of(np.zeros(1), np.zeros(1), True)
    assert log.fit()(here) == pytest.approx([20 / 3 / (1 - 0.9)])


def test_an_idle_vehicles_moves_are_its_detours_in_order():
    state = market([0, 0, 0], [(0, 10, 0), (2, 30, 12), (1, 60, 35)], [(0, 200, 8)])
    idle = idle_vehicles(state, possible_deals(state, Jobs()), np.ones(3), Jobs())
    assert idle.allowed.tolist() == [[1, 1, 1, 0, 0], [1, 0, 0, 0, 0]]
    assert idle.way[0, :3].tolist() == [-1, 1, 2]
    assert idle.cost[0, :3] == pytest.approx([0, 12 * 0.4 / 35, 0.4])


def test_marddpg_learns_a_move_that_only_the_message_reveals():
    """A scout sees a cue. One step later, another vehicle is paid for the move that it names."""
    torch.manual_seed(0)
    rng, trainer = np.random.default_rng(0), Trainer(Networks(features=2, moves=3))
    allowed = np.array([[True, True, False]])

    def play(cue, explore):
        actors, episode = Actors(trainer.networks), Episode()
        for vehicle, seen in enumerate(np.array([[[1, 2 * cue - 1]], [[0, 0]]], np.float32)):
            moves = actors.act(seen, allowed, 2, explore * 100 * rng.gumbel(size=(1, 3)))
            episode.end_step(2, np.array([vehicle]), seen, allowed, moves, np.zeros(1))
        episode.earned(1, float(moves[0] == cue))
        episode.end_step(2, moves[:0], seen[:0], allowed[:0], moves[:0], np.zeros(0))
        return episode, moves[0]

    for number in range(100):
        trainer.remember(play(number % 2, explore=True)[0])
    for update in range(500):
        trainer.update(with_actor=update > 200)
    assert [play(cue, explore=False)[1] for cue in (0, 1)] == [0, 1]
