"""Real time, against a clock of the test's own, so that a busy machine changes nothing."""

import numpy as np
import pytest

from vectwin.bridge.connections import realtime
from vectwin.bridge.connections.realtime import RealTimeConnection, WallClock
from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Actions, Dispatch, Done, EndEpisode, Orders, Slot
from vectwin.controllers.offloading.heuristics import Greedy
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.formats import BID, OBSERVATION, ORDER
from vectwin.twin.runtime.errors import RunError


class Time:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def time(monkeypatch):
    monkeypatch.setattr(realtime, "time", Time())
    return realtime.time


class Thinker(Connection):
    """A controller elsewhere, which takes the given times over its answers."""

    name = "the thinker"

    def __init__(self, time, *thinking_s):
        self.time, self.thinking_s, self.asked = time, iter(thinking_s), []

    def send(self, message):
        self.asked.append(message)
        self.ready_at = self.time.now + next(self.thinking_s, 0.0)

    def answered_within(self, seconds):
        self.time.sleep(np.clip(self.ready_at - self.time.now, 0, seconds))
        return self.time.now >= self.ready_at - 1e-9

    def _answer(self):
        self.answered_within(np.inf)
        return Actions(self.asked[-1].slot, b"\1\1") if type(self.asked[-1]) is Slot else Done()

    def close(self):
        pass


def paced(thinker, slots, timeout_s=9):
    clock, actions = WallClock(0.1), []
    line = RealTimeConnection(thinker, clock, timeout_s)
    for slot in range(slots):
        clock.await_slot()
        answer = line.ask(Slot(slot, bytes(2 * OBSERVATION.itemsize), bytes([slot])), Actions)
        assert answer.slot == slot
        actions.append(answer.actions[0])
    return line, actions, clock.missed


def test_a_slow_answer_costs_its_slots_and_no_outcome(time):
    thinker = Thinker(time, 0.09, 0.33)
    _, actions, counts = paced(thinker, 6)
    assert actions == [1, 0, 0, 0, 1, 1]
    assert counts["late"] == 6
    assert [message.slot for message in thinker.asked] == [0, 1, 4, 5]
    assert b"".join(message.outcomes for message in thinker.asked) == bytes(range(6))
    assert time.now == pytest.approx(0.5)


def test_other_messages_wait_for_the_late_answer_and_for_their_own(time):
    line, actions, _ = paced(Thinker(time, 2.0, 3.0), 1)
    assert (actions, line.ask(EndEpisode(), Done), time.now) == ([0], Done(), pytest.approx(5))


def test_a_late_base_station_gives_no_orders(time):
    line, _, counts = paced(Thinker(time, 0.0, 0.2), 1)
    orders = line.ask(Dispatch(0, bytes(3 * BID.itemsize), b"", b""), Orders).orders
    assert np.frombuffer(orders, ORDER).tolist() == [(-1, 0)] * 3
    assert counts == {"late_rounds": 1}


def test_a_controller_that_stays_silent_still_ends_the_run(time):
    with pytest.raises(RunError, match="the thinker did not answer within 2 s"):
        paced(Thinker(time, np.inf), 30, timeout_s=2)


def test_a_short_lag_is_caught_up_and_a_long_one_let_go(time, caplog):
    clock, starts = WallClock(0.1), []
    for work_s in (0.25, 0, 0, 0, 5, 0, 0):
        clock.await_slot()
        starts.append(time.now)
        time.sleep(work_s)
    assert starts == pytest.approx([0, 0.25, 0.25, 0.3, 0.4, 5.4, 5.5])
    assert "behind real time" in caplog.text


def test_the_clock_keeps_to_the_length_of_a_slot(time):
    clock = WallClock(0.005)
    for _ in range(11):
        clock.await_slot()
    assert (time.now, clock.deadline()) == pytest.approx((0.05, 0.055))


def test_a_punctual_run_has_the_usual_result_and_a_slow_policy_that_of_local(
    helsinki, time, monkeypatch
):
    scenario = helsinki.changed({"realtime": True})
    punctual = run_scenario(scenario)
    assert time.now == pytest.approx(19.9)
    assert punctual["fingerprint"] == run_scenario(helsinki)["fingerprint"]
    assert not any(punctual["decisions"].values())

    act = Greedy.act
    monkeypatch.setattr(Greedy, "act", lambda *both: time.sleep(0.11) or act(*both))
    slow = run_scenario(scenario)
    assert (
        slow["fingerprint"] == run_scenario(helsinki.changed({"offload": "local"}))["fingerprint"]
    )
    assert slow["decisions"]["late"] >= punctual["tasks"]["offloaded"] > 0
