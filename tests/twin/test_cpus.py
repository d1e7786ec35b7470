"""Hand-worked cases of the CPUs in exact time.

On the bench a lone task takes 0.25 s locally, or 0.05 s to upload and 0.1 s in an RSU.
"""

import pytest

from vectwin.twin.formats import NOBODY, Status


def test_a_vehicle_computes_its_tasks_in_order(on_bench):
    ended = on_bench([(50, 0, 2, 1)]).play(10, action=0)

    assert list(ended["status"]) == [Status.COMPLETED] * 3
    assert ended["delay_s"] == pytest.approx([0.25, 0.5, 0.75 - 0.1])
    assert ended["energy_j"] == pytest.approx([2 * 0.25] * 3)  # waiting is free


def test_an_offloaded_task_pays_for_sending_computing_and_standing_by(on_bench):
    (task,) = on_bench([(50, 0, 1)]).play(2)

    energy_j = 0.2 * 0.05 + 10 * 0.1 + 0.1 * 0.1
    phi = task["battery"]
    assert (task["status"], task["rsu"], task["handover"]) == (Status.COMPLETED, 0, False)
    assert (task["uplink_s"], task["delay_s"], task["energy_j"]) == pytest.approx(
        (0.05, 0.15, energy_j)
    )
    assert task["reward"] == pytest.approx(4 - phi * 0.15 - (1 - phi) * energy_j)


def test_an_rsu_serves_one_vehicles_tasks_in_order(on_bench):
    ended = on_bench([(50, 0, 3)]).play(4)

    assert ended["uplink_s"] == pytest.approx([0.05, 0.1, 0.15])
    assert ended["delay_s"] == pytest.approx([0.15, 0.25, 0.35])


def test_an_rsu_shares_its_cpu_and_its_power_among_vehicles(on_bench):
    # Each needs 0.2 s of the CPU. The first has it alone from 0.05 s to 0.15 s, both share it
    # until 0.35 s, and the second has it alone until 0.45 s.
    ended = on_bench([(50, 0, 1), (0, 50, 0, 1)], {"rsu.cpu_ghz": 1.85}).play(5)

    assert ended["delay_s"] == pytest.approx([0.35, 0.45 - 0.1])
    assert ended["energy_j"] == pytest.approx([0.2 * 0.05 + 10 * 0.2 + 0.1 * 0.3] * 2)


def test_shares_go_by_vehicle_and_not_by_task(on_bench):
    ended = on_bench([(50, 0, 3), (0, 50, 1)], {"radio.shared_band": False}).play(5)

    assert ended["delay_s"] == pytest.approx([0.25, 0.35, 0.45, 0.25])


def test_rsus_do_not_share_their_cpus(on_bench):
    ended = on_bench([(50, 0, 1), (950, 0, 1)], rsus=[(0, 0), (1000, 0)]).play(2)

    assert list(ended["rsu"]) == [0, 1]
    assert ended["delay_s"] == pytest.approx([0.15, 0.15])


def test_a_task_with_no_rsu_in_range_runs_locally_unasked(on_bench):
    scene = on_bench([(301, 0, 1)])
    scene.play()
    assert len(scene.observation) == 0

    (task,) = scene.play(2)
    assert (task["agent"], task["rsu"], task["covered"]) == (NOBODY, NOBODY, False)
    assert task["delay_s"] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("action", "deadline_s", "status", "energy_j"),
    [
        (0, 0.23, Status.DROPPED_LOCAL_QUEUE, 2 * 0.23),
        (1, 0.03, Status.DROPPED_UPLINK, 0.2 * 0.03),
        (1, 0.12, Status.DROPPED_RSU_QUEUE, 0.2 * 0.05 + 10.1 * 0.07),
    ],
)
def test_a_deadline_inside_a_slot_drops_the_task_there(
    on_bench, action, deadline_s, status, energy_j
):
    (task,) = on_bench([(50, 0, 1)], {"tasks.deadline_s": deadline_s}).play(3, action)

    assert task["status"] == status
    assert (task["delay_s"], task["energy_j"]) == pytest.approx((deadline_s, energy_j))
    assert task["reward"] == pytest.approx(-energy_j)


