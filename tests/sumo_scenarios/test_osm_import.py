import bz2
import gzip
import math
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import osmium
import pytest
import shapely
import sumolib

from vectwin.sumo_scenarios.importers.box import parse_box
from vectwin.sumo_scenarios.importers.files import import_file, new_map
from vectwin.sumo_scenarios.importers.osm import conversion as osm
from vectwin.sumo_scenarios.importers.osm import reader as osm_reader
from vectwin.sumo_scenarios.importers.osm.buildings import blocks_radio
from vectwin.sumo_scenarios.importers.osm.driving_side import keeps_left
from vectwin.sumo_scenarios.maps.map import read_map
from vectwin.twin.runtime.errors import InputError

TOWN = Path(__file__).parent / "samples" / "town.osm"
TEXT = TOWN.read_text()
NO_BOUNDS = re.sub("<bounds.*", "", TEXT)
BLOCK_M2 = 111.3 * 110.6  # a thousandth of a degree each way, on the equator


def imported(folder, data, **options):
    source = folder / "export"
    source.write_bytes(data.encode() if isinstance(data, str) else data)
    with new_map(folder / "map") as (target, work):
        report = import_file(source, target, work, **options)
    return read_map(folder / "map"), report


def ways_of(found):
    return {int(edge.lstrip("-").partition("#")[0]) for edge in found.roads.ids}


def with_objects(*objects):
    return TEXT.replace("</osm>", "\n".join(objects) + "</osm>")


def new_way(number, points, **tags):
    """A way through existing nodes, given by id, and new ones, given as (lon, lat)."""
    ids = [p if isinstance(p, int) else 10 * number + i for i, p in enumerate(points)]
    new = [(i, p) for i, p in zip(ids, points, strict=True) if i != p]
    nodes = "".join(f'<node id="{i}" lon="{lon}" lat="{lat}"/>' for i, (lon, lat) in new)
    contents = [f'<nd ref="{i}"/>' for i in ids] + [f'<tag k="{k}" v="{tags[k]}"/>' for k in tags]
    return f'{nodes}<way id="{number}">{"".join(contents)}</way>'


def as_pbf(folder):
    path = folder / "town.pbf"
    with osmium.SimpleWriter(path, header=osmium.FileProcessor(TOWN).header) as writer:
        osmium.apply(TOWN, writer)
    return path.read_bytes()


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("town"), TEXT)[0]


def test_keeps_only_public_roads_that_cars_can_reach_and_leave(town):
    assert ways_of(town) >= {102, 103, 104, 112, 113, 114}
    assert ways_of(town).isdisjoint({121, 122, 123})
    assert town.roads.core.all()
    assert "555-0100" not in town.net.read_text()


def test_untagged_streets_get_urban_speeds(town):
    assert set(np.round(town.roads.limit_mps * 3.6)) == {30, 50}


LIMITS_KMH = [
    ({"maxspeed:type": "GB:nsl_dual"}, 112.7),
    ({"maxspeed": "national", "source:maxspeed": "GB:nsl_single"}, 96.6),
    ({"maxspeed": "40 mph", "maxspeed:type": "GB:nsl_dual"}, 64.4),
    ({"maxspeed:type": "GB:zone20"}, 32.2),
    ({"zone:maxspeed": "DE:30"}, 30),
    ({"maxspeed": "DE:zone:20"}, 20),
    ({"maxspeed:type": "sign", "zone:traffic": "DE:rural"}, 100),
    ({"maxspeed": "FI:rural"}, 80),
    ({"source:maxspeed": "2019 survey"}, 50),
]


def test_a_limit_that_is_only_implied_holds(tmp_path):
    ends = [(10.0, 0.5032 + 0.0003 * number) for number in range(len(LIMITS_KMH))]
    ways = [
        new_way(401 + i, [4001 + 10 * i if i else 40, end], highway="primary", **tags)
        for i, (end, (tags, _)) in enumerate(zip(ends, LIMITS_KMH, strict=True))
    ]
    roads = imported(tmp_path, re.sub("<bounds.*", "", with_objects(*ways)))[0].roads
    limits_kmh = [3.6 * roads.limit_mps[roads.index[str(401 + i)]] for i in range(len(ways))]
    assert limits_kmh == pytest.approx([limit for _, limit in LIMITS_KMH], abs=0.1)


def test_clips_to_the_declared_bounds(town):
    lon = town.to_lonlat(shapely.get_coordinates(town.roads.lines))[:, 0]
    assert lon.max() == pytest.approx(10.0045, abs=1e-5)


def test_signals_turn_restrictions_and_u_turns(town):
    net = sumolib.net.readNet(str(town.net))
    assert [light.getID() for light in net.getTrafficLights()] == ["21"]
    assert {edge.getID() for edge in net.getEdge("102").getOutgoing()} == {"103#0", "-112"}
    assert town.roads.u_turn.sum() == 1  # where the clipped road ends


