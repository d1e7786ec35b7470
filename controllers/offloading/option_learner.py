"""`fl-mad3qn-plus`: the paper's federated dueling double DQN, on a network that scores options.

A state is two rows of inputs: the vehicle's own, and that of the other option which was chosen or
came closest. The network gives V for the first and an advantage for the second, so that Q is V in
the vehicle and V + A elsewhere, however many places there are.
"""

import numpy as np

from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.offloading import option_features
from vectwin.controllers.offloading.batched_mlp import BatchedMLP
from vectwin.controllers.offloading.devices import Array, Device
from vectwin.controllers.offloading.learner import ReplayLearners
from vectwin.controllers.offloading.networks import Head
from vectwin.controllers.offloading.option_scoring import WIDTHS, Exploration, OptionScorer
from vectwin.twin.formats import Requests
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.settings.schema import Settings


class OptionHead(Head):
    layout, widths, state_width = option_features.LAYOUT, WIDTHS, 2 * option_features.FEATURES

    def __init__(self, device: Device) -> None:
        self._set_mix(np.array([[1, 1], [0, 1]], np.float32), device)

    def forward(self, net: BatchedMLP, states: Array) -> tuple[Array, list[Array]]:
        agents, rows, _ = states.shape
        values = net.forward(states.reshape(agents, 2 * rows, option_features.FEATURES))
        return values[-1].reshape(agents, rows, 2) @ self._mix, values

    def backward(
        self, net: BatchedMLP, values: list[Array], grad: Array, gradient: BatchedMLP
    ) -> None:
        agents, rows, _ = grad.shape
        slopes = (grad @ self._mix.T).reshape(agents, 2 * rows, 1)
        net.backward([value[:, : 2 * rows] for value in values], slopes, gradient)


class OptionLearners(ReplayLearners):
    def __init__(
        self, algorithm: str, settings: Settings, rsus: range, weights: Weights | None = None
    ) -> None:
        super().__init__(algorithm, settings, rsus, weights, OptionHead)

    def begin_run(self, settings: Settings) -> None:
        super().begin_run(settings)
        self._scorer = OptionScorer(self.algorithm, settings)
        self._shaping = self._scorer.shaping

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        """The first agent also takes the tasks that have no RSU in range."""
        agents = np.maximum(requests.rows["agent"], 0) // self.rsus.step
        networks = self._net.device.get(self._net.weights)
        exploration = Exploration(self._scorer.key, self._epsilon())
        choice = self._scorer.choose(requests, networks, agents, exploration)
        states = np.hstack([choice.inputs[choice.firsts], choice.inputs[choice.remotes]])
        leaves, choices = np.minimum(choice.actions, 1), np.minimum(choice.counts, 2)
        self._replay.decided(requests.rows, agents, states, leaves, choices)
        return choice.actions, choice.allocations
