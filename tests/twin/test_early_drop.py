"""Hand-worked cases of early drop.

On the bench a lone task takes 0.25 s locally, or 0.05 s to upload and 0.1 s in an RSU.
"""

import numpy as np
import pytest

from vectwin.twin.formats import Status


def early(deadline_s, **more):
    return {"tasks": {"early_drop": True, "deadline_s": deadline_s}} | more


def test_a_vehicle_skips_the_task_that_it_could_not_finish(on_bench):
    # At 0.25 s the second has 0.15 s left. Had it run until then, the third would be late too.
    first, second, third = on_bench([(50, 0, 2, 0, 1)], early(0.4)).play(6, action=0)

    assert (first["status"], third["status"]) == (Status.COMPLETED, Status.COMPLETED)
    assert (second["delay_s"], second["energy_j"]) == pytest.approx((0.25, 0))
    assert third["delay_s"] == pytest.approx(0.5 - 0.2)


def test_an_agent_is_not_shown_a_wait_for_a_task_that_will_be_skipped(on_bench):
    scene = on_bench([(50, 0, 2, 1)], early(0.4))
    scene.play(2, action=0)

    assert scene.observation["local_wait_s"] == pytest.approx([0.15])


@pytest.mark.parametrize(("deadline_s", "energy_j"), [(0.149, 0), (0.15, 0.2 * 0.05 + 10.1 * 0.1)])
def test_nothing_is_sent_that_could_not_also_be_computed(on_bench, deadline_s, energy_j):
    (task,) = on_bench([(50, 0, [0.02])], early(deadline_s)).play(3)

    assert task["status"] == (Status.COMPLETED if energy_j else Status.DROPPED_UPLINK)
    assert task["energy_j"] == pytest.approx(energy_j)


def test_a_task_that_shares_a_cpu_is_dropped_when_its_slack_is_used_up(on_bench):
    # Each needs 0.2 s of the CPU, and has 0.03 s of slack. They share it from 0.15 s until that is
    # gone, at 0.21 s. One is dropped, which lets the other finish on its deadline.
    scene = on_bench([(50, 0, 1), (0, 50, 0, 1)], early(0.28, rsu={"cpu_ghz": 1.85}))
    done, dropped = np.sort(scene.play(5), order="status")

    assert (done["status"], dropped["status"]) == (Status.COMPLETED, Status.DROPPED_RSU_QUEUE)
    assert (done["delay_s"], dropped["arrival_s"] + dropped["delay_s"]) == pytest.approx(
        (0.28, 0.21)
    )


def test_a_sender_is_dropped_when_its_slack_is_used_up(on_bench):
    # Each has 0.02 s of slack. Two more senders from 0.01 s on cost each two thirds of its time.
    scene = on_bench([(50, 0, 1), (0, 50, [0.01]), (0, -50, [0.011])], early(0.17))
    first = scene.play(3)[0]

    assert first["status"] == Status.DROPPED_UPLINK
    assert first["delay_s"] == pytest.approx(0.011 + (0.02 - 0.0005) * 1.5)


def test_an_upload_out_of_range_waits_since_nothing_works_on_it(on_bench):
    scene = on_bench([(50, 0, [0.08])], early(1))
    scene.play()
    scene.frame["x"] = 400
    scene.play(3)
    scene.frame["x"] = 50

    assert scene.play(2)["uplink_s"] == pytest.approx([0.35])


def test_no_vehicle_spends_energy_on_a_task_that_it_then_drops(make_twin, make_frame, play):
    ended = play(make_twin(rsus=()), make_frame(np.zeros((100, 2))), 100)
    dropped = ended["status"] != Status.COMPLETED

    assert 0.2 < dropped.mean() < 0.8
    assert not ended["energy_j"][dropped].any()
