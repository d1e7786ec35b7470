"""Offloading agents that learn: Algorithm 1 in every slot, and Algorithm 2 after every episode."""

from collections.abc import Callable
from functools import partial

import numpy as np

from vectwin.bridge.protocol import Update
from vectwin.controllers.catalog import OFFLOAD_VARIANTS
from vectwin.controllers.checkpoints import FORMAT, About, Weights, without_copies
from vectwin.controllers.offloading.aggregation import blend, takes_part
from vectwin.controllers.offloading.batched_mlp import BatchedMLP, TrainState
from vectwin.controllers.offloading.devices import Device, open_device
from vectwin.controllers.offloading.features import FEATURES, features_of
from vectwin.controllers.offloading.gradients import ddpg_gradients, dqn_gradient
from vectwin.controllers.offloading.networks import HIDDEN, Head, choose, stored_networks
from vectwin.controllers.offloading.replay import Batch, Replay, gumbel_noise
from vectwin.twin.formats import ACTIONS, NO_DETAILS, TASK, Status
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, key_of, uniform
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Learner, Settings

_OPEN_TASKS = 2**14
_CRITIC_UPDATES = 2000


class ReplayLearners:
    """One agent for each of `rsus`, starting from `weights` or else afresh."""

    def __init__(
        self, algorithm: str, settings: Settings, rsus: range, weights: Weights | None,
        make_head: Callable[[Device], Head],
    ) -> None:  # fmt: skip
        self.algorithm, self.variant = algorithm, OFFLOAD_VARIANTS[algorithm]
        self.terms, self.rsus = settings.learner, rsus
        self.episodes = self.updates = self._reported = 0
        device, rng = open_device(self.terms.device), np.random.default_rng(settings.seed)
        self._head = make_head(device)
        nets = [BatchedMLP(len(rsus), self._head.widths, device)]
        if self.variant.actor_critic:
            nets.append(BatchedMLP(len(rsus), (FEATURES + ACTIONS, *HIDDEN, 1), device))
        for net in nets:
            net.initialise(rng)
        if weights:
            networks = stored_networks(weights, self._head)
            nets[0].put(networks[np.array(rsus, int) % len(networks)])
            self.episodes = weights.about.episodes
        self._pretrained = weights is not None
        self._net, self._trained = nets[0], [TrainState(net) for net in nets]
        self._model = self._net.get()
        terms = self.terms
        self._shaping = 1.0, terms.completion_bonus, terms.cpu_harm_price, terms.radio_harm_price
        self._participation = settings.federation.participation * self.variant.federated
        sizes = self._head.state_width, self._head.actions
        self._replay = Replay(len(rsus), terms.buffer, terms.batch, *sizes)
        self._keys = np.array([key_of(settings.seed, f"agent/{rsu}") for rsu in rsus])
        self._shared = self._replay.memory.stored.copy()

    def begin_run(self, settings: Settings) -> None:
        tasks_per_s = settings.vehicles * settings.task_rate_per_s
        open_s = settings.longest_deadline_s + 5
        worlds = settings.training.worlds  # whose task numbers take turns
        self._replay.begin_run(worlds * max(_OPEN_TASKS // worlds, int(tasks_per_s * open_s)))
        # Dry runs, which compile the kernels before the clock starts.
        self.remember(np.frombuffer(b"", TASK))
        self._replay.sample(self._keys, 0)
        TrainState(BatchedMLP(0, self._head.widths)).step(0.0, 1.0)
        self._drawn_to_take_part()

    def _epsilon(self) -> float:
        decayed = 0.0 if self._pretrained else self.terms.epsilon_decay**self.episodes
        return max(decayed, self.terms.min_epsilon)

    def remember(self, outcomes: Rows) -> None:
        self._replay.rewarded(outcomes, shaped_rewards(outcomes, *self._shaping))

    def update(self) -> None:
        """One step for every agent, on a batch of its own experience."""
        self._replay.sample(self._keys, self.updates)
        terms, put = self.terms, self._net.device.put
        batch = Batch(*map(put, self._replay.batch))
        if self.variant.actor_critic:
            noise = put(gumbel_noise(self._keys, self.updates, terms.batch))
            actor, critic = self._trained
            ddpg_gradients(self._head, actor, critic, batch, noise, terms.discount)
        else:
            dqn_gradient(self._head, self._trained[0], batch, self.variant.double, terms.discount)
        # Weights hold no critic, and a new one misleads a trained actor until it has caught up.
        waits = self.variant.actor_critic and self._pretrained and self.updates < _CRITIC_UPDATES
        for trained in self._trained[waits:]:
            trained.step(
                learning_rate(terms, self.episodes * (not self._pretrained)), terms.target_keep
            )
        self.updates += 1

    def end_episode(self) -> Update:
        """The weights and sample counts of the agents that take part in this round."""
        taking = self._taking_part = self._drawn_to_take_part()
        stored = self._replay.memory.stored
        samples, self._shared[taking] = (stored - self._shared)[taking], stored[taking]
        updates, self._reported = (self.updates - self._reported) * len(self.rsus), self.updates
        self.episodes += 1
        agents = [self.rsus[agent] for agent in taking]
        return Update(agents, samples.tolist(), self._net.get()[taking].tobytes(), updates)

    def _drawn_to_take_part(self) -> Ints:
        return np.flatnonzero(
            [takes_part(k, self.episodes, self._participation) for k in self._keys]
        )

    def adopt(self, model: Floats) -> None:
        weights, taking = self._net.get(), self._taking_part
        weights[taking] = blend(weights[taking], model, self.terms.local_keep)
        self._net.put(weights)
        self._model[:] = model

    def save(self, resumable: bool) -> Weights:
        """Every array has a row for each agent. Federated agents all give the global model."""
        arrays: dict[str, Rows] = {
            "networks": self._model if self.variant.federated else self._net.get()
        }
        if resumable:
            arrays |= {name: stack.get() for name, stack in self._stacks().items()}
            arrays |= self._experience() | {"updates": np.full(len(self.rsus), self.updates)}
        about = About(FORMAT, "offload", self.algorithm, self._head.layout, self.episodes)
        return Weights(about, without_copies(arrays))

    def restore(self, weights: Weights) -> None:
        self._model[:] = stored_networks(weights, self._head)
        for name, stack in self._stacks().items():
            stack.put(weights.array(name, stack.agents, stack.size))
        for name, array in self._experience().items():
            array[:] = weights.array(name, *array.shape)
        self.updates = self._reported = int(weights.array("updates", None)[0])
        self.episodes = weights.about.episodes

    def _experience(self) -> dict[str, Rows]:
        arrays = self._replay.memory._asdict() | {"shared": self._shared}
        return {f"replay.{name}": array for name, array in arrays.items()}

    def _stacks(self) -> dict[str, BatchedMLP]:
        return {
            f"{part}.{number}": getattr(trained, part)
            for number, trained in enumerate(self._trained)
            for part in ("net", "target", "mean_square")
        }


class LearningAgents(ReplayLearners):
    """The paper's agents, which choose between the vehicle and the RSUs in range."""

    def __init__(
        self, algorithm: str, settings: Settings, rsus: range, weights: Weights | None = None
    ) -> None:
        make_head = partial(Head, OFFLOAD_VARIANTS[algorithm])
        super().__init__(algorithm, settings, rsus, weights, make_head)

    def begin_run(self, settings: Settings) -> None:
        super().begin_run(settings)
        self._params, self._key = TaskParams.of(settings), key_of(settings.seed, "exploration")

    def act(self, observation: Rows, details: Rows = NO_DETAILS) -> Ints:
        """Epsilon-greedy, eq. 28."""
        agents = observation["agent"] // self.rsus.step
        states = features_of(observation, details, self._params)
        actions = choose(self._head, self._net, observation, agents, states)
        choices = _explore(actions, observation, self._epsilon(), self._key)
        self._replay.decided(observation, agents, states, actions, choices)
        return actions


def learning_rate(terms: Learner, episodes: int) -> float:
    return terms.learning_rate * terms.rate_decay**episodes


@kernel
def _explore(actions: Ints, observation: Rows, chance: float, key: int) -> Ints:
    """Replace each of `actions`, with this `chance`, by any that is allowed. Counts those."""
    choices = np.empty(len(observation), np.int64)
    for i in range(len(observation)):
        row, choices[i] = observation[i], observation[i].mask.sum()
        if uniform(key, Purpose.EXPLORE, row.task, 0) < chance:
            actions[i] = int(uniform(key, Purpose.ACTION, row.task, 0) * choices[i])
    return choices


@kernel
def shaped_rewards(
    outcomes: Rows, scale: float, bonus: float, cpu_price: float, radio_price: float
) -> Floats:
    """The paper's reward, which is selfish, less a charge for the harm done to other tasks."""
    rewards = np.empty(len(outcomes))
    for i in range(len(outcomes)):
        task = outcomes[i]
        harm = cpu_price * task.cpu_harm_s + radio_price * task.radio_harm_s
        rewards[i] = scale * task.reward + bonus * (task.status == Status.COMPLETED.value) - harm
    return rewards
