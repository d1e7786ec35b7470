"""Where the agents' arrays live: in numpy on the CPU, or in torch on any other device.

The learners use only what both libraries spell alike. At their sizes numpy is the quicker of the
two on a CPU, and a host that has no use for torch starts a second sooner.
"""

from typing import Any

import numpy as np

from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.errors import InputError

type Array = Any
"""Of float32, on some `Device`."""


class Device:
    xp: Any = np

    def put(self, array: Floats) -> Array:
        return array

    def get(self, array: Array) -> Floats:
        return np.asarray(array)


class _TorchDevice(Device):
    def __init__(self, name: str) -> None:
        import torch

        self.xp, self._name = torch, name
        torch.set_num_threads(1)
        try:
            self.get(self.put(np.zeros(1, np.float32)))
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"--device {name} cannot be used: {cause}") from None

    def put(self, array: Floats) -> Array:
        return self.xp.tensor(array, device=self._name)

    def get(self, array: Array) -> Floats:
        return np.asarray(array.cpu().numpy())


CPU = Device()


def open_device(name: str) -> Device:
    return CPU if name == "cpu" else _TorchDevice(name)
