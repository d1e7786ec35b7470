"""A scenario's `Worlds`: its traces in memory, each world's seed, and the plug-ins."""

import dataclasses
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.loop import base_station, scenario_frames
from vectwin.bridge.session import open_traffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.parked import parked_vehicles
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.plugins.loading import Plugin
from vectwin.twin.plugins.reward import give_rewards
from vectwin.twin.plugins.workload import Workload
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.world_setup import Setup
from vectwin.twin.worlds import Worlds

MAX_FRAME_BYTES = 2**30


class TooLongError(InputError):
    """Traces that would take too much memory."""


class Traces(NamedTuple):
    frames: Rows  # VEHICLE_SAMPLE [trace, slot, seat], with empty seats after a trace's end
    names: list[list[str]]  # of each one's vehicles
    slots: int  # that all of them have


def read_traces(scenario: Scenario, paths: Sequence[str], slots: int) -> Traces:
    """The first `slots` of each trace, which `paths` gives as `traffic.trace` does."""
    frames, names, lengths = np.zeros((len(paths), slots, 0), VEHICLE_SAMPLE), [], []
    for number, path in enumerate(paths):
        replayed, length = scenario.changed({"traffic.trace": path}), 0
        with Children() as children, closing(open_traffic(replayed, children)) as traffic:
            for length, frame in enumerate(islice(scenario_frames(replayed, traffic), slots), 1):
                if len(frame) > frames.shape[2]:
                    frames = _with_seats(frames, len(frame))
                frames[number, length - 1].view(np.uint8)[: frame.nbytes] = frame.view(np.uint8)
            names.append(traffic.names)
        lengths.append(length)
    return Traces(frames, names, min(lengths))


def _with_seats(frames: Rows, seats: int) -> Rows:
    traces, slots, _ = frames.shape
    if (size := traces * slots * seats * frames.itemsize) > MAX_FRAME_BYTES:
        raise TooLongError(
            f"{traces} traces of {slots:,} slots and {seats:,} vehicles take {size / 2**20:,.0f} "
            f"MiB, and the limit is {MAX_FRAME_BYTES / 2**20:,.0f}; use fewer or shorter traces"
        )
    wider = np.zeros((traces, slots, seats), VEHICLE_SAMPLE)
    wider.view(np.uint8)[..., : frames.shape[2] * frames.itemsize] = frames.view(np.uint8)
    return wider


class ReplayedWorlds(Worlds):
    """`start` a world before its first slot. Each has plug-ins of its own, as a run has."""

    def __init__(self, scenario: Scenario, traces: Traces, count: int) -> None:
        settings, city = scenario.settings, scenario.map
        setup = Setup(settings, scenario.sites, city.walls, scenario.gain_map, base_station(city))
        super().__init__(setup, traces.frames, count, len(parked_vehicles(city, settings)))
        self._scenario, self._names = scenario, traces.names
        self._workloads: dict[int, Workload] = {}
        self._rewards: dict[int, Plugin] = {}

    def start(self, world: int, seed: int, trace: int) -> None:
        settings, names = replace(self._scenario.settings, seed=seed), self._names[trace]
        keys = np.array([key_of(seed, name) for name in names], np.int64)
        self.restart(world, trace, keys, parked_vehicles(self._scenario.map, settings))
        scenario = dataclasses.replace(self._scenario, settings=settings)
        if plugin := scenario.plugin("workload"):
            self._workloads[world] = Workload(plugin, settings, lambda: names)
        if plugin := scenario.plugin("reward"):
            self._rewards[world] = plugin

    def observe(self, which: Ints) -> None:
        for world in which.tolist() if self._workloads else ():
            slot = int(self.clocks["slot"][world])
            self.give_arrivals(world, self._workloads[world].arrivals(slot, self.frame(world)))
        super().observe(which)

    def advance(self, which: Ints, actions: Ints, allocations: Rows | None = None) -> None:
        super().advance(which, actions, allocations)
        for world in which.tolist() if self._rewards else ():
            clock = self.clocks[world]
            ended = self.ended[world, : clock["ended"]]
            give_rewards(self._rewards[world], ended, int(clock["slot"]) - 1)
