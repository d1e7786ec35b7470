"""From a question's rows to a fixed number of rows for each agent, and back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vectwin.controllers.interface import BreachError, Question, whole_numbers
from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Bools, Floats, Ints
from vectwin.twin.runtime.jit import kernel

LARGEST_FEATURE = 10.0
NO_ROOM, NO_OWNER = -1, -2
"""In place of a place. Such a row gets action 0."""


class Padded(NamedTuple):
    features: Floats  # [agent, row, feature], with zeros past an agent's last row
    mask: Bools  # [agent, row, action], where such a row allows action 0 alone
    places: Ints  # each of the question's rows as agent * rows + row


class PaddedQuestion:
    """A question in pages of `shape`, which is (agents, rows). One page nearly always holds it."""

    def __init__(
        self, question: Question, features: Floats, owners: Ints, shape: tuple[int, int]
    ) -> None:
        self.question, self._features, self._owners, self._shape = question, features, owners, shape
        self.page = Padded(*pad(features, question.allowed, owners, *shape))
        self.chosen: Ints = np.zeros(len(question), np.uint8)
        self.masked = self.unseen = 0

    def take(self, actions: ArrayLike) -> None:
        """Note the actions for this page. `unseen` then counts the rows that no page has held."""
        given, mask, shape = np.asarray(actions), self.question.allowed, self._shape
        if given.shape != shape:
            raise BreachError(f"an agent's action has the shape {given.shape[1:]}, not {shape[1:]}")
        flat, impossible = given.ravel(), 1
        if flat.dtype == np.int64:
            chosen, masked, unseen, impossible = unpad(flat, mask, self.page.places)
        if impossible:
            whole = whole_numbers(flat, len(flat), "row", mask.shape[1])
            chosen, masked, unseen, _ = unpad(whole.astype(np.int64), mask, self.page.places)
        self.chosen += chosen
        self.masked, self.unseen = self.masked + masked, unseen

    def turn_page(self) -> None:
        owners = np.where(self.page.places == NO_ROOM, self._owners, NOBODY)
        self.page = Padded(*pad(self._features, self.question.allowed, owners, *self._shape))

    def spread(self, actions: ArrayLike) -> Ints:
        """This page's actions [agent, row], from one for each row of the question."""
        places, spread = self.page.places, np.zeros(self._shape, np.int64)
        if len(places):
            whole = whole_numbers(actions, len(places), "row", self.question.allowed.shape[1])
            spread.flat[places[places >= 0]] = whole[places >= 0]
        return spread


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
