"""The twin has the vehicles that plain SUMO has on the road, on every connection and in traces."""

import gzip
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.session import open_traffic
from vectwin.bridge.traffic.source import frames
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError

CONNECTIONS = ("process", "traci", "libsumo")
QUICK = {"offload": "local", "dispatch": "none", "rsus": 0, "in_process": True, "sumo": "libsumo"}
FLOW = '<flow id="f" from="ab" to="ab" begin="0" end="3000" period="5"/>'
PARKING = """
    <vehicle id="parks" depart="0"><route edges="ab"/>
        <stop lane="ab_0" endPos="150" until="60" parking="true"/></vehicle>
    <vehicle id="halts" depart="0"><route edges="cd"/>
        <stop lane="cd_0" endPos="150" until="60"/></vehicle>
    <vType id="tourist" vClass="pedestrian"/>
    <person id="walks" type="tourist" depart="1"><walk edges="dc"/></person>"""


@pytest.fixture
def scenario(tmp_path):
    """Writes a configuration with these routes and options, and gives the choices that run it."""
    shutil.copy(Path(__file__).with_name("samples") / "two-roads.net.xml", tmp_path / "n.xml")

    def write(routes, **options):
        (tmp_path / "r.xml").write_text(f"<routes>{routes}</routes>")
        options = {"net-file": "n.xml", "route-files": "r.xml"} | options
        listed = "".join(f'<{k.replace("_", "-")} value="{v}"/>' for k, v in options.items())
        (tmp_path / "s.sumocfg").write_text(f"<configuration>{listed}</configuration>")
        return QUICK | {"map": str(tmp_path / "s.sumocfg"), "traffic.warm_up_s": 0.0}

    return write


@pytest.fixture
def plain_sumo(tmp_path):
    def run(end_s, *options, output="fcd.xml"):
        fixed = ["-c", "s.sumocfg", "--seed", "1", "--end", str(end_s), "--fcd-output", output]
        run_program("sumo", [*fixed, *options], tmp_path)
        return tmp_path / output

    return run


def seen(choices, seconds):
    """{name: x} at each whole second of the counted time."""
    with (
        Children() as children,
        closing(open_traffic(build_scenario(choices), children)) as traffic,
    ):
        slots = islice(frames(traffic, 1.0), seconds)
        return [
            {traffic.names[row["vehicle"]]: float(row["x"]) for row in frame if row["key"]}
            for frame in slots
        ]


def written(fcd):
    steps = ElementTree.parse(fcd).getroot()
    return [{v.get("id"): float(v.get("x")) for v in step.iter("vehicle")} for step in steps]


def assert_same(ours, theirs, within_m=0.011):
    for our_step, their_step in zip(ours, theirs, strict=True):
        assert our_step == pytest.approx(their_step, abs=within_m)


@pytest.mark.parametrize("sumo", CONNECTIONS)
@pytest.mark.parametrize("begin", [{"begin": 300}, {}])
def test_the_vehicles_of_a_saved_state_are_seen(scenario, plain_sumo, sumo, begin):
    scenario(FLOW)
    plain_sumo(301, "--save-state.times", "300", "--save-state.files", "state.xml")
    choices = scenario(FLOW, load_state="state.xml", end=340, **begin)
    theirs = written(plain_sumo(340))
    assert len(theirs[0]) > 40
    assert_same(seen(choices | {"sumo": sumo, "traffic.warm_up_s": 5.0}, 99), theirs[5:])


def test_a_saved_vehicles_trip_counts_from_its_departure(scenario, plain_sumo):
    scenario(FLOW)
    plain_sumo(301, "--save-state.times", "300", "--save-state.files", "state.xml")
    choices = scenario(FLOW, load_state="state.xml", begin=300, end=340)
    steps = written(plain_sumo(340))
    with (
        Children() as children,
        closing(open_traffic(build_scenario(choices), children)) as traffic,
    ):
        list(traffic.samples())
    theirs = {  # f.N departed at 5 N seconds
        name: 300 + sum(name in step for step in steps) - 5 * int(name[2:])
        for name in steps[0].keys() - steps[-1].keys()
    }
    assert len(theirs) > 1
    assert {trip.vehicle: trip.duration_s for trip in traffic.trips} == theirs


def test_mesoscopic_vehicles_move_smoothly_and_alike_on_every_connection(scenario, plain_sumo):
    choices = scenario(FLOW, mesosim="true")
    theirs = written(plain_sumo(140, "--meso-interpolate-pos"))
    ours, *others = (seen(choices | {"sumo": sumo}, 140) for sumo in CONNECTIONS)
    assert others == [ours, ours]
    assert_same(ours, theirs, within_m=25)  # its file is written a step before TraCI is answered
    moves_m = np.diff([step["f.10"] for step in ours[60:]])
    assert 0 < moves_m.min() < moves_m.max() < 25


def test_a_mesoscopic_trace_moves_smoothly_too(scenario, plain_sumo):
    choices = scenario(FLOW, mesosim="true")
    trace = plain_sumo(170)
    assert set(np.diff([step["f.10"] for step in written(trace)[60:]])) == {0, 100}
    ours = seen(choices | {"traffic.trace": str(trace)}, 140)
    moves_m = np.diff([step["f.10"] for step in ours[60:]])
    assert 7 < moves_m.min() <= moves_m.max() < 10