@pytest.mark.parametrize(
    ("action", "tasks", "deadline_s"), [(0, 1, 0.25), (0, 2, 0.5), (1, 1, 0.15)]
)
def test_a_task_that_ends_on_its_deadline_completes(on_bench, action, tasks, deadline_s):
    ended = on_bench([(50, 0, tasks)], {"tasks.deadline_s": deadline_s}).play(6, action)

    assert list(ended["status"]) == [Status.COMPLETED] * tasks
    assert ended["delay_s"][-1] == pytest.approx(deadline_s)


def test_a_drop_frees_the_vehicles_cpu_at_once(on_bench):
    # The second task runs from 0.25 s to its deadline, and the third from there to its own.
    ended = on_bench([(50, 0, 2, 0, 1)], {"tasks.deadline_s": 0.33}).play(6, action=0)

    assert ended["energy_j"] / 2 == pytest.approx([0.25, 0.08, 0.2])


def test_a_drop_frees_its_share_of_the_rsu_at_once(on_bench):
    # Each needs 0.2 s of the CPU. The second gets half from 0.15 s to the first's drop at 0.33 s,
    # and then the whole, which by its own deadline makes 0.09 + 0.1 s.
    chosen = {"rsu.cpu_ghz": 1.85, "tasks.deadline_s": 0.33, "vehicle.standby_power_w": 0}
    ended = on_bench([(50, 0, 1), (0, 50, 0, 1)], chosen).play(5)

    assert list(ended["status"]) == [Status.DROPPED_RSU_QUEUE] * 2
    assert ended["energy_j"] == pytest.approx([0.2 * 0.05 + 10 * 0.19] * 2)


@pytest.mark.parametrize(("action", "energy_j"), [(0, 2 * 0.1), (1, 0.2 * 0.05 + 10.1 * 0.05)])
@pytest.mark.parametrize("successor", [0, 12345], ids=["seat empty", "seat taken"])
def test_tasks_leave_with_their_vehicle(on_bench, action, energy_j, successor):
    scene = on_bench([(50, 0, 1)])
    scene.play(1, action)
    scene.frame["key"], scene.frame["vehicle"] = successor, -1
    task = scene.play(1, action)[0]

    assert task["status"] == Status.DROPPED_VEHICLE_LEFT
    assert (task["delay_s"], task["energy_j"], task["reward"]) == pytest.approx(
        (0.1, energy_j, -energy_j)
    )


def test_a_task_starts_when_it_arrives_and_its_deadline_counts_from_there(on_bench):
    scene = on_bench([(50, 0, [0.03, 0.09]), (0, 50, 0, [0.07])], {"tasks.deadline_s": 0.43})
    first, second, offloaded = scene.play(6, action=[0, 1])

    assert scene.ended["arrival_s"] == pytest.approx([0.03, 0.09, 0.17])
    assert (first["delay_s"], offloaded["delay_s"]) == pytest.approx((0.25, 0.15))
    assert offloaded["uplink_s"] == pytest.approx(0.05)
    # The second runs from 0.28 s, and is 0.01 s short at its deadline.
    assert second["status"] == Status.DROPPED_LOCAL_QUEUE
    assert (second["delay_s"], second["energy_j"]) == pytest.approx((0.43, 2 * 0.24))


@pytest.mark.parametrize("car", [(301, 0, 1), (50, 0, 1)], ids=["out of range", "weak link"])
@pytest.mark.parametrize("action", [0, 1])
def test_a_task_that_was_born_uncovered_is_dropped_for_coverage(on_bench, car, action):
    (task,) = on_bench([car], {"tasks.deadline_s": 0.2, "radio.band_mhz": 1}).play(2, action)

    assert (task["covered"], task["status"]) == (False, Status.DROPPED_COVERAGE)
