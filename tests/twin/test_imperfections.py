"""Old and noisy observations, late and lost decisions, outages and surges, on hand-made traffic."""

import numpy as np
import pytest
from scipy import stats

from vectwin.twin.formats import JobStatus, Status
from vectwin.twin.runtime.errors import InputError

TWO_RSUS = [(0, 0), (200, 0)]
OF_RSUS = ("senders", "queues", "tasks", "arrivals", "backlog_cycles", "inbound_cycles", "history")
MEASURED = ("speed_mps", "local_wait_s", "uplink_wait_s", "rate_bps", "own_cycles", *OF_RSUS)


@pytest.fixture
def watch(make_twin, make_frame):
    """What is observed in each of 12 slots, of cars that drive and always offload."""

    def observations(*layers, cars=6):
        twin = make_twin({"tasks.rate_per_s": 100}, *layers, rsus=TWO_RSUS)
        frame, seen = make_frame([(20 + 100 * car / cars, 10) for car in range(cars)]), []
        for slot in range(12):
            frame["x"] += 0.5
            frame["speed_mps"] = 1 + slot / 2
            seen.append(twin.observe(frame))
            twin.advance((seen[-1]["task"] % 2).astype(np.uint8))
        return seen

    return observations


def of_rsu(rows, vehicle, rsu, field):
    row = rows[rows["vehicle"] == vehicle][0]
    return row[field][list(row["rsu"]).index(rsu)] if row[field].shape else row[field]


def test_an_old_observation_is_the_one_of_an_earlier_slot(watch):
    fresh, old = watch(), watch({"imperfect.observation_age_s": 0.3})
    for slot in range(12):
        for field in ("task", "size_bits", "agent", "rsu", "mask"):
            np.testing.assert_array_equal(old[slot][field], fresh[slot][field])
        for field, vehicle, rsu in np.broadcast(*np.ix_(MEASURED, range(6), range(2))):
            then = of_rsu(fresh[max(slot - 3, 0)], vehicle, rsu, field)
            np.testing.assert_array_equal(of_rsu(old[slot], vehicle, rsu, field), then)
    assert all((old[5][field] != fresh[5][field]).any() for field in ("rate_bps", "tasks"))


def test_a_newcomer_is_not_shown_the_queue_of_its_seats_last_owner(make_twin, make_frame, play):
    twin = make_twin({"imperfect.observation_age_s": 0.2, "tasks.rate_per_s": 100})
    frame = make_frame([(50, 0)])
    play(twin, frame, 5)
    frame["key"], frame["vehicle"] = 77, 1
    assert set(twin.observe(frame)["local_wait_s"]) == {0}


def test_noise_is_log_normal_with_mean_one_and_the_spread_asked_for(watch):
    quiet = {"tasks.rate_per_s": 2, "radio.band_mhz": 10_000}
    exact, noisy = (
        np.concatenate(watch(quiet, {"imperfect.observation_noise": noise}, cars=2000))
        for noise in (0, 0.5)
    )
    first = np.append(True, np.diff(exact["vehicle"]) != 0)  # siblings share their errors
    for field in MEASURED:
        known = exact[field][first] > 0
        factors = noisy[field][first][known] / exact[field][first][known]
        expected = stats.lognorm(np.sqrt(np.log(1.25)), scale=1 / np.sqrt(1.25))
        assert (expected.mean(), expected.std()) == pytest.approx((1, 0.5))
        assert stats.kstest(factors, expected.cdf).pvalue > 0.001, field
    for field in ("size_bits", "cycles", "cpu_hz", "rsu", "mask"):
        np.testing.assert_array_equal(noisy[field], exact[field])


@pytest.mark.parametrize(("action", "work_s"), [(0, 0.25), (1, 0.15)])
def test_a_task_waits_for_its_decision_at_no_energy(on_bench, action, work_s):
    (prompt,) = on_bench([(50, 0, 1)]).play(9, action)
    (late,) = on_bench([(50, 0, 1)], {"imperfect.decision_delay_s": 0.3}).play(9, action)
    assert late["delay_s"] == pytest.approx(0.3 + work_s)
    assert late["energy_j"] == pytest.approx(prompt["energy_j"])


def test_the_deadline_runs_while_a_task_waits_and_one_out_of_range_does_not_wait(on_bench):
    scene = on_bench([(50, 0, 1), (900, 0, 1)], {"imperfect.decision_delay_s": 0.8})
    near, far = scene.play(12, 0)
    assert (near["status"], near["delay_s"]) == (Status.DROPPED_LOCAL_QUEUE, pytest.approx(1))
    assert far["delay_s"] == pytest.approx(0.25)


