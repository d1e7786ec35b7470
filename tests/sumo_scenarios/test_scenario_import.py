import gzip
import re
import shutil
from pathlib import Path

import pytest

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.twin.runtime.errors import InputError

SAMPLE = Path(__file__).parent / "samples" / "crossing"


@pytest.fixture
def config(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLE, tmp_path / "crossing")
    shutil.copy(open_map("grid:2x2").net, folder / "grid.net.xml")
    monkeypatch.setenv("VECTWIN_CACHE", str(tmp_path / "cache"))
    return folder / "crossing.sumocfg"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def simulate(found, folder, *more, demand=True):
    folder.mkdir()
    return run_program(
        "sumo", [*found.sumo_arguments(folder, demand=demand, gui=True), *more], folder
    )


@pytest.mark.parametrize("encoding", ["GBK", "Shift_JIS", "Big5", "EUC-KR"])
def test_a_file_is_read_in_the_encoding_that_it_declares(config, encoding):
    routes = '<routes><trip id="東京" depart="3600" from="0x0-150x0" to="0x0-150x0"/></routes>'
    declared = f'<?xml version="1.0" encoding="{encoding}"?>{routes}'
    config.with_name("cars.rou.xml").write_bytes(declared.encode(encoding))
    assert 'id="東京"' in (open_map(str(config)).folder / "route-1.xml").read_text(encoding="utf-8")


def test_trips_are_those_of_plain_sumo(config, tmp_path):
    options = ["--seed", "5", "--tripinfo-output", "trips.xml"]
    simulate(open_map(str(config)), tmp_path / "run", *options)
    run_program("sumo", ["-c", config.name, *options], config.parent)

    def trips(folder):
        return re.findall("<tripinfo (.*) devices", (folder / "trips.xml").read_text())

    assert len(trips(config.parent)) > 40
    assert trips(tmp_path / "run") == trips(config.parent)


def test_keeps_times_and_buildings(config):
    found = open_map(str(config))
    scenario = found.info.scenario
    assert (scenario.begin_s, scenario.end_s, scenario.step_s) == (3600, 3900, 0.5)
    assert scenario.has_demand
    assert [building.area for building in found.buildings] == [1200]


def test_neither_importing_nor_running_writes_an_output(config, tmp_path):
    edit(config.parent / "extras.add.xml", "loop.xml", str(tmp_path / "loop.xml"))
    found = open_map(str(config))
    before = set(tmp_path.rglob("*"))
    simulate(found, tmp_path / "run")
    assert {path.name for path in set(tmp_path.rglob("*")) - before} == {
        "run",
        "map",
        "map.sumocfg",
    }
    assert not (tmp_path / "loop.xml").exists()
    assert {path.name for path in config.parent.iterdir()} == {
        "grid.net.xml",
        *(path.name for path in SAMPLE.iterdir()),
    }


def test_without_demand_only_the_signals_load(config, tmp_path):
    state = ["--end", "10", "--save-state.times", "5", "--save-state.files", "state.xml"]
    simulate(open_map(str(config)), tmp_path / "run", *state, demand=False)
    saved = (tmp_path / "run" / "state.xml").read_text()
    assert 'programID="rush"' in saved
    assert "<flowState" not in saved


def test_the_cache_follows_every_file_that_the_scenario_reads(config):
    first = open_map(str(config))
    assert open_map(str(config)).folder == first.folder
    edit(config.parent / "signal.add.xml", 'maxDur="40"', 'maxDur="45"')
    assert open_map(str(config)).digest != first.digest


def test_a_packed_network_alone_has_no_scenario(config):
    packed = config.parent / "grid.net.xml.gz"
    packed.write_bytes(gzip.compress((config.parent / "grid.net.xml").read_bytes()))
    found = open_map(str(packed))
    assert (found.info.name, found.info.scenario, found.walls.shape) == ("grid", None, (0, 4))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (
            "crossing.sumocfg",
            "cars.rou.xml",
            "lost.rou.xml",
            "'lost.rou.xml', which does not exist",
        ),
        ("crossing.sumocfg", '<n value="grid.net.xml"/>', "", "names no net-file"),
        ("crossing.sumocfg", "1:00:00", "dawn", "begin is 'dawn'"),
        ("cars.rou.xml", "</routes>", "", "cars.rou.xml is truncated"),
        ("cars.rou.xml", "0x150-150x150", "nowhere", "does not load.*nowhere"),
        ("extras.add.xml", "signal.add.xml", "extras.add.xml", "or by itself"),
    ],
)
def test_a_faulty_scenario_is_refused_by_its_cause(config, name, old, new, cause):
    edit(config.parent / name, old, new)
    with pytest.raises(InputError, match=cause):
        open_map(str(config))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("additional-1.xml", 'file="NUL"', 'file="counts.xml"'),
        ("buildings.poly.xml", "<poly ", '<include href="more.xml"/><poly '),
        ("network.net.xml", "</tlLogic>", '<param key="file" value="counts.xml"/></tlLogic>'),
        ("map.json", '"default.speeddev"', '"fcd-output"'),
        ("map.json", '"route-files"', '"fcd-output"'),
        ("map.json", '"route-1.xml"', '"../route-1.xml"'),
    ],
)
def test_a_map_folder_that_asks_for_outputs_is_refused(config, tmp_path, name, old, new):
    folder = shutil.copytree(open_map(str(config)).folder, tmp_path / "theirs")
    assert open_map(str(folder)).info.name == "crossing"
    edit(folder / name, old, new)
    with pytest.raises(InputError, match=r"no map may|is damaged"):
        open_map(str(folder))
