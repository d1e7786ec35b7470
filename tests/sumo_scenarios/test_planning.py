import runpy
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from vectwin.sumo_scenarios.buildings import walls_of
from vectwin.sumo_scenarios.planning import covered_share, sites_at
from vectwin.sumo_scenarios.stage import set_stage
from vectwin.twin.config import as_choices, resolve
from vectwin.twin.coverage import reception
from vectwin.twin.errors import InputError
from vectwin.twin.layouts import SEAT
from vectwin.twin.world import Twin

EXAMPLE = Path(__file__).parents[2] / "examples" / "compare_placements.py"


def places(stage):
    return np.column_stack([stage.sites["x"], stage.sites["y"]])


def test_planned_sites_cover_more_of_a_real_run_than_the_baselines():
    planned, *baselines = runpy.run_path(str(EXAMPLE))["coverages"]("helsinki", 8, 1, 120.0)
    assert planned > max(baselines)


def test_sites_depend_on_neither_seed_nor_fleet_and_more_only_add():
    eight = places(set_stage({}))
    assert np.array_equal(places(set_stage({"seed": 9, "vehicles": 7, "rsus": 3})), eight[:3])


@pytest.mark.parametrize(
    ("name", "rsus"), [("road", 0), ("road", 1), ("road", 60), ("road:200", 8)]
)
def test_the_count_is_met_with_separate_sites(name, rsus):
    stage = set_stage({"map": name, "rsus": rsus})
    assert len(stage.sites) == len(stage.names) == rsus
    assert np.all(pdist(places(stage)) > 1)


def test_a_coverage_target_on_a_straight_road_takes_what_geometry_says():
    # Three ranges of 300 m reach 1,800 m of the 2,000, so 95% takes a fourth.
    stage = set_stage({"map": "road", "rsu.coverage": 0.95})
    assert stage.settings.rsus == len(stage.sites) == 4


def test_a_coverage_target_stops_at_the_first_site_that_meets_it():
    stage = set_stage({"rsu.coverage": 0.9})
    assert covered_share(stage.sites, stage.map, stage.settings) >= 0.8995
    assert covered_share(stage.sites[:-1], stage.map, stage.settings) < 0.8995
    assert np.array_equal(set_stage(as_choices(stage.settings)).sites, stage.sites)


def test_a_hot_spot_draws_the_first_site():
    spot = (300.0, 300.0)
    drawn = set_stage({"rsus": 1, "traffic.hot_spots": ((*spot, 100.0, 0.9),)})
    usual = set_stage({"rsus": 1})
    assert np.hypot(*(places(drawn)[0] - spot)) < 250 < np.hypot(*(places(usual)[0] - spot))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"rsu.coverage": 0.5, "radio.band_mhz": 5.0}, "would cover only 0.000 of the traffic"),
        ({"rsus": 2000}, r"has room for \d+ RSUs, not 2000"),
        ({"rsus": 9, "rsu.coverage": 0.95}, "rsus is 9, but rsu.coverage=0.95 gives 4 RSUs"),
    ],
)
def test_what_cannot_be_planned_is_refused(choices, message):
    with pytest.raises(InputError, match=message):
        set_stage({"map": "road"} | choices)


@pytest.mark.parametrize(
    ("pathloss", "buildings"),
    [("tr37885-urban", 0), ("tr37885-urban", 1), ("tr38901-umi", 0), ("macro", 0)],
)
def test_the_odds_are_the_share_of_cars_that_the_twin_covers(pathloss, buildings):
    settings = resolve({"radio.pathloss": pathloss, "tasks.rate_per_s": 0.0})
    walls = walls_of(np.array([shapely.box(50, -10, 60, 10)] * buildings, dtype=object))
    site, at = sites_at(np.zeros((1, 2)), settings.rsu), (130.0, 0.0)
    frame = np.zeros(4000, SEAT)
    frame["key"], frame["x"], frame["height_m"] = np.arange(1, 4001), at[0], 1.6
    twin = Twin(settings, site, walls)
    twin.observe(frame)
    [odds] = reception(site, np.array([at], float), walls, settings)["odds"]
    assert 0.01 < odds < 0.99
    assert odds == pytest.approx(twin.vehicles["covered"].mean(), abs=0.03)