def test_lost_decisions_run_locally_and_are_counted(make_twin, make_frame, play):
    twin = make_twin({"imperfect.decision_loss": 0.3, "tasks.rate_per_s": 20})
    ended = play(twin, make_frame([(50, 0), (900, 0)] * 2000), 1, action=1)
    tasks = np.concatenate([ended, twin.tasks_in_flight()])
    asked = tasks[tasks["agent"] == 0]
    assert twin.lost_decisions == np.count_nonzero(asked["action"] == 0)
    assert stats.binomtest(twin.lost_decisions, len(asked), 0.3).pvalue > 0.001


def test_an_outage_drops_what_the_rsu_has_and_what_is_on_its_way(on_bench):
    outage = {"events.outages": {"rsu": 0, "start_s": 0.1, "end_s": 0.5}}
    scene = on_bench([(50, 0, 3, 1), (190, 0, 1)], outage, rsus=TWO_RSUS)
    *lost, elsewhere, later = scene.play(8)
    assert [(t["status"], t["delay_s"]) for t in lost] == [(Status.DROPPED_RSU_DOWN, 0.1)] * 3
    assert [(t["status"], t["rsu"]) for t in (elsewhere, later)] == [(Status.COMPLETED, 1)] * 2


def test_a_standing_vehicle_loses_its_rsu_for_exactly_the_outage(make_twin, make_frame):
    spans = [{"rsu": 0, "start_s": 0.2, "end_s": 0.5}, {"rsu": 0, "start_s": 0.4, "end_s": 0.7}]
    twins = [make_twin({"tasks.rate_per_s": 100, "events.outages": each}) for each in (spans, [])]
    frame, heard = make_frame([(50, 0)]), []
    for _ in range(9):
        rows = [twin.observe(frame) for twin in twins]
        heard.append(len(rows[0]) > 0)
        assert (
            twins[0].snapshot().vehicles["covered"][0]
            == heard[-1]
            != twins[0].snapshot().rsus["down"][0]
        )
        for twin, asked in zip(twins, rows, strict=True):
            twin.advance(np.zeros(len(asked), np.uint8))
    assert heard == [True] * 2 + [False] * 5 + [True] * 2
    np.testing.assert_array_equal(*rows)


def test_an_outage_ends_leases_unpaid_and_offers_nothing(make_twin, make_frame, play):
    chosen = {"jobs.interval_s": 1, "tasks.rate_per_s": 0}
    twin = make_twin(chosen, {"events.outages": {"rsu": 0, "start_s": 3}}, rsus=TWO_RSUS)
    frame = make_frame([(20, 0), (900, 0), (180, 0)])
    play(twin, frame, 1)
    twin.open_round()
    leased = twin.bids()["job"]
    twin.lease(leased, np.array([0, 0, 1]))
    play(twin, frame, 29)
    under_way = [JobStatus.COMPUTING, JobStatus.UPLOADING, JobStatus.COMPUTING]
    assert twin.jobs()["status"][leased].tolist() == under_way
    play(twin, frame, 1)
    assert twin.jobs()["status"][leased].tolist() == [JobStatus.RSU_DOWN] * 2 + under_way[2:]
    assert not twin.jobs()["revenue"].any()
    assert not twin.snapshot().vehicles["job_bits"].any()
    assert twin.snapshot().rsus["leased_hz"].tolist() == [0, 5e9]
    assert twin.open_round()["slices"].tolist() == [0, 3]


def test_an_outage_of_an_rsu_that_does_not_exist_is_refused(make_twin):
    with pytest.raises(InputError, match=r"outages\[0\] names RSU 8, but there are 8"):
        make_twin({"events.outages": {"rsu": 8}})


def test_surges_multiply_the_rate_where_and_while_they_hold(make_twin, make_frame):
    everywhere = {"factor": 2, "start_s": 0.1, "end_s": 0.3}
    nearby = {"factor": 3, "start_s": 0.2, "x": 90, "radius_m": 20}
    twin = make_twin({"events.surges": [everywhere, nearby]})
    frame = make_frame([(0, 0), (100, 0)] * 2000)
    for factors in [(1, 1), (2, 2), (2, 6), (1, 3)]:
        rows = twin.observe(frame)
        twin.advance(np.zeros(len(rows), np.uint8))
        for count, factor in zip(np.bincount(rows["vehicle"] % 2), factors, strict=True):
            low, high = stats.poisson.interval(0.9999, 2000 * 0.3 * factor)
            assert low <= count <= high
