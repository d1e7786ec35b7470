"""How each algorithm's network scores the actions, and how trained agents act on the scores."""

import numpy as np

from vectwin.controllers.catalog import OFFLOAD_VARIANTS, OffloadVariant
from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.offloading.batched_mlp import BatchedMLP
from vectwin.controllers.offloading.devices import CPU, Array, Device
from vectwin.controllers.offloading.features import FEATURES, LAYOUT, avoid_dead_links, features_of
from vectwin.twin.formats import ACTIONS, NO_DETAILS
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Settings

HIDDEN = (128, 64)


class Head:
    """Between states [agent, row, state_width], a `BatchedMLP` and scores [agent, row, action]."""

    layout, state_width = LAYOUT, FEATURES
    widths: tuple[int, ...]

    def __init__(self, variant: OffloadVariant, device: Device = CPU) -> None:
        self.widths = (FEATURES, *HIDDEN, ACTIONS + variant.dueling)
        eye, ones = np.eye(ACTIONS, dtype=np.float32), np.ones((1, ACTIONS), np.float32)
        # Q = V + A - mean(A), eq. 27, is linear in the outputs (V, A).
        self._set_mix(np.concatenate([ones, eye - 1 / ACTIONS]) if variant.dueling else eye, device)

    def _set_mix(self, mix: Floats, device: Device) -> None:
        self.actions = actions = mix.shape[1]
        eye, ones = np.eye(actions, dtype=np.float32), np.ones((actions, 1), np.float32)
        self._eye, self._ones, self._mix = map(device.put, (eye, ones, mix))

    def forward(self, net: BatchedMLP, states: Array) -> tuple[Array, list[Array]]:
        """The scores, and the values that `backward` needs."""
        values = net.forward(states)
        return values[-1] @ self._mix, values

    def backward(
        self, net: BatchedMLP, values: list[Array], grad: Array, gradient: BatchedMLP
    ) -> None:
        """Fill `gradient` from the loss's `grad` at the scores of the first rows."""
        rows = grad.shape[1]
        net.backward([value[:, :rows] for value in values], grad @ self._mix.T, gradient)

    def best(self, scores: Array) -> Array:
        """One-hot."""
        return self._eye[scores.argmax(2)]

    def total(self, scores: Array) -> Array:
        """[agent, row, 1]"""
        return scores @ self._ones


def choose(head: Head, net: BatchedMLP, observation: Rows, agents: Ints, states: Floats) -> Ints:
    """The best allowed action for each task, by the network of its one of `agents`."""
    padded, places = _by_agent(states, agents, net.agents)
    scores, _ = head.forward(net, net.device.put(padded))
    return _best_allowed(net.device.get(scores)[agents, places], observation)


@kernel
def _best_allowed(values: Floats, observation: Rows) -> Ints:
    """Each task's allowed action of the highest of `values` [task, action]."""
    actions = np.zeros(len(observation), np.uint8)
    for i in range(len(observation)):
        for action in range(1, ACTIONS):
            if observation[i].mask[action] and values[i, action] > values[i, actions[i]]:
                actions[i] = action
    return actions


@kernel
def _by_agent(states: Floats, agents: Ints, count: int) -> tuple[Floats, Ints]:
    """`states` as [agent, place, feature], padded with zeros, and each one's place."""
    filled, places = np.zeros(count, np.int64), np.empty(len(agents), np.int64)
    for i, agent in enumerate(agents):
        places[i] = filled[agent]
        filled[agent] += 1
    padded = np.zeros((count, filled.max(), states.shape[1]), np.float32)
    for i, agent in enumerate(agents):
        for feature in range(states.shape[1]):
            padded[agent, places[i], feature] = states[i, feature]
    return padded, places


def stored_networks(weights: Weights, head: Head) -> Floats:
    """[network, parameter]: one if they are federated, else the RSUs take them in turn."""
    weights.check_layout(head.layout)
    return weights.array("networks", None, BatchedMLP(0, head.widths).size).astype(np.float32)


class TrainedAgents:
    def __init__(self, weights: Weights, settings: Settings) -> None:
        self._head = Head(OFFLOAD_VARIANTS[weights.about.algorithm])
        self._params = TaskParams.of(settings)
        networks = stored_networks(weights, self._head)
        self._net = BatchedMLP(len(networks), self._head.widths)
        self._net.put(networks)

    def act(self, observation: Rows, details: Rows = NO_DETAILS) -> Ints:
        agents = observation["agent"] % self._net.agents
        states = features_of(observation, details, self._params)
        actions = choose(self._head, self._net, observation, agents, states)
        if self._params.early_drop:
            avoid_dead_links(actions, states)
        return actions
