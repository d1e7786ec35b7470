"""Replay of what the real `sumo --fcd-output` writes, and of a run's own tracks."""

import gzip
from xml.etree import ElementTree

import numpy as np
import pytest

from vectwin.bridge.recording.replay import FloatingCarTrace
from vectwin.bridge.traffic.source import frames
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.sumo_scenarios.traffic.demand import Fleet
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Traffic

QUICK = {"sumo": "libsumo", "in_process": True, "offload": "greedy", "dispatch": "none"}
DEPARTURES = {"car": 102, "coach": 103, "bike": 104, "late": 110}
OUTPUTS = {
    "plain.xml": [],
    "packed.xml.gz": [],
    "geo.xml": ["--fcd-output.geo"],
    "clock.xml": ["--human-readable-time"],
    "bare.xml": ["--fcd-output.attributes", "x,y"],
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A folder with the same 30 s, from time 100 at SUMO's 1 s step, in each of OUTPUTS."""
    folder, city = tmp_path_factory.mktemp("fcd"), open_map("helsinki")
    fleet, routes = Fleet(city.roads, Traffic(), 1, seed=1), ""
    for name, depart in DEPARTURES.items():
        edges = " ".join(city.roads.ids[edge] for edge in fleet.tour(name).edges)
        routes += f'<vType id="{name}"/><vehicle id="{name}" type="{name}" depart="{depart}">'
        routes += f'<route edges="{edges}"/></vehicle>'
    (folder / "r.xml").write_text(f"<routes>{routes}</routes>")
    options = city.sumo_arguments(folder, demand=False, gui=False)
    options += ["--route-files", "r.xml", "--begin", "100", "--end", "131"]
    for name, more in OUTPUTS.items():
        run_program("sumo", [*options, "--fcd-output", name, *more], folder)
    return folder


def replayed(path, **choices):
    """Each slot's {name: (x, y, speed, antenna height)}."""
    scenario = build_scenario({"rsus": 0, "traffic.warm_up_s": 0.0} | choices)
    trace = FloatingCarTrace(path, scenario)
    fields = ["x", "y", "speed_mps", "height_m"]
    return [
        {trace.names[seat["vehicle"]]: seat[fields].item() for seat in frame if seat["key"]}
        for frame in frames(trace, 0.1)
    ]


@pytest.mark.parametrize(
    ("name", "within_m"),
    [("plain.xml", 0.006), ("packed.xml.gz", 0.006), ("clock.xml", 0.006), ("geo.xml", 0.1)],
)
def test_slots_follow_sumos_steps_in_straight_lines(recorded, name, within_m):
    slots = replayed(recorded / name)
    assert len(slots) == 301
    steps = ElementTree.parse(recorded / "plain.xml")
    for vehicle in ("car", "coach", "late"):
        rows = steps.findall(f".//vehicle[@id='{vehicle}']")
        truth = np.array([[float(row.get(key)) for key in ("x", "y", "speed")] for row in rows])
        first = 10 * (DEPARTURES[vehicle] - 100)
        assert vehicle not in slots[first - 1]
        times = np.arange(301 - first) / 10
        expected = [np.interp(times, np.arange(len(truth)), column) for column in truth.T]
        found = [slot[vehicle][:3] for slot in slots[first:]]
        assert np.allclose(found, np.transpose(expected), rtol=0, atol=within_m)


def test_type_names_set_antennas_and_leave_bicycles_out(recorded):
    heights_m = {name: seat[3] for name, seat in replayed(recorded / "plain.xml")[-1].items()}
    assert heights_m == pytest.approx({"car": 1.6, "coach": 3.0, "late": 1.6})


def test_warm_up_and_penetration_apply(recorded):
    path = recorded / "plain.xml"
    assert replayed(path, **{"traffic.warm_up_s": 12.5}) == replayed(path)[125:]
    assert not any(replayed(path, **{"traffic.penetration": 0.0}))


def test_a_run_ends_with_its_trace_and_says_so(recorded):
    trace = {"traffic.trace": str(recorded / "geo.xml"), "traffic.warm_up_s": 10.0}
    summary = run_scenario(build_scenario(QUICK | trace))
    assert (summary["slots"], summary["mean_vehicles"]) == (201, 3)
    assert "the traffic ended after 201 of 3000 slots" in summary["warnings"]


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        ("plain.xml", {"map": "kotka"}, "not on the roads of map 'kotka'"),
        ("geo.xml", {"map": "kotka"}, "not on the roads of map 'kotka'"),
        ("geo.xml", {"map": "grid"}, "not on the roads of map 'grid"),
        ("plain.xml", {"traffic.warm_up_s": 120.0}, r"ends within traffic.warm_up_s \(120 s\)"),
        ("bare.xml", {}, "at time 102.00, 'speed' is missing"),
        ("r.xml", {}, "not SUMO floating-car data: it holds <routes>"),
        ("absent.xml", {}, "does not exist"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(recorded, name, choices, message):
    with pytest.raises(InputError, match=message):
        replayed(recorded / name, **choices)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], "is truncated"),
        (lambda text: gzip.compress(text)[:-200], "is truncated"),
        (lambda text: text.replace(b'"120.00"', b'"110.00"'), "time does not advance at 110.0 s"),
        (lambda text: text.replace(b'speed="', b'speed="fast'), "at time 102.00"),
        (lambda text: b"<fcd-export/>", "holds no motor vehicles"),
    ],
)
def test_a_damaged_file_is_refused(recorded, tmp_path, damage, message):
    (tmp_path / "fcd.xml").write_bytes(damage((recorded / "plain.xml").read_bytes()))
    with pytest.raises(InputError, match=message):
        replayed(tmp_path / "fcd.xml")


@pytest.mark.parametrize(
    "traffic",
    [{"traffic.trucks": 0.3}, {"map": "a10", "traffic.penetration": 0.5}, {"vehicles": 0}],
)
def test_a_run_that_tracked_every_slot_replays_exactly(tmp_path, traffic):
    choices = QUICK | traffic | {"duration": 25.0, "traffic.warm_up_s": 10.0}
    live = run_scenario(build_scenario(choices | {"record.track_every_s": 0.1}), tmp_path)
    again = run_scenario(build_scenario(choices | {"traffic.trace": str(tmp_path)}))
    assert (again["slots"], again["fingerprint"]) == (250, live["fingerprint"])


def test_sparser_tracks_replay_closely_and_only_on_their_own_map(tmp_path):
    choices = QUICK | {"duration": 20.1, "traffic.warm_up_s": 10.0}
    live = run_scenario(build_scenario(choices), tmp_path)
    choices["traffic.trace"] = str(tmp_path)
    again = run_scenario(build_scenario(choices))
    assert again["tasks"]["generated"] == pytest.approx(live["tasks"]["generated"], rel=0.01)
    assert again["coverage"] == pytest.approx(live["coverage"], abs=0.01)
    with pytest.raises(InputError, match="was not recorded on map 'road:2000'"):
        run_scenario(build_scenario(choices | {"map": "road"}))
