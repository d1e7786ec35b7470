"""Hand-worked cases of the offloading paper's equations, under the `paper` preset."""

import math

import numpy as np
import pytest

from vectwin.twin.formats import Status

PAPER = {
    "preset": "paper",
    "tasks": {"min_mbit": 5, "max_mbit": 5},  # 5 Gcycles
    "vehicle": {"min_cpu_ghz": 0.8, "max_cpu_ghz": 0.8},
    "radio": {"shadowing": False, "fading": "none"},
}

# Eq. 3 at 200 m from a 25 m mast: 0.5 W into 10 MHz, over -120 dBm of noise.
LOSS_DB = 128.1 + 37.6 * math.log10(math.hypot(200, 25 - 1.6) / 1000)
RATE_BPS = 10e6 * math.log2(1 + 0.5 * 10 ** (-LOSS_DB / 10) / 1e-15)
UPLOAD_S = 5e6 / RATE_BPS  # eq. 4: about a third of a slot


@pytest.mark.parametrize(
    ("speeds_mps", "density"),
    [([0, 0], 50), ([2, 6], 30), ([10, 10], 0), ([9, 15], 0), ([], 0)],
    ids=["standstill", "mean speed", "free flow", "speeding", "empty"],
)
def test_density_falls_with_the_mean_speed_in_range(make_twin, make_frame, speeds_mps, density):
    """Eq. 6, with n_max = 50 and a limit of 10 m/s."""
    twin, frame = make_twin(PAPER), make_frame([(301, 0)] + [(200, 0)] * len(speeds_mps))
    frame["speed_mps"] = [1, *speeds_mps]
    twin.observe(frame)

    assert twin.snapshot().rsus["density"] == pytest.approx([density])
    assert list(twin.snapshot().rsus["vehicles"]) == [len(speeds_mps)]


def test_local_tasks_take_whole_slots_in_order(make_scene):
    """Eqs. 7 to 10. At a density of 25 each needs 6.25 s / 25, and so holds three slots."""
    scene = make_scene([(200, 0, 1, 1)], PAPER)
    scene.frame["speed_mps"] = 5
    ended = scene.play(6, action=0)

    assert ended["delay_s"] == pytest.approx([0.3, 0.5])
    assert ended["energy_j"] == pytest.approx([1 * 0.25] * 2)


def test_in_free_flow_a_local_task_runs_until_it_is_dropped(make_scene):
    """Eq. 8's second branch and eq. 25's, with the density held at 1 where eq. 6 gives 0."""
    scene = make_scene([(200, 0, 1)], PAPER)
    assert len(scene.play(9, action=0)) == 0

    (task,) = scene.play()
    assert task["status"] == Status.DROPPED_LOCAL_QUEUE
    assert (task["energy_j"], task["reward"]) == pytest.approx((1, -1))


def test_an_offloaded_task_from_upload_to_reward(make_scene):
    """Eqs. 2 to 5 and 14 to 25. One slot to upload, then 0.125 s of the RSU in two more."""
    (task,) = make_scene([(200, 0, 1)], PAPER).play(3)

    energy_j = 0.5 * UPLOAD_S + 10 * 0.125 + 0.1 * 0.125
    cost = task["battery"] * 0.3 + (1 - task["battery"]) * energy_j
    assert (task["uplink_s"], task["delay_s"]) == pytest.approx((0.1, 0.3))
    assert (task["energy_j"], task["reward"]) == pytest.approx((energy_j, 4 - cost), rel=1e-5)


def test_each_active_queue_pays_the_whole_rsu_power(make_scene):
    """Eqs. 15 to 17 with three queues: 3 x 0.125 s each, at 10 W each."""
    ended = make_scene([(200, 0, 1), (0, 200, 1), (-200, 0, 1)], PAPER).play(5)

    assert ended["delay_s"] == pytest.approx([0.5] * 3)
    assert ended["energy_j"] == pytest.approx([0.5 * UPLOAD_S + 10.1 * 0.375] * 3, rel=1e-5)


def test_density_divides_the_rsus_time(make_scene):
    """Eq. 15 at a density of 5."""
    scene = make_scene([(200, 0, 1)], PAPER)
    scene.frame["speed_mps"] = 9
    (task,) = scene.play(2)

    assert (task["delay_s"], task["energy_j"]) == pytest.approx(
        (0.2, 0.5 * UPLOAD_S + 10.1 * 0.025)
    )


def test_an_rsus_shares_hold_for_the_whole_slot(make_scene):
    """Eq. 12, at 4 Gcycles a slot. The first task gets 4, then 1 of its 2; the second 2, then 3."""
    scene = make_scene([(200, 0, 1), (0, 200, 0, 1)], PAPER)
    scene.play(3)
    assert scene.twin.snapshot().rsus["backlog_cycles"] == pytest.approx([3e9])

    assert scene.play()["delay_s"] == pytest.approx([0.3, 0.3])


def test_an_upload_holds_the_radio_to_the_end_of_its_last_slot(make_scene):
    """Eqs. 1 and 2. Each 20 Mbit upload needs 1.3 slots and takes two."""
    chosen = {"tasks": {"min_mbit": 20, "max_mbit": 20, "cycles_per_bit": 1}}
    ended = make_scene([(200, 0, 1, 1)], PAPER, chosen).play(5)

    assert ended["uplink_s"] == pytest.approx([0.2, 0.3])
    assert ended["energy_j"] == pytest.approx([0.5 * 4 * UPLOAD_S + 10.1 * 5e-4] * 2, rel=1e-5)


def test_density_speeds_nothing_up_outside_the_preset(on_bench):
    scene = on_bench([(50, 0, 1), (0, 50, 1)])
    scene.frame["speed_mps"] = 0

    assert scene.play(3, action=[0, 1])["delay_s"] == pytest.approx([0.25, 0.15])
    assert scene.twin.snapshot().rsus["density"] == pytest.approx([50])


def test_a_vehicle_has_at_most_one_new_task_a_slot(make_twin, make_frame):
    twin = make_twin({"preset": "paper"})
    observation = twin.observe(make_frame([(200, 0)] * 10_000))

    assert np.bincount(observation["vehicle"]).max() == 1
    assert len(observation) == pytest.approx(3000, abs=4 * math.sqrt(10_000 * 0.3 * 0.7))
