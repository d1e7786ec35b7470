import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import sumolib

from vectwin.sumo_scenarios.maps import map
from vectwin.sumo_scenarios.maps.catalog import BUNDLED, open_map
from vectwin.sumo_scenarios.maps.sizes import parse_grid
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.twin.runtime.errors import InputError

TOWN = Path(__file__).parent / "samples" / "town.osm"


@pytest.mark.parametrize("name", BUNDLED)
def test_the_default_fleet_crosses_each_bundled_map_without_a_jam(name, tmp_path):
    found = open_map(name)
    roads, fleet = found.roads, found.info.vehicles
    edges = np.array(roads.ids)[roads.core & (roads.length_m > 20)]
    ends = np.random.default_rng(0).choice(edges, (3 * fleet, 2))
    trips = (f'<trip id="{i}" depart="0" from="{a}" to="{b}"/>' for i, (a, b) in enumerate(ends))
    (tmp_path / "trips.xml").write_text(f"<routes>{''.join(trips)}</routes>")
    options = f"-r trips.xml --max-num-vehicles {fleet} --end 3600 --statistic-output totals.xml"
    arguments = found.sumo_arguments(tmp_path, demand=False, gui=True)
    run_program("sumo", [*arguments, *options.split()], tmp_path)
    totals = ElementTree.parse(tmp_path / "totals.xml")
    assert totals.find("vehicles").get("inserted") == str(3 * fleet)
    assert totals.find("vehicles").get("running") == "0"
    assert totals.find("teleports").get("total") == "0"


def test_helsinki_is_where_it_should_be():
    helsinki = open_map("helsinki")
    cathedral = helsinki.from_lonlat(np.array([[24.9522, 60.1704]]))
    assert helsinki.to_lonlat(cathedral)[0] == pytest.approx([24.9522, 60.1704], abs=1e-8)
    corners = helsinki.walls[:, :2]
    assert np.linalg.norm(corners - cathedral, axis=1).min() < 30
    assert "OpenStreetMap" in helsinki.info.attribution


def test_the_grid_grows_with_the_fleet_unless_its_size_is_set():
    assert [parse_grid("grid", fleet).name for fleet in (None, 0, 200, 5000)] == [
        "grid:6x6",
        "grid:2x2",
        "grid:12x12",
        "grid:60x60",
    ]
    small = open_map("grid", vehicles=12)
    assert (small.info.name, len(small.buildings)) == ("grid:3x3", 9)
    assert open_map(small.info.name, vehicles=5000).digest == small.digest


def test_the_road_is_straight_slow_and_off_the_globe():
    road = open_map("road:500")
    assert road.info.size_m[0] == 500
    assert set(road.roads.limit_mps) == {10}
    assert (road.info.terrain, road.walls.shape) == ("highway", (0, 4))
    with pytest.raises(InputError, match="no longitude and latitude"):
        road.to_lonlat(np.zeros((1, 2)))


@pytest.mark.parametrize(
    ("name", "vehicles", "cause"),
    [
        ("helsinky", None, "did you mean 'helsinki'"),
        ("", None, "unknown map"),
        ("grid:8", None, "as in grid:8x6"),
        ("grid:999x2", None, "2 to 120 blocks"),
        ("grid", 10**6, "20,000 vehicles"),
        ("road:-5", None, "200 to 50000 metres"),
        ("lost.osm", None, "does not exist"),
        (str(TOWN.parent), None, "has no map.json"),
    ],
)
def test_a_wrong_name_is_refused_by_its_cause(name, vehicles, cause):
    with pytest.raises(InputError, match=cause):
        open_map(name, vehicles)


def test_a_map_runs_from_any_folder_under_the_same_digest(tmp_path):
    original = open_map("grid:2x2")
    moved = open_map(str(shutil.copytree(original.folder, tmp_path / "a, b: 地図")))
    assert moved.digest == original.digest
    arguments = moved.sumo_arguments(tmp_path, demand=False, gui=True)
    assert "Loading done" in run_program("sumo", [*arguments, "--end", "1", "-v"], tmp_path)


def test_a_newer_or_incomplete_folder_is_refused(tmp_path):
    folder = shutil.copytree(open_map("grid:2x2").folder, tmp_path / "map")
    (folder / "network.net.xml").unlink()
    with pytest.raises(InputError, match=r"lost its network\.net\.xml"):
        open_map(str(folder))
    (folder / "map.json").write_text('{"format": 2, "shape": "of things to come"}')
    with pytest.raises(InputError, match="format version 2"):
        open_map(str(folder))


def test_processes_that_race_import_a_file_once_and_the_rest_stay_light(tmp_path):
    script = (
        "import sys; from vectwin.sumo_scenarios.maps.catalog import open_map;"
        "print(open_map(sys.argv[1]).folder, {'osmium', 'pyproj', 'matplotlib'} & {*sys.modules})"
    )
    environment = {**os.environ, "VECTWIN_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", script, TOWN]
    racers = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    answers = [racer.communicate()[0].split(maxsplit=1) for racer in racers]
    assert len({folder for folder, _ in answers}) == 1
    assert [heavy.strip() for _, heavy in answers].count(b"set()") == 2


def test_an_opened_map_is_kept_until_one_of_its_files_changes(tmp_path, monkeypatch):
    folder = shutil.copytree(open_map("grid:2x2").folder, tmp_path / "map")
    net, later = folder / "network.net.xml", time.time() + 60
    monkeypatch.setattr(map, "time", SimpleNamespace(time=lambda: later))  # all is long settled
    first = open_map(str(folder))
    assert open_map(str(folder)) is first
    assert first.roads.limit_mps.max() == 13.89

    before = net.stat()
    while net.stat().st_ctime_ns == before.st_ctime_ns:
        net.write_text(net.read_text().replace("13.89", "11.11"))
    os.utime(net, ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` does
    assert open_map(str(folder)).roads.limit_mps.max() == 11.11


def test_cached_roads_are_those_of_the_network():
    city = open_map("kotka")
    edges = sumolib.net.readNet(str(city.net)).getEdges()
    assert city.roads.ids == [edge.getID() for edge in edges]
    assert [list(line.coords) for line in city.roads.lines] == [e.getShape() for e in edges]
