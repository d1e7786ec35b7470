"""From a question's rows to a fixed number of rows for each agent, and back."""

from typing import NamedTuple

import numpy as np

from vectwin.twin.runtime.arrays import Bools, Floats, Ints
from vectwin.twin.runtime.jit import kernel

LARGEST_FEATURE = 10.0
NO_ROOM, NO_OWNER = -1, -2
"""In place of a place. Such a row gets action 0."""


class Padded(NamedTuple):
    features: Floats  # [agent, row, feature], with zeros past an agent's last row
    mask: Bools  # [agent, row, action], where such a row allows action 0 alone
    places: Ints  # each of the question's rows as agent * rows + row


@kernel
def pad(
    features: Floats, mask: Bools, owners: Ints, agents: int, rows: int
) -> tuple[Floats, Bools, Ints]:
    """The parts of `Padded`. A lone agent gets every owner's rows."""
    spread = np.zeros((agents, rows, features.shape[1]), np.float32)
    allowed = np.zeros((agents, rows, mask.shape[1]), np.bool_)
    allowed[:, :, 0] = True
    places, filled = np.full(len(owners), NO_ROOM, np.int64), np.zeros(agents, np.int64)
    for i in range(len(owners)):
        agent = max(owners[i], 0) if agents > 1 else 0
        row = filled[agent]
        if owners[i] < 0:
            places[i] = NO_OWNER
        elif row < rows:
            places[i], filled[agent] = agent * rows + row, row + 1
            for feature in range(features.shape[1]):
                spread[agent, row, feature] = min(max(features[i, feature], 0), LARGEST_FEATURE)
            for action in range(mask.shape[1]):
                allowed[agent, row, action] = mask[i, action]
    return spread, allowed, places


@kernel
def unpad(actions: Ints, mask: Bools, places: Ints) -> tuple[Ints, int, int, int]:
    """An allowed action for each row, and how many were masked, had no room, or are no action."""
    chosen, masked, overflow, impossible = np.zeros(len(places), np.uint8), 0, 0, 0
    for i, place in enumerate(places):
        if place < 0:
            overflow += place == NO_ROOM
        elif not 0 <= actions[place] < mask.shape[1]:
            impossible += 1
        elif mask[i, actions[place]]:
            chosen[i] = actions[place]
        else:
            masked += 1
    return chosen, masked, overflow, impossible


@kernel
def sum_by_owner(values: Floats, owners: Ints, agents: int) -> Floats:
    """[1 + agents]: the sum of all `values`, then that of each agent's."""
    sums = np.zeros(1 + agents)
    for i, owner in enumerate(owners):
        sums[0] += values[i]
        if owner >= 0:
            sums[1 + owner] += values[i]
    return sums
