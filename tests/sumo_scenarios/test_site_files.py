import json

import numpy as np
import polars as pl
import pytest
import sumolib

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.rsus.sites import read_sites
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.maps.geojson import to_geojson
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked_in, read_toml
from vectwin.twin.settings.schema import Rsu

HELSINKI = open_map("helsinki")
CLEAN = """name,lon,lat,cpu_ghz,radius_m,height_m
Töölö,24.9442,60.1704,12.5,250,6.5
Harbour,24.9495,60.1678,,,
"""


def point(coordinates, **properties):
    geometry = {"type": "Point", "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


FIRST = point([24.9442, 60.1704], name="Töölö", cpu_ghz=12.5, radius_m=250, height_m=6.5)
SECOND = point([24.9495, 60.1678, 12.0], name="Harbour", cpu_ghz=None)
STREET = {"geometry": {"type": "LineString", "coordinates": [[24.94, 60.17], [24.95, 60.17]]}}


@pytest.fixture
def read(tmp_path):
    def read(content, city=HELSINKI):
        path = tmp_path / "my sites.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sites(path, city, Rsu())

    return read


def test_sites_stand_where_sumo_projects_them_with_their_own_equipment(read):
    sites, names, *_ = read(CLEAN)
    net = sumolib.net.readNet(str(HELSINKI.net))
    expected = [net.convertLonLat2XY(24.9442, 60.1704), net.convertLonLat2XY(24.9495, 60.1678)]
    assert np.allclose(sites[["x", "y"]].tolist(), expected, rtol=0, atol=0.001)
    equipment = sites[["cpu_hz", "radius_m", "height_m"]].tolist()
    assert equipment == [(12.5e9, 250, 6.5), (40e9, 300, 5)]
    assert names == ["Töölö", "Harbour"]


SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and empty rows": "Our sites, May\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "total row": CLEAN + "Total,49.8937,120.3382,12.5,250,6.5\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units row": CLEAN.replace("\n", "\n,°,deg,[GHz],m,(m)\n", 1),
    "accents as separate marks": CLEAN.replace("ö", "o\u0308"),
    "spaces": CLEAN.replace(",", " , "),
    "degrees called X and Y": CLEAN.replace("lon,lat", "X,Y"),
    "aliases, order and more columns": (
        "ID,Latitude,LNG,Owner,Range (m),Antenna height [m],CPU (GHz),Site name\n"
        '7,"60,1704","24,9442",city,250 m,"6,5","12,5",Töölö\n'
        "8,60.1678,24.9495,port,N/A,-,,Harbour\n"
    ),
    "GeoJSON": collection(FIRST, SECOND),
    "GeoJSON among roads": collection(STREET, FIRST, SECOND),
    "GeoJSON with text for numbers": collection(
        point([24.9442, 60.1704], Name="Töölö", CPU="12,5", Radius="250", Height="6.5"), SECOND
    ),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_files_as_people_save_them_read_like_the_clean_one(read, content):
    (sites, names, *_), (clean_sites, clean_names, *_) = read(content), read(CLEAN)
    assert (sites.tolist(), names) == (clean_sites.tolist(), clean_names)


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n509.5,1129.91\n",
        'x,y\n509.5,"1,129.91"\n',
        "x;y\n509,5;1.129,91\n",
        "x;y\n509,500;1 129,91\n",
        collection(point([509.5, 1129.91])),
        collection(  # the map's offset, added by hand
            point([385424.12 + 509.5, 6671459.42 + 1129.91]),
            crs={"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32635"}},
        ),
    ],
)
def test_metres(read, content):
    assert read(content)[0][["x", "y"]].tolist() == [(509.5, 1129.91)]


CITY_WIDE = {
    "CSV": CLEAN + "Kotka,26.94,60.47,fast,1,0\n" * 2500 + "Planned,,\n",
    "GeoJSON": collection(
        *[point([26.94, 60.47], cpu_ghz="fast", radius_km=3)] * 2500,
        *(FIRST, {"geometry": None}, SECOND),
    ),
}


@pytest.mark.parametrize("content", CITY_WIDE.values(), ids=CITY_WIDE)
def test_a_city_wide_list_gives_those_that_reach_the_map_and_counts_the_rest(read, content):
    listed, clean = read(content), read(CLEAN)
    assert (listed.sites.tolist(), listed.names) == (clean.sites.tolist(), clean.names)
    assert (listed.left_out, clean.left_out) == (2501, 0)


def test_a_site_reaches_the_map_by_its_own_range(read):
    listed = read("x,y,radius\n2400,0,500\n2400,0,\n2200,0,\n2200,0,100\n", open_map("road"))
    assert listed.sites[["x", "radius_m"]].tolist() == [(2400, 500), (2200, 300)]


def test_a_name_never_refuses_a_file(read):
    assert read(f"x,y,name\n500,500,{'n' * 81}\n600,600,\x1bQuay\n").names == ["n" * 80, "Quay"]


