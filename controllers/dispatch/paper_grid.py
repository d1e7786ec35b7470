"""The paper's grid as a `DispatchProblem`, and whole episodes on it."""

from functools import cache

import numpy as np

from vectwin.controllers.dispatch.policies import Dispatcher
from vectwin.controllers.dispatch.problem import (
    GONE,
    MOVES,
    Idle,
    Pairs,
    TrainingSchedule,
    left_over,
)
from vectwin.controllers.dispatch.value_tables import History, ValueTables
from vectwin.twin.paper_grid.world import (
    CELLS,
    DISTANCE,
    NEIGHBOUR,
    OFFERS,
    RANGE,
    SIDE,
    STEPS,
    XY,
    GridWorld,
    Score,
    draw_offers,
)
from vectwin.twin.runtime.arrays import Floats, Ints

LAYOUT = "x, y, t; expected offers, open offers, rivals: here and 4 slopes"
FEATURES = 18
SCHEDULE = TrainingSchedule(episodes=16, updates=6, critic_rounds=15, exploring_rounds=68)
LOOK_AHEAD = 4
NEARNESS = np.exp(-DISTANCE / 1.5)
HISTORY_SEEDS = range(1_001_000, 1_002_000)


@cache
def _expected_arrivals() -> Floats:
    """[step, cell] the mean number of offers to open in the next few steps."""
    offers = draw_offers(np.random.default_rng(HISTORY_SEEDS[0]), OFFERS * len(HISTORY_SEEDS))
    counts = np.zeros((STEPS + LOOK_AHEAD, CELLS))
    np.add.at(counts, (offers["opens"], offers["cell"]), 1 / len(HISTORY_SEEDS))
    return np.array([counts[t + 1 : t + 1 + LOOK_AHEAD].sum(axis=0) for t in range(STEPS)])


def _state(step: Ints | int, cell: Ints) -> Ints:
    return np.where(step < STEPS, step * CELLS + cell, GONE)


class GridProblem:
    unit = 5.0

    def __init__(self, world: GridWorld) -> None:
        self._world, self.fleet_size = world, len(world.cell)
        self.fleet = self.bidders = world.free()
        self.fleet_states = self.now = _state(world.step, world.cell[self.bidders])
        self.capacity: Ints = np.bincount(world.open_at(world.step), minlength=OFFERS)
        apart = DISTANCE[world.cell[self.bidders]][:, world.offers["cell"]]
        bidder, offer = np.nonzero((apart <= RANGE) & (self.capacity > 0))
        pickup, profit = apart[bidder, offer], world.offers["profit"][offer]
        after = _state(world.step + pickup + profit, world.offers["end"][offer])
        self.pairs = Pairs(bidder, offer, offer, 1.0 * pickup, 1.0 * profit, pickup + profit, after)

    def idle(self, matched: Pairs) -> Idle:
        world, which = self._world, left_over(self, matched)
        step, here = world.step, world.cell[self.bidders[which]]
        cell, free_at, busy = world.cell.copy(), world.free_at.copy(), self.bidders[matched.bidder]
        cell[busy], free_at[busy] = world.offers["end"][matched.offer], step + matched.steps
        supply = NEARNESS[cell[free_at <= step + LOOK_AHEAD]].sum(axis=0)
        still_open = np.setdiff1d(world.open_at(step + 1), matched.offer, assume_unique=True)
        waiting = np.bincount(world.offers["cell"][still_open], minlength=CELLS)
        expected, lands = _expected_arrivals()[step], NEIGHBOUR[here]

        rivals = supply[lands] - NEARNESS[here[:, None], lands]
        levels = np.log(
            [0.1 + (NEARNESS @ expected)[lands], 1 + (NEARNESS @ waiting)[lands], 0.5 + rivals]
        )
        levels[..., 1:] = 3 * (levels[..., 1:] - levels[..., :1])
        place = np.column_stack([XY[here] / (SIDE - 1), np.full(len(here), step / (STEPS - 1))])
        return Idle(
            bidder=which,
            allowed=np.ones((len(here), MOVES), bool),
            cost=np.zeros((len(here), MOVES)),
            worth=np.ones(len(here)),
            lands=_state(step + 1, lands),
            reach=NEARNESS[lands],
            need=expected + waiting,
            supply=supply,
            whereabouts=2 * place - 1,
            features=np.column_stack([2 * place - 1, *levels]),
        )

    def around(self, matched: Pairs) -> tuple[Ints, Ints]:
        pair, cell = np.nonzero(DISTANCE[self._world.offers["cell"][matched.offer]] <= RANGE)
        return pair, _state(self._world.step, cell)


def play(dispatcher: Dispatcher, vehicles: int, seed: int, history: History | None = None) -> Score:
    world = GridWorld(vehicles, seed)
    for _ in range(STEPS):
        problem = GridProblem(world)
        matched, repositioned, moves = dispatcher.decide(problem)
        if history:
            history.add(problem, matched)
        world.advance(
            problem.bidders[matched.bidder], matched.offer, problem.bidders[repositioned], moves
        )
    if history:
        history.end_episode(time_is_up=True)
    return world.score()


@cache
def grid_tables(vehicles: int) -> ValueTables:
    """From a thousand episodes of `distance`."""
    history = History()
    for seed in HISTORY_SEEDS:
        play(Dispatcher("distance", ValueTables()), vehicles, seed, history)
    return history.fit()
