"""The vector environment in the form of Stable-Baselines3, which does not take Gymnasium's."""

from typing import Any

from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from vectwin.tools.api.choices import Base
from vectwin.tools.envs.vector import OffloadVectorEnv
from vectwin.twin.runtime.arrays import Bools, Floats


class OffloadVecEnv(VecEnv):  # type: ignore[misc]
    """It takes the arguments of `OffloadVectorEnv`, and `worlds` is that environment."""

    def __init__(self, num_envs: int, base: Base = None, **arguments: Any) -> None:
        worlds = OffloadVectorEnv(
            num_envs, base, autoreset_mode=AutoresetMode.SAME_STEP, **arguments
        )
        self.worlds, self.as_policy, self.mask_of = worlds, worlds.as_policy, worlds.mask_of
        super().__init__(num_envs, worlds.single_observation_space, worlds.single_action_space)

    def reset(self) -> Floats:
        observations, _ = self.worlds.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions.reshape(self.worlds.action_space.shape)

    def step_wait(self) -> tuple[Floats, Floats, Bools, list[dict[str, Any]]]:
        observations, rewards, _, truncated, found = self.worlds.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for world in truncated.nonzero()[0]:
            last = found["final_obs"][world]
            infos[world] = {"terminal_observation": last, "TimeLimit.truncated": True}
        return observations, rewards, truncated, infos

    def close(self) -> None:
        self.worlds.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.worlds, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.worlds, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None) -> list[Any]:
        """For the methods that give something for each world, such as `action_masks`."""
        results = getattr(self.worlds, method_name)(*arguments)
        return [results[world] for world in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
