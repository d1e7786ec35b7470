"""MARDDPG: idle vehicles share an actor, a critic and a message that an LSTM carries forward."""

import copy
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from vectwin.controllers.dispatch.value_tables import DISCOUNT
from vectwin.twin.runtime.arrays import Bools, Floats, Ints

ACTOR_RATE, CRITIC_RATE = 1e-3, 3e-3
TARGET_SHARE = 0.02
ENTROPY_BONUS = 0.01
REPLAY_EPISODES, BATCH_EPISODES, BATCH_DECISIONS = 1000, 8, 1024


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()),
        nn.Linear(hidden, outputs),
    )


class Networks(nn.Module):
    def __init__(self, features: int, moves: int, hidden: int, message: int) -> None:
        super().__init__()
        torch.set_num_threads(1)  # the products are too small to share
        self.moves, self.message = moves, message
        self.actor = mlp(message + features, hidden, moves)
        self.critic = mlp(message + features + moves, hidden, 1)
        self.embed = nn.Linear(features + moves, message)
        self.lstm = nn.LSTM(message + 1, message, batch_first=True)

    def logits(self, message: Tensor, seen: Tensor, allowed: Tensor) -> Tensor:
        scores: Tensor = self.actor(torch.cat([message, seen], dim=1))
        return scores.masked_fill(~allowed, -1e9)

    def value(self, message: Tensor, seen: Tensor, move: Tensor) -> Tensor:
        values: Tensor = self.critic(torch.cat([message, seen, move], dim=1))
        return values[:, 0]

    def freedom(self, logits: Tensor, seen: Tensor, allowed: Tensor) -> Tensor:
        """What the actor is paid besides the critic's value, so that it does not settle early."""
        return ENTROPY_BONUS * -(logits.softmax(dim=1) * logits.log_softmax(dim=1)).sum(dim=1)

    def news(self, seen: Tensor, move: Tensor, step: Tensor, fleet: Tensor) -> Tensor:
        """The LSTM's input in each step: its idle vehicles' mean embedding, and their share."""
        embedded = torch.tanh(self.embed(torch.cat([seen, move], dim=1)))
        idle = torch.bincount(step, minlength=len(fleet))[:, None]
        total = torch.zeros(len(fleet), self.message).index_add(0, step, embedded)
        return torch.cat([total / idle.clamp(min=1), idle / fleet[:, None].clamp(min=1)], dim=1)

    def one_hot(self, moves: Tensor) -> Tensor:
        return torch.eye(self.moves)[moves]


@dataclass
class Episode:
    """A transition runs from one of a vehicle's idle steps to its next."""

    fleet: list[int] = field(default_factory=list)  # by step; the others are by decision
    step: list[int] = field(default_factory=list)
    seen: list[Floats] = field(default_factory=list)
    allowed: list[Bools] = field(default_factory=list)
    move: list[int] = field(default_factory=list)
    reward: list[float] = field(default_factory=list)
    following: list[int] = field(default_factory=list)  # the vehicle's next decision, or -1
    _latest: dict[int, int] = field(default_factory=dict)

    def earned(self, vehicles: Ints, rewards: Floats) -> None:
        """Credit rewards in the current step to each vehicle's last decision."""
        for vehicle, reward in zip(vehicles.tolist(), rewards.tolist(), strict=True):
            if (last := self._latest.get(vehicle)) is not None:
                self.reward[last] += DISCOUNT ** (len(self.fleet) - self.step[last]) * reward

    def end_step(
        self, fleet: int, vehicles: Ints, seen: Floats, allowed: Bools, moves: Ints, rewards: Floats
    ) -> None:
        for number, vehicle in enumerate(vehicles.tolist(), start=len(self.step)):
            if vehicle in self._latest:
                self.following[self._latest[vehicle]] = number
            self._latest[vehicle] = number
        self.step += [len(self.fleet)] * len(vehicles)
        self.following += [-1] * len(vehicles)
        self.seen.append(seen)
        self.allowed.append(allowed)
        self.move += moves.tolist()
        self.reward += rewards.tolist()
        self.fleet.append(fleet)

    def tensors(self) -> dict[str, Tensor]:
        tensors = {name: torch.tensor(getattr(self, name)) for name in _LISTS}
        return tensors | {
            name: torch.from_numpy(np.concatenate(getattr(self, name)))
            for name in ("seen", "allowed")
        }


_LISTS = ("fleet", "step", "move", "reward", "following")


