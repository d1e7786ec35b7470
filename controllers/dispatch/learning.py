"""What every training of MARDDPG does between episodes: updates, and checkpoints."""

from abc import ABC, abstractmethod

import numpy as np
import torch

from vectwin.controllers.checkpoints import FORMAT, About, Weights
from vectwin.controllers.dispatch.marddpg import Episode, Networks, Trainer
from vectwin.controllers.dispatch.problem import TrainingSchedule
from vectwin.controllers.dispatch.value_tables import ValueTables


def with_weights[Nets: Networks](networks: Nets, weights: Weights) -> Nets:
    shapes = {name: tensor.shape for name, tensor in networks.state_dict().items()}
    networks.load_state_dict({k: torch.tensor(weights.array(k, *s)) for k, s in shapes.items()})
    return networks


class Learning[Nets: Networks](ABC):
    """A subclass acts through its actors, and notes each step in `_episode`."""

    def __init__(
        self, networks: Nets, algorithm: str, layout: str, schedule: TrainingSchedule
    ) -> None:
        self._networks, self._trainer, self._episodes = networks, Trainer(networks), 0
        self._algorithm, self.layout, self._schedule = algorithm, layout, schedule

    def begin_episode(self, tables: ValueTables, seed: int) -> None:
        self._tables, self._rng = tables, np.random.default_rng([seed, 1])
        self._episode = Episode()
        self._renew_actors(self.save(resumable=False))

    @abstractmethod
    def _renew_actors(self, weights: Weights) -> None: ...

    def end_episode(self, time_is_up: bool) -> int:
        """Returns the number of updates that it made."""
        self._trainer.remember(self._episode, time_is_up)
        self._episodes += 1
        rounds, unfinished = divmod(self._episodes, self._schedule.episodes)
        updates = 0 if unfinished else self._schedule.updates
        for _ in range(updates):
            self._trainer.update(self._rng, with_actor=rounds > self._schedule.critic_rounds)
        return updates

    def save(self, resumable: bool) -> Weights:
        tensors = self._networks.state_dict() | (self._trainer.state() if resumable else {})
        about = About(FORMAT, "dispatch", self._algorithm, self.layout, self._episodes)
        return Weights(about, {name: tensor.numpy() for name, tensor in tensors.items()})

    def restore(self, weights: Weights) -> None:
        weights.check_layout(self.layout)
        self._trainer = Trainer(with_weights(self._networks, weights))
        self._trainer.restore({k: torch.tensor(v) for k, v in weights.arrays.items() if "/" in k})
        self._episodes = weights.about.episodes
