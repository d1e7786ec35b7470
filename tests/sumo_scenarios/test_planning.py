import runpy
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from vectwin.sumo_scenarios.maps.buildings import walls_of
from vectwin.sumo_scenarios.rsus.placement import covered_share, sites_at
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs.config_files import read_config
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.radio.coverage import reception
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import as_choices, resolve, to_toml
from vectwin.twin.world import Twin

EXAMPLE = Path(__file__).parents[2] / "examples" / "compare_placements.py"


def places(scenario):
    return np.column_stack([scenario.sites["x"], scenario.sites["y"]])


def test_planned_sites_cover_more_of_a_real_run_than_the_baselines():
    planned, *baselines = runpy.run_path(str(EXAMPLE))["coverages"]("helsinki", 8, 1, 120.0)
    assert planned > max(baselines)


def test_sites_depend_on_neither_seed_nor_fleet_and_more_only_add():
    eight = places(build_scenario({}))
    assert np.array_equal(places(build_scenario({"seed": 9, "vehicles": 7, "rsus": 3})), eight[:3])


@pytest.mark.parametrize(
    ("name", "rsus"), [("road", 0), ("road", 1), ("road", 60), ("road:200", 8)]
)
def test_the_count_is_met_with_separate_sites(name, rsus):
    scenario = build_scenario({"map": name, "rsus": rsus})
    assert len(scenario.sites) == len(scenario.names) == rsus
    assert np.all(pdist(places(scenario)) > 1)


def test_a_coverage_target_on_a_straight_road_takes_what_geometry_says():
    # Three ranges of 300 m reach 1,800 m of the 2,000, so 95% takes a fourth.
    scenario = build_scenario({"map": "road", "rsu.coverage": 0.95})
    assert scenario.settings.rsus == len(scenario.sites) == 4


def test_a_coverage_target_stops_at_the_first_site_that_meets_it():
    scenario = build_scenario({"rsu.coverage": 0.9})
    assert covered_share(scenario.sites, scenario.map, scenario.settings) >= 0.8995
    assert covered_share(scenario.sites[:-1], scenario.map, scenario.settings) < 0.8995
    assert np.array_equal(build_scenario(as_choices(scenario.settings)).sites, scenario.sites)


RADIO = {
    "vehicle.transmit_power_w": 0.02,
    "radio.band_mhz": 400.0,
    "radio.reuse": 3,
    "radio.noise_dbm_per_hz": -150.0,
    "radio.antenna_gain_db": -4.0,
    "radio.carrier_ghz": 28.0,
    "radio.pathloss": "tr38901-uma",  # which also raises the masts
    "rsu.height_m": 30.0,
    "rsu.radius_m": 120.0,
}


@pytest.mark.parametrize("plan", [{}, {"preset": "paper"}, {"map": "road", "rsu.coverage": 0.95}])
def test_radio_settings_and_the_mix_leave_the_sites_where_they_are(plan):
    usual = places(build_scenario(plan))
    for key, value in (RADIO | {"traffic.trucks": 0.3}).items():
        assert np.array_equal(places(build_scenario(plan | {key: value})), usual), key
    sites = build_scenario(plan | RADIO).sites
    assert set(sites[["height_m", "radius_m"]].tolist()) == {(30, 120)}


def test_replanning_follows_the_radio_and_meets_the_target_again():
    short = {"map": "road", "rsu.coverage": 0.95, "rsu.radius_m": 120.0}
    kept, replanned = build_scenario(short), build_scenario(short | {"rsu.replan": True})
    assert len(kept.sites) == 4
    assert "set rsu.replan=true" in kept.warnings[0]
    assert len(replanned.sites) >= 0.95 * 2000 / 240
    assert replanned.warnings == ()


@pytest.mark.parametrize("replan", [False, True])
def test_a_saved_config_keeps_its_sites_also_from_before_replan_existed(tmp_path, replan):
    scenario = build_scenario({"map": "road", "rsu.radius_m": 120.0, "rsu.replan": replan})
    saved = to_toml(scenario.settings).replace("replan = true", "")
    (tmp_path / "config.toml").write_text(saved)
    again = build_scenario(read_config(tmp_path / "config.toml"))
    assert np.array_equal(again.sites, scenario.sites)
    assert np.array_equal(places(again), places(build_scenario({"map": "road"}))) != replan


def test_a_hot_spot_draws_the_first_site():
    spot = (300.0, 300.0)
    drawn = build_scenario({"rsus": 1, "traffic.hot_spots": ((*spot, 100.0, 0.9),)})
    usual = build_scenario({"rsus": 1})
    assert np.hypot(*(places(drawn)[0] - spot)) < 250 < np.hypot(*(places(usual)[0] - spot))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        (
            {"rsu.coverage": 0.5, "radio.band_mhz": 5.0, "rsu.replan": True},
            "would cover only 0.000 of the traffic",
        ),
        ({"rsus": 2000}, r"has room for \d+ RSUs, not 2000"),
        ({"rsus": 9, "rsu.coverage": 0.95}, "rsus is 9, but rsu.coverage=0.95 gives 4 RSUs"),
    ],
)
def test_what_cannot_be_planned_is_refused(choices, message):
    with pytest.raises(InputError, match=message):
        build_scenario({"map": "road"} | choices)


@pytest.mark.parametrize(
    ("pathloss", "buildings"),
    [("tr37885-urban", 0), ("tr37885-urban", 1), ("tr38901-umi", 0), ("macro", 0)],
)
def test_the_odds_are_the_share_of_cars_that_the_twin_covers(pathloss, buildings):
    settings = resolve({"radio.pathloss": pathloss, "tasks.rate_per_s": 0.0})
    walls = walls_of(np.array([shapely.box(50, -10, 60, 10)] * buildings, dtype=object))
    site, at = sites_at(np.zeros((1, 2)), settings.rsu), (130.0, 0.0)
    frame = np.zeros(4000, VEHICLE_SAMPLE)
    frame["key"], frame["x"], frame["height_m"] = np.arange(1, 4001), at[0], 1.6
    twin = Twin(settings, site, walls)
    twin.observe(frame)
    [odds] = reception(site, np.array([at], float), walls, settings)["odds"]
    assert 0.01 < odds < 0.99
    assert odds == pytest.approx(twin.vehicle_rows("covered")["covered"].mean(), abs=0.03)