def test_buildings_line_up_and_keep_their_courtyards(town):
    areas = sorted(shapely.area(town.buildings) / BLOCK_M2)
    assert areas == pytest.approx([0.6**2 - 0.2**2, 0.6**2], rel=0.01)
    assert town.walls.shape == (12, 4)
    house = max(town.buildings, key=lambda building: building.area)
    net = sumolib.net.readNet(str(town.net))
    assert math.dist(house.centroid.coords[0], net.convertLonLat2XY(10.0005, 0.5005)) < 0.05


@pytest.mark.parametrize(
    "tags",
    [{"building": "bridge"}, {"layer": "-1"}, {"location": "underground"}, {"min_height": "6 m"}],
)
def test_some_buildings_leave_the_street_open(tags):
    assert blocks_radio({"building": "yes"})
    assert not blocks_radio({"building": "yes", **tags})


@pytest.mark.parametrize("form", ["gz", "bz2", "pbf", "unsorted", "utf-16", "gbk", "cp1252"])
def test_every_form_gives_the_same_map(town, tmp_path, form):
    lines = TEXT.splitlines()
    data = {
        "gz": gzip.compress(TEXT.encode()),
        "bz2": bz2.compress(TEXT.encode()),
        "pbf": as_pbf(tmp_path),
        "unsorted": "\n".join([*lines[:4], *lines[-2:3:-1], lines[-1]]),
        "utf-16": TEXT.replace("UTF-8", "UTF-16").encode("utf-16"),
        "gbk": gzip.compress(TEXT.replace("UTF-8", "GBK").replace("555", "电话").encode("gbk")),
        "cp1252": TEXT.replace("UTF-8", "windows-1252").replace("555", "€").encode("cp1252"),
    }[form]
    assert imported(tmp_path, data)[0].digest == town.digest


def test_josm_file_with_new_and_deleted_objects(town, tmp_path):
    edited = re.sub(r'(id|ref)="(\d+)"', r'\1="-\2"', TEXT)
    edited = edited.replace('<way id="-201"', '<way id="-201" action="delete"')
    found, _ = imported(tmp_path, edited)
    assert found.roads.length_m.sum() == pytest.approx(town.roads.length_m.sum(), rel=0.01)
    assert len(found.buildings) == 1


def test_overpass_geometry_inside_the_ways(town, tmp_path):
    root = ElementTree.fromstring(TEXT)
    nodes = {node.get("id"): node for node in root.findall("node")}
    for reference in root.iter("nd"):
        node = nodes[reference.get("ref")]
        reference.attrib |= {"lat": node.get("lat"), "lon": node.get("lon")}
    root[:] = [element for element in root if element.tag != "node"]
    assert imported(tmp_path, ElementTree.tostring(root))[0].roads.ids == town.roads.ids


def test_absent_nodes_are_reported(tmp_path):
    found, report = imported(tmp_path, re.sub('<node id="(60|42)".*', "", TEXT))
    assert len(found.buildings) == 1
    assert [warning.split()[:2] for warning in report.warnings] == [
        ["2", "streets"],
        ["1", "buildings"],
    ]


def test_a_divided_road_survives_being_clipped(tmp_path):
    tags = {"highway": "primary", "oneway": "yes"}
    out = new_way(401, [11, (10.0011, 0.4997), (10.0011, 0.498)], **tags)
    back = new_way(402, [(10.0009, 0.498), (10.0009, 0.4997), 11], **tags)
    found, _ = imported(tmp_path, with_objects(out, back))
    lat = found.to_lonlat(shapely.get_coordinates(found.roads.lines))[:, 1]
    assert lat.min() == pytest.approx(0.4995, abs=5e-5)


def test_a_box_cuts_a_district_out_of_a_file_too_large_to_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(osm_reader, "MAX_PACKED_BYTES", 100)
    data = as_pbf(tmp_path)
    with pytest.raises(InputError, match="cut a district out with --bbox"):
        imported(tmp_path, data)
    found, _ = imported(tmp_path, data, box=parse_box("10.0005,0.5005,10.0025,0.5025"))
    assert found.info.size_m == pytest.approx((222, 221), abs=4)


def test_what_lies_beyond_the_box_raises_no_warning(tmp_path):
    shed = [(10.008, 0.5), (10.02, 0.5), (10.02, 0.501), 4010]
    assert imported(tmp_path, with_objects(new_way(401, shed, building="yes")))[1].warnings == []


@pytest.mark.parametrize(("override", "left"), [(None, True), (False, False)])
def test_driving_side_follows_the_place_unless_told(tmp_path, override, left):
    in_japan = TEXT.replace('lat="0.', 'lat="35.').replace('lon="10.', 'lon="139.')
    found, _ = imported(tmp_path, in_japan.replace('lon="9.', 'lon="138.'), lefthand=override)
    assert found.info.lefthand is left
    eastbound = found.roads.lines[found.roads.index["102"]].centroid
    westbound = found.roads.lines[found.roads.index["-102"]].centroid
    assert (eastbound.y > westbound.y) is left


