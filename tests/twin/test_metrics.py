"""A run's summary against plain numpy."""

import json
import re

import numpy as np
import pytest

from vectwin.tools.sweep.store import flattened
from vectwin.twin.formats import JOB, NOBODY, RSU_SLOT, SLOT, TASK_RECORD, JobStatus, Status
from vectwin.twin.monitoring.metrics import Tally, in_flight_warnings
from vectwin.twin.settings.schema import Settings


@pytest.fixture
def tasks():
    """Rows of every status. As in a run, few are still in flight, and those have no reward."""
    rng, rows = np.random.default_rng(0), np.zeros(5000, TASK_RECORD)
    rows["status"], rows["action"] = rng.choice(list(Status), 5000), rng.integers(0, 5, 5000)
    rows["status"][::2] = rng.integers(Status.COMPLETED, len(Status), 2500)
    rows["covered"], rows["handover"] = rng.random((2, 5000)) < [[0.8], [0.1]]
    rows["delay_s"], rows["energy_j"] = rng.random((2, 5000))
    rows["reward"] = rng.normal(2, 1, 5000) * (rows["status"] >= Status.COMPLETED)
    rows["battery"], rows["vehicle"] = rng.choice([0.2, 0.5, 0.8], 5000), rng.integers(0, 90, 5000)
    return rows


def summary_of(*batches):
    tally = Tally(Settings())
    for batch in batches:
        tally.add_tasks(batch)
    return tally.summary(sum(map(len, batches)))


