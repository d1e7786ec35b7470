"""Long jobs, and the leases that run them."""

import numpy as np
import pytest
from scipy import stats

from vectwin.twin.formats import ARRIVAL, JobStatus

JOBS = {
    "rsu.cpu_ghz": 7.4,
    "jobs": {
        "interval_s": 1,  # ten a round, so that every vehicle has some
        "min_mbit": 18.5,
        "max_mbit": 18.5,  # 0.25 s to upload
        "min_gcycles": 3.5,
        "max_gcycles": 3.5,  # 0.95 s on a slice
        "slice_ghz": 3.7,
        "upload_timeout_s": 2,
        "patience_s": 5,
    },
}


def open_round(twin):
    return list(twin.open_round()["slices"])


@pytest.fixture
def leased(on_bench):
    """A scene at slot 1, in which the first car's first job has just got half of RSU 0."""

    def scene_of(cars, **surroundings):
        scene = on_bench(cars, JOBS, **surroundings)
        scene.play()
        twin = scene.twin
        open_round(twin)
        twin.lease(np.array([0]), np.array([0]))
        return scene

    return scene_of


def first_job(scene):
    return scene.twin.jobs()[0]


def test_jobs_are_poisson_with_even_sizes(make_twin, make_frame):
    twin = make_twin({"tasks.rate_per_s": 0})
    twin.observe(make_frame([(0, 0)] * 24_000))
    open_round(twin)
    jobs = twin.jobs()

    assert len(jobs) == pytest.approx(2000, abs=4 * np.sqrt(2000))
    assert stats.kstest(jobs["size_bits"], stats.uniform(20e6, 80e6).cdf).pvalue > 1e-3
    assert stats.kstest(jobs["cycles"], stats.uniform(50e9, 250e9).cdf).pvalue > 1e-3


def demand(twin, frame, ghz):
    """Send each RSU, from the car beside it, an epoch's work of this many GHz."""
    tasks = [(seat, 0, 1, 10e9 * each, 1, 0, 0) for seat, each in enumerate(ghz)]
    arrivals = np.array(tasks, ARRIVAL)
    twin.advance(np.ones(len(twin.observe(frame, arrivals)), np.uint8))


def test_offers_are_the_slices_that_fit_under_80_percent_and_are_not_taken(make_twin, make_frame):
    places = [(1000 * i, 0) for i in range(7)]
    twin = make_twin(rsus=places)
    demand(twin, make_frame(places), [0, 12, 12.1, 27.1, 60, 15, 25])
    twin.reserve_cpu(np.array([0, 0, 0, 0, 0, 5, 15]) * 1e9)

    assert open_round(twin) == [4, 4, 3, 0, 0, 2, 0]


def test_offers_come_back_as_the_smoothed_demand_halves(make_twin, make_frame):
    twin = make_twin()
    demand(twin, make_frame([(0, 0)]), [80])

    assert [open_round(twin) for _ in range(5)] == [[0], [0], [2], [4], [4]]


def test_reserved_cpu_leaves_leases_their_own(leased):
    twin = leased([(50, 0)]).twin
    for wanted_hz, taken_hz in [(1e9, 4.7e9), (9e9, 0.8 * 7.4e9), (0, 3.7e9)]:
        twin.reserve_cpu(np.array([wanted_hz]))
        assert twin.snapshot().rsus["leased_hz"] == pytest.approx([taken_hz])


def test_demand_is_the_work_sent_to_an_rsu(on_bench):
    scene = on_bench([(50, 0, 2, 1), (0, 50, 3)], {"tasks.deadline_s": 0.01})
    scene.play(3, action=[1, 0])

    assert scene.twin.snapshot().rsus["demand_cycles"] == pytest.approx([3 * 370e6])


def test_a_job_is_uploaded_computed_and_then_paid(leased):
    scene, statuses = leased([(50, 0)]), []
    for _ in range(12):
        scene.play()
        statuses.append(first_job(scene)["status"])
    assert statuses == [JobStatus.UPLOADING] * 2 + [JobStatus.COMPUTING] * 10
    assert (first_job(scene)["revenue"], scene.twin.snapshot().rsus["leased_hz"][0]) == (0, 3.7e9)

    scene.play()
    (job,) = scene.twin.take_ended_jobs()
    assert (job["status"], job["matched_slot"], job["until_slot"]) == (JobStatus.COMPLETED, 1, 14)
    assert (job["revenue"], scene.twin.snapshot().rsus["leased_hz"][0]) == pytest.approx(
        (0.2 * 3.5, 0)
    )
    assert len(scene.twin.take_ended_jobs()) == 0


