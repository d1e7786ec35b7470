"""From a question's rows to a fixed number of rows for each agent, and back."""

from typing import Any, NamedTuple

import numpy as np

from vectwin.controllers.interface import Question, whole_numbers
from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.jit import inlined, kernel

LARGEST_FEATURE = 10.0
_LARGEST = np.float32(LARGEST_FEATURE)
NO_ROOM, NO_OWNER = -1, -2
"""In place of a place. Such a row gets action 0."""


class Padded(NamedTuple):
    features: Floats  # [agent, row, feature], with zeros past an agent's last row
    mask: Bools  # [agent, row, action], where such a row allows action 0 alone
    places: Ints  # each of the question's rows as agent * rows + row


class PaddedQuestion:
    """A question in pages of `shape`, which is (agents, rows). One page nearly always holds it."""

    def __init__(
        self, question: Question, features: Floats, allowed: Bools, owners: Ints,
        shape: tuple[int, int],
    ) -> None:  # fmt: skip
        self.question, self._features, self._allowed = question, features, allowed
        self._owners, self._shape = owners, shape
        self.page = Padded(*pad(features, allowed, owners, *shape))
        self.chosen: Ints = np.zeros(len(question), np.uint8)
        self.allocations: Rows | None = None
        self.masked = self.unseen = 0

    @property
    def answer(self) -> tuple[Any, ...]:
        """All that the agents' actions have come to so far."""
        return self.chosen, self.allocations, self.masked, self.unseen

    @answer.setter
    def answer(self, answer: tuple[Any, ...]) -> None:
        self.chosen, self.allocations, self.masked, self.unseen = answer

    def take(self, actions: Ints) -> None:
        """Note this page's actions. `unseen` then counts the rows that no page has held."""
        flat, mask, impossible = actions.ravel(), self._allowed, 1
        if flat.dtype == np.int64:
            chosen, masked, unseen, impossible = unpad(flat, mask, self.page.places)
        if impossible:
            whole = whole_numbers(flat, len(flat), "row", mask.shape[1])
            chosen, masked, unseen, _ = unpad(whole.astype(np.int64), mask, self.page.places)
        self.chosen += chosen
        self.masked, self.unseen = self.masked + masked, unseen

    def turn_page(self) -> None:
        owners = np.where(self.page.places == NO_ROOM, self._owners, NOBODY)
        self.page = Padded(*pad(self._features, self._allowed, owners, *self._shape))

    def blank_page(self) -> Padded:
        return Padded(*pad(self._features[:0], self._allowed[:0], self._owners[:0], *self._shape))

    def spread(self, values: Any) -> Any:
        """This page's [agent * row, ...], from a value for each row of the question."""
        places = self.page.places
        spread = np.zeros((self._shape[0] * self._shape[1], *values.shape[1:]), values.dtype)
        spread[places[places >= 0]] = values[places >= 0]
        return spread


@kernel
def pad(
    features: Floats, mask: Bools, owners: Ints, agents: int, rows: int
) -> tuple[Floats, Bools, Ints]:
    """The parts of `Padded`."""
    spread = np.zeros((agents, rows, features.shape[1]), np.float32)
    allowed = np.zeros((agents, rows, mask.shape[1]), np.bool_)
    allowed[:, :, 0] = True
    places, filled = np.full(len(owners), NO_ROOM, np.int64), np.zeros(agents, np.int64)
    for i in range(len(owners)):
        agent = max(owners[i], 0)
        row = filled[agent]
        if owners[i] < 0:
            places[i] = NO_OWNER
        elif row < rows:
            places[i], filled[agent] = agent * rows + row, row + 1
            put_row(features, mask, i, spread[agent], allowed[agent], row)
    return spread, allowed, places


@inlined
def put_row(features: Floats, mask: Bools, i: int, page: Floats, allowed: Bools, row: int) -> None:
    """Make row `i` of a question the `row` of an agent's page."""
    for feature in range(features.shape[1]):
        page[row, feature] = min(max(features[i, feature], np.float32(0)), _LARGEST)
    for action in range(mask.shape[1]):
        allowed[row, action] = mask[i, action]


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
