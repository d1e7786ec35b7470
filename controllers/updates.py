"""One gradient step for every agent at once: the DQN family's, and DDPG's."""

from typing import NamedTuple

import torch
from torch import Tensor

from vectwin.controllers.networks import Head
from vectwin.controllers.stacked import Trained
from vectwin.twin.settings import Learner


class Tensors(NamedTuple):
    """A `Batch` on the learner's device."""

    states: Tensor
    masks: Tensor
    taken: Tensor
    rewards: Tensor
    weights: Tensor


def dqn_gradient(head: Head, q: Trained, batch: Tensors, double: bool, terms: Learner) -> None:
    """Of the mean of (Q(s, a) - r - gamma Q'(s', a'))^2, eqs. 29 to 31.

    a' is the allowed action that Q likes best if `double`, and otherwise the one that Q' does.
    """
    size = batch.taken.shape[1]
    scores, values = head.forward(q.net, batch.states if double else batch.states[:, :size])
    later, _ = head.forward(q.target, batch.states[:, size:])
    best = ((scores[:, size:] if double else later) + batch.masks[:, size:]).argmax(2, keepdim=True)
    goal = batch.rewards.add(later.gather(2, best), alpha=terms.discount)
    slope = (scores[:, :size] - goal).mul_(batch.taken).mul_(2 * batch.weights)
    head.backward(q.net, values, slope, q.gradient)


def ddpg_gradients(
    head: Head, actor: Trained, critic: Trained, batch: Tensors, noise: Tensor, terms: Learner
) -> None:
    """The critic scores a state with a one-hot action, and the actor climbs it.

    The actor's choice passes through a straight-through Gumbel-softmax with the given `noise`.
    """
    size, actions = batch.taken.shape[1:]
    states, next_states = batch.states.split(size, dim=1)
    masks, next_masks = batch.masks.split(size, dim=1)

    def with_best(states: Tensor, scores: Tensor) -> Tensor:
        best = torch.zeros_like(scores).scatter_(2, scores.argmax(2, keepdim=True), 1.0)
        return torch.cat([states, best], dim=2)

    later = with_best(next_states, head.forward(actor.target, next_states)[0] + next_masks)
    goal = batch.rewards.add(critic.target.forward(later)[-1], alpha=terms.discount)
    values = critic.net.forward(torch.cat([states, batch.taken], dim=2))
    critic.net.backward(values, (values[-1] - goal) * 2 * batch.weights, critic.gradient)

    logits, actor_values = head.forward(actor.net, states)
    soft = (logits + masks + noise).softmax(2)
    first = critic.net.backward(critic.net.forward(with_best(states, soft)), -batch.weights, None)
    slope = torch.bmm(first, critic.net.layers[0][0][:, -actions:].mT)
    slope = soft * (slope - (soft * slope).sum(2, keepdim=True))
    slope += 2 * LOGIT_PENALTY * logits * batch.weights
    head.backward(actor.net, actor_values, slope, actor.gradient)


LOGIT_PENALTY = 1e-3
"""On the squared logits. Without it the softmax saturates and the actor stops learning."""
