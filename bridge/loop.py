"""The slot loop: traffic, the twin and the controllers in lock-step."""

import math
import time
from collections.abc import Iterator

import numpy as np

from vectwin.bridge.actions import checked_actions
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.dispatch_round import Rounds
from vectwin.bridge.protocol import Actions, Slot
from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.service_watch import ServiceWatch
from vectwin.bridge.traffic.rerouting import Rerouter
from vectwin.bridge.traffic.source import TrafficSource, frames, through_tunnels
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.traffic.parked import parked_vehicles
from vectwin.twin.formats import Requests, outcome_bytes
from vectwin.twin.monitoring.observation import first_masked, first_masked_option
from vectwin.twin.plugins.reward import give_rewards
from vectwin.twin.plugins.workload import Workload
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.schema import Settings
from vectwin.twin.world import Twin


class Loop:
    def __init__(
        self,
        scenario: Scenario,
        traffic: TrafficSource,
        controllers: Controllers,
        recorder: Recorder,
    ) -> None:
        """Warms the traffic up, and waits for the controllers that `Controllers.start` began."""
        self.twin = open_twin(scenario)
        self._reward = scenario.plugin("reward")
        self._frames, started = scenario_frames(scenario, traffic), time.perf_counter()
        self._frame = next(self._frames, None)
        self.warm_up_wall_s = time.perf_counter() - started
        self.decision_wall_s = 0.0
        self.recorder = recorder
        self._settings, self._epoch_slots = scenario.settings, scenario.settings.epoch_slots
        self.traffic, self._steering = traffic, traffic.steering
        steered = scenario.settings.dispatch != "none"
        rerouter = Rerouter(self._steering, scenario) if self._steering and steered else None
        plugin = scenario.plugin("workload")
        self._workload = plugin and Workload(plugin, scenario.settings, lambda: traffic.names)
        if self._frame is not None:
            _rehearse(scenario, traffic, self._frame)
            if self._workload:
                self._workload.rehearse(self._frame)
        ready = controllers.await_ready()
        self._wants_outcomes = ready.wants_outcomes
        if ready.wants_options:
            self.twin.lists_options, self.twin.lists_subtasks = True, ready.wants_subtasks
            if self._frame is not None:
                _rehearse_options(scenario, self._frame)
        is_wanted = rerouter and (ready.wants_service or ready.wants_itineraries)
        is_mapped = is_wanted or (recorder.has_tables and len(scenario.sites))
        self._watch = ServiceWatch(scenario, self.twin) if is_mapped else None
        self._rounds = rerouter and Rounds(
            scenario, self.twin, rerouter, controllers.station, ready, self._watch
        )
        self._outcomes = b""
        self._clock = controllers.clock
        if self._clock:
            self._clock.restart()
        self._offloading, self._streets = controllers.offloading, scenario.map.roads.ids

    def run(self, slots: int) -> bool:
        """Run `slots` more slots. Returns False if the traffic ended first."""
        for _ in range(slots):
            if not self.begin_slot():
                return False
            self.end_slot()
        return True

    def begin_slot(self) -> bool:
        """Put the slot's questions to the controllers. Returns False if the traffic has ended."""
        if self._frame is None:
            return False
        if self._clock:
            self._clock.await_slot()
        twin, slot = self.twin, self.twin.slot
        arrivals = self._workload.arrivals(slot, self._frame) if self._workload else None
        twin.observe(self._frame, arrivals)
        question, started = Slot.of(slot, twin.requests, self._outcomes), time.perf_counter()
        self._offloading.send(question)
        self.decision_wall_s += time.perf_counter() - started
        if self._watch and (service := self._watch.look()):
            self.recorder.add_service(slot, self._streets, service.streets)
        if slot and slot % self._epoch_slots == 0:
            self._open_round()

        self._frame = next(self._frames, None)  # while the controllers think
        return True

    def end_slot(self) -> Rows:
        """Carry out their answers. Returns the TASK_RECORD of each task that ended."""
        slot, started = self.twin.slot, time.perf_counter()
        decisions = received_actions(self._offloading, slot, self.twin.requests, self._settings)
        self.decision_wall_s += time.perf_counter() - started
        ended = self.twin.advance(*decisions)
        if self._reward:
            give_rewards(self._reward, ended, slot)
        self._outcomes = outcome_bytes(ended) if self._wants_outcomes else b""
        self.recorder.add_slot(self.twin, ended)
        if self._watch:
            self._watch.note(ended)
        # Only orders steer, so SUMO need not wait until the next are due.
        if self._steering and slot == (self._rounds.next_slot if self._rounds else 0):
            self._steering.run_ahead(self._settle(self._rounds, slot) if self._rounds else math.inf)
        if self._clock:
            while self._clock.missed:
                kind, count = self._clock.missed.popitem()
                self.recorder.decisions[kind] += count
        return ended

    def _open_round(self) -> None:
        self.recorder.add_jobs(self.twin.take_ended_jobs())
        offers = self.twin.open_round()
        if self._rounds:
            self._rounds.open(offers)

    def _settle(self, rounds: Rounds, slot: int) -> int:
        """Returns the next slot that may have orders."""
        try:
            self.recorder.add_reroutes(rounds.settle(slot))
        except RunError as error:
            raise _placed(error, self._settings.dispatch, slot) from error.__cause__
        return rounds.next_slot


