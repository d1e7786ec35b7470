"""Stable-Baselines3's PPO learns to offload, and then meets our policies on unseen seeds.

python examples/train_ppo.py
python examples/train_ppo.py --steps 200 --envs 2 --seeds 2 --duration 5   # short
"""

import argparse

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from vectwin.tools import api
from vectwin.tools.envs import OffloadEnv

# A row's columns, as docs/environments.md lists them. Each candidate's first is "allowed".
FEATURES, PER_TASK, PER_CANDIDATE = 59, 7, 13


class RowNetworks(nn.Module):
    """One small actor and one critic that all rows share, as every row is the same problem."""

    def __init__(self, rows):
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = 5 * rows, 32
        self.actor = nn.Sequential(nn.Linear(FEATURES, 32), nn.Tanh(), nn.Linear(32, 5))
        self.critic = nn.Sequential(nn.Linear(FEATURES, 32), nn.ReLU())

    def forward(self, flat):
        return self.forward_actor(flat), self.forward_critic(flat)

    def forward_actor(self, flat):
        rows = flat.unflatten(1, (-1, FEATURES))
        masked = nn.functional.pad(rows[..., PER_TASK::PER_CANDIDATE] == 0, (1, 0))
        return self.actor(rows).masked_fill(masked, -30).flatten(1)

    def forward_critic(self, flat):
        return self.critic(flat.unflatten(1, (-1, FEATURES))).mean(dim=1)


class RowPolicy(ActorCriticPolicy):
    def _build_mlp_extractor(self):
        self.mlp_extractor = RowNetworks(self.observation_space.shape[0])

    def _build(self, lr_schedule):
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # the actor's outputs are the logits already


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--envs", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1, help="of the training")
    parser.add_argument("--seeds", type=int, default=10, help="seeds 1 to this are scored")
    parser.add_argument("--duration", type=float, default=60, help="seconds of an episode")
    parser.add_argument("--mlp", action="store_true", help="use the stock MlpPolicy")
    given = parser.parse_args()
    torch.set_num_threads(1)

    settings = {"dispatch": "none", "duration": given.duration, "sumo": "libsumo"}
    envs = DummyVecEnv([lambda: OffloadEnv(settings, traces=given.envs)] * given.envs)
    model = PPO(
        "MlpPolicy" if given.mlp else RowPolicy,
        VecNormalize(envs, norm_obs=False, gamma=0.95),
        learning_rate=3e-4 if given.mlp else 3e-3,
        n_steps=128,
        batch_size=32 * given.envs,
        n_epochs=4,
        gamma=0.95,
        seed=2_000_000 + 1000 * given.seed,  # which also seeds the episodes
    ).learn(given.steps)
    envs.close()

    ppo = OffloadEnv(settings).as_policy(lambda seen: model.predict(seen, deterministic=True)[0])

    def rewards(policy):
        seeds = range(1, given.seeds + 1)
        runs = (api.run(settings, offload=policy, seed=seed, in_process=True) for seed in seeds)
        return np.array([run.summary["tasks"]["mean_reward"] for run in runs])

    learnt = rewards(ppo)
    print("| Policy | Mean reward | PPO's lead |\n|---|---|---|")
    print(f"| PPO | {learnt.mean():.2f} | |")
    for name in ("random", "full", "greedy", "fl-mad3qn"):
        theirs = rewards(name)
        lead, margin = api.mean_and_margin(learnt - theirs)
        print(f"| `{name}` | {theirs.mean():.2f} | {lead:+.2f} ± {margin:.2f} |")


if __name__ == "__main__":
    main()
