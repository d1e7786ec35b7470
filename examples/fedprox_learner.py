"""A learner of your own: each RSU regresses an action's reward on its features, under FedProx.

vectwin train offload --algo examples/fedprox_learner.py:FedProx --episodes 30 --out runs/fedprox
vectwin run runs/fedprox/policy.toml

vectwin train offload --algo examples/fedprox_learner.py:FedProx --episodes 1 --out runs/short \
    --vehicles 10 --set training.lap_episodes=1 --set traffic.step_s=1   # short
"""

import numpy as np

from vectwin.tools.api import Features


class FedProx:
    per_rsu = True  # one object for each RSU, which with get_weights and set_weights federate

    def __init__(self, settings, rsu, rate=0.1, mu=0.01, epsilon=0.1):
        self.rate, self.mu, self.epsilon = rate, mu, epsilon
        self.rng = np.random.default_rng([settings.seed, rsu])
        self.weights = np.zeros((1 + Features.size, 5))  # [input, action]
        self.anchor = self.weights.copy()  # what the last round left, and FedProx stays close to

    def on_start(self, settings):  # before each lap, and each run
        self.features, self.learning, self.waiting = Features(settings), settings.learn, {}

    def act(self, seen):
        inputs = np.column_stack([np.ones(len(seen)), self.features(seen)])
        values = inputs @ self.weights
        if self.learning:
            exploring = self.rng.random(len(seen)) < self.epsilon
            values[exploring] = self.rng.random(values[exploring].shape)
            self.waiting.update(zip(seen.task, inputs, strict=True))
        return np.where(seen.mask, values, -np.inf).argmax(axis=1)

    def on_outcomes(self, ended):
        for task, action, reward in zip(ended.task, ended.action, ended.reward, strict=True):
            if (inputs := self.waiting.pop(task, None)) is not None:
                own = self.weights[:, action]
                error = (inputs @ own - reward) * inputs / (inputs @ inputs)
                own -= self.rate * (error + self.mu * (own - self.anchor[:, action]))

    def get_weights(self):
        return self.weights.ravel()

    def set_weights(self, weights):
        self.anchor = weights.reshape(self.weights.shape).astype(float)
        self.weights = self.anchor.copy()

    def state_dict(self):
        return {"weights": self.weights, "anchor": self.anchor, "rng": self.rng.bit_generator.state}

    def load_state_dict(self, state):
        self.weights, self.anchor = state["weights"], state["anchor"]
        self.rng.bit_generator.state = state["rng"]
