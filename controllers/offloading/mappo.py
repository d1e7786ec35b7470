"""`mappo`: multi-agent PPO (Yu and others, 2022), with one actor that all agents share.

The actor is a softmax over the scores of a task's options. The critic is central: beside a task's
own inputs it sees their mean over all tasks of the slot. A decision earns its own reward, those of
its vehicle's later tasks by GAE, and a share of those of its agent's other tasks around that time.
"""

from typing import NamedTuple

import numpy as np

from vectwin.bridge.protocol import Update
from vectwin.controllers.checkpoints import FORMAT, About, Weights
from vectwin.controllers.offloading.batched_mlp import BatchedMLP, TrainState
from vectwin.controllers.offloading.learner import learning_rate, shaped_rewards
from vectwin.controllers.offloading.option_features import FEATURES, LAYOUT, SHARED
from vectwin.controllers.offloading.option_scoring import (
    WIDTHS,
    Exploration,
    OptionScorer,
    stored_scorers,
)
from vectwin.twin.formats import Requests
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.schema import Settings

CLIP, EPOCHS, TRACE_DECAY, ENTROPY = 0.2, 3, 0.5, 0.01

_DECISION = np.dtype([
    ("task", "i8"),
    ("call", "i8"),  # of `act`, which counts the slots
    ("agent", "i8"),
    ("vehicle", "i8"),
    ("count", "i8"),  # of its rows of inputs
    ("taken", "i8"),  # among those
    ("reward", "f8"),  # NaN until it is known
])  # fmt: skip


class Rollout(NamedTuple):
    decisions: Rows
    inputs: Floats  # [row, FEATURES] decision after decision


class Mappo:
    def __init__(
        self, algorithm: str, settings: Settings, rsus: range, weights: Weights | None = None
    ) -> None:
        if rsus.step > 1:
            raise InputError(f"{algorithm} learns centrally, and so needs --hosts 1")
        self._algorithm, self._terms, self._seed = algorithm, settings.learner, settings.seed
        actor, critic = BatchedMLP(1, WIDTHS), BatchedMLP(1, (2 * SHARED, *WIDTHS[1:]))
        for net in (actor, critic):
            net.initialise(np.random.default_rng(settings.seed))
        if weights:
            actor.put(stored_scorers(weights)[:1])
        self._actor, self._critic = TrainState(actor), TrainState(critic)
        self._episodes = weights.about.episodes if weights else 0
        self._pretrained = weights is not None

    def begin_run(self, settings: Settings) -> None:
        self._scorer = OptionScorer(self._algorithm, settings)
        self._window = settings.slots_in(self._scorer.workload.deadline_s / 2)
        self._longest = 1 + settings.slots_in(settings.longest_deadline_s)
        self._parts: list[Rollout] = []
        self._outcomes: list[tuple[Ints, Floats]] = []
        self._calls = 0

    def act(self, requests: Requests) -> tuple[Ints, Rows]:
        rows, exploration = requests.rows, Exploration(self._scorer.key, temperature=1.0)
        serving = np.zeros(len(rows), np.int32)
        choice = self._scorer.choose(requests, self._actor.net.weights, serving, exploration)
        decisions = np.empty(len(rows), _DECISION)
        for field in ("task", "agent", "vehicle"):
            decisions[field] = rows[field]
        decisions["call"], decisions["count"] = self._calls, choice.counts
        decisions["taken"] = (choice.remotes - choice.firsts) * (choice.actions > 0)
        decisions["reward"], self._calls = np.nan, self._calls + 1
        self._parts.append(Rollout(decisions, choice.inputs[_rows(choice.firsts, choice.counts)]))
        return choice.actions, choice.allocations

    def remember(self, outcomes: Rows) -> None:
        self._outcomes.append((outcomes["task"], shaped_rewards(outcomes, *self._scorer.shaping)))

    def update(self) -> None:
        """It learns only when an episode ends."""

    def end_episode(self) -> Update:
        rollout, updates = self._finished(), 0
        if len(rollout.decisions) > 1:
            updates = self._learn(*rollout)
        self._episodes += 1
        return Update([], [], b"", updates)

    def _finished(self) -> Rollout:
        """The decisions whose tasks must have ended. The others wait for the next episode."""
        decisions, inputs = map(np.concatenate, zip(*self._parts, strict=True))
        if len(decisions) and self._outcomes:
            tasks, rewards = map(np.concatenate, zip(*self._outcomes, strict=True))
            order = decisions["task"].argsort()  # those of several worlds come interleaved
            at = order[decisions["task"][order].searchsorted(tasks).clip(max=len(decisions) - 1)]
            ours = decisions["task"][at] == tasks
            decisions["reward"][at[ours]] = rewards[ours]
        count = decisions["call"].searchsorted(self._calls - 1 - self._longest)
        rows = decisions["count"][:count].sum()
        self._parts, self._outcomes = [Rollout(decisions[count:], inputs[rows:])], []
        known = ~np.isnan(decisions["reward"][:count])  # a late host is told nothing of some
        return Rollout(
            decisions[:count][known], inputs[:rows][known.repeat(decisions["count"][:count])]
        )

    def _learn(self, decisions: Rows, inputs: Floats) -> int:
        terms, counts, taken = self._terms, decisions["count"], decisions["taken"]
        firsts, slots = counts.cumsum() - counts, decisions["call"] - decisions["call"][0]
        own = inputs[firsts, :SHARED]
        states = np.hstack([own, _means(own, slots)])
        values = self._critic.net.forward(states[None])[-1][0, :, 0]
        rewards = decisions["reward"] + terms.team_share * _team(decisions, slots, self._window)
        vehicles = np.unique(decisions["vehicle"], return_inverse=True)[1]
        advantages = _advantages(rewards, values, vehicles, terms.discount)
        goals = values + advantages
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        before = policy(self._actor.net, inputs, counts)[0][firsts + taken]
        rng, steps = np.random.default_rng([self._seed, self._episodes]), 0
        rate = learning_rate(terms, self._episodes * (not self._pretrained))
        for _ in range(EPOCHS):
            for some in np.array_split(
                rng.permutation(len(counts)), -(-len(counts) // terms.batch)
            ):
                chosen = inputs[_rows(firsts[some], counts[some])], counts[some], taken[some]
                ppo_gradient(self._actor, *chosen, before[some], advantages[some])
                layers = self._critic.net.forward(states[None, some])
                slopes = 2 * (layers[-1] - goals[None, some, None]) / len(some)
                self._critic.net.backward(layers, slopes, self._critic.gradient)
                self._actor.step(rate, 0.0)
                self._critic.step(rate, 0.0)
                steps += 1
        return steps

    def adopt(self, model: Floats) -> None:
        """No agent takes part in a round, so there is never one."""

    def save(self, resumable: bool) -> Weights:
        stacks = self._stacks() if resumable else {"networks": self._actor.net}
        about = About(FORMAT, "offload", self._algorithm, LAYOUT, self._episodes)
        return Weights(about, {name: stack.get() for name, stack in stacks.items()})

    def restore(self, weights: Weights) -> None:
        weights.check_layout(LAYOUT)
        for name, stack in self._stacks().items():
            stack.put(weights.array(name, 1, stack.size))
        self._episodes = weights.about.episodes

    def _stacks(self) -> dict[str, BatchedMLP]:
        actor, critic = self._actor, self._critic
        squares = {"mean_square.0": actor.mean_square, "mean_square.1": critic.mean_square}
        return {"networks": actor.net, "critic": critic.net} | squares


def _rows(firsts: Ints, counts: Ints) -> Ints:
    """The `counts` rows from each of `firsts` on."""
    return np.asarray(np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts))


