import json
import math
from typing import get_args

import numpy as np
import pytest
import shapely
from matplotlib.image import imread
from typer.testing import CliRunner

from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.street_sinr import uplink_signal
from vectwin.tools.cli.main import app
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import PathLoss


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def show(*arguments):
    command = ["map", "show", "--dpi", "40", *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def macro_dbm(ground_m):
    """TR 36.885 at 2 GHz, from 0.2 W with 6 dB of antenna gain, to a mast of 25 m."""
    return 23.0103 + 6 - 128.1 - 37.6 * math.log10(math.hypot(ground_m, 25 - 1.6) / 1000)


@pytest.mark.parametrize(
    ("radio", "noise_dbm", "interferes"),
    [({}, -85, True), ({"reuse": 2}, -88.0103, False), ({"interference": False}, -85, False)],
)
def test_the_sinr_is_the_link_budget_worked_by_hand(tmp_path, radio, noise_dbm, interferes):
    (tmp_path / "sites.csv").write_text("x,y\n200,0\n700,0\n")
    radio = {"pathloss": "macro", "carrier_ghz": 2.0} | radio
    choices = {f"radio.{key}": value for key, value in radio.items()}
    scenario = build_scenario({"map": "road", "rsu.sites": "sites.csv"} | choices)
    signal = uplink_signal(scenario, np.array([[100.0, 0], [460, 0], [800, 0], [1100, 0]]))

    def sinr_db(own_m, others_m):
        others_mw = np.mean([10 ** (macro_dbm(m) / 10) for m in others_m]) * interferes
        return macro_dbm(own_m) - 10 * math.log10(10 ** (noise_dbm / 10) + others_mw)

    expected = [sinr_db(100, [260, 600]), sinr_db(240, [600]), sinr_db(100, [600]), np.nan]
    assert signal.rsu.tolist() == [0, 1, 1, -1]
    assert signal.sinr_db == pytest.approx(expected, abs=0.01, nan_ok=True)


@pytest.mark.parametrize("pathloss", get_args(PathLoss))
def test_every_path_loss_model_colours_the_streets(pathloss):
    facts = json.loads(
        show("grid:2x2", "--rsus", "1", "--set", f"radio.pathloss={pathloss}", "--json")
    )
    assert 0 < facts["coverage"] <= 1
    picture = imread(facts["picture"])[..., :3]
    above_the_bar = picture[: len(picture) * 3 // 4]
    assert np.mean(np.ptp(above_the_bar, axis=2) > 0.2) > 0.01


@pytest.mark.parametrize("name", ["helsinki", "grid:2x2"])
def test_the_geojson_holds_the_map_and_loads_back_as_sites(tmp_path, name):
    show(name, "--rsus", "3", "--set", "rsu.cpu_ghz=12.5", "--geojson", "map.geojson")
    shown = build_scenario({"map": name, "rsus": 3, "rsu.cpu_ghz": 12.5})
    features = json.loads((tmp_path / "map.geojson").read_text())["features"]
    kinds = [feature["properties"]["kind"] for feature in features]
    assert kinds.count("road") == len(shown.map.roads.ids)
    assert kinds.count("building") == len(shown.map.buildings) > 0
    everything = shapely.from_geojson((tmp_path / "map.geojson").read_text())
    assert shapely.box(24.9, 60.1, 25.0, 60.2).contains(everything.envelope) == (name == "helsinki")

    loaded = build_scenario({"map": name, "rsu.sites": "map.geojson"})
    assert loaded.names == shown.names
    assert np.allclose(loaded.sites.tolist(), shown.sites.tolist(), rtol=0, atol=0.001)


def test_names_stay_text(tmp_path):
    name = r"[red]$\x$ 東"  # as mathtext it would raise, and as markup lose its start
    (tmp_path / "sites.csv").write_text(f"name,x,y\n{name},500,0\n")
    (tmp_path / "run.toml").write_text('map = "road"\nrsu.sites = "sites.csv"\n')
    assert name in show("--config", "run.toml", "--out", "road.svg")


def test_a_map_without_rsus_is_drawn(tmp_path):
    assert "coverage: 0.0%" in show(
        "road", "--rsus", "0", "--out", "road.PDF", "--geojson", "g.json"
    )
    assert (tmp_path / "road.PDF").read_bytes().startswith(b"%PDF")


def test_files_are_replaced_only_when_asked(tmp_path):
    (mine := tmp_path / "road-2000.png").write_text("mine")
    assert "Wrote road-2000-2.png" in show("road")
    for flag in ("--out", "--geojson"):
        with pytest.raises(InputError, match="already exists"):
            show("road", flag, mine.name)
    assert mine.read_text() == "mine"
    show("road", "--out", mine.name, "--force")
    assert mine.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "map.doc"], "must end in .png, .pdf, .svg"),
        (["--out", "a.png", "--geojson", "a.png"], "name the same file"),
        (["--geojson", ".", "--force"], "is a folder"),
        (["helsinky"], "did you mean 'helsinki'"),
    ],
)
def test_bad_arguments_leave_nothing_behind(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        show(*arguments)
    assert not list(tmp_path.iterdir())
