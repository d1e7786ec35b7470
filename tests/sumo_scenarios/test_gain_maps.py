"""Gain maps, from a file or from a path-loss plug-in, in the twin and in the planner."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import shapely

from vectwin.bridge.recording.map_tables import map_tables
from vectwin.sumo_scenarios.rsus.placement import sites_at
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.traffic.detours import street_coverage
from vectwin.twin.formats import VEHICLE_SAMPLE
from vectwin.twin.radio.coverage import reception
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import resolve
from vectwin.twin.world import Twin

STORED = Path(__file__).parent / "stored" / "gain-map-1.safetensors"
NO_WALLS = np.zeros((0, 4))
STEADY = {"radio.pathloss": "walls", "radio.antenna_gain_db": 6.0, "tasks.rate_per_s": 0.0}
GRID = {"map": "grid:3x3", "vehicles": 20, "traffic.warm_up_s": 8.0, "traffic.step_s": 1.0}


def four_cells(**changes):
    """Around a site at (0, 0), each 100 m wide: south-west, south-east, north-west, north-east."""
    fields = {
        "sites": [(0, 0, 5)], "corners": [(-100, -100)], "cell_m": 100, "carrier_ghz": 5.9,
        "gain_db": [[[-70, -80], [-np.inf, np.nan]]],
        "includes_shadowing": True, "includes_antenna_gain": False,
    }  # fmt: skip
    return GainMap(**fields | changes)


def gains_db(settings, sites, gain_map, places, walls=NO_WALLS):
    """From each place to the first site, as the twin has them."""
    frame = np.zeros(len(places), VEHICLE_SAMPLE)
    frame["key"], frame["height_m"] = np.arange(1, len(places) + 1), 1.6
    frame["x"], frame["y"] = np.transpose(places)
    twin = Twin(settings, sites[:1], walls, gain_map)
    twin.observe(frame)
    return 10 * np.log10(twin.snapshot().links["mean_gain"][:, 0])


PLACES = np.array([(-50, -50), (50, -50), (-50, 50), (50, 50), (150, 0)], float)


def test_a_cell_takes_the_place_of_the_model_and_elsewhere_the_model_holds():
    settings = resolve(STEADY)
    sites = sites_at(np.zeros((1, 2)), settings.rsu)
    mapped = gains_db(settings, sites, GainMap.load(STORED), PLACES)
    np.testing.assert_allclose(mapped[:3], [-64, -74, -300], atol=1e-4)
    np.testing.assert_array_equal(mapped[3:], gains_db(settings, sites, None, PLACES)[3:])
    planned = reception(sites, PLACES, NO_WALLS, settings, four_cells())
    np.testing.assert_allclose(planned["gain_db"][:2], mapped[:2], atol=1e-4)
    assert planned["odds"][:3].tolist() == [1, 1, 0]


def test_shadowing_and_antenna_gain_are_added_only_if_the_map_lacks_them():
    settings = resolve(STEADY | {"radio.pathloss": "tr37885-highway"})
    sites, crowd = sites_at(np.zeros((1, 2)), settings.rsu), np.tile(PLACES[0], (2000, 1))
    whole = gains_db(settings, sites, four_cells(includes_antenna_gain=True), crowd)
    bare = four_cells(includes_shadowing=False, state=np.zeros((1, 2, 2), int))
    varied = gains_db(settings, sites, bare, crowd)
    np.testing.assert_allclose(whole, -70, atol=1e-4)
    assert (varied.mean(), varied.std()) == pytest.approx((-64, 3), abs=0.2)  # TR 37.885, in sight


def free_space(site, points):
    return -(32.4 + 20 * np.log10(points.distance_m) + 20 * np.log10(5.9))


def test_a_plug_in_of_free_space_gives_the_built_in_gains():
    choices = GRID | STEADY | {"rsus": 2, "radio.shadowing": False, "radio.gain_cell_m": 2.0}
    scenario = build_scenario(choices | {"plugins.pathloss": "f"}, {"pathloss": free_space})
    points, _ = scenario.map.roads.sample(spacing_m=25.0)
    apart_m = np.hypot(*(points - scenario.sites[["x", "y"]][0].tolist()).T)
    places = points[(apart_m > 50) & (apart_m < 300)]
    ours = gains_db(scenario.settings, scenario.sites, None, places)
    theirs = gains_db(scenario.settings, scenario.sites, scenario.gain_map, places)
    assert 0 < np.abs(theirs - ours).max() < 20 * np.log10(51.5 / 50)  # half a cell's diagonal


def test_a_plug_in_is_told_of_the_walls(helsinki):
    def by_walls(site, points):
        return np.where(points.blocked, -np.inf, -60.0)

    scenario = dataclasses.replace(helsinki, functions={"pathloss": by_walls})
    scenario = scenario.changed({"plugins.pathloss": "f", "radio.gain_cell_m": 4.0})
    cells, corner = scenario.gain_map.gain_db[0], scenario.gain_map.corners[0]
    places = (np.argwhere(~np.isnan(cells))[::97, ::-1] + 0.5) * 4 + corner
    site = np.array(scenario.sites[["x", "y"]][0].tolist())
    walls = shapely.multilinestrings(scenario.map.walls.reshape(-1, 2, 2))
    shapely.prepare(walls)
    crosses = shapely.intersects(walls, [shapely.LineString([site, place]) for place in places])
    blocked = scenario.gain_map.at(scenario.sites[0], places)[0] < -200
    assert 0.005 < (~crosses).mean() < 0.5
    assert (blocked == crosses).mean() > 0.995


def test_the_planner_follows_a_plug_in():
    def only_in_the_east(site, points):
        return np.full(len(points), -60.0 if site.x > 300 else -np.inf)

    def sites(**more):
        choices = GRID | {"rsus": 2, "plugins.pathloss": "f"} | more
        return build_scenario(choices, {"pathloss": only_in_the_east}).sites

    assert sites()["x"].tolist() == build_scenario(GRID | {"rsus": 2}).sites["x"].tolist()
    assert sites()["x"].min() < 300 < sites(**{"rsu.replan": True})["x"].min()


def test_the_planner_chooses_among_the_sites_of_a_file(tmp_path):
    places = [(130, 130, 5), (260, 260, 9), (130, 260, 5)]
    gains = np.array([-130, -70, -140]).reshape(3, 1, 1)
    four_cells(sites=places, corners=[(-100, -100)] * 3, gain_db=gains, cell_m=1000).save(
        file := tmp_path / "gains"
    )
    choices = GRID | {"rsus": 1, "radio.gain_map": str(file)}
    scenario = build_scenario(choices | {"rsu.replan": True})
    assert scenario.sites[["x", "y", "height_m"]].tolist() == [places[1]]
    with pytest.raises(InputError, match=r"gains at 5\.9 GHz, but radio\.carrier_ghz is 28"):
        build_scenario(choices | {"radio.carrier_ghz": 28.0})
    for listed, cause in (("10,10", "none of the run's RSUs"), ("260,260", "a height of 9 m")):
        (tmp_path / "sites.csv").write_text(f"x,y\n{listed}")
        with pytest.raises(InputError, match=cause):
            build_scenario(choices | {"rsu.sites": str(tmp_path / "sites.csv")})


def test_what_is_cached_follows_the_gains():
    def covered(gain_db):
        function = {"pathloss": lambda site, points: np.full(len(points), gain_db)}
        scenario = build_scenario(GRID | {"rsus": 2, "plugins.pathloss": "f"}, function)
        streets = street_coverage(
            scenario.map, scenario.sites, scenario.settings, scenario.gain_map
        )
        return len(map_tables(scenario)["coverage"]) > 0, len(streets.stretches) > 0

    assert (covered(-60), covered(-200)) == ((True, True), (False, False))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"gain_db": [[[70.0]]]}, "with a minus sign"),
        ({"gain_db": [[-70.0]]}, "must have the shape"),
        ({"sites": [(0, 0)]}, "x, y and height"),
        ({"corners": [(np.nan, 0)]}, "must be finite"),
        ({"cell_m": 0}, "cell_m must be"),
        ({"state": np.full((1, 2, 2), 7)}, "a state is 0, 1, 2 or 255"),
    ],
)
def test_a_wrong_gain_map_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        four_cells(**changes)


def test_a_file_keeps_everything_and_a_foreign_one_is_refused(tmp_path):
    file = tmp_path / "gains"
    (written := four_cells(state=[[[0, 1], [2, 255]]])).save(file)
    assert GainMap.load(file).digest == written.digest != four_cells().digest
    assert GainMap.load(STORED).digest == four_cells().digest
    later = safetensors.numpy.save({}, {"vectwin gain map": json.dumps({"format": 2})})
    damaged = (file.read_bytes()[:-9], b"x,y,gain", safetensors.numpy.save({"a": np.zeros(1)}))
    for content in (later, *damaged):
        file.write_bytes(content)
        with pytest.raises(InputError, match="version 2" if content is later else "not a vectwin"):
            GainMap.load(file)
