"""The worlds of a vector environment that one thread steps, with their pages of rows."""

import numpy as np

from vectwin.bridge.replayed_worlds import ReplayedWorlds, Traces
from vectwin.tools.envs.features import describe_rows
from vectwin.tools.envs.offloading import OffloadEpisodes
from vectwin.tools.envs.padding import put_row
from vectwin.twin.formats import ALLOCATION, Status
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.jit import threaded_kernel
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.world_setup import Plain

SCORE = np.dtype([
    ("first", "i8"),  # of the slot's requests, the one that the page begins with
    ("reward", "f8"),  # of the last step
    # Of the episode so far.
    ("total_reward", "f8"),
    ("completed", "i8"),
    ("dropped", "i8"),
    ("masked", "i8"),
    ("overflow", "i8"),
], align=True)  # fmt: skip


class Shard:
    """Each of the arrays [world, request] is as long as the worlds' shelf of rows."""

    def __init__(self, episodes: OffloadEpisodes, traces: Traces, count: int) -> None:
        self._episodes, self._traces = episodes, len(traces.names)
        self.worlds = ReplayedWorlds(episodes.scenario, traces, count)
        self.worlds.lists_options = self.worlds.lists_subtasks = episodes.wants_options
        self.scores: Rows = np.zeros(count, SCORE)
        self._features: Floats = np.zeros((count, 0, episodes.features), np.float32)
        self._allowed: Bools = np.zeros((count, 0, episodes.actions), bool)
        self._chosen: Ints = np.zeros((count, 0), np.uint8)
        self._allocations: Rows = np.zeros((count, 0), ALLOCATION)

    def start(self, seeds: dict[int, int]) -> None:
        """Begin an episode in each of these worlds."""
        for world, seed in seeds.items():
            self.worlds.start(world, seed, seed % self._traces)
        which = np.fromiter(seeds, np.int64)
        self.scores[which] = 0
        self._observe(which)

    def step(self, active: Bools, options: Ints, allocations: Rows) -> None:
        """Take [world, row] actions. A world that now has all of its slot's goes on to the next."""
        worlds, is_capped = self.worlds, self._episodes.is_capped
        answers = self._allowed, self._chosen, self._allocations
        due = _take(active, options, allocations, is_capped, worlds.clocks, self.scores, *answers)
        if len(due):
            worlds.advance(due, self._chosen, self._allocations if self._episodes.fields else None)
            _score(due, worlds.clocks, worlds.ended, self.scores)
            self._observe(due)

    def _observe(self, which: Ints) -> None:
        worlds, episodes = self.worlds, self._episodes
        worlds.observe(which)
        if (length := worlds.rows.shape[1]) > self._chosen.shape[1]:
            self._features, self._allowed, self._chosen, self._allocations = (
                _longer(shelf, length)
                for shelf in (self._features, self._allowed, self._chosen, self._allocations)
            )
        _describe(
            which, worlds.clocks, worlds.rows, worlds.details, worlds.options, episodes.shape,
            tuple(episodes.params), self._features, self._allowed, self._chosen,
        )  # fmt: skip

    def show(self, pages: Floats, masks: Bools) -> None:
        """Fill in each world's page [world, row, feature] and its mask."""
        _show(self.worlds.clocks, self.scores, self._features, self._allowed, pages, masks)


def _longer(shelf: Rows, length: int) -> Rows:
    longer = np.zeros((len(shelf), length, *shelf.shape[2:]), shelf.dtype)
    longer[:, : shelf.shape[1]] = shelf
    return longer


@threaded_kernel
def _describe(
    which: Ints, clocks: Rows, rows: Rows, details: Rows, options: Rows,
    shape: tuple[int, int] | None, plain_params: Plain,
    features: Floats, allowed: Bools, chosen: Ints,
) -> None:  # fmt: skip
    for world in which:
        count = clocks[world].requests
        own, offered = rows[world][:count], options[world][:count]
        found = describe_rows(
            own, details[world][:count], offered, shape, TaskParams(*plain_params)
        )
        for i in range(count):
            chosen[world, i] = 0
            for feature in range(found.shape[1]):
                features[world, i, feature] = found[i, feature]
            for k in range(allowed.shape[2]):
                allowed[world, i, k] = own[i].mask[k] != 0 if shape is None else offered[i, k].mask


@threaded_kernel
def _show(
    clocks: Rows, scores: Rows, features: Floats, allowed: Bools, pages: Floats, masks: Bools
) -> None:
    pages[:], masks[:] = 0.0, False
    for world in range(len(clocks)):
        for row in range(pages.shape[1]):
            masks[world, row, 0], i = True, scores[world].first + row
            if i < clocks[world].requests:
                put_row(features[world], allowed[world], i, pages[world], masks[world], row)


@threaded_kernel
def _take(
    active: Bools, options: Ints, given: Rows, is_capped: bool, clocks: Rows, scores: Rows,
    allowed: Bools, chosen: Ints, allocations: Rows,
) -> Ints:  # fmt: skip
    """Note each active world's actions, and turn its page. Returns those that have no further."""
    due, count = np.empty(len(active), np.int64), 0
    for world in range(len(active)):
        score = scores[world]
        if not active[world]:
            continue
        left = clocks[world].requests - score.first
        for row in range(min(left, options.shape[1])):
            i, option = score.first + row, options[world, row]
            chosen[world, i] = option * allowed[world, i, option]
            score.masked += not allowed[world, i, option]
            if given.shape[1]:
                allocations[world, i] = given[world, row]
        unseen = max(left - options.shape[1], 0)
        score.first, score.reward = score.first + options.shape[1], 0.0
        if is_capped or not unseen:
            score.first, score.overflow = 0, score.overflow + unseen
            due[count], count = world, count + 1
    return due[:count]


@threaded_kernel
def _score(which: Ints, clocks: Rows, ended: Rows, scores: Rows) -> None:
    for world in which:
        score = scores[world]
        for task in ended[world][: clocks[world].ended]:
            score.reward += task.reward
            score.completed += task.status == Status.COMPLETED.value
            score.dropped += task.status != Status.COMPLETED.value
        score.total_reward += score.reward
