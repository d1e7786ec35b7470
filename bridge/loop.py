"""The slot loop: traffic, the twin and the controllers in lock-step."""

import time

import numpy as np

from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.connections.realtime import RealTimeConnection, WallClock
from vectwin.bridge.dispatch_round import OpenRound
from vectwin.bridge.protocol import Actions, Slot
from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.traffic.rerouting import Rerouter
from vectwin.bridge.traffic.source import TrafficSource, frames
from vectwin.bridge.traffic.sumo import SumoTraffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.monitoring.observation import first_masked
from vectwin.twin.monitoring.records import track
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.schema import EPOCH_SLOTS
from vectwin.twin.world import Twin


class Loop:
    def __init__(
        self,
        scenario: Scenario,
        mobility: TrafficSource,
        controllers: Controllers,
        recorder: Recorder,
    ) -> None:
        """Warms the traffic up, and waits for the controllers that `Controllers.start` began."""
        self.twin = Twin(scenario.settings, scenario.sites, scenario.map.walls)
        self._frames, started = frames(mobility), time.perf_counter()
        self._frame = next(self._frames, None)
        self.warm_up_wall_s = time.perf_counter() - started
        self.recorder = recorder
        self._settings = scenario.settings
        live = mobility if isinstance(mobility, SumoTraffic) else None
        steered = scenario.settings.dispatch != "none"
        self._rerouter = Rerouter(live, scenario) if live and steered else None
        self._socket_traffic = live if scenario.settings.sumo == "traci" else None
        if self._frame is not None:
            _rehearse(scenario, mobility, self._frame)
        self._wants_outcomes = controllers.await_ready().wants_outcomes
        self._outcomes = b""
        self._clock = WallClock() if scenario.settings.realtime else None
        if self._clock:
            # In place, so that whatever is asked after a missed slot first takes the late answer.
            controllers.offloading, controllers.station = (
                RealTimeConnection(
                    connection, self._clock, self.twin.decisions, scenario.settings.timeout_s
                )
                for connection in (controllers.offloading, controllers.station)
            )
        self._offloading, self._station = controllers.offloading, controllers.station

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
        self._observation = twin.observe(self._frame)
        self._offloading.send(Slot(slot, self._observation.tobytes(), self._outcomes))
        self._round = self._open_round() if slot and slot % EPOCH_SLOTS == 0 else None

        self._frame = next(self._frames, None)  # SUMO steps while the controllers think
        if self._socket_traffic and 0 < slot % EPOCH_SLOTS < EPOCH_SLOTS - 1:
            self._socket_traffic.prepare(slot + 2)  # and, between rounds, while the twin does
        return True

    def end_slot(self) -> Rows:
        """Carry out their answers. Returns the TASK rows that ended."""
        slot = self.twin.slot
        try:
            actions = self._actions(self._observation)
        except RunError as error:
            raise _placed(error, self._settings.offload, slot) from error.__cause__
        ended = self.twin.advance(actions)
        self._outcomes = ended.tobytes() if self._wants_outcomes else b""
        self.recorder.add_slot(self.twin, ended)
        if self._round:
            try:
                self.recorder.add_reroutes(self._round.settle())
            except RunError as error:
                raise _placed(error, self._settings.dispatch, slot) from error.__cause__
        return ended

    def _open_round(self) -> OpenRound | None:
        twin = self.twin
        self.recorder.add_jobs(twin.book.take_ended())
        offers = twin.book.open_round(twin.vehicles, twin.rsus, twin.slot)
        if not self._rerouter:
            return None
        return OpenRound(twin, offers, self._rerouter, self._station)

    def _actions(self, observation: Rows) -> Ints:
        answer = self._offloading.receive(Actions)
        actions = np.frombuffer(answer.actions, np.uint8)
        if answer.slot != self.twin.slot:
            fault = f"answered for slot {answer.slot}"
        elif len(actions) != len(observation):
            fault = f"gave {len(actions)} actions for {len(observation)} tasks"
        elif (row := first_masked(observation, actions)) < len(actions):
            fault = f"chose the masked action {actions[row]} for task {observation[row]['task']}"
        else:
            return actions
        raise RunError(f"{self._offloading.name} {fault}")


def _placed(error: RunError, policy: str, slot: int) -> RunError:
    """The same error, with whichever of the slot and the policy it does not name yet."""
    headline = str(error).partition("\n")[0]
    places = {f"in slot {slot}": f"in slot {slot}, ", policy: f"with policy {policy}, "}
    return RunError(
        "".join(text for name, text in places.items() if name not in headline) + str(error)
    )


def _rehearse(scenario: Scenario, mobility: TrafficSource, frame: Rows) -> None:
    """Play a slot on a spare twin, so that the kernels are compiled before the clock starts."""
    twin = Twin(scenario.settings, scenario.sites[:0], scenario.map.walls[:0])
    observation, actions = twin.observe(frame), np.frombuffer(b"", np.uint8)
    first_masked(observation, actions)
    Recorder(scenario.settings, 0, mobility, None).add_slot(twin, twin.advance(actions))
    track(0, twin.vehicles, twin.links, twin.rsus, twin.table, twin.radio)
    twin.book.open_round(twin.vehicles, twin.rsus, 0)
