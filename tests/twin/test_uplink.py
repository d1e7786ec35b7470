"""Hand-worked cases of the uplink in exact time. On the bench a lone upload takes 0.05 s."""

import math

import numpy as np
import pytest

from vectwin.twin.formats import Status

SHANNON = {"radio.rate": "shannon", "radio.antenna_gain_db": 0, "rsu.cpu_ghz": 1000}
NOISE_W = 10 ** (-95 / 10) / 1000  # -174 dBm/Hz and a 9 dB noise figure, in 10 MHz
TWO_RSUS = [(0, 0), (500, 0)]


def received_w(distance_m):
    """From 0.2 W in free space at 5.9 GHz."""
    return 0.2 / 10 ** ((32.4 + 20 * math.log10(distance_m * 5.9)) / 10)


def shannon_bps(band_hz, sinr):
    return band_hz * math.log2(1 + sinr)


def test_senders_split_the_band_for_as_long_as_they_send(on_bench):
    ended = on_bench([(50, 0, 2), (0, 50, 1)]).play(5)

    assert ended["uplink_s"] == pytest.approx([0.1, 0.15, 0.1])


def test_a_band_for_each_link_is_not_split(on_bench):
    ended = on_bench([(50, 0, 2), (0, 50, 1)], {"radio.shared_band": False}).play(5)

    assert ended["uplink_s"] == pytest.approx([0.05, 0.1, 0.05])


def test_a_sender_puts_its_whole_power_into_its_share(on_bench):
    near, far = on_bench([(20, 0, 1), (280, 0, 1)], SHANNON).play(3)

    both_s = 3.7e6 / shannon_bps(5e6, received_w(20) / (NOISE_W / 2))
    left_bits = 3.7e6 - both_s * shannon_bps(5e6, received_w(280) / (NOISE_W / 2))
    alone_s = left_bits / shannon_bps(10e6, received_w(280) / NOISE_W)
    assert (near["uplink_s"], far["uplink_s"]) == pytest.approx(
        (both_s, both_s + alone_s), rel=1e-4
    )


@pytest.mark.parametrize(
    ("reuse", "spacing_m", "band_hz", "interference_w"),
    [(1, 500, 10e6, received_w(400)), (2, 500, 5e6, 0), (1, 1101, 10e6, 0)],
    ids=["same channel", "other channel", "beyond 1 km"],
)
def test_the_next_cell_interferes_only_when_near_and_on_the_same_channel(
    on_bench, reuse, spacing_m, band_hz, interference_w
):
    chosen = {"radio.interference": True, "radio.reuse": reuse}
    cars, rsus = [(100, 0, 1), (spacing_m - 100, 0, 1)], [(0, 0), (spacing_m, 0)]
    ended = on_bench(cars, SHANNON, chosen, rsus=rsus).play(3)

    sinr = received_w(100) / (NOISE_W * band_hz / 10e6 + interference_w)
    assert ended["uplink_s"] == pytest.approx([3.7e6 / shannon_bps(band_hz, sinr)] * 2, rel=1e-4)


def test_a_vehicle_interferes_only_while_it_sends(on_bench):
    chosen = {"radio.interference": True, "radio.antenna_gain_db": 0}
    scene = on_bench([(100, 0, [0.01]), (400, 0, 1)], chosen, rsus=TWO_RSUS)
    scene.play(action=[1, 0])
    heard_w = scene.twin.snapshot().rsus["interference_w"]

    assert heard_w == pytest.approx(
        [0, received_w(400) * scene.play()["uplink_s"][0] / 0.1], rel=1e-6, abs=0
    )


def test_a_rate_follows_the_interference_as_it_comes_and_goes(on_bench):
    # The second car starts 10 ms after the first. By symmetry it then has its last 10 ms alone.
    cars = [(100, 0, [0.02]), (400, 0, [0.03])]
    ended = on_bench(cars, SHANNON, {"radio.interference": True}, rsus=TWO_RSUS).play(3)

    alone_bits = 0.01 * shannon_bps(10e6, received_w(100) / NOISE_W)
    together_bps = shannon_bps(10e6, received_w(100) / (NOISE_W + received_w(400)))
    upload_s = 0.01 + (3.7e6 - alone_bits) / together_bps
    assert ended["uplink_s"] == pytest.approx([upload_s] * 2, rel=1e-4)


def test_many_senders_agree_with_a_simulation_in_small_steps_of_time(on_bench):
    """The brute force renews every rate every 20 microseconds, and so has no step of 0.25 dB."""
    rng = np.random.default_rng(1)
    x, arrival_s = rng.uniform(30, 470, 24), rng.uniform(0, 0.1, 24)
    chosen = {"radio.interference": True, "radio.band_mhz": 100}
    cars = [(at, 0, [when]) for at, when in zip(x, arrival_s, strict=True)]
    ended = on_bench(cars, SHANNON, chosen, rsus=TWO_RSUS).play(10)

    heard_w = np.array([[received_w(abs(at - rsu)) for at in x] for rsu, _ in TWO_RSUS])
    in_cell, step_s = np.array([x < 250, x >= 250]), 2e-5
    bits, upload_s, now_s = np.full(24, 3.7e6), np.zeros(24), 0.0
    while (bits > 0).any():
        on = (arrival_s <= now_s) & (bits > 0)
        senders = np.maximum((in_cell & on).sum(axis=1, keepdims=True), 1)
        noise_w = 10 * NOISE_W + (heard_w * (~in_cell & on)).sum(axis=1, keepdims=True)
        rates = 100e6 / senders * np.log2(1 + senders * heard_w / noise_w)
        bits -= on * (rates * in_cell).sum(axis=0) * step_s
        upload_s, now_s = upload_s + on * step_s, now_s + step_s
    assert ended["uplink_s"] == pytest.approx(upload_s, rel=0.01)


