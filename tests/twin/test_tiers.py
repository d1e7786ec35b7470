"""Results, the backhaul, the cloud and allocations, in cases worked by hand on the bench."""

import numpy as np
import pytest

from vectwin.controllers.offloading.heuristics import Greedy
from vectwin.twin.formats import Place, Status

RESULT = {"tasks.result_mbit": 1.48}  # 0.02 s on the downlink
WIRES = {"backhaul": {"enabled": True, "rate_mbps": 370, "latency_ms": 5}}
CLOUD = {"cloud": {"enabled": True, "cpu_ghz": 37, "cpu_power_w": 20, "rtt_ms": 60}}
APART = [(0, 0), (700, 0)]


def test_a_result_returns_over_the_downlink_and_costs_both_ends_energy(on_bench):
    [task] = on_bench([(5, 5, 1)], RESULT).play(3)

    assert task["delay_s"] == pytest.approx(0.05 + 0.1 + 0.02)
    assert task["energy_j"] == pytest.approx(0.05 * 0.2 + 0.1 * 10.1 + 0.02 * (0.2 + 0.1))


@pytest.mark.parametrize(("wires", "on_wire_s"), [({}, 0), (WIRES, 0.004 + 0.005)])
def test_after_a_handover_the_new_rsu_sends_the_result(on_bench, wires, on_wire_s):
    scene = on_bench([(5, 5, 1)], RESULT, wires, rsus=APART)
    scene.play()
    scene.frame["x"] = 705
    [task] = scene.play(2)

    assert (task["status"], task["rsu"], task["handover"]) == (Status.COMPLETED, 0, True)
    assert task["delay_s"] == pytest.approx(0.17 + on_wire_s)


def test_a_result_waits_while_no_rsu_is_in_range_and_is_lost_if_none_comes(on_bench):
    scene = on_bench([(5, 5, 1), (5, 5, 1)], RESULT)
    scene.play(2)
    scene.frame["x"] = 5000
    scene.play(3)
    scene.frame["x"][0] = 5
    back, gone = scene.play(6)

    assert (back["status"], back["delay_s"]) == (Status.COMPLETED, pytest.approx(0.52))
    assert (gone["status"], gone["delay_s"]) == (Status.DROPPED_COVERAGE, pytest.approx(1))


def test_an_rsu_out_of_range_costs_the_wire_each_way(on_bench):
    scene = on_bench([(5, 5, 1)], RESULT, WIRES, rsus=APART)
    [task] = scene.play(3, action=5)

    assert (task["place"], task["agent"], task["rsu"]) == (Place.RSU, 0, 1)
    assert task["delay_s"] == pytest.approx(0.05 + 0.015 + 0.1 + 0.009 + 0.02)


def test_the_mask_has_a_hole_where_no_further_rsu_is_in_range(on_bench):
    scene = on_bench([(5, 5, 1), (1200, 0, 1)], WIRES, CLOUD, rsus=APART)
    scene.play(action=0)
    allowed = [np.flatnonzero(row).tolist() for row in scene.twin.requests.options["mask"]]

    assert allowed == [[0, 1, 5, 9, 10], [0, 10]]


def test_the_cloud_through_an_rsu_costs_the_wire_and_the_round_trip(on_bench):
    [task] = on_bench([(5, 5, 1)], RESULT, WIRES, CLOUD).play(3, action=9)

    assert (task["place"], task["rsu"]) == (Place.CLOUD, -1)
    assert task["delay_s"] == pytest.approx(0.05 + 0.01 + 0.06 + 0.01 + 0.004 + 0.02)
    assert task["energy_j"] == pytest.approx(0.05 * 0.2 + 0.01 * 20.1 + 0.02 * 0.3)


def test_cars_without_an_rsu_take_turns_on_the_macro_cell(on_bench):
    scene = on_bench([(30, 0, 1), (0, 30, 1)], CLOUD, {"cloud.macro_band_mhz": 10}, rsus=())

    assert scene.play(3, action=6)["delay_s"] == pytest.approx([2 * 0.05 + 0.06 + 0.01] * 2)


def test_weights_split_an_rsus_cpu_in_proportion(on_bench):
    tasks = on_bench([(5, 5, 1), (5, 5, 1)]).play(4, cpu_weight=[3, 1])

    assert tasks["delay_s"] == pytest.approx([0.1 + 0.1 / 0.75, 0.1 + 0.2])


def test_less_power_gives_shannons_lower_rate(on_bench):
    weak = {"radio": {"antenna_gain_db": 0, "max_sinr_db": 100}}
    full, quarter = (on_bench([(200, 0, 1)], weak).play(9, power_w=w)[0] for w in (0.2, 0.05))
    snr = [2 ** (3.7e6 / task["uplink_s"] / 7.4e6) - 1 for task in (full, quarter)]

    assert snr[0] / snr[1] == pytest.approx(4, rel=0.002)
    assert quarter["energy_j"] == pytest.approx(0.05 * quarter["uplink_s"] + 0.1 * 10.1)


def test_no_fraction_beats_the_split_at_which_both_parts_end_together(on_bench):
    """0.25 (1 - f) = 0.15 f, so 5/8 goes to the RSU."""
    fractions = np.linspace(0, 1, 41)
    scenes = [on_bench([(5, 5, 1)], {"tasks.divisible": True}) for _ in fractions]
    found_s = [s.play(3, fraction=f)["delay_s"][0] for s, f in zip(scenes, fractions, strict=True)]

    assert found_s == pytest.approx(np.maximum(0.25 * (1 - fractions), 0.15 * fractions))
    assert fractions[np.argmin(found_s)] == 5 / 8


def test_greedy_finds_that_split(on_bench):
    free = {"vehicle.cpu_power_w": 0, "rsu.cpu_power_w": 0, "vehicle.standby_power_w": 0}
    scene = on_bench([(5, 5, 1)], {"tasks.divisible": True}, free)
    scene.play()
    actions, allocations = Greedy(scene.settings).act(scene.twin.requests)

    assert (actions[0], allocations["fraction"][0]) == (1, pytest.approx(5 / 8, rel=1e-3))


@pytest.mark.parametrize("rate_per_s", [10, 1 / 3, 37])
def test_periodic_tasks_keep_their_beat_and_cars_differ_in_phase(
    make_twin, make_frame, play, rate_per_s
):
    chosen = {"tasks": {"arrivals": "periodic", "rate_per_s": rate_per_s, "cycles_per_bit": 1}}
    tasks = play(make_twin(chosen, rsus=()), make_frame(np.zeros((200, 2))), 100)
    times_s = [np.sort(tasks["arrival_s"][tasks["vehicle"] == car]) for car in range(200)]

    assert np.concatenate([np.diff(own) for own in times_s]) == pytest.approx(1 / rate_per_s)
    assert np.mean([own[0] for own in times_s]) * rate_per_s == pytest.approx(0.5, abs=0.06)
