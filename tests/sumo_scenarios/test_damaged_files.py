"""Whatever is wrong with a file, its reader gives a usable result or an InputError."""

import json
import re
import shutil
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vectwin.bridge.recording.replay import FloatingCarTrace, RunTrace
from vectwin.controllers.checkpoints import SHIPPED, from_bytes, read_weights
from vectwin.sumo_scenarios.importers.files import import_file, new_map
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import read_map
from vectwin.sumo_scenarios.rsus.sites import read_sites
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.traffic.demand import Fleet
from vectwin.tools.runs.config_files import read_config
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Rsu, Traffic

HERE = Path(__file__).parent
MAP, RUN = HERE / "stored" / "map-1-scenario", HERE.parent / "bridge" / "stored" / "run-1"
CSV = b"name,lon,lat,radius_m\nStation,24.9442,60.1704,250\nPark,24.9495,60.1678,\n"
POINT = {"geometry": {"type": "Point", "coordinates": [24.9442, 60.1704]}}
GEOJSON = json.dumps({"features": [POINT | {"properties": {"name": "A", "cpu": 8}}]}).encode()

ODD = ["", "0", "-1", "0.5", "1e-300", "1e12", "1e300", "9" * 30, "nan", "inf", "null", "true"]
ODD += ["x", "[]", "{}", "1,2", "../up", "\0", "é", '"', "<", "\n"]
# Each edit is a place and what to put there.
EDITS = st.lists(
    st.tuples(st.integers(0, 10**6), st.sampled_from(ODD) | st.binary(max_size=2) | st.none()),
    min_size=1,
    max_size=2,
)


def damaged(content, edits):
    """Text replaces a word or a number, bytes replace one byte, and None cuts the rest off."""
    for place, new in edits:
        words = list(re.finditer(rb"[\w.-]+", content))
        if isinstance(new, str) and words:
            word = words[place % len(words)]
            content = content[: word.start()] + new.encode() + content[word.end() :]
        elif content:
            at = place % len(content)
            content = content[:at] + (new + content[at + 1 :] if isinstance(new, bytes) else b"")
    return content


def may_refuse(edits):
    """Each test also has an example without edits, which must be read."""
    return suppress(InputError) if edits else nullcontext()


def assert_finite(rows, *fields):
    assert all(np.isfinite(rows[field]).all() for field in fields or rows.dtype.names)


def assert_drivable(city):
    assert np.isfinite(city.walls).all()
    assert (city.roads.travel_s > 0).all()
    assert np.isfinite(city.roads.sample(50.0)[0]).all()
    assert len(Fleet(city.roads, Traffic(), 1, seed=1).tour("any").edges) > 1


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return lambda: tmp_path_factory.mktemp("damaged")


@settings(max_examples=300)
@example(("sites.csv", CSV), [])
@example(("sites.geojson", GEOJSON), [])
@given(st.sampled_from([("sites.csv", CSV), ("sites.geojson", GEOJSON)]), EDITS)
def test_site_files(fresh, file, edits):
    path = fresh() / file[0]
    path.write_bytes(damaged(file[1], edits))
    with may_refuse(edits):
        sites, names, *_ = read_sites(path, open_map("helsinki"), Rsu())
        assert_finite(sites)
        assert len(sites) == len(names) > 0


@settings(max_examples=200)
@example("map.json", [])
@given(st.sampled_from(["map.json", "network.net.xml", "buildings.poly.xml"]), EDITS)
def test_map_folders(fresh, name, edits):
    folder = shutil.copytree(MAP, fresh() / "map")
    (folder / name).write_bytes(damaged((MAP / name).read_bytes(), edits))
    with may_refuse(edits):
        assert_drivable(open_map(str(folder)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (r'length="[\d.]+"', 'length="1e12"', "km of road and the limit is 20,000 km"),
        (r'speed="[\d.]+"', 'speed="0"', "impossible shape, length or speed"),
        (r'shape="[\d.]+,', 'shape="nan,', "impossible shape, length or speed"),
        (r'shape="1[\d.]+,', 'shape="9e5,', "limit is 50 km a side"),
        (r'<connection from="', '<connection from="lost', "not a sound SUMO network"),
    ],
)
def test_an_impossible_network_is_refused_by_its_cause(tmp_path, old, new, cause):
    net = shutil.copytree(MAP, tmp_path / "map") / "network.net.xml"
    net.write_text(re.sub(old, new, net.read_text()))
    with pytest.raises(InputError, match=cause):
        assert_drivable(open_map(str(net.parent)))