def received_actions(
    offloading: Connection, slot: int, requests: Requests, settings: Settings
) -> tuple[Ints, Rows]:
    """The controller's actions and allocations for the `requests` that it was sent."""
    try:
        answer = offloading.receive(Actions)
        return checked_actions(answer, slot, requests, settings, offloading.name)
    except RunError as error:
        raise _placed(error, settings.offload, slot) from error.__cause__


def scenario_frames(scenario: Scenario, traffic: TrafficSource) -> Iterator[Rows]:
    plain, tunnels = frames(traffic, scenario.settings.slot_s), scenario.map.tunnels
    return through_tunnels(plain, tunnels) if tunnels else plain


def base_station(city: Map) -> tuple[float, float]:
    """It stands in the middle of the map."""
    west, south, east, north = city.info.bounds_m
    return (west + east) / 2, (south + north) / 2


def open_twin(scenario: Scenario) -> Twin:
    settings, city = scenario.settings, scenario.map
    parked, station = parked_vehicles(city, settings), base_station(city)
    return Twin(
        settings, scenario.sites, city.walls, scenario.gain_map, parked=parked, station=station
    )


def _placed(error: RunError, policy: str, slot: int) -> RunError:
    """The same error, with whichever of the slot and the policy it does not name yet."""
    headline = str(error).partition("\n")[0]
    places = {f"in slot {slot}": f"in slot {slot}, ", policy: f"with policy {policy}, "}
    return RunError(
        "".join(text for name, text in places.items() if name not in headline) + str(error)
    )


def _rehearse(scenario: Scenario, traffic: TrafficSource, frame: Rows) -> None:
    """Play a slot on a spare twin, so that the kernels are compiled before the clock starts."""
    twin = Twin(scenario.settings, scenario.sites[:0], scenario.map.walls[:0])
    observation, actions = twin.observe(frame), np.frombuffer(b"", np.uint8)
    first_masked(observation, actions)
    Recorder(scenario.settings, 0, traffic, None).add_slot(twin, twin.advance(actions))
    twin.tracks()
    twin.tasks_in_flight()
    twin.open_round()
    twin.bids()


def _rehearse_options(scenario: Scenario, frame: Rows) -> None:
    twin = Twin(scenario.settings, scenario.sites[:0], scenario.map.walls[:0])
    twin.lists_options = True
    twin.observe(frame)
    first_masked_option(twin.requests.options, np.frombuffer(b"", np.uint8))