@pytest.mark.parametrize("source", [*CONNECTIONS, "fcd.xml", "fcd.csv.gz", "fcd.parquet"])
def test_a_parked_car_is_no_traffic_and_a_halted_one_is(scenario, plain_sumo, tmp_path, source):
    choices = scenario(PARKING)
    theirs = written(plain_sumo(80, "--stop-output", "stops.xml"))
    stop = ElementTree.parse(tmp_path / "stops.xml").find("stopinfo[@id='parks']")
    for step in theirs[int(float(stop.get("started"))) : int(float(stop.get("ended")))]:
        del step["parks"]
    if source in CONNECTIONS:
        choices["sumo"] = source
    else:
        choices["traffic.trace"] = str(plain_sumo(80, output=source))
    ours = seen(choices, 80)
    assert (set(ours[40]), set(ours[70])) == ({"halts"}, {"halts", "parks"})
    assert_same(ours, theirs)


@pytest.mark.parametrize("sumo", CONNECTIONS)
@pytest.mark.parametrize("kind", ["saved", "mesoscopic"])
def test_parking_that_sumo_does_not_announce(scenario, plain_sumo, sumo, kind):
    scenario(PARKING)
    plain_sumo(41, "--save-state.times", "40", "--save-state.files", "state.xml")
    if kind == "saved":
        choices = scenario("", load_state="state.xml", begin=40)
    else:
        choices = scenario(PARKING, mesosim="true") | {"traffic.warm_up_s": 40.0}
    ours = seen(choices | {"sumo": sumo}, 40)
    assert (set(ours[0]), set(ours[-1])) == ({"halts"}, {"halts", "parks"})


def test_a_trace_off_the_maps_lanes_has_no_parked_cars(scenario, plain_sumo):
    choices, trace = scenario(PARKING), plain_sumo(80)
    trace.write_text(trace.read_text().replace('y="1498.40"', 'y="1493.00"'))
    assert "halts" in seen(choices | {"traffic.trace": str(trace)}, 80)[40]


def test_vehicles_that_report_at_their_own_times_are_all_seen(scenario, plain_sumo, tmp_path):
    choices = scenario(FLOW.replace('period="5"', 'period="4.7"'))
    full = ElementTree.parse(plain_sumo(330))
    theirs = written(tmp_path / "fcd.xml")[270:300]
    for second, step in enumerate(full.getroot()):
        step[:] = [v for v in step if (second + int(v.get("id")[2:])) % 5 == 0]
    full.write(tmp_path / "sparse.xml")
    choices |= {"traffic.trace": str(tmp_path / "sparse.xml"), "traffic.warm_up_s": 270.0}
    ours = seen(choices, 30)
    counts = [np.mean([len(step) for step in side]) for side in (ours, theirs)]
    assert counts[0] == pytest.approx(counts[1], abs=0.5)
    assert counts[1] > 40
    for our_step, their_step in zip(ours, theirs, strict=True):
        inside = {name: x for name, x in their_step.items() if 60 < x < 1940}
        assert {name: our_step[name] for name in inside} == pytest.approx(inside, abs=5)


def test_a_vehicle_that_falls_silent_has_left_until_it_reports_again(scenario, tmp_path):
    times_s = [*range(5), *range(60, 65)]
    rows = [f"{t},away,{100 + t},0,1\n" for t in times_s] + ["200,late,500,0,1\n"]
    rows.insert(5, "30,other,300,0,1\n")
    (tmp_path / "own.csv").write_text("time,id,x,y,speed\n" + "".join(rows))
    ours = seen(scenario(FLOW) | {"traffic.trace": str(tmp_path / "own.csv")}, 200)
    assert [second for second, step in enumerate(ours) if "away" in step] == times_s


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("taxi.csv", b"id,time,x,y\n7,0,100,-2\n", "is a CSV table without the column speed"),
        ("moves.tcl", b"$node_(0) set X_ 100\n", "is an ns-2 movement file"),
        ("moves.tcl.gz", gzip.compress(b"$node_(0) set X_ 100\n"), "is an ns-2 movement file"),
        ("ride.gpx", b"<gpx/>", "it holds <gpx>"),
        ("ride.geojson", b'{"type": "Feature", "id": 1}', "is JSON"),
        ("cut.parquet", b"PAR1 and no more", "is damaged"),
        ("cut.csv", b"time,id,x,y,speed\n0,a,100,0,1\n1,a,10", "line 3 has 3 of 5 fields"),
        ("by-car.csv", b"time,id,x,y,speed\n1,a,9,0,1\n0,b,9,0,1\n", "in order of time"),
    ],
)
def test_a_trace_that_cannot_be_read_has_its_format_named(
    scenario, tmp_path, name, content, message
):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        seen(scenario(FLOW) | {"traffic.trace": str(tmp_path / name)}, 1)


@pytest.mark.parametrize(
    ("routes", "trace", "cause"),
    [
        (FLOW.replace('"0"', '"7:00:00"').replace("3000", "28800"), "", "from 25200 s to 28800 s"),
        ('<trip id="t" from="ab" to="ab" depart="3"/>', "", "depart from 3 s to 3 s"),
        (FLOW.replace('"0"', '"500"'), "fcd.xml", "report from 500 s to 509 s"),
    ],
)
def test_a_run_without_vehicles_says_when_they_drive(scenario, plain_sumo, routes, trace, cause):
    choices = scenario(routes) | {"traffic.warm_up_s": 400.0, "duration": 2.0}
    choices["traffic.trace"] = trace and str(plain_sumo(510))
    (warning,) = run_scenario(build_scenario(choices))["warnings"]
    assert warning.startswith("no connected vehicle was on the road")
    assert "400 s to 402 s" in warning
    assert cause in warning
