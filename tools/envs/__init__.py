"""The twin as Gymnasium and PettingZoo environments. docs/environments.md is the manual."""

import gymnasium

from vectwin.tools.envs.parallel import DispatchParallelEnv, OffloadParallelEnv
from vectwin.tools.envs.single import OffloadEnv

__all__ = ["DispatchParallelEnv", "OffloadEnv", "OffloadParallelEnv"]

gymnasium.register("vectwin/Offload-v0", "vectwin.tools.envs:OffloadEnv")
