"""Timings that no command gives: `python -m ... PROBE MAP VEHICLES N` prints one as JSON."""

import json
import sys
import time
from contextlib import ExitStack, closing
from typing import Any
from unittest.mock import patch

import numpy as np

from vectwin.bridge.children import Children
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.connections.transport import DirectConnection
from vectwin.bridge.dispatch_round import Rounds
from vectwin.bridge.recording.run_folder import claim
from vectwin.bridge.service_watch import ServiceWatch
from vectwin.bridge.session import open_loop
from vectwin.bridge.sumo.driver import Driver
from vectwin.controllers.dispatch.controller import DispatchController
from vectwin.controllers.offloading.controller import OffloadingController
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools import envs
from vectwin.tools.runs.run import open_run, run_scenario
from vectwin.twin.formats import Round
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.files import scratch
from vectwin.twin.settings.schema import Settings

REPEATS = 100


class _TimedStation(DispatchController):
    def decide(self, state: Round) -> Rows:
        started = time.perf_counter()
        for _ in range(REPEATS):
            orders = super().decide(state)
        figures = {"slots": REPEATS, "loop_wall_s": time.perf_counter() - started}
        sizes = {"bids": len(orders), "offers": int(np.sum(state.offers["slices"]))}
        print(json.dumps(figures | sizes | {"matched": int(orders["lease"].sum())}))
        return orders


def matching(map_name: str, vehicles: int, rsus: int) -> None:
    """Of one real round, in which every vehicle waits and every RSU offers 4 slices."""
    choices = {"map": map_name, "vehicles": vehicles, "rsus": rsus, "sumo": "libsumo"}
    choices |= {"offload": "local", "dispatch": "advantage", "jobs.interval_s": 1.0}
    scenario = build_scenario(choices)
    connections = Controllers(
        DirectConnection("offload", OffloadingController()), DirectConnection("it", _TimedStation())
    )
    connections.start(scenario)
    with Children() as children, open_loop(scenario, connections, children) as loop:
        loop.run(scenario.settings.epoch_slots + 1)


def outside_sumo(map_name: str, vehicles: int, rsus: int, **more: Any) -> None:
    """Microseconds a vehicle-slot of all but SUMO's steps, with both controllers in-process."""
    choices = {"map": map_name, "vehicles": vehicles, "rsus": rsus, "duration": 60.0} | more
    scenario, spans_s = build_scenario(choices | {"sumo": "libsumo", "in_process": True}), []

    def timed(driver: Driver, step: Any = Driver._advance) -> Any:
        started, changes = time.perf_counter(), step(driver)
        spans_s.append(time.perf_counter() - started)
        return changes

    with scratch() as folder, patch.object(Driver, "_advance", timed):
        summary = run_scenario(scenario, claim(folder, "run"))
    outside_s = summary["loop_wall_s"] - sum(spans_s[-summary["slots"] :])
    print(json.dumps({"value": 1e6 * outside_s / summary["slots"] / summary["mean_vehicles"]}))


def v2v(map_name: str, vehicles: int, rsus: int) -> None:
    """The same under `greedy`, where all vehicles lend, and as many again that are parked."""
    lending = {"v2v.enabled": True, "v2v.parked": vehicles}
    outside_sumo(map_name, vehicles, rsus, offload="greedy", dispatch="none", **lending)


def dispatch(map_name: str, vehicles: int, rsus: int) -> None:
    """The bridge's time in the service map and in rounds, with its waits for the base station."""
    choices = {"map": map_name, "vehicles": vehicles, "rsus": rsus, "duration": 121.0}
    scenario, spans_s = build_scenario(choices), []

    def timed(method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            started, result = time.perf_counter(), method(*arguments)
            spans_s.append(time.perf_counter() - started)
            return result

        return call

    with scratch() as folder, ExitStack() as patches:
        session = open_run(scenario, claim(folder, "run"))
        for kind, names in ((Rounds, ("open", "settle")), (ServiceWatch, ("look", "note"))):
            for name in names:
                patches.enter_context(patch.object(kind, name, timed(getattr(kind, name))))
        summary = session.run(lambda _: None)
    each_us = 1e6 * sum(spans_s) / summary["slots"] / summary["mean_vehicles"]
    print(json.dumps({"value": each_us, "percent": 100 * sum(spans_s) / summary["loop_wall_s"]}))


def gymnasium(map_name: str, vehicles: int, seconds: int) -> None:
    """An episode in which every task goes to its strongest RSU."""
    env = envs.OffloadEnv(map=map_name, vehicles=vehicles, duration=seconds, dispatch="none")
    _play(env, np.ones_like(env.action_space.sample()), seconds)


def pettingzoo(map_name: str, vehicles: int, seconds: int) -> None:
    env = envs.OffloadParallelEnv(
        map=map_name, vehicles=vehicles, duration=seconds, dispatch="none"
    )
    ones = {agent: np.ones_like(env.action_space(agent).sample()) for agent in env.possible_agents}
    _play(env, ones, seconds)


def vector(map_name: str, vehicles: int, worlds: int) -> None:
    """Ten episodes of 10 s in each world, with resets. Every task goes to its strongest RSU."""
    choices = {"map": map_name, "vehicles": vehicles, "duration": 10, "dispatch": "none"}
    with closing(envs.OffloadVectorEnv(worlds, choices, traces=8)) as env:
        actions, slots = np.ones_like(env.action_space.sample()), 10 * env.settings.slots
        env.reset(seed=1)
        env.step(actions)
        started = time.perf_counter()
        env.reset(seed=1)
        for _ in range(slots + 9):  # a step that resets is timed, but is no slot
            env.step(actions)
        print(json.dumps({"slots": worlds * slots, "loop_wall_s": time.perf_counter() - started}))


def _play(env: Any, actions: Any, seconds: int) -> None:
    with closing(env):
        env.reset(seed=1)
        env.step(actions)  # which loads the kernels, as a run does before its clock starts
        env.reset(seed=1)
        slots, started = Settings().slots_in(seconds), time.perf_counter()
        for _ in range(slots):
            env.step(actions)
        print(json.dumps({"slots": slots, "loop_wall_s": time.perf_counter() - started}))


if __name__ == "__main__":
    probes = matching, outside_sumo, v2v, dispatch, gymnasium, pettingzoo, vector
    next(probe for probe in probes if probe.__name__ == sys.argv[1])(
        sys.argv[2], *map(int, sys.argv[3:])
    )