def test_neighbours_get_different_channels(make_twin):
    twin = make_twin({"radio.reuse": 3}, rsus=[(400 * i, 0) for i in range(9)])
    channels = twin.snapshot().rsus["channel"]

    assert all(len(set(channels[i : i + 3])) == 3 for i in range(7))


def test_another_rsu_takes_over_an_upload_and_forwards_it(on_bench):
    scene = on_bench([(50, 0, 3)], rsus=TWO_RSUS)
    scene.play()
    scene.frame["x"] = 450
    scene.play()
    assert scene.twin.snapshot().rsus["received_bits"] == pytest.approx([0, 3.7e6])
    assert scene.twin.snapshot().rsus["busy_share"] == pytest.approx([1, 0])

    ended = scene.play(2)
    assert list(ended["handover"]) == [False, False, True]
    assert list(ended["rsu"]) == [0, 0, 0]
    assert ended["delay_s"] == pytest.approx([0.15, 0.25, 0.35])


def test_an_upload_stays_with_its_rsu_while_in_range(on_bench):
    scene = on_bench([(50, 0, 3)], rsus=TWO_RSUS)
    scene.play()
    scene.frame["x"] = 290

    assert list(scene.play(3)["handover"]) == [False] * 3


def test_a_task_that_never_sends_is_not_handed_over(on_bench):
    scene = on_bench([(50, 0, 2)], {"radio.band_mhz": 1}, {"tasks.deadline_s": 0.25}, rsus=TWO_RSUS)
    scene.play()
    scene.frame["x"] = 450
    ended = scene.play(2)

    assert list(ended["uplink_s"]) == [0, 0]
    assert list(ended["handover"]) == [True, False]


def test_an_upload_stalls_out_of_range_and_resumes_where_it_stopped(on_bench):
    scene = on_bench([(50, 0, 1)], {"radio.band_mhz": 4})  # 0.125 s to upload
    scene.play()
    scene.frame["x"] = 400
    scene.play(3)
    scene.frame["x"] = 50
    (task,) = scene.play(2)

    assert (task["uplink_s"], task["delay_s"]) == pytest.approx((0.425, 0.525))
    assert task["energy_j"] == pytest.approx(0.2 * 0.125 + 10.1 * 0.1)


def test_an_upload_that_stays_stalled_is_dropped_for_coverage(on_bench):
    scene = on_bench([(50, 0, 1)], {"radio.band_mhz": 4})
    scene.play()
    scene.frame["x"] = 400
    assert len(scene.play(8)) == 0

    (task,) = scene.play()
    assert task["status"] == Status.DROPPED_COVERAGE
    assert (task["delay_s"], task["energy_j"]) == pytest.approx((1, 0.2 * 0.1))


def test_a_task_that_has_been_uploaded_needs_no_coverage(on_bench):
    scene = on_bench([(50, 0, 1)])
    scene.play()
    scene.frame["x"] = 5000

    assert list(scene.play()["status"]) == [Status.COMPLETED]


def test_a_drop_frees_its_share_of_the_band_at_once(on_bench):
    # Alone, each needs 0.25 s. The first is dropped at 0.24 s, when the second has had half the
    # band for 0.04 s. It has the whole for the other 0.06 s of that slot.
    chosen = {"radio.band_mhz": 2, "tasks.deadline_s": 0.24}
    scene = on_bench([(50, 0, 1), (0, 50, 0, 0, 1)], chosen)
    scene.play(3)

    assert scene.twin.snapshot().steps["left"][:1] == pytest.approx(
        [3.7e6 * (1 - (0.02 + 0.06) / 0.25)]
    )


def test_a_share_of_the_time_slows_an_upload_and_costs_no_more_energy(on_bench):
    (task,) = on_bench([(50, 0, 1)], {"radio.uplink_share": 0.25}).play(4)

    assert (task["uplink_s"], task["energy_j"]) == pytest.approx((0.2, 0.2 * 0.05 + 10.1 * 0.1))


@pytest.mark.parametrize(
    ("profile", "band_hz"), [("tr37885", 100e6), ("n47", 40e6), ("n78", 100e6 * 16 / 70)]
)
def test_a_profile_gives_the_peak_rate_of_its_band(make_scene, profile, band_hz):
    scene = make_scene([(5, 0, 1)], {"radio.profile": profile, "radio.fading": "none"})
    scene.play()

    assert scene.observation["rate_bps"][0, 0] == pytest.approx(2.927 * band_hz, rel=1e-3)
