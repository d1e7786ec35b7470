"""What an agent is told about a new task."""

import pytest

from vectwin.twin.formats import NOBODY


def test_candidates_are_the_four_strongest_rsus_in_range(on_bench):
    scene = on_bench([(0, 0, 1)], rsus=[(250, 0), (0, 50), (-150, 0), (0, -280), (100, 0)])
    scene.play(action=3)
    (row,) = scene.observation

    assert (row["agent"], list(row["rsu"]), list(row["mask"])) == (1, [1, 4, 2, 0], [1] * 5)
    assert list(scene.play()["rsu"]) == [2]


def test_rsus_out_of_range_are_masked(on_bench):
    scene = on_bench([(0, 0, 1)], rsus=[(301, 0), (0, 299)])
    scene.play()
    (row,) = scene.observation

    assert (list(row["rsu"]), list(row["mask"])) == ([1] + [NOBODY] * 3, [1, 1, 0, 0, 0])


def test_an_agent_sees_the_queues_as_the_last_slot_left_them(on_bench):
    # With 4 MHz for each link an upload takes 0.125 s, and the RSU needs 0.1 s for a task. At
    # 0.2 s the first two cars each have one task there, with 0.0375 s done, and the first has
    # sent 0.075 s of another. The third car has computed 0.2 s of its 0.25 s.
    cars = [(50, 0, 2, 0, 1), (0, 50, 1), (-50, 0, 1, 0, 1)]
    scene = on_bench(cars, {"radio.band_mhz": 4, "radio.shared_band": False})
    scene.play(3, action=[1, 1, 0])
    sender, local = scene.observation

    assert (local["local_wait_s"], local["local_hz"]) == pytest.approx((0.05, 1.48e9))
    assert (sender["uplink_wait_s"], local["uplink_wait_s"]) == pytest.approx((0.05, 0))
    assert (sender["own_cycles"][0], local["own_cycles"][0]) == pytest.approx((1.625 * 370e6, 0))
    at_rsu = {
        "rate_bps": 29.6e6,
        "senders": 1,
        "queues": 2,
        "tasks": 3,
        "arrivals": 2,
        "backlog_cycles": 2 * 0.625 * 370e6,
        "inbound_cycles": 370e6,
    }
    assert {name: local[name][0] for name in at_rsu} == pytest.approx(at_rsu)
    assert local["history"][0] == pytest.approx([2 * 0.75, 0, 0])


def test_the_rate_on_offer_is_that_of_one_more_sender(on_bench):
    scene = on_bench([(50, 0, 3), (0, 50, 0, 1)])
    scene.play(2)

    assert scene.observation["rate_bps"][:, 0] == pytest.approx([74e6 / 2])
