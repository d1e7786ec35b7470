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
    ("cpu_ghz", "band_mhz"), [(7.4, 1e4), (1e5, 10)], ids=["its CPU", "its band"]
)
def test_an_rsu_is_a_processor_sharing_queue(make_twin, make_frame, play, bench, cpu_ghz, band_mhz):
    """M/G/1-PS: the mean delay is E[S] / (1 - load) for any distribution; FIFO's is 21% less.

    Service takes 10 to 50 ms at a load of 0.5, and the other resource is all but instant. One
    task in 100 finds one of its own vehicle's ahead of it, which the theory does not have.
    """
    rsus, each, slots, service_s, load = 60, 100, 2300, 0.03, 0.5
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


SITES = [(500 * (i % 10), 500 * (i // 10)) for i in range(60)]
MILLISECONDS = {
    "tasks": {"min_mbit": 0.002, "max_mbit": 0.01, "step_mbit": 1e-6, "cycles_per_bit": 1000},
    "tasks.rate_per_s": 100,
    "vehicle": {"min_cpu_ghz": 1, "max_cpu_ghz": 1},
    "rsu": {"cpu_ghz": 1, "radius_m": 20},
    "radio.band_mhz": 1e4,
}
"""Work of 2 to 10 ms on any CPU, a load of 0.6, and uploads that take no time to speak of."""
WORK_S = np.linspace(0.002, 0.01, 8001)


@pytest.fixture
def one_car_each(make_twin, make_frame, play, bench):
    """The steady tasks of 60 cars, each beside an RSU of its own."""

    def tasks(chosen, action):
        twin = make_twin(bench, PATIENT, MILLISECONDS, chosen, rsus=SITES)
        return steady(play(twin, make_frame(np.add(SITES, 5)), 800, action), 800)

    return tasks


@pytest.mark.parametrize("scheduler", ["fifo", "edf", "priority"])
def test_with_one_class_an_rsu_that_serves_in_order_is_m_g_1(one_car_each, scheduler):
    delay_s = WORK_S.mean() + 100 * np.mean(WORK_S**2) / (2 * (1 - 0.6))
    tasks = one_car_each({"rsu.scheduler": scheduler}, action=1)

    assert tasks["delay_s"].mean() == pytest.approx(delay_s, rel=0.02)


def test_srpt_has_the_mean_of_schrage_and_miller(one_car_each):
    """A task waits for all smaller remainders, and is then slowed by the arrivals below its own."""
    load = 100 * np.cumsum(WORK_S) / len(WORK_S)
    squares = np.cumsum(WORK_S**2) / len(WORK_S) + WORK_S**2 * np.linspace(1, 0, len(WORK_S))
    wait_s = 100 * squares / (2 * (1 - load) ** 2)
    stay_s = WORK_S[0] + np.cumsum(1e-6 / (1 - load))
    tasks = one_car_each({"rsu.scheduler": "srpt"}, action=1)

    assert tasks["delay_s"].mean() == pytest.approx(np.mean(wait_s + stay_s), rel=0.02)


@pytest.mark.parametrize(
    ("scheduler", "action"),
    [("fair", 0), ("fair", 1), ("priority", 1), ("edf", 1)],
    ids=["in a vehicle", "in its queue at an RSU", "by priority", "by far earlier deadlines"],
)
def test_classes_are_m_g_1_with_preemptive_priorities(one_car_each, scheduler, action):
    """T = E[S] / (1 - a) + R / (1 - a)(1 - b), where a is the load of the classes above, and b and
    the residual work R include the class itself (Kleinrock, volume 2, section 3.4)."""
    rates, by_deadline = [35, 35, 30], scheduler == "edf"
    classes = [
        {"rate_per_s": rate, "priority": 0 if by_deadline else 2 - n, "deadline_s": 10 + 10 * n}
        for n, rate in enumerate(rates)
    ]
    tasks = one_car_each({"tasks.classes": classes, "rsu.scheduler": scheduler}, action)
    loads = np.cumsum([0, *rates]) * WORK_S.mean()
    residual_s = np.cumsum(rates) * np.mean(WORK_S**2) / 2
    delays_s = (WORK_S.mean() + residual_s / (1 - loads[1:])) / (1 - loads[:-1])

    found_s = [tasks["delay_s"][tasks["task_class"] == n].mean() for n in range(3)]
    assert found_s == pytest.approx(delays_s, rel=0.02)


def test_the_cloud_is_m_g_infinity(one_car_each):
    """No task waits, and the number at work is Poisson with the mean rate x E[S]."""
    cloud = {"enabled": True, "cpu_ghz": 10, "rtt_ms": 30, "macro": False}
    tasks = one_car_each({"cloud": cloud}, action=5)
    ends_s = tasks["arrival_s"] + tasks["delay_s"]
    starts_s = tasks["arrival_s"] + tasks["uplink_s"] + 0.03
    moments_s = np.linspace(11, 69, 100_000)
    at_work = np.sort(starts_s).searchsorted(moments_s) - np.sort(ends_s).searchsorted(moments_s)

    assert ends_s - starts_s == pytest.approx(tasks["cycles"] / 10e9, abs=1e-8)
    assert [at_work.mean(), at_work.var()] == pytest.approx([6000 * 0.0006] * 2, rel=0.02)


def test_a_round_trip_over_the_backhaul_is_five_queues_in_tandem(
    make_twin, make_frame, play, bench
):
    """Uplink, wire, CPU, wire and downlink all share, so each adds E[S] / (1 - load) (BCMP)."""
    rate_per_s, service_s = 500 / 3, np.array([3, 1.5, 2.4, 1, 2]) / 1000
    chosen = {
        "tasks": {"min_mbit": 0.074, "max_mbit": 0.37, "step_mbit": 0.001, "result_mbit": 0.148},
        "tasks.rate_per_s": rate_per_s / 200,
        "rsu": {"cpu_ghz": 9.25, "radius_m": 20},
        "backhaul": {"enabled": True, "rate_mbps": 148, "latency_ms": 1, "neighbours": 1},
    }
    near = np.array(SITES[:10])
    twin = make_twin(bench, PATIENT, chosen, rsus=[*near, *np.add(near, [0, 100])])
    tasks = steady(play(twin, make_frame(np.repeat(near, 200, axis=0) + 5), 1500, 5), 1500)

    assert (tasks["rsu"] == tasks["agent"] + 10).all()
    delay_s = np.sum(service_s / (1 - rate_per_s * service_s)) + 2 * 0.001
    assert tasks["delay_s"].mean() == pytest.approx(delay_s, rel=0.02)
