"""Each agent's experience.

A reward is known only when its task ends, and the next state is the same vehicle's next task at
the same agent. A decision waits in a ring until it has both.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import ACTIONS, NOBODY
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, uniform
from vectwin.twin.runtime.jit import kernel, lean_kernel

_DECISION = np.dtype([
    ("task", "i8"),
    ("next_task", "i8"),
    ("reward", "f4"),
    ("agent", "i4"),
    ("vehicle", "i4"),
    ("action", "u1"),
    ("choices", "u1"),  # the allowed actions are always the first few
    ("rewarded", "?"),
])  # fmt: skip
_VEHICLES = 4096


class Memory(NamedTuple):
    """[agent, place] rings of transitions."""

    states: Floats  # [agent, place, 2, input] the state and the next
    actions: Ints
    rewards: Floats
    choices: Ints  # [agent, place, 2] in the state and in the next
    stored: Ints  # [agent] ever


class Batch(NamedTuple):
    states: Floats  # [agent, 2 B, input] the states, then the next states
    masks: Floats  # [agent, 2 B, action] 0, or hugely negative for a masked action
    taken: Floats  # [agent, B, action] one-hot
    rewards: Floats  # [agent, B, 1]
    weights: Floats  # [agent, B, 1] of each sample's error; 0 while an agent has too few


class Replay:
    def __init__(self, agents: int, capacity: int, batch: int, inputs: int, actions: int) -> None:
        self.memory = Memory(
            np.zeros((agents, capacity, 2, inputs), np.float32),
            np.zeros((agents, capacity), np.uint8),
            np.zeros((agents, capacity), np.float32),
            np.zeros((agents, capacity, 2), np.uint8),
            np.zeros(agents, np.int64),
        )
        shapes = (
            (2 * batch, inputs),
            (2 * batch, actions),
            (batch, actions),
            (batch, 1),
            (batch, 1),
        )
        self.batch = Batch(*(np.zeros((agents, *shape), np.float32) for shape in shapes))

    def begin_run(self, window: int) -> None:
        """Forget the open decisions. One is given up once `window` later tasks have arrived."""
        self._open: Rows = np.zeros(window, _DECISION)
        self._open["task"] = NOBODY
        self._states = np.zeros((window, self.batch.states.shape[2]), np.float32)
        self._latest = np.full((len(self.memory.stored), _VEHICLES), NOBODY)

    def decided(
        self, observation: Rows, agents: Ints, states: Floats, actions: Ints, choices: Ints
    ) -> None:
        """Each task could take the first `choices` actions."""
        ring = self._open, self._states, self._latest
        _decided(self.memory, *ring, observation, agents, states, actions, choices)

    def rewarded(self, outcomes: Rows, rewards: Floats) -> None:
        _rewarded(self.memory, self._open, self._states, outcomes, rewards)

    def sample(self, keys: Ints, update: int) -> None:
        """Refill `batch`, each agent by the draws of its own key."""
        _sample(self.memory, self.batch, keys, update)


@lean_kernel
def _decided(
    memory: Memory,
    ring: Rows,
    ring_states: Floats,
    latest: Ints,
    observation: Rows,
    agents: Ints,
    states: Floats,
    actions: Ints,
    choices: Ints,
) -> None:
    for i in range(len(observation)):
        row, place = observation[i], observation[i].task % len(ring)
        new = ring[place]
        new.task, new.next_task, new.rewarded = row.task, NOBODY, False
        new.agent, new.vehicle = agents[i], row.vehicle
        new.action, new.choices = actions[i], choices[i]
        _copy(states[i], ring_states[place])
        earlier = latest[new.agent, row.vehicle % _VEHICLES]
        latest[new.agent, row.vehicle % _VEHICLES] = row.task
        old = ring[earlier % len(ring)]
        if earlier != NOBODY and row.task - earlier < len(ring) and old.vehicle == row.vehicle:
            old.next_task = row.task
            _store_if_whole(memory, ring, ring_states, earlier % len(ring))


@lean_kernel
def _rewarded(
    memory: Memory, ring: Rows, ring_states: Floats, outcomes: Rows, rewards: Floats
) -> None:
    for i in range(len(outcomes)):
        place = outcomes[i].task % len(ring)
        if ring[place].task == outcomes[i].task:
            ring[place].reward, ring[place].rewarded = rewards[i], True
            _store_if_whole(memory, ring, ring_states, place)


@lean_kernel
def _store_if_whole(memory: Memory, ring: Rows, ring_states: Floats, place: int) -> None:
    decision = ring[place]
    if not decision.rewarded or decision.next_task == NOBODY:
        return
    agent, following = decision.agent, decision.next_task % len(ring)
    at = memory.stored[agent] % memory.actions.shape[1]
    memory.stored[agent] += 1
    memory.actions[agent, at], memory.rewards[agent, at] = decision.action, decision.reward
    for step, source in enumerate((place, following)):
        _copy(ring_states[source], memory.states[agent, at, step])
        memory.choices[agent, at, step] = ring[source].choices


@lean_kernel
def _sample(memory: Memory, batch: Batch, keys: Ints, update: int) -> None:
    _, size, actions = batch.taken.shape
    for agent in range(len(keys)):
        held = min(memory.stored[agent], memory.actions.shape[1])
        for i in range(size):
            at = int(held * uniform(keys[agent], Purpose.REPLAY, update, i))
            batch.rewards[agent, i, 0] = memory.rewards[agent, at]
            batch.weights[agent, i, 0] = (memory.stored[agent] >= size) / size
            for action in range(actions):
                batch.taken[agent, i, action] = action == memory.actions[agent, at]
            for step in range(2):
                _copy(memory.states[agent, at, step], batch.states[agent, step * size + i])
                for action in range(actions):
                    allowed = action < max(memory.choices[agent, at, step], 1)
                    batch.masks[agent, step * size + i, action] = 0.0 if allowed else -1e9


@kernel
def gumbel_noise(keys: Ints, update: int, size: int) -> Floats:
    """[agent, size, ACTIONS]"""
    noise = np.empty((len(keys), size * ACTIONS), np.float32)
    for agent in range(len(keys)):
        for i in range(size * ACTIONS):
            noise[agent, i] = -np.log(-np.log(uniform(keys[agent], Purpose.GUMBEL, update, i)))
    return noise.reshape(len(keys), size, ACTIONS)


@lean_kernel
def _copy(source: Floats, target: Floats) -> None:
    # Several times quicker than a slice assignment, which first checks for overlap.
    for i in range(len(source)):
        target[i] = source[i]
