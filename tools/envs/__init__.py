"""The twin as Gymnasium and PettingZoo environments. docs/environments.md is the manual."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import gymnasium

from vectwin.tools.envs.single import OffloadEnv
from vectwin.tools.envs.vector import OffloadVectorEnv

__all__ = ["OffloadEnv", "OffloadVectorEnv"]

if TYPE_CHECKING or find_spec("pettingzoo"):
    from vectwin.tools.envs.parallel import DispatchParallelEnv, OffloadParallelEnv

    __all__ += ["DispatchParallelEnv", "OffloadParallelEnv"]
else:

    def __getattr__(name: str) -> object:
        if name in ("DispatchParallelEnv", "OffloadParallelEnv"):
            raise ImportError(
                f"{name} needs PettingZoo, which is not installed. PettingZoo has no release for "
                "Python 3.15 yet: use Python 3.14, or the Gymnasium environment OffloadEnv"
            )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


gymnasium.register(
    "vectwin/Offload-v0",
    "vectwin.tools.envs.single:registered_env",
    vector_entry_point="vectwin.tools.envs.vector:registered_envs",
)
