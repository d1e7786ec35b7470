"""The slots of a training's lap: in the vector environment's worlds, or on running SUMO."""

from typing import Protocol

import numpy as np

from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.loop import Loop, received_actions
from vectwin.bridge.protocol import Slot
from vectwin.bridge.replayed_worlds import ReplayedWorlds, Traces
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.formats import Requests, outcome_bytes
from vectwin.twin.monitoring.censoring import is_representative
from vectwin.twin.runtime.arrays import Floats, Ints, Rows


class Rollout(Protocol):
    def vary(self, world: int, load: float, reserved_hz: Floats) -> None:
        """Set a world's factor on its task rates, and the CPU that each RSU keeps from tasks."""

    def run(self, slots: int) -> bool:
        """Returns False if the traffic ended first."""

    @property
    def slot(self) -> int: ...

    def finish(self) -> float | None:
        """Returns the mean reward, unless too few tasks have ended."""


class LoopRollout:
    """One world, whose traffic comes as it goes."""

    def __init__(self, loop: Loop) -> None:
        self._loop, self.run = loop, loop.run

    def vary(self, world: int, load: float, reserved_hz: Floats) -> None:
        self._loop.twin.set_load(load)
        self._loop.twin.reserve_cpu(reserved_hz)

    @property
    def slot(self) -> int:
        return self._loop.twin.slot

    def finish(self) -> float | None:
        reward: float | None = self._loop.recorder.finish(self._loop.twin)["tasks"]["mean_reward"]
        return reward


class WorldsRollout:
    """A world for each seed. The agents get the tasks of all in one message, as if of one run."""

    def __init__(
        self, scenario: Scenario, traces: Traces, seeds: list[int], controllers: Controllers
    ) -> None:
        self._worlds = worlds = ReplayedWorlds(scenario, traces, len(seeds))
        for world, seed in enumerate(seeds):
            worlds.start(world, seed, world % len(traces.names))
        self._all, self._slots = np.arange(len(seeds)), traces.slots
        self._settings, self._agents = scenario.settings, controllers.offloading
        ready = controllers.await_ready()
        worlds.lists_options, worlds.lists_subtasks = ready.wants_options, ready.wants_subtasks
        self._wants_outcomes, self._outcomes = ready.wants_outcomes, b""
        self.slot = self._ended = 0
        self._reward = 0.0
        # A slot of no world, which loads the kernels before the clock starts.
        worlds.observe(self._all[:0])
        worlds.advance(self._all[:0], np.zeros((len(seeds), 0), np.uint8))

    def vary(self, world: int, load: float, reserved_hz: Floats) -> None:
        self._worlds.set_load(world, load)
        self._worlds.reserve_cpu(world, reserved_hz)

    def run(self, slots: int) -> bool:
        for _ in range(slots):
            if self.slot == self._slots:
                return False
            self._play_slot()
        return True

    def _play_slot(self) -> None:
        worlds = self._worlds
        worlds.observe(self._all)
        counts = worlds.clocks["requests"].tolist()
        requests = Requests(_renumbered(_joined(worlds.rows, counts), counts))
        if worlds.lists_options:
            more = _joined(worlds.details, counts), _joined(worlds.options, counts)
            requests = Requests(requests.rows, *more)
        self._agents.send(Slot.of(self.slot, requests, self._outcomes))
        actions, allocations = received_actions(self._agents, self.slot, requests, self._settings)
        worlds.advance(
            self._all,
            _shelved(actions, counts),
            _shelved(allocations, counts) if len(allocations) else None,
        )
        counts = worlds.clocks["ended"].tolist()
        ended = _renumbered(_joined(worlds.ended, counts), counts)
        self._outcomes = outcome_bytes(ended) if self._wants_outcomes else b""
        self._reward, self._ended = self._reward + ended["reward"].sum(), self._ended + len(ended)
        self.slot += 1

    def finish(self) -> float | None:
        is_known = is_representative(self._ended, self._worlds.clocks["tasks"].sum())
        return float(self._reward / self._ended) if is_known else None


def _joined(shelf: Rows, counts: list[int]) -> Rows:
    """Each world's rows in turn."""
    joined = bytearray().join(shelf[world, :count].tobytes() for world, count in enumerate(counts))
    return np.frombuffer(joined, shelf.dtype).reshape(sum(counts), *shelf.shape[2:])


def _renumbered(rows: Rows, counts: list[int]) -> Rows:
    """Task or vehicle n of world w becomes number n x worlds + w, so that no two share one."""
    if len(counts) > 1:
        world = np.arange(len(counts)).repeat(counts)
        for field in ("task", "vehicle"):
            rows[field] = rows[field] * len(counts) + world
    return rows


def _shelved(joined: Ints | Rows, counts: list[int]) -> Rows:
    shelf, first = np.zeros((len(counts), max(counts)), joined.dtype), 0
    for world, count in enumerate(counts):
        shelf[world, :count], first = joined[first : first + count], first + count
    return shelf