class Trainer:
    """Algorithm 2: whole episodes are replayed, since the message has to be worked out again."""

    def __init__(self, networks: Networks) -> None:
        self.networks, self._target = networks, copy.deepcopy(networks)
        judges = [p for name, p in networks.named_parameters() if not name.startswith("actor")]
        self._actor_steps = torch.optim.Adam(networks.actor.parameters(), ACTOR_RATE)
        self._critic_steps = torch.optim.Adam(judges, CRITIC_RATE)
        self._episodes: list[dict[str, Tensor]] = []

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs besides the networks themselves."""
        state = {f"target/0/{name}": value for name, value in self._target.state_dict().items()}
        groups = {name: steps.state_dict()["state"] for name, steps in self._optimisers().items()}
        for group, members in (groups | {"episodes": dict(enumerate(self._episodes))}).items():
            for number, member in members.items():
                state |= {f"{group}/{number}/{name}": value for name, value in member.items()}
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        groups: dict[str, dict[int, dict[str, Tensor]]] = defaultdict(lambda: defaultdict(dict))
        for key, value in state.items():
            group, number, name = key.split("/")
            groups[group][int(number)][name] = value
        self._target.load_state_dict(groups["target"][0])
        self._episodes = [episode for _, episode in sorted(groups["episodes"].items())]
        for name, steps in self._optimisers().items():
            steps.load_state_dict(steps.state_dict() | {"state": groups[name]})

    def _optimisers(self) -> dict[str, torch.optim.Optimizer]:
        return {"actor_steps": self._actor_steps, "critic_steps": self._critic_steps}

    def remember(self, episode: Episode, time_is_up: bool) -> None:
        """Unless `time_is_up`, it was only cut short, and its last step says nothing."""
        if episode.step:
            tensors = episode.tensors()
            tensors["whole"] = (tensors["step"] < len(episode.fleet) - 1) | time_is_up
            self._episodes = [*self._episodes[1 - REPLAY_EPISODES :], tensors]

    def update(self, rng: np.random.Generator, with_actor: bool) -> None:
        if not self._episodes:
            return
        nets, target = self.networks, self._target
        batch, length = self._sample(rng)
        seen, allowed, step = batch["seen"], batch["allowed"], batch["step"]
        move = nets.one_hot(batch["move"])
        # In a city most idle vehicles have no detour to take, so favour those that have.
        lots = torch.from_numpy(rng.random(len(step))) / (1 + 5 * allowed[:, 1:].any(dim=1))
        now = lots.argsort()[:BATCH_DECISIONS]
        then = batch["following"][now]

        def messages(source: Networks) -> Tensor:
            """The message that each step was played under: that of the step before."""
            news = source.news(seen, move, step, batch["fleet"]).view(BATCH_EPISODES, length, -1)
            return nn.functional.pad(source.lstm(news)[0], (0, 0, 1, -1)).flatten(0, 1)

        def gumbel() -> Tensor:
            return torch.from_numpy(rng.gumbel(size=(len(now), nets.moves))).float()

        with torch.no_grad():
            heard = messages(target)[step[then]]
            chosen = (target.logits(heard, seen[then], allowed[then]) + gumbel()).argmax(dim=1)
            later = target.value(heard, seen[then], nets.one_hot(chosen))
            wait = (step[then] - step[now]).clamp(min=0)
            goal = batch["reward"][now] + (then >= 0) * DISCOUNT**wait * later
        heard = messages(nets)[step[now]]
        error = nets.value(heard, seen[now], move[now]) - goal
        _descend(self._critic_steps, (batch["whole"][now] * error**2).mean())

        if with_actor:
            logits = nets.logits(heard.detach(), seen[now], allowed[now])
            soft = (logits + gumbel()).softmax(dim=1)
            straight = nets.one_hot(soft.argmax(dim=1)) + soft - soft.detach()
            freedom = nets.freedom(logits, seen[now], allowed[now])
            gain = nets.value(heard.detach(), seen[now], straight) + freedom
            _descend(self._actor_steps, -gain.mean())
        with torch.no_grad():
            for slow, fast in zip(target.parameters(), nets.parameters(), strict=True):
                slow.lerp_(fast, TARGET_SHARE)

    def _sample(self, rng: np.random.Generator) -> tuple[dict[str, Tensor], int]:
        """Some episodes end to end, each padded to the same number of steps, and that number."""
        picks = rng.integers(len(self._episodes), size=BATCH_EPISODES)
        episodes = [dict(self._episodes[pick]) for pick in picks]
        length, decisions = max(len(episode["fleet"]) for episode in episodes), 0
        for number, episode in enumerate(episodes):
            following = episode["following"]
            episode["following"] = torch.where(following >= 0, following + decisions, -1)
            episode["step"] = episode["step"] + number * length
            episode["fleet"] = nn.functional.pad(
                episode["fleet"], (0, length - len(episode["fleet"]))
            )
            decisions += len(following)
        return {name: torch.cat([e[name] for e in episodes]) for name in episodes[0]}, length


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
