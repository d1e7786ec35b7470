"""The `marddpg` dispatcher: matching on advantage weights, and actors that guide the idle."""

import numpy as np
import torch

from vectwin.controllers.checkpoints import FORMAT, About, Weights
from vectwin.controllers.dispatchers import nearest_deals, orders_for
from vectwin.controllers.guidance import FEATURES, LAYOUT, MOVES, Idle, idle_vehicles, mean_revenue
from vectwin.controllers.marddpg import Actors, Episode, Networks, Trainer
from vectwin.controllers.market import Deals, possible_deals, strike
from vectwin.controllers.values import ValueLog, ValueTable
from vectwin.twin.arrays import Floats, Ints, Rows
from vectwin.twin.rounds import Round
from vectwin.twin.settings import Settings

OFFER_MEMORY = 0.9
"""The share of an RSU's usual offers that is kept from one epoch to the next."""


def _unpack(weights: Weights, networks: Networks, map_digest: str) -> ValueTable:
    """Fill `networks` from `weights`, and return their value table as it holds on a map."""
    weights.check_layout(LAYOUT)
    shapes = {name: tensor.shape for name, tensor in networks.state_dict().items()}
    networks.load_state_dict({k: torch.tensor(weights.array(k, *s)) for k, s in shapes.items()})
    states = weights.array("zones", None)
    same_map = weights.array("map", None).tobytes() == map_digest.encode()
    return ValueTable(states, weights.array("values", len(states)), same_map)


class Guided:
    def __init__(self, networks: Networks, table: ValueTable, settings: Settings) -> None:
        self._terms, self._table, self._actors = settings.jobs, table, Actors(networks)
        self._usual_offers: Floats = np.zeros(settings.rsus)
        self._rounds = 0

    @staticmethod
    def load(weights: Weights, settings: Settings, map_digest: str) -> "Guided":
        networks = Networks(FEATURES, MOVES)
        return Guided(networks, _unpack(weights, networks, map_digest), settings)

    def decide(self, state: Round) -> Rows:
        self._rounds += 1
        share = max(1 - OFFER_MEMORY, 1 / self._rounds)
        self._usual_offers += share * (state.offers - self._usual_offers)
        deals = possible_deals(state, self._terms)
        struck = strike(deals, self._table.advantage(state, deals), state.offers)
        idle = idle_vehicles(state, struck, self._usual_offers, self._terms)
        orders = orders_for(state, struck)
        moves = self._moves(state, deals, struck, idle)
        orders["way"][idle.bid] = idle.way[np.arange(len(moves)), moves]
        return orders

    def _moves(self, state: Round, deals: Deals, struck: Deals, idle: Idle) -> Ints:
        return self._actors.act(idle.features, idle.allowed, len(state.fleet))


class _Exploring(Guided):
    """Samples its moves, or with probability `chance` takes any, and notes what came of them."""

    def __init__(
        self, networks: Networks, table: ValueTable, settings: Settings, chance: float
    ) -> None:
        super().__init__(networks, table, settings)
        self.episode, self._chance = Episode(), chance
        self._rng = np.random.default_rng(settings.seed)

    def _moves(self, state: Round, deals: Deals, struck: Deals, idle: Idle) -> Ints:
        # A match earns nothing if a vehicle that stayed idle could have had the same lease.
        contested = np.isin(struck.rsu, deals.rsu[np.isin(deals.bid, idle.bid)])
        vehicles = state.bids["vehicle"]
        rewards = struck.profit * ~contested / mean_revenue(self._terms)
        for vehicle, reward in zip(vehicles[struck.bid].tolist(), rewards.tolist(), strict=True):
            self.episode.earned(vehicle, reward)
        at_random = self._rng.random((len(idle.bid), 1)) < self._chance
        noise = self._rng.gumbel(size=idle.allowed.shape) * np.where(at_random, 1e4, 1)
        moves = self._actors.act(idle.features, idle.allowed, len(state.fleet), noise)
        costs = idle.cost[np.arange(len(moves)), moves]
        self.episode.end_step(
            len(state.fleet), vehicles[idle.bid], idle.features, idle.allowed, moves, costs
        )
        return moves


class GuidedTraining:
    """First logs `distance` to fit the value table, then trains the actors. A run is an episode."""

    VALUE_EPISODES, CRITIC_EPISODES, EXPLORING_EPISODES = 10, 10, 60
    UPDATES = 16

    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        self._trainer, self._log = Trainer(Networks(FEATURES, MOVES)), ValueLog()
        self._table, self._episodes = self._log.fit(), 0

    def begin_run(self, settings: Settings, map_digest: str) -> None:
        self._terms, self._map_digest, self._guide = settings.jobs, map_digest, None
        self._log.begin_run()
        self._trainer.reseed(settings.seed)
        if (guided := self._episodes - self.VALUE_EPISODES) >= 0:
            chance = max(1 - guided / self.EXPLORING_EPISODES, 0.1)
            self._guide = _Exploring(self._trainer.networks, self._table, settings, chance)

    def decide(self, state: Round) -> Rows:
        if self._guide:
            return self._guide.decide(state)
        struck = nearest_deals(state, self._terms)
        self._log.add(state, struck)
        return orders_for(state, struck)

    def end_episode(self) -> int:
        """Learn from the run. Returns the number of updates."""
        self._episodes += 1
        if not self._guide:
            self._table = self._log.fit()
            return 0
        self._trainer.remember(self._guide.episode)
        for _ in range(self.UPDATES):
            self._trainer.update(self._episodes > self.VALUE_EPISODES + self.CRITIC_EPISODES)
        return self.UPDATES

    def save(self, resumable: bool) -> Weights:
        tensors = self._trainer.networks.state_dict() | (self._trainer.state() if resumable else {})
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        arrays |= {"zones": self._table.states, "values": self._table.values}
        arrays["map"] = np.frombuffer(self._map_digest.encode(), np.uint8)
        if resumable:
            arrays["log"] = np.array(self._log.transitions, float)
        return Weights(About(FORMAT, "dispatch", "marddpg", LAYOUT, self._episodes), arrays)

    def restore(self, weights: Weights) -> None:
        self._table = _unpack(weights, self._trainer.networks, self._map_digest)
        self._trainer.restore({k: torch.tensor(v) for k, v in weights.arrays.items() if "/" in k})
        self._log.transitions = [
            (int(s), r, int(n), int(t)) for s, r, n, t in weights.arrays["log"]
        ]
        self._episodes = weights.about.episodes
