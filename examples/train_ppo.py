"""Stable-Baselines3's stock PPO learns to offload, and then meets our policies on unseen seeds.

python examples/train_ppo.py
python examples/train_ppo.py --masked   # sb3-contrib's MaskablePPO
python examples/train_ppo.py --steps 512 --envs 2 --traces 1 --seeds 2 --duration 1   # short
"""

import argparse

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from vectwin.tools import api
from vectwin.tools.envs.stable_baselines import OffloadVecEnv

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--steps", type=int, default=500_000, help="tasks to learn from")
parser.add_argument("--envs", type=int, default=64)
parser.add_argument("--traces", type=int, default=16)
parser.add_argument("--seed", type=int, default=1, help="of the training")
parser.add_argument("--seeds", type=int, default=10, help="seeds 1 to this are scored")
parser.add_argument("--duration", type=float, default=30, help="seconds of an episode")
parser.add_argument("--masked", action="store_true")
given = parser.parse_args()
torch.set_num_threads(1)

settings = {"dispatch": "none", "duration": given.duration}
envs = OffloadVecEnv(given.envs, settings, step="task", traces=given.traces)
# A task's reward comes some 50 steps after its action, so the horizon has to be longer than that.
model = (MaskablePPO if given.masked else PPO)(
    "MlpPolicy",
    VecNormalize(envs, norm_obs=False),
    learning_rate=1e-3,
    n_steps=256,
    batch_size=16 * given.envs,
    n_epochs=4,
    gamma=0.99,
    gae_lambda=0.99,
    seed=2_000_000 + 1000 * given.seed,  # which also seeds the episodes
).learn(given.steps)
envs.close()


def rewards(policy):
    seeds, quick = range(1, given.seeds + 1), {"sumo": "libsumo", "in_process": True}
    runs = (api.run(settings, offload=policy, seed=seed, **quick) for seed in seeds)
    return np.array([run.tasks["reward"].mean() for run in runs])


def predict(seen):
    masks = {"action_masks": envs.mask_of(seen)} if given.masked else {}
    return model.predict(seen, deterministic=True, **masks)[0]


learnt = rewards(envs.as_policy(predict))
print("| Policy | Mean reward | PPO's lead |\n|---|---|---|")
print(f"| PPO | {learnt.mean():.2f} | |")
for name in ("random", "full", "greedy", "fl-mad3qn"):
    theirs = rewards(name)
    lead, margin = api.mean_and_margin(learnt - theirs)
    print(f"| `{name}` | {theirs.mean():.2f} | {lead:+.2f} ± {margin:.2f} |")
