"""Offloading agents that learn: Algorithm 1 in every slot, and Algorithm 2 after every episode."""

import numpy as np
import torch

from vectwin.controllers.checkpoints import FORMAT, About, Weights
from vectwin.controllers.features import FEATURES, LAYOUT, features_of
from vectwin.controllers.federation import blend
from vectwin.controllers.heuristics import explore
from vectwin.controllers.networks import HIDDEN, VARIANTS, Head, choose, stored_networks
from vectwin.controllers.replay import Replay
from vectwin.controllers.stacked import Stack, Trained
from vectwin.controllers.updates import Tensors, ddpg_gradients, dqn_gradient
from vectwin.twin.arrays import Floats, Ints, Rows
from vectwin.twin.draws import key_of
from vectwin.twin.layouts import ACTIONS
from vectwin.twin.rules import Rules
from vectwin.twin.settings import Settings

_OPEN_TASKS = 2**14


class LearningAgents:
    """One agent for each of `rsus`, starting from `weights` or else afresh."""

    def __init__(
        self, algorithm: str, settings: Settings, rsus: range, weights: Weights | None = None
    ) -> None:
        self.algorithm, self.variant = algorithm, VARIANTS[algorithm]
        self.terms, self.rsus = settings.learner, rsus
        self.episodes = self.updates = 0
        device, rng = self.terms.device, np.random.default_rng(settings.seed)
        self._head = Head(self.variant, device)
        nets = [Stack(len(rsus), self._head.widths, device)]
        if self.variant.actor_critic:
            nets.append(Stack(len(rsus), (FEATURES + ACTIONS, *HIDDEN, 1), device))
        for net in nets:
            net.initialise(rng)
        if weights:
            networks = stored_networks(weights, nets[0].size)
            nets[0].put(networks[np.array(rsus, int) % len(networks)])
            self.episodes = weights.about.episodes
        self._net, self._trained = nets[0], [Trained(net) for net in nets]
        self._model = self._net.get()[:1]
        self._replay = Replay(len(rsus), self.terms.buffer, self.terms.batch)
        self._batch = Tensors(*map(torch.from_numpy, self._replay.batch))
        self._keys = np.array([key_of(settings.seed, f"agent/{rsu}") for rsu in rsus])
        self._shared = self._replay.memory.stored.copy()

    def begin_run(self, settings: Settings) -> None:
        self._rules, self._key = Rules.of(settings), key_of(settings.seed, "exploration")
        tasks_per_s = settings.vehicles * settings.tasks.rate_per_s
        self._replay.begin_run(max(_OPEN_TASKS, int(tasks_per_s * (settings.tasks.deadline_s + 5))))

    def act(self, observation: Rows) -> Ints:
        """Epsilon-greedy, eq. 28."""
        agents, states = (
            observation["agent"] // self.rsus.step,
            features_of(observation, self._rules),
        )
        epsilon = max(self.terms.epsilon_decay**self.episodes, self.terms.min_epsilon)
        actions = choose(self._head, self._net, observation, agents, states)
        explore(actions, observation, epsilon, self._key)
        self._replay.decided(observation, agents, states, actions)
        return actions

    def remember(self, outcomes: Rows) -> None:
        self._replay.rewarded(outcomes, outcomes["reward"].copy())

    def update(self) -> None:
        """One step for every agent, on a batch of its own experience."""
        self._replay.sample(self._keys, self.updates)
        terms, batch = self.terms, self._batch
        if terms.device != "cpu":
            batch = Tensors(*(tensor.to(terms.device) for tensor in batch))
        if self.variant.actor_critic:
            rng = np.random.default_rng([self._keys[0], self.updates])
            noise = torch.from_numpy(rng.gumbel(size=batch.taken.shape)).to(batch.taken)
            actor, critic = self._trained
            ddpg_gradients(self._head, actor, critic, batch, noise, terms)
        else:
            dqn_gradient(self._head, self._trained[0], batch, self.variant.double, terms)
        for trained in self._trained:
            trained.step(terms.learning_rate, terms.target_keep)
        self.updates += 1

    def end_episode(self) -> tuple[Floats, list[int]]:
        """Each agent's weights, and how many samples it has gathered in the episode."""
        stored = self._replay.memory.stored
        samples, self._shared = stored - self._shared, stored.copy()
        self.episodes += 1
        return self._net.get(), samples.tolist()

    def adopt(self, model: Floats) -> None:
        self._model = model[None]
        self._net.put(blend(self._net.get(), self._model, self.terms.local_keep))

    def save(self, resumable: bool) -> Weights:
        arrays: dict[str, Rows] = {
            "networks": self._model if self.variant.federated else self._net.get()
        }
        if resumable:
            arrays |= {name: stack.get() for name, stack in self._stacks().items()}
            arrays |= self._replay.memory._asdict()
            arrays |= {"shared": self._shared, "updates": np.array([self.updates])}
        return Weights(About(FORMAT, "offload", self.algorithm, LAYOUT, self.episodes), arrays)

    def restore(self, weights: Weights) -> None:
        self._model = stored_networks(weights, self._net.size)[:1]
        for name, stack in self._stacks().items():
            stack.put(weights.array(name, stack.agents, stack.size))
        for name, array in (self._replay.memory._asdict() | {"shared": self._shared}).items():
            array[:] = weights.array(name, *array.shape)
        self.episodes, self.updates = weights.about.episodes, int(weights.array("updates", 1)[0])

    def _stacks(self) -> dict[str, Stack]:
        return {
            f"{part}.{number}": getattr(trained, part)
            for number, trained in enumerate(self._trained)
            for part in ("net", "target", "mean_square")
        }
