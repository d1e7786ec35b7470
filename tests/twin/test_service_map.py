"""The service map against a world whose miss rates are known."""

import numpy as np
import pytest

from vectwin.twin.monitoring.service_map import SIGHTING, ServiceMap

STREETS = 6
# RSU 0 serves streets 0 to 2, and RSU 1 streets 2 and 3. Nothing reaches the last two.
LINKS = [(0, 0, 2e8), (1, 0, 2e8), (2, 0, 2e8), (2, 1, 1e8), (3, 1, 2e8)]
POINTS = np.column_stack([100.0 * np.arange(STREETS), np.zeros(STREETS)])
USUAL = np.array([0.05, 0.25, 0.05, 0.05, 0.6, 0.6])  # street 1 is worse than its link suggests


def new_map():
    heard = np.array(LINKS, [("point", int), ("site", int), ("rate_bps", float)])
    return ServiceMap(POINTS, np.arange(STREETS), np.ones(STREETS), heard, POINTS)


def update(service_map, rng, miss_rate, crowd=(4,) * STREETS, down=(), slope=0.0):
    street = np.repeat(np.arange(STREETS), crowd)
    seen = np.zeros(len(street), SIGHTING)
    seen["vehicle"], seen["x"], seen["tasks"] = np.arange(len(seen)), POINTS[street, 0], 30
    ratio = rng.uniform(-0.7, 0.7, len(seen))
    seen["cpu_hz"], seen["cycles"] = 2e9 * np.exp(ratio), 30e9
    seen["missed"] = rng.binomial(30, miss_rate[street] * (1 + slope * ratio))
    rsus = np.zeros(2, [("cpu_hz", float), ("leased_hz", float), ("down", bool)])
    rsus["cpu_hz"], rsus["down"][list(down)] = 40e9, True
    return service_map.update(seen, 10.0, 10.0, rsus)


def test_it_learns_each_streets_miss_rate_and_who_suffers_most():
    service_map, rng = new_map(), np.random.default_rng(1)
    for _ in range(60):
        service = update(service_map, rng, USUAL, slope=-0.3)
    assert service.streets["miss_rate"] == pytest.approx(USUAL, abs=0.02)
    assert service.streets["rsu"].tolist() == [0, 0, 0, 1, -1, -1]
    assert service.exposure.slope == pytest.approx(-0.3, abs=0.06)
    assert not service.outage_rate.any()


def test_an_outage_shows_before_any_task_has_missed_in_it():
    service_map, rng = new_map(), np.random.default_rng(2)
    for _ in range(30):
        update(service_map, rng, USUAL)
    service = update(service_map, rng, USUAL, down=[0])
    assert service.streets["rsu"].tolist() == [-1, -1, 1, 1, -1, -1]
    assert service.streets["miss_rate"][:2] == pytest.approx(0.6, abs=0.05)
    assert (service.outage_rate > 0.3).tolist() == [True, True, False, False, False, False]
    dark = np.array([0.6, 0.6, *USUAL[2:]])
    assert update(service_map, rng, dark).streets["miss_rate"][0] < 0.15


def test_it_finds_what_one_more_vehicle_costs_the_others():
    service_map, rng = new_map(), np.random.default_rng(3)
    for _ in range(200):
        crowd = rng.integers(1, 6, STREETS)
        vehicles = np.array([*[crowd[:3].sum()] * 3, crowd[3]])
        miss_rate = np.append(0.02 * vehicles, [0.6, 0.6])
        service = update(service_map, rng, miss_rate, crowd)
    assert service.streets["miss_rate"] == pytest.approx(miss_rate, abs=0.03)
    assert service.cells["crowding_per_s"] == pytest.approx(3 * 0.02, rel=0.2)
