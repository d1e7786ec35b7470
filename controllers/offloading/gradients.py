"""One gradient for every agent at once: the DQN family's, and DDPG's."""

from vectwin.controllers.offloading.batched_mlp import TrainState
from vectwin.controllers.offloading.devices import Array
from vectwin.controllers.offloading.networks import Head
from vectwin.controllers.offloading.replay import Batch

LOGIT_PENALTY = 1e-3
"""On DDPG's squared logits. Without it the softmax saturates and the actor stops learning."""


def dqn_gradient(head: Head, q: TrainState, batch: Batch, double: bool, discount: float) -> None:
    """Of the mean of (Q(s, a) - r - gamma Q'(s', a'))^2, eqs. 29 to 31.

    a' is the allowed action that Q likes best if `double`, and otherwise the one that Q' does.
    """
    size = batch.taken.shape[1]
    scores, values = head.forward(q.net, batch.states if double else batch.states[:, :size])
    later, _ = head.forward(q.target, batch.states[:, size:])
    best = head.best((scores[:, size:] if double else later) + batch.masks[:, size:])
    goal = batch.rewards + discount * head.total(later * best)
    grad = (scores[:, :size] - goal) * batch.taken * (2 * batch.weights)
    head.backward(q.net, values, grad, q.gradient)


def ddpg_gradients(
    head: Head, actor: TrainState, critic: TrainState, batch: Batch, noise: Array, discount: float
) -> None:
    """The critic scores a state with a one-hot action, and the actor climbs it.

    The actor's choice passes through a straight-through Gumbel-softmax with the given `noise`.
    """
    xp, (size, actions) = actor.net.device.xp, batch.taken.shape[1:]
    states, next_states = batch.states[:, :size], batch.states[:, size:]

    best = head.best(head.forward(actor.target, next_states)[0] + batch.masks[:, size:])
    goal = (
        batch.rewards + discount * critic.target.forward(xp.concatenate([next_states, best], 2))[-1]
    )
    values = critic.net.forward(xp.concatenate([states, batch.taken], 2))
    critic.net.backward(values, (values[-1] - goal) * 2 * batch.weights, critic.gradient)

    logits, actor_values = head.forward(actor.net, states)
    noisy = logits + batch.masks[:, :size] + noise
    chosen = head.best(noisy)
    soft = xp.exp(noisy - head.total(noisy * chosen))
    soft /= head.total(soft)
    values = critic.net.forward(xp.concatenate([states, chosen], 2))
    grad = (
        critic.net.backward(values, -batch.weights, None) @ critic.net.layers[0][0][:, -actions:].mT
    )
    grad = soft * (grad - head.total(soft * grad)) + 2 * LOGIT_PENALTY * logits * batch.weights
    head.backward(actor.net, actor_values, grad, actor.gradient)
