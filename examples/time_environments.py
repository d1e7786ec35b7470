"""How fast the offloading environments step, beside a run in this process with the same actions.

python examples/time_environments.py --vehicles 500 --duration 20
python examples/time_environments.py --duration 1 --rounds 1   # short
"""

import argparse
import time

import numpy as np

from vectwin.tools import api
from vectwin.tools.envs import OffloadEnv, OffloadParallelEnv


def run_s(settings):
    return api.run(settings, offload="full").summary["loop_wall_s"]


def episode_s(env):
    env.reset(seed=1)
    actions = np.ones(env.rows, int)
    if isinstance(env, OffloadParallelEnv):
        actions = dict.fromkeys(env.agents, actions)
    started = time.perf_counter()
    for _ in range(env.settings.slots):
        env.step(actions)
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--vehicles", type=int, default=50)
    parser.add_argument("--duration", type=float, default=100)
    parser.add_argument("--rounds", type=int, default=9, help="timings of each side")
    given = parser.parse_args()
    settings = {"dispatch": "none", "sumo": "libsumo", "in_process": True}
    settings |= {"vehicles": given.vehicles, "duration": given.duration}
    for kind in (OffloadEnv, OffloadParallelEnv):
        env = kind(settings)
        episode_s(env)  # which loads the kernels
        shares = [run_s(settings) / episode_s(env) for _ in range(given.rounds)]
        print(
            f"{kind.__name__}: {np.median(shares):.0%}, from {min(shares):.0%} to {max(shares):.0%}"
        )