def imported(source, target):
    with new_map(target) as (folder, work):
        import_file(source, folder, work)
    return read_map(target)


@settings(max_examples=25)
@example([])
@given(EDITS)
def test_openstreetmap_files(fresh, edits):
    path = fresh() / "town.osm"
    path.write_bytes(damaged((HERE / "samples" / "town.osm").read_bytes(), edits))
    with may_refuse(edits):
        assert_drivable(imported(path, path.with_name("map")))


@settings(max_examples=25)
@example("grid.net.xml", [])
@given(st.sampled_from(["crossing.sumocfg", "extras.add.xml", "grid.net.xml"]), EDITS)
def test_scenarios(fresh, name, edits):
    folder = shutil.copytree(HERE / "samples" / "crossing", fresh() / "crossing")
    shutil.copy(MAP / "network.net.xml", folder / "grid.net.xml")
    (folder / name).write_bytes(damaged((folder / name).read_bytes(), edits))
    with may_refuse(edits):
        assert_drivable(imported(folder / "crossing.sumocfg", folder / "map"))


@settings(max_examples=200)
@example([])
@given(EDITS)
def test_floating_car_data(fresh, helsinki, edits):
    def step(time):
        places = enumerate(helsinki.map.roads.middles[:6])
        cars = (f'<vehicle id="{i}" x="{x:.1f}" y="{y:.1f}" speed="5"/>' for i, (x, y) in places)
        return f'<timestep time="{time}">{"".join(cars)}</timestep>'

    path = fresh() / "fcd.xml"
    path.write_bytes(damaged(f"<fcd-export>{step(0)}{step(30)}</fcd-export>".encode(), edits))
    with may_refuse(edits):
        for sample in FloatingCarTrace(path, helsinki).samples():
            assert_finite(sample.seats, "x", "y", "speed_mps")
            assert (sample.seats["speed_mps"] >= 0).all()


@pytest.fixture(scope="module")
def scenario():
    return build_scenario(read_config(RUN / "config.toml"))


@settings(max_examples=100)
@example("tracks", "spare", 0)
@example("tracks", "seat", 2**31 - 1)
@given(
    st.sampled_from(["tracks", "slots"]),
    st.sampled_from(["slot", "seat", "vehicle", "x", "speed_mps", "height_m", "teleports"]),
    st.sampled_from([None, -1, 0, 2**31 - 1, 1e300, float("nan"), "x", "dropped", "cut"]),
)
def test_recorded_tracks(fresh, scenario, table, column, value):
    folder = shutil.copytree(RUN, fresh() / "run")
    part = folder / table / "000000.parquet"
    rows = pl.read_parquet(part).with_columns(pl.lit(value).alias(column))
    (rows.drop(column) if value == "dropped" else rows).write_parquet(part)
    if value == "cut":
        part.write_bytes(part.read_bytes()[:-20])
    with may_refuse(column != "spare"):
        for sample in RunTrace(folder, scenario).samples():
            assert_finite(sample.seats, "x", "y", "speed_mps", "height_m")


@settings(max_examples=200)
@example([])
@given(EDITS)
def test_checkpoints(fresh, edits):
    path = fresh() / "weights.safetensors"
    path.write_bytes(damaged((SHIPPED / "marddpg-paper.safetensors").read_bytes(), edits))
    for read in (lambda: read_weights(path), lambda: from_bytes(path.read_bytes(), path)):
        with may_refuse(edits):
            assert np.isfinite(read().array("embed.weight", None, None)).all()


def test_a_checkpoint_with_a_number_type_that_numpy_lacks_is_refused(tmp_path):
    about = safetensors.numpy.load_file(SHIPPED / "fl-mad3qn.safetensors")["about"]
    content = safetensors.numpy.save({"about": about, "networks": np.zeros(4, np.float16)})
    (tmp_path / "odd").write_bytes(
        content.replace(b'"networks":{"dtype":"F16"', b'"network":{"dtype":"BF16"')
    )
    with pytest.raises(InputError, match="not a vectwin checkpoint"):
        read_weights(tmp_path / "odd")
