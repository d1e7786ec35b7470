"""A checkpoint of all the agents, and its shares. Of N hosts, number n has agents n, n + N, ..."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vectwin.controllers.catalog import USER
from vectwin.controllers.checkpoints import Weights, from_bytes, without_copies

_STATE = Path("the saved state")


class AgentShares:
    def __init__(self, agents: int, hosts: int) -> None:
        self._agents, self._hosts = agents, hosts

    def split(self, content: bytes) -> list[bytes]:
        about, arrays = from_bytes(content, _STATE)
        if about.algorithm == USER:  # whose arrays are named by agent, so each host finds its own
            return [content] * self._hosts
        shares = (
            {name: array[host :: self._hosts].copy() for name, array in arrays.items()}
            for host in range(self._hosts)
        )
        return [Weights(about, share).to_bytes() for share in shares]

    def merge(self, by_host: Mapping[int, bytes]) -> bytes:
        """An absent host's agents take another's networks, and none of its experience."""
        parts = {host: from_bytes(content, _STATE) for host, content in by_host.items()}
        stand_in, arrays = next(iter(parts.values())), {}
        if stand_in.about.algorithm == USER:
            arrays = {name: array for part in parts.values() for name, array in part.arrays.items()}
            return Weights(stand_in.about, arrays).to_bytes()
        for name, sample in stand_in.arrays.items():
            arrays[name] = np.zeros((self._agents, *sample.shape[1:]), sample.dtype)
            for host in range(self._hosts):
                if host in parts or not name.startswith("replay."):
                    rows = arrays[name][host :: self._hosts]
                    rows[:] = np.resize(parts.get(host, stand_in).arrays[name], rows.shape)
        return Weights(stand_in.about, without_copies(arrays)).to_bytes()
