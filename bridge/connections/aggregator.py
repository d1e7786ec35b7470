"""An aggregation plug-in, in place of the base station's federated averaging.

It runs in the bridge, so no controller has to load it, whatever and wherever the base station is.
"""

import numpy as np

from vectwin.bridge.protocol import Model, Update
from vectwin.twin.plugins.loading import Plugin
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.state_trees import packed, unpacked

PREFIX = "aggregator"
"""Of its arrays, among those of a training's state."""
_LARGEST = float(np.finfo(np.float32).max)


class Aggregator:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin, self._rounds = plugin, 0
        self._previous: Floats | None = None

    def merge(self, update: Update) -> Model:
        weights = np.frombuffer(update.weights, np.float32).reshape(len(update.agents), -1)
        plugin, self._rounds = self._plugin, self._rounds + 1
        plugin.when = f"in round {self._rounds}"
        samples, agents = np.array(update.samples), np.array(update.agents)
        merged = plugin(weights.copy(), samples, agents, self._previous)
        model = plugin.numbers(merged, weights.shape[1], "parameter")
        if np.abs(model).max(initial=0) > _LARGEST:
            raise plugin.fault("returned weights that are too large for float32")
        self._previous = model.astype(np.float32)
        return Model(self._previous.tobytes())

    def save(self) -> dict[str, Rows]:
        try:
            own = packed(self._plugin.state, f"{PREFIX}/plugin")
        except TypeError as error:
            raise self._plugin.fault(f"keeps what cannot be saved: {error}") from None
        return own | packed([self._rounds, self._previous], PREFIX)

    def restore(self, arrays: dict[str, Rows]) -> None:
        try:
            self._rounds, self._previous = unpacked(arrays, PREFIX)
            self._plugin.state.update(unpacked(arrays, f"{PREFIX}/plugin"))
        except TypeError, ValueError:
            raise InputError(f"the saved state of {self._plugin.title} is damaged") from None
