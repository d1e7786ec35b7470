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
    """Three tasks a second of 1, 2 or 3 slots each, a load of 0.6.

    Poisson batches at slot starts find half a slot's load less work than a Poisson stream does,
    and wait just that much behind their own batch. So with service in whole slots the wait of
    Pollaczek and Khinchine, rate E[S^2] / 2 (1 - load), is exact. With at most one arrival a slot
    it is p E[S (S - 1)] / 2 (1 - load) slots.
    """
    chosen = {
        "tasks": {"min_mbit": 1, "max_mbit": 3, "step_mbit": 1, "cycles_per_bit": 100},
        "vehicle": {"min_cpu_ghz": 1, "max_cpu_ghz": 1},
        "model.whole_slots": whole_slots,
    }
    twin, frame = make_twin(PATIENT, chosen, rsus=()), make_frame(np.zeros((2000, 2)))
    tasks = steady(play(twin, frame, 1200), 1200)

    assert tasks["delay_s"].mean() == pytest.approx(delay_s, rel=0.02)


@pytest.mark.parametrize(
    ("cpu_ghz", "band_mhz"), [(0.74, 1e4), (1e5, 1)], ids=["its CPU", "its band"]
)
def test_an_rsu_is_a_processor_sharing_queue(make_twin, make_frame, play, bench, cpu_ghz, band_mhz):
    """M/G/1-PS: the mean delay is E[S] / (1 - load) for any distribution; FIFO's is 21% less.

    Service takes 0.1 to 0.5 s at a load of 0.5, and the other resource is all but instant. Two
    departures from the theory cost under 0.5% here: arrivals are rounded to slots, and one task in
    100 finds one of its own vehicle's ahead of it.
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