def test_a_lease_takes_its_cpu_from_tasks_from_the_match_on(leased):
    scene = leased([(5000, 0), (50, 0, 1, 1)])
    before, during = scene.play(2)

    assert (before["delay_s"], during["delay_s"]) == pytest.approx((0.05 + 0.05, 0.05 + 0.1))
    assert during["energy_j"] == pytest.approx(0.2 * 0.05 + (10 / 2 + 0.1) * 0.1)


def test_agents_see_the_lease(leased):
    scene = leased([(50, 0, 0, 1)])
    scene.play()
    (row,) = scene.observation

    assert (row["cpu_hz"][0], row["leased_share"][0]) == pytest.approx((3.7e9, 0.5))


def test_a_job_is_sent_behind_its_vehicles_tasks(leased):
    scene = leased([(50, 0, 0, 1)])
    scene.play()
    assert scene.twin.snapshot().vehicles["job_bits"] == pytest.approx([18.5e6 - 0.05 * 74e6])

    assert scene.play()["uplink_s"] == pytest.approx([0.05])


def test_a_task_that_arrives_interrupts_a_job(leased):
    scene = leased([(50, 0, 0, [0.02])])
    scene.play()
    assert scene.twin.snapshot().vehicles["job_bits"] == pytest.approx([18.5e6 - 0.05 * 74e6])

    assert scene.play()["uplink_s"] == pytest.approx([0.05])


def test_a_job_shares_the_band_with_other_vehicles_tasks(leased):
    scene = leased([(50, 0), (0, 50, 0, 1)])

    assert scene.play(3)["uplink_s"] == pytest.approx([0.1])


def test_a_job_waits_for_the_range_of_its_own_rsu(leased):
    scene = leased([(450, 0)], rsus=[(0, 0), (500, 0)])
    scene.play(5)
    assert scene.twin.snapshot().vehicles["job_bits"] == pytest.approx([18.5e6])

    scene.frame["x"] = 290
    scene.play(4)
    assert first_job(scene)["status"] == JobStatus.COMPUTING


def test_a_lease_that_is_not_reached_in_time_is_given_back(leased):
    scene = leased([(450, 0)])
    scene.play(19)
    assert first_job(scene)["status"] == JobStatus.UPLOADING

    scene.play()
    assert first_job(scene)[["status", "revenue"]].tolist() == (JobStatus.UPLOAD_FAILED, 0)

    scene.frame["x"] = 50
    scene.play()
    assert scene.twin.snapshot().rsus[["leased_hz", "received_bits"]].tolist() == [(0, 0)]


def test_a_job_without_a_lease_is_given_up(leased):
    scene = leased([(50, 0)])
    scene.play(49)
    assert set(scene.twin.jobs()["status"][1:]) == {JobStatus.WAITING}

    scene.play()
    assert set(scene.twin.jobs()["status"][1:]) == {JobStatus.UNMATCHED}


@pytest.mark.parametrize("slots", [1, 6], ids=["uploading", "computing"])
@pytest.mark.parametrize("successor", [0, 12345], ids=["seat empty", "seat taken"])
def test_jobs_and_leases_end_when_their_vehicle_leaves(leased, slots, successor):
    scene = leased([(50, 0)])
    scene.play(slots)
    scene.frame["key"], scene.frame["vehicle"] = successor, -1
    scene.play(action=0)

    assert set(scene.twin.jobs()[["status", "revenue"]].tolist()) == {(JobStatus.VEHICLE_LEFT, 0)}
    assert scene.twin.snapshot().rsus[["leased_hz", "received_bits"]].tolist() == [(0, 0)]


def test_a_vehicle_bids_its_oldest_job_unless_it_is_uploading(leased):
    scene = leased([(50, 0), (0, 50)])
    twin = scene.twin
    second_cars_oldest = np.flatnonzero(twin.jobs()["vehicle"] == 1)[0]
    assert list(twin.bids()["job"]) == [second_cars_oldest]

    scene.play(4)
    assert list(twin.bids()["job"]) == [1, second_cars_oldest]


def test_a_newcomer_bids_although_its_seats_last_owner_still_has_jobs(leased):
    scene = leased([(50, 0)])
    scene.frame["key"], scene.frame["vehicle"] = 12345, 7
    scene.twin.observe(scene.frame)
    open_round(scene.twin)

    assert list(scene.twin.bids()["vehicle"]) == [7]


def test_a_job_that_is_leased_as_its_patience_ends_is_not_paid_for_falling_back(on_bench):
    scene = on_bench([(50, 0)], JOBS, {"jobs.fallback_share": 0.5})
    scene.play()
    open_round(scene.twin)
    scene.play(50)
    assert first_job(scene)["status"] == JobStatus.FELL_BACK

    scene.twin.lease(np.array([0]), np.array([0]))
    assert first_job(scene)[["status", "revenue"]].tolist() == (JobStatus.UPLOADING, 0)
