"""Mean delays against the closed forms of queueing theory, over 200,000 tasks or more each."""

import numpy as np
import pytest

from vectwin.twin.formats import Status

PATIENT = {"tasks.deadline_s": 60}


def steady(ended, slots):
    """Without the first 10 s, when queues fill, or the last, whose slow tasks have not ended."""
    assert (ended["status"] == Status.COMPLETED).all()
    tasks = ended[(ended["slot"] >= 100) & (ended["slot"] < slots - 100)]
    assert len(tasks) > 200_000
    return tasks


@pytest.mark.parametrize(
    ("whole_slots", "delay_s"),
    [
        (False, 0.2 + 3 * (0.01 + 0.04 + 0.09) / 3 / (2 * (1 - 0.6))),
        (True, 0.1 * (2 + 0.3 * (0 + 2 + 6) / 3 / (2 * (1 - 0.6)))),
    ],
    ids=["M/G/1", "Geo/G/1"],
)
def test_a_vehicles_cpu_is_a_fifo_queue(make_twin, make_frame, play, whole_slots, delay_s):
    """Three tasks a second of 0.1, 0.2 or 0.3 s each, a load of 0.6.

    The wait is that of Pollaczek and Khinchine, rate E[S^2] / 2 (1 - load). In whole slots, with
    at most one arrival in each, it is p E[S (S - 1)] / 2 (1 - load) slots.
    """
    chosen = {
        "tasks": {"min_mbit": 1, "max_mbit": 3, "step_mbit": 1, "cycles_per_bit": 100},
        "vehicle": {"min_cpu_ghz": 1, "max_cpu_ghz": 1},
        "model.whole_slots": whole_slots,
    }
    twin, frame = make_twin(PATIENT, chosen, rsus=()), make_frame(np.zeros((2000, 2)))
    tasks = steady(play(twin, frame, 1200), 1200)

    assert tasks["delay_s"].mean() == pytest.approx(delay_s, rel=0.02)


def test_a_queue_that_is_far_quicker_than_a_slot_is_still_m_g_1(make_twin, make_frame, play):
    """The same load of 0.6 with 1 to 3 ms of work. Arrivals at slot starts would wait 30 ms."""
    chosen = {
        "tasks": {"min_mbit": 1, "max_mbit": 3, "step_mbit": 1, "cycles_per_bit": 1},
        "tasks.rate_per_s": 300,
        "vehicle": {"min_cpu_ghz": 1, "max_cpu_ghz": 1},
    }
    twin, frame = make_twin(chosen, rsus=()), make_frame(np.zeros((20, 2)))
    delay_s = 0.002 + 300 * (1 + 4 + 9) * 1e-6 / 3 / (2 * (1 - 0.6))

    assert steady(play(twin, frame, 700), 700)["delay_s"].mean() == pytest.approx(delay_s, rel=0.02)


@pytest.mark.parametrize(
    ("cpu_ghz", "band_mhz"), [(0.74, 1e4), (1e5, 1)], ids=["its CPU", "its band"]
)
def test_an_rsu_is_a_processor_sharing_queue(make_twin, make_frame, play, bench, cpu_ghz, band_mhz):
    """M/G/1-PS: the mean delay is E[S] / (1 - load) for any distribution; FIFO's is 21% less.

    Service takes 0.1 to 0.5 s at a load of 0.5, and the other resource is all but instant. One
    task in 100 finds one of its own vehicle's ahead of it, which the theory does not have.
    """
    rsus, each, slots, service_s, load = 60, 100, 20_500, 0.3, 0.5
    chosen = {
        "tasks": {"min_mbit": 0.74, "max_mbit": 3.7, "step_mbit": 0.01},
        "tasks.rate_per_s": load / service_s / each,
        "rsu": {"cpu_ghz": cpu_ghz, "radius_m": 20},
        "radio.band_mhz": band_mhz,
    }
    sites = [(500 * (i % 15), 500 * (i // 15)) for i in range(rsus)]
    twin = make_twin(bench, PATIENT, chosen, rsus=sites)
    frame = make_frame(np.repeat(sites, each, axis=0) + 5)
    tasks = steady(play(twin, frame, slots, action=1), slots)

    assert tasks["delay_s"].mean() == pytest.approx(service_s / (1 - load), rel=0.02)