LEFT = """London -0.13 51.51, Dover 1.31 51.13, Dublin -6.26 53.35, Valletta 14.51 35.9,
    Naha 127.68 26.21, Sapporo 141.35 43.06, Kowloon 114.17 22.32, Karachi 67 24.86,
    Peshawar 71.58 34.01, Dhaka 90.41 23.81, Colombo 79.86 6.93, Bangkok 100.5 13.76,
    Singapore 103.82 1.35, Jakarta 106.85 -6.21, Perth 115.86 -31.95, Auckland 174.76 -36.85,
    Nairobi 36.82 -1.29, Kampala 32.58 0.35, Lusaka 28.32 -15.39, Durban 31.02 -29.86,
    Paramaribo -55.2 5.85, Kingston -76.79 17.97, Bridgetown -59.61 13.1"""
RIGHT = """Calais 1.86 50.95, Cherbourg -1.62 49.64, Busan 129.08 35.18, Taipei 121.57 25.03,
    Shenzhen 114.06 22.54, Kabul 69.17 34.53, Lhasa 91.12 29.65, Yangon 96.2 16.87,
    Vientiane 102.63 17.97, Saigon 106.66 10.76, Davao 125.46 7.19, Noumea 166.46 -22.28,
    Kigali 30.06 -1.94, Lubumbashi 27.48 -11.69, Antananarivo 47.51 -18.88, Cayenne -52.33 4.92,
    Havana -82.37 23.11, Miami -80.19 25.76, Fort-de-France -61.06 14.62"""


@pytest.mark.parametrize(("cities", "left"), [(LEFT, True), (RIGHT, False)], ids=["left", "right"])
def test_driving_side_of_known_cities(cities, left):
    places = (city.split() for city in cities.split(","))
    assert [name for name, *at in places if keeps_left(*map(float, at)) != left] == []


ENTITIES = '<?xml version="1.0"?><!DOCTYPE osm [<!ENTITY a "aaaa">]><osm version="0.6">&a;</osm>'
BAD_FILES = {
    "is empty": "",
    "is truncated: ": TEXT[:3000],
    "is truncated: Compressed": gzip.compress(TEXT.encode())[:400],
    "is damaged": TEXT.replace('lat="0.50100"', 'lat="north"'),
    "is not UTF-8 text": TEXT.replace("555", "电话").encode("gbk"),
    "unknown encoding 'hex'": TEXT.replace("UTF-8", "hex"),
    "is a web page": "<!DOCTYPE html>\n<html><body>504 Gateway Timeout</body></html>",
    "is JSON": '{"elements": []}',
    "is not OpenStreetMap data": bytes(range(128, 256)),
    "holds <gpx>": "<gpx/>",
    "no roads that cars may use": re.sub('v="(residential|secondary|tertiary)"', 'v="path"', TEXT),
    "form no loop": re.sub(r'<way id="1(?!21).*', "", TEXT),
    "Overpass said: runtime error": with_objects("<remark>runtime error: timed out</remark>"),
    "DOCTYPE": ENTITIES,
    "unpacks to over 200 times": gzip.compress(b'<osm version="0.6">' + b" " * 20_000_000),
    "nests its elements": "<osm>" + "<a>" * 100,
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_by_its_cause_and_leaves_nothing(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, BAD_FILES[cause])
    assert [path.name for path in tmp_path.iterdir()] == ["export"]


def test_a_truncated_pbf_is_refused(tmp_path):
    with pytest.raises(InputError, match="is truncated"):
        imported(tmp_path, as_pbf(tmp_path)[:-40])


@pytest.mark.parametrize(("module", "limit"), [(osm_reader, "MAX_NODES"), (osm, "MAX_STREETS")])
def test_too_much_in_the_area_is_refused(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(InputError, match=r"smaller .* with --bbox"):
        imported(tmp_path, TEXT)


@pytest.mark.parametrize("text", [TEXT, NO_BOUNDS], ids=["bounds", "no bounds"])
@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ("0.5,10,0.503,10.003", "swapped; try 10,0.5,10.003,0.503"),
        ("35.69,139.77,35.7,139.78", "swapped; try 139.77,35.69"),
        ("20,20,20.01,20.01", "the file covers 9.99"),
        ("10,0.5,nan,0.6", "WEST,SOUTH,EAST,NORTH"),
        ("10,0.5,10.1", "WEST,SOUTH,EAST,NORTH"),
        ("9,0,11,1", "the limit is 50 km a side"),
    ],
)
def test_a_bad_box_is_refused_by_its_cause(tmp_path, text, box, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, text, box=parse_box(box))