def policy(actor: BatchedMLP, inputs: Floats, counts: Ints) -> tuple[Floats, list[Floats]]:
    """Each row's log probability among its task's rows, of which the first scores 0."""
    layers, firsts = actor.forward(inputs.reshape(1, -1, FEATURES)), counts.cumsum() - counts
    logits = layers[-1][0, :, 0].copy()
    logits[firsts] = 0
    return logits - np.logaddexp.reduceat(logits, firsts).repeat(counts), layers


def ppo_gradient(
    actor: TrainState, inputs: Floats, counts: Ints, taken: Ints, before: Floats, advantages: Floats
) -> None:
    """Of minus the clipped objective and the entropy bonus. `before` is the old log probability."""
    (logs, layers), firsts = policy(actor.net, inputs, counts), counts.cumsum() - counts
    chances, ratios = np.exp(logs), np.exp(logs[firsts + taken] - before)
    is_free = np.where(advantages > 0, ratios < 1 + CLIP, ratios > 1 - CLIP)
    pull, entropy = is_free * ratios * advantages, -np.add.reduceat(chances * logs, firsts)
    slopes = chances * (pull.repeat(counts) + ENTROPY * (logs + entropy.repeat(counts)))
    slopes[firsts + taken] -= pull
    slopes[firsts] = 0
    actor.net.backward(layers, slopes[None, :, None] / len(counts), actor.gradient)


def _means(values: Floats, slots: Ints) -> Floats:
    """For each row, the mean over the rows of its slot."""
    _, starts, counts = np.unique(slots, return_index=True, return_counts=True)
    means = np.add.reduceat(values, starts) / counts[:, None]
    return np.asarray(means.repeat(counts, axis=0), np.float32)


def _team(decisions: Rows, slots: Ints, window: int) -> Floats:
    """The rewards of its agent's other tasks within `window` slots, above that agent's mean."""
    agents, rewards = np.unique(decisions["agent"], return_inverse=True)[1], decisions["reward"]
    surplus = rewards - (np.bincount(agents, rewards) / np.bincount(agents))[agents]
    sums = np.zeros((agents.max() + 1, slots[-1] + 2 * window + 2))
    np.add.at(sums, (agents, slots + window + 1), surplus)
    sums = sums.cumsum(axis=1)
    return np.asarray(sums[agents, slots + 2 * window + 1] - sums[agents, slots] - surplus)


@kernel
def _advantages(rewards: Floats, values: Floats, vehicles: Ints, discount: float) -> Floats:
    """By GAE along each vehicle's tasks. Its last one is followed by the mean value."""
    advantages = np.empty(len(rewards), np.float32)
    later = np.full(len(rewards), np.float64(values.mean()))
    for i in range(len(rewards) - 1, -1, -1):
        advantages[i] = rewards[i] + discount * later[vehicles[i]] - values[i]
        later[vehicles[i]] = values[i] + TRACE_DECAY * advantages[i]
    return advantages
