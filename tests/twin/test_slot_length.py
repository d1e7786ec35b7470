"""The slot is how often controllers are asked. What happens on the road does not depend on it."""

import numpy as np
import pytest

from vectwin.twin.formats import JobStatus, Status

SLOTS_S = (0.005, 0.1 / 7, 1.0)
CARS = [(20 * number, 30) for number in range(1, 9)]


@pytest.fixture
def local_tasks(make_twin, make_frame, play):
    """Those that arrive at standing cars in the first 6 s, by vehicle and time."""

    def run(slot_s, *layers):
        twin = make_twin({"slot_s": slot_s}, *layers)
        tasks = play(twin, make_frame(CARS), round(8 / slot_s))
        return np.sort(tasks[tasks["arrival_s"] < 6], order=["vehicle", "arrival_s"])

    return run


@pytest.mark.parametrize("slot_s", SLOTS_S)
@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"imperfect.decision_delay_s": 0.033},
        {"events.surges": {"factor": 3, "start_s": 2, "end_s": 4}},
    ],
    ids=["plain", "delayed", "surge"],
)
def test_local_tasks_and_their_outcomes_are_the_same(local_tasks, slot_s, choices):
    usual, tasks = local_tasks(0.1, choices), local_tasks(slot_s, choices)

    assert set(usual["status"]) >= {Status.COMPLETED, Status.DROPPED_LOCAL_QUEUE}
    for field in ("vehicle", "size_bits", "status"):
        assert tasks[field].tolist() == usual[field].tolist()
    for field in ("arrival_s", "delay_s", "energy_j"):
        assert tasks[field] == pytest.approx(usual[field], abs=1e-9)


@pytest.mark.parametrize("slot_s", SLOTS_S)
def test_the_same_jobs_come_and_wait_as_long(make_twin, make_frame, play, slot_s):
    def first_round(slot_s):
        twin = make_twin({"slot_s": slot_s, "jobs": {"interval_s": 5, "patience_s": 2}})
        play(twin, make_frame(CARS), round(10 / slot_s))
        twin.open_round()
        assert twin.bids()["slack_s"] == pytest.approx(2)
        play(twin, make_frame(CARS), round(2 / slot_s) - 1)
        assert not len(twin.take_ended_jobs())
        play(twin, make_frame(CARS), 1)
        return twin.take_ended_jobs()[["vehicle", "cycles", "status"]].tolist()

    jobs = first_round(slot_s)
    assert {status for *_, status in jobs} == {JobStatus.UNMATCHED}
    assert jobs == first_round(0.1)


def test_jobs_keep_their_rate_when_an_epoch_is_not_ten_seconds(make_twin, make_frame, play):
    twin = make_twin({"slot_s": 0.95, "tasks.rate_per_s": 0, "jobs.interval_s": 1})
    for _ in range(4):
        play(twin, make_frame([(10, 10)] * 4000), 11)
        twin.open_round()

    assert len(twin.jobs()) == pytest.approx(4000 * 44 * 0.95, rel=0.015)