def test_task_figures(tasks):
    found = summary_of(*np.split(tasks, [0, 1, 700]))["tasks"]
    drops, p95_s = found.pop("drops"), found.pop("p95_delay_s")

    ended = tasks[tasks["status"] >= Status.COMPLETED]
    done, phi = ended["status"] == Status.COMPLETED, ended["battery"]
    expected = {
        "generated": 5000,
        "completed": done.sum(),
        "dropped": (~done).sum(),
        "in_flight": 5000 - len(ended),
        "offloaded": (tasks["action"] > 0).sum(),
        "handovers": tasks["handover"].sum(),
        "completion_rate": done.mean(),
        "covered_completion_rate": done[ended["covered"]].mean(),
        "mean_delay_s": ended["delay_s"][done].mean(),
        "energy_j": tasks["energy_j"].sum(),
        "mean_reward": ended["reward"].mean(),
        "drop_rate": (~done).mean(),
        "mean_energy_j": ended["energy_j"].mean(),
        "mean_cost": np.mean(phi * ended["delay_s"] + (1 - phi) * ended["energy_j"]),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    exact_s = np.quantile(ended["delay_s"][done], 0.95, method="inverted_cdf")
    assert p95_s == pytest.approx(exact_s, abs=1e-4)
    for name, delay_s in found["delay_percentiles_s"].items():
        exact_s = np.percentile(ended["delay_s"][done], int(name[1:]), method="inverted_cdf")
        assert delay_s == pytest.approx(exact_s, abs=1e-4)
    assert drops["uplink"] == (tasks["status"] == Status.DROPPED_UPLINK).sum()
    assert sum(drops.values()) == found["dropped"]


def test_fairness_counts_each_vehicle_once_and_forgets_those_that_left(tasks):
    tasks["vehicle"] = np.arange(5000) // 25 + tasks["vehicle"] % 5  # they come and go
    tally = Tally(Settings())
    for batch in np.split(tasks, 100):
        tally.add_slots(np.zeros(1000, SLOT))
        tally.add_tasks(batch)

    ended = tasks[tasks["status"] >= Status.COMPLETED]
    done, owners = ended["status"] == Status.COMPLETED, ended["vehicle"]
    rates = np.array([done[owners == vehicle].mean() for vehicle in set(owners)])
    p10, median = np.percentile(rates, [10, 50], method="inverted_cdf")
    assert tally.summary(5000)["fairness"] == {
        "vehicles": len(rates),
        "jain_index": pytest.approx(rates.sum() ** 2 / (len(rates) * (rates**2).sum())),
        "p10_completion_rate": pytest.approx(p10, abs=1e-4),
        "median_completion_rate": pytest.approx(median, abs=1e-4),
    }
    assert len(tally._fairness._vehicles) < 25 < len(rates)


def test_no_figure_depends_on_the_numbers_of_the_vehicles(tasks):
    renumbered = tasks.copy()
    renumbered["vehicle"] = np.random.default_rng(1).permutation(90)[tasks["vehicle"]]

    assert summary_of(*np.split(renumbered, 5)) == summary_of(*np.split(tasks, 5))


def test_rsu_load_is_the_mean_over_slots():
    rsus, tally = np.zeros((4, 2), RSU_SLOT), Tally(Settings())
    rsus["task_share"] = [[1, 0], [1, 0.5], [0.5, 0.5], [0.5, 0]]
    rsus["leased_share"][:, 1] = 0.25
    for batch in np.split(rsus, [3, 4]):
        tally.add_slots(np.zeros(len(batch), SLOT))
        tally.add_rsus(batch)

    expected = {"mean": 0.5, "min": 0.25, "max": 0.75, "jain_index": 0.8, "mean_leased": 0.125}
    assert tally.summary(0)["rsu_load"] == pytest.approx(expected)


def test_traffic_figures_weigh_slots_by_their_vehicles():
    slots, tally = np.zeros(3, SLOT), Tally(Settings())
    slots["vehicles"], slots["covered"] = [10, 30, 0], [10, 20, 0]
    slots["mean_speed_mps"], slots["teleports"] = [4, 8, 0], [0, 2, 2]
    for batch in np.split(slots, [2, 3]):
        tally.add_slots(batch)

    expected = {"mean_vehicles": 40 / 3, "mean_speed_mps": 7, "coverage": 0.75, "teleports": 2}
    assert {key: tally.summary(0)[key] for key in expected} == pytest.approx(expected)


def test_profit_is_revenue_less_the_cost_of_detours():
    jobs, tally = np.zeros(4, JOB), Tally(Settings())
    jobs["status"] = [JobStatus.COMPLETED] * 2 + [JobStatus.UPLOAD_FAILED, JobStatus.UNMATCHED]
    jobs["rsu"], jobs["revenue"] = [0, 3, 0, NOBODY], [35, 20, 0, 0]
    tally.add_jobs(jobs)
    tally.detour_s = 25.0

    expected = {"jobs": 4, "matched": 3, "completed": 2, "response_rate": 0.75, "total_profit": 45}
    assert {key: tally.summary(0)["dispatch"][key] for key in expected} == pytest.approx(expected)


def test_an_empty_run_has_no_rates_and_is_strict_json():
    summary = summary_of()

    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert measured(summary) == {"mean_vehicles"}


def measured(summary):
    """The rates and means that have a value."""
    words = r"_rate|mean|p\d|jain|coverage$|rsu_load"
    figures = flattened(summary)
    return {k for k, v in figures if re.search(words, k) and "drops" not in k and v is not None}


@pytest.mark.parametrize(("in_flight", "has_rates"), [(1000, True), (1001, False)])
def test_rates_and_means_are_withheld_while_over_a_fifth_is_in_flight(tasks, in_flight, has_rates):
    tasks["status"], tasks["covered"] = Status.COMPLETED, True
    every = measured(summary_of(tasks))
    tasks["status"][:in_flight] = Status.LOCAL
    summary = summary_of(tasks)

    assert measured(summary) == (every if has_rates else {"mean_vehicles"})
    assert bool(in_flight_warnings(summary["tasks"])) != has_rates


@pytest.mark.parametrize(("slots", "expected"), [(3000, 0.6), (1500, 0.6), (600, None)])
def test_the_response_rate_is_that_of_an_endless_run(slots, expected):
    """Of each round's ten jobs, six get a lease in the end, one's vehicle leaves, three give up."""
    waits = np.tile([0, 0, 0, 100, 400, 900, 250, 1200, 1200, 1200], slots // 100)
    jobs, tally = np.zeros(len(waits), JOB), Tally(Settings())
    jobs["slot"] = np.arange(len(jobs)) // 10 * 100
    jobs["matched_slot"] = jobs["until_slot"] = jobs["slot"] + waits
    decided, leased = jobs["until_slot"] <= slots, np.arange(len(jobs)) % 10 < 6
    jobs["status"] = decided * np.where(leased, JobStatus.COMPLETED, JobStatus.UNMATCHED)
    jobs["rsu"] = np.where(decided & leased, 0, NOBODY)
    tally.add_slots(np.zeros(slots, SLOT))
    tally.add_jobs(jobs)
    found = tally.summary(0)["dispatch"]

    assert found["waiting"] == (~decided).sum() > 0
    assert found["response_rate"] == pytest.approx(expected)


def test_the_fingerprint_ignores_batches_and_vehicle_numbers(tasks):
    renumbered = tasks.copy()
    renumbered["vehicle"] = 7

    assert summary_of(*np.split(renumbered, 5))["fingerprint"] == summary_of(tasks)["fingerprint"]
    assert (renumbered["vehicle"] == 7).all()


def test_the_fingerprint_notices_the_last_bit_of_one_task(tasks):
    before = summary_of(tasks)["fingerprint"]
    tasks["delay_s"][1234] = np.nextafter(tasks["delay_s"][1234], 0)

    assert summary_of(tasks)["fingerprint"] != before


def test_the_fingerprint_notices_a_job():
    tally = Tally(Settings())
    before = tally.summary(0)["fingerprint"]
    tally.add_jobs(np.zeros(1, JOB))

    assert tally.summary(0)["fingerprint"] != before
