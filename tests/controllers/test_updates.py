"""The stacked, hand-written updates against one plain autograd network per agent."""

import numpy as np
import pytest
import torch
from torch import nn

from vectwin.controllers.catalog import OFFLOAD_VARIANTS
from vectwin.controllers.offloading.aggregation import average, blend
from vectwin.controllers.offloading.batched_mlp import BatchedMLP, TrainState
from vectwin.controllers.offloading.devices import open_device
from vectwin.controllers.offloading.features import FEATURES
from vectwin.controllers.offloading.gradients import LOGIT_PENALTY, ddpg_gradients, dqn_gradient
from vectwin.controllers.offloading.mappo import CLIP, ENTROPY, ppo_gradient
from vectwin.controllers.offloading.networks import Head
from vectwin.controllers.offloading.option_learner import OptionHead
from vectwin.controllers.offloading.replay import Batch
from vectwin.twin.formats import ACTIONS

AGENTS, SIZE = 3, 16


@pytest.fixture(params=["cpu", "cpu:0"], ids=["numpy", "torch"])
def device(request):
    return open_device(request.param)


def trained(widths, device):
    pair = TrainState(BatchedMLP(AGENTS, widths, device))
    for stack in (pair.net, pair.target):
        stack.put(0.15 * torch.randn(AGENTS, stack.size).numpy())
    return pair


def plain(stack, agent):
    layers = []
    for weight, bias in stack.layers:
        layers += [nn.Linear(*weight.shape[1:]), nn.ReLU()]
        layers[-2].weight.data = torch.tensor(stack.device.get(weight[agent].T))
        layers[-2].bias.data = torch.tensor(stack.device.get(bias[agent, 0]))
    return nn.Sequential(*layers[:-1])


def on(device, batch):
    return Batch(*(device.put(tensor.numpy()) for tensor in batch))


def assert_same(tensors, stack, agent):
    expected = torch.cat([tensor.detach().t().flatten() for tensor in tensors])
    assert expected.abs().max() > 1e-3
    np.testing.assert_allclose(stack.get()[agent], expected, rtol=1e-3, atol=2e-5)


@pytest.fixture
def batch():
    torch.manual_seed(0)
    choices = torch.randint(2, ACTIONS + 1, (AGENTS, 2 * SIZE, 1))
    return Batch(
        states=torch.rand(AGENTS, 2 * SIZE, FEATURES),
        masks=-1e9 * (torch.arange(ACTIONS) >= choices),
        taken=torch.eye(ACTIONS)[torch.randint(2, (AGENTS, SIZE))],
        rewards=torch.randn(AGENTS, SIZE, 1),
        weights=torch.full((AGENTS, SIZE, 1), 1 / SIZE),
    )


@pytest.mark.parametrize(
    ("name", "dueling", "double"),
    [
        ("fl-mad3qn", True, True),
        ("mad3qn", True, True),
        ("fl-dqn", False, False),
        ("madqn", False, False),
    ],
)
def test_the_stacked_update_equals_a_plain_one_per_agent(batch, device, name, dueling, double):
    def q_values(net, states):
        if not dueling:
            return net(states)
        value, advantage = net(states).split([1, ACTIONS], dim=1)
        return value + advantage - advantage.mean(dim=1, keepdim=True)

    head = Head(OFFLOAD_VARIANTS[name], device)
    q = trained(head.widths, device)
    pairs = [(plain(q.net, agent), plain(q.target, agent)) for agent in range(AGENTS)]
    dqn_gradient(head, q, on(device, batch), OFFLOAD_VARIANTS[name].double, 0.9)
    q.step(learning_rate=1e-3, target_keep=0.9)
    for agent, (net, target) in enumerate(pairs):
        states, following = batch.states[agent].split(SIZE)
        with torch.no_grad():
            judged = q_values(net if double else target, following) + batch.masks[agent, SIZE:]
            later = q_values(target, following).gather(1, judged.argmax(dim=1, keepdim=True))
        chosen = q_values(net, states).gather(1, batch.taken[agent].argmax(dim=1, keepdim=True))
        nn.functional.mse_loss(chosen, batch.rewards[agent] + 0.9 * later).backward()
        assert_same([p.grad for p in net.parameters()], q.gradient, agent)
        torch.optim.RMSprop(net.parameters(), lr=1e-3, eps=1e-12).step()
        firm = np.abs(q.gradient.get()[agent]) > 1e-5  # where epsilon's place does not matter
        stepped = torch.cat([p.detach().t().flatten() for p in net.parameters()]).numpy()
        np.testing.assert_allclose(q.net.get()[agent][firm], stepped[firm], atol=1e-5)
        old = torch.cat([p.detach().t().flatten() for p in target.parameters()]).numpy()
        np.testing.assert_allclose(
            q.target.get()[agent], 0.9 * old + 0.1 * q.net.get()[agent], atol=1e-6
        )