def test_the_users_columns_reach_the_runs_table_and_the_geojson(tmp_path):
    path = tmp_path / "poles.csv"
    path.write_text("pole_id,x,y,kind\n007,500,0,lamp\n008,9000,0,lamp\n009,900,0,\n")
    quick = {"sumo": "libsumo", "in_process": True, "duration": 2.0, "traffic.warm_up_s": 5.0}
    choices = quick | {"map": "road", "offload": "greedy", "dispatch": "none"}
    scenario = build_scenario(choices | {"rsu.sites": str(path)})
    columns = {"pole_id": ["007", "009"], "kind_listed": ["lamp", None]}
    summary = run_scenario(scenario, tmp_path)
    assert "2 of the 3 sites in poles.csv reach the map; 1 left out" in summary["warnings"]
    table = pl.read_parquet(tmp_path / "sites.parquet")
    assert table.select(*columns).to_dict(as_series=False) == columns
    path.write_bytes(to_geojson(scenario))
    assert read_sites(path, scenario.map, Rsu()).columns == columns


REFUSED = [
    ("", "is empty"),
    ("lon,lat\n", "lists no sites"),
    (collection(STREET), "lists no sites"),
    ("24.9442,60.1704\n", "header with the columns lon and lat, or x and y"),
    (CLEAN.encode("cp1252"), "line 2: not UTF-8"),
    (CLEAN.replace("lon,lat", "lat,lon"), "line 2: site 'Töölö' has longitude and latitude swap"),
    ("x,y\n60.1704,24.9442\n", "line 2: the site has longitude and latitude swapped"),
    (collection(FIRST, point([60.1678, 24.9495])), "feature 2: the site has longitude and lat"),
    ("name,lon,lat\nKotka,26.94,60.47\n", "line 2: site 'Kotka' at .* is outside map 'helsinki'"),
    ("lon,lat\n24.94,600\n", "line 2: .* is outside map"),
    (collection(point([13.4, 52.5])), "feature 1: .* is outside map"),
    (
        "x,y\n\n5000,500\n-900,0\n",
        "line 3: .* which spans x -1 to 1040 .* and so are all the others",
    ),
    ("lon,lat\n24,9442,60,1704\n", "line 2: 4 values under 2 headings"),
    ("x,y\n500,\n", "line 2: y is missing"),
    ("x,y\n500,north\n", "line 2: y must be a decimal number, not 'north'"),
    ("x,y\n500,1e999\n", "line 2: y must be a decimal number"),
    ('x,y\n500,"1,200"\n', "line 2: .* may mark decimals or thousands; write 1200 or 1,2000"),
    ("x;y\n500,5;1.200\n", "line 2: .* may mark decimals or thousands"),
    ("x,y,radius\n500,500,5\n", "line 2: radius_m must be a number from 10 to 5000"),
    ("x,y,radius (km)\n500,500,0.3\n", r"line 1: 'radius \(km\)' is not understood"),
    ("x,y,hieght\n500,500,8\n", "line 1: 'hieght' is not understood; call it height_m"),
    ("x,y,radius,range\n500,500,80,90\n", "line 1: both 'radius' and 'range' give radius_m"),
    ('x,y,name\n500,500,"Quay\n600,600,Pier\n', "line 2: .*quote"),
    ("x,y\n" + "500,500\n" * 2001, "more than the 2,000 sites"),
    ('{"type": "FeatureCollection",\n"features": [', "line 2: not JSON"),
    ('{"sites": []}', "not GeoJSON"),
    (collection(FIRST, {"type": "Feature"}), "feature 2 has no geometry"),
    (collection(point([24.94])), "feature 1: a point needs two coordinates"),
    (collection(FIRST, crs={"properties": {"name": "mine"}}), "unknown coordinate system"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[row[1] for row in REFUSED])
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"my sites.txt.*{message}"):
        read(content)


@pytest.mark.parametrize("content", [CLEAN, collection(FIRST, SECOND)])
def test_degrees_are_refused_on_a_map_that_has_none(read, content):
    with pytest.raises(InputError, match="has none; give x and y"):
        read(content, open_map("road"))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"rsus": 5}, "rsus is 5, but .* gives 2 RSUs"),
        ({"rsu.coverage": 0.5}, "set only one"),
        ({"rsu.sites": "absent.csv"}, "cannot read absent.csv"),
    ],
)
def test_settings_that_contradict_the_file_are_refused(tmp_path, choices, message):
    (tmp_path / "sites.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=message):
        build_scenario({"rsu.sites": str(tmp_path / "sites.csv")} | choices)


def test_the_resolved_config_runs_again_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "sites.csv").write_text(CLEAN + ",24.9407,60.1683\n")
    (folder := tmp_path / "run").mkdir()
    monkeypatch.chdir(tmp_path)
    quick = {"sumo": "libsumo", "in_process": True, "duration": 5.0, "traffic.warm_up_s": 5.0}
    scenario = build_scenario(
        quick | {"rsu.sites": "sites.csv", "offload": "greedy", "dispatch": "none"}
    )
    assert scenario.names == ["Töölö", "Harbour", "RSU 2"]
    first = run_scenario(scenario, folder)
    assert first["tasks"]["offloaded"] > 0

    monkeypatch.chdir(folder)
    config = folder / "config.toml"
    again = run_scenario(build_scenario(checked_in(config, read_toml(config))))
    assert again["fingerprint"] == first["fingerprint"]
