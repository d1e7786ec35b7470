from pathlib import Path

import numpy as np
import polars as pl
import pytest
import sumolib

from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.rsus.placement import candidate_places
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.sumo_scenarios.traffic.demand import Fleet
from vectwin.tools.runs.run import run_scenario

TOWN = (Path(__file__).parent / "samples" / "town.osm").read_text()
# From one corner of the town to the other, open at both ends, and under four streets.
BYPASS = """
<node id="1" lat="0.5003" lon="10.0005"/><node id="2" lat="0.5025" lon="10.0028"/>
<way id="401"><nd ref="10"/><nd ref="1"/><tag k="highway" v="primary"/></way>
<way id="402"><nd ref="1"/><nd ref="2"/>
  <tag k="highway" v="primary"/><tag k="tunnel" v="yes"/></way>
<way id="403"><nd ref="2"/><nd ref="43"/><tag k="highway" v="primary"/></way>
</osm>"""


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    source = tmp_path_factory.mktemp("tunnel") / "town.osm"
    source.write_text(TOWN.replace("</osm>", BYPASS))
    choices = {"map": str(source), "rsus": 2, "offload": "greedy", "dispatch": "none"}
    return build_scenario(choices)


def test_a_tunnel_ends_at_its_portals(town):
    roads = town.map.roads
    assert {roads.ids[edge] for edge in np.flatnonzero(roads.tunnel)} == {"402", "-402"}
    assert roads.length_m[roads.tunnel] == pytest.approx(np.hypot(2.3 * 111.3, 2.2 * 110.6), abs=5)


def test_the_planner_neither_reaches_into_a_tunnel_nor_builds_there(town):
    city = town.map
    inside, street = city.roads.middles[[city.roads.index["402"], city.roads.index["102"]]]
    site = town.sites[:1].copy()
    site["x"], site["y"] = inside
    heard = reception_on(city, site, np.array([inside, street]), town.settings)
    assert heard["point"].tolist() == [1]
    assert np.hypot(*(candidate_places(city, radius_m=20) - inside).T).min() > 10


def test_a_run_serves_nobody_in_a_tunnel(town, tmp_path):
    run_scenario(town.changed({"duration": 30.0, "sumo": "libsumo", "in_process": True}), tmp_path)
    tracks = pl.read_parquet(tmp_path / "tracks")
    below = town.map.tunnels.underground(tracks["x", "y"].to_numpy())
    served = tracks["rsu"].to_numpy() >= 0
    assert below.any()
    assert not served[below].any()
    assert served[~below].mean() > 0.9


def test_vehicles_are_underground_when_sumo_has_them_on_a_tunnels_lanes(town, tmp_path):
    city, fleet = town.map, Fleet(town.map.roads, town.settings.traffic, 5, seed=1)
    routes = (" ".join(city.roads.ids[e] for e in fleet.tour(str(n)).edges) for n in range(5))
    cars = "".join(
        f'<vehicle id="{n}" depart="0"><route edges="{edges}"/></vehicle>'
        for n, edges in enumerate(routes)
    )
    (tmp_path / "cars.xml").write_text(f"<routes>{cars}</routes>")
    options = city.sumo_arguments(tmp_path, demand=False, gui=False)
    run_program("sumo", [*options, "-r", "cars.xml", "--fcd-output", "fcd.xml"], tmp_path)
    before, pairs = {}, []
    for car in sumolib.xml.parse_fast(
        str(tmp_path / "fcd.xml"), "vehicle", ["id", "x", "y", "lane"]
    ):
        at, was = np.array([[float(car.x), float(car.y)]]), before.get(car.id)
        before[car.id] = city.tunnels.underground(at, was)
        pairs.append((before[car.id][0], car.lane.lstrip("-").startswith("402_")))
    ours, sumos = np.array(pairs).T
    assert 50 < sumos.sum() < len(sumos) / 2
    assert np.sum(ours != sumos) <= 2  # within centimetres of a portal