def test_ddpgs_gradients_equal_autograds(batch, device):
    head, noise = Head(OFFLOAD_VARIANTS["ddpg"], device), torch.randn(AGENTS, SIZE, ACTIONS)
    actor, critic = trained(head.widths, device), trained((FEATURES + ACTIONS, 32, 16, 1), device)
    ddpg_gradients(head, actor, critic, on(device, batch), device.put(noise.numpy()), 0.9)
    for agent in range(AGENTS):
        mu, q = plain(actor.net, agent), plain(critic.net, agent)
        states, following = batch.states[agent].split(SIZE)
        masks, next_masks = batch.masks[agent].split(SIZE)
        best = torch.eye(ACTIONS)[(plain(actor.target, agent)(following) + next_masks).argmax(1)]
        later = plain(critic.target, agent)(torch.cat([following, best], 1)).detach()
        value = q(torch.cat([states, batch.taken[agent]], 1))
        nn.functional.mse_loss(value, batch.rewards[agent] + 0.9 * later).backward()
        assert_same([p.grad for p in q.parameters()], critic.gradient, agent)

        soft = (mu(states) + masks + noise[agent]).softmax(1)
        straight = torch.eye(ACTIONS)[soft.argmax(1)] + soft - soft.detach()
        penalty = LOGIT_PENALTY * (mu(states) ** 2).sum(1).mean()
        (penalty - q(torch.cat([states, straight], 1)).mean()).backward()
        assert_same([p.grad for p in mu.parameters()], actor.gradient, agent)


def test_averaging_and_blending_by_hand():
    weights = np.array([[1, 10], [2, 20], [6, 60]], np.float32)
    assert average(weights, [100, 300, 0]).tolist() == [1.75, 17.5]
    assert average(weights, [0, 0, 0]).tolist() == [3, 30]
    blended = blend(weights, np.array([1.75, 17.5]), local_keep=0.6)
    np.testing.assert_allclose(blended, [[1.3, 13], [1.9, 19], [4.3, 43]], rtol=1e-6)


def test_the_update_of_option_scorers_equals_a_plain_one(batch, device):
    def q_values(net, states):
        value, advantage = (net(rows) for rows in states.chunk(2, dim=1))
        return torch.cat([value, value + advantage], dim=1)

    head, taken = OptionHead(device), torch.eye(2)[torch.randint(2, (AGENTS, SIZE))]
    states = torch.rand(AGENTS, 2 * SIZE, head.state_width)
    batch = batch._replace(states=states, masks=batch.masks[..., 1:3], taken=taken)
    q = trained(head.widths, device)
    dqn_gradient(head, q, on(device, batch), True, 0.6)
    for agent in range(AGENTS):
        net, (now, following) = plain(q.net, agent), states[agent].split(SIZE)
        with torch.no_grad():
            best = (q_values(net, following) + batch.masks[agent, SIZE:]).argmax(1, keepdim=True)
            later = q_values(plain(q.target, agent), following).gather(1, best)
        chosen = (q_values(net, now) * taken[agent]).sum(dim=1, keepdim=True)
        nn.functional.mse_loss(chosen, batch.rewards[agent] + 0.6 * later).backward()
        assert_same([p.grad for p in net.parameters()], q.gradient, agent)


def test_mappos_gradient_is_that_of_the_clipped_objective():
    torch.manual_seed(0)
    widths, rng = OptionHead.widths, np.random.default_rng(0)
    actor, counts = TrainState(BatchedMLP(1, widths)), rng.integers(1, 9, 40)
    actor.net.put(0.2 * torch.randn(1, actor.net.size).numpy())
    inputs, taken, advantages = (
        torch.rand(counts.sum(), widths[0]),
        rng.integers(counts),
        torch.randn(40),
    )
    net = plain(actor.net, 0)
    policies = [
        torch.distributions.Categorical(logits=torch.cat([torch.zeros(1), scores[1:, 0]]))
        for scores in net(inputs).split(counts.tolist())
    ]
    logs = torch.stack([p.logits[action] for p, action in zip(policies, taken, strict=True)])
    before = logs.detach() + 0.3 * torch.randn(40)
    ratios, entropy = (logs - before).exp(), torch.stack([p.entropy() for p in policies])
    gains = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
    (-(gains + ENTROPY * entropy).mean()).backward()
    ppo_gradient(actor, inputs.numpy(), counts, taken, before.numpy(), advantages.numpy())

    assert_same([p.grad for p in net.parameters()], actor.gradient, 0)
