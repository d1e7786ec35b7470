import shutil
import subprocess
import sys
from contextlib import closing
from itertools import islice
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.traffic.source import RowAllocator, Sample, frames
from vectwin.bridge.traffic.sumo import SumoTraffic
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.twin.formats import VEHICLE_SAMPLE


def sampled(*samples):
    """Frames from (time in ms, [(key, x), ...])."""

    def seats(pairs):
        rows = np.zeros(len(pairs), VEHICLE_SAMPLE)
        rows["key"], rows["x"] = zip(*pairs, strict=True)
        return rows

    source = SimpleNamespace(samples=lambda: (Sample(ms, seats(pairs)) for ms, pairs in samples))
    return list(frames(source, 0.1))


def test_positions_between_samples_lie_on_a_straight_line():
    slots = sampled((-100, [(7, 0.0)]), (150, [(7, 2.5)]), (400, [(7, 3.5)]))
    assert [frame["x"][0] for frame in slots] == [1.0, 2.0, 2.7, 3.1, 3.5]


def test_no_line_is_drawn_to_a_teleport_or_to_the_seats_next_vehicle():
    slots = sampled((0, [(7, 0.0), (8, 0.0)]), (200, [(7, 900.0), (9, 1.0), (10, 5.0)]))
    assert slots[1][["key", "x"]].tolist() == [(7, 0.0), (8, 0.0)]
    assert slots[2][["key", "x"]].tolist() == [(7, 900.0), (9, 1.0), (10, 5.0)]


def test_a_teleporting_vehicle_is_off_the_road():
    allocator = RowAllocator(seed=1, penetration=1.0)
    for name in "ab":
        allocator.join(name, tall=False)
    away = -(2.0**30)
    allocator.expect(["b", "unconnected", "a"])
    seats = allocator.fill(np.array([[3, 4, 5], [6, 7, 8], [away] * 3]))
    assert seats["key"][0] == 0
    assert seats[1][["x", "y", "speed_mps"]].tolist() == (3, 4, 5)


@pytest.mark.parametrize("slot_s", [0.005, 0.1 / 7, 0.33, 1.0])
def test_slots_lie_between_sumos_own_steps(helsinki, monkeypatch, tmp_path, slot_s):
    load, output = Map.sumo_arguments, ["--fcd-output", str(tmp_path / "fcd.xml")]
    monkeypatch.setattr(Map, "sumo_arguments", lambda *a, **k: [*load(*a, **k), *output])
    scenario = helsinki.changed({"slot_s": slot_s, "traffic.step_s": 0.25, "duration": 4.0})
    with Children() as children, closing(SumoTraffic(scenario, children)) as live:
        ours = list(islice(frames(live, slot_s), scenario.settings.slots))
    steps = ElementTree.parse(tmp_path / "fcd.xml").getroot()
    seat = ours[0]["speed_mps"].argmax()
    path = f"vehicle[@id='{live.names[ours[0]['vehicle'][seat]]}']"
    steps_s = [float(step.get("time")) - 20 for step in steps[80:]]
    for axis in "xy":
        theirs = [float(step.find(path).get(axis)) for step in steps[80:]]
        between = np.interp(slot_s * np.arange(len(ours)), steps_s, theirs)
        assert [frame[axis][seat] for frame in ours] == pytest.approx(between, abs=0.011)


def test_frames_match_sumos_own_output(helsinki, monkeypatch, tmp_path):
    load, output = Map.sumo_arguments, ["--fcd-output", str(tmp_path / "fcd.xml")]
    monkeypatch.setattr(Map, "sumo_arguments", lambda *a, **k: [*load(*a, **k), *output])
    with (
        Children() as children,
        closing(SumoTraffic(helsinki, children)) as live,
    ):
        ours = list(islice(frames(live, 0.1), 50))
    steps = ElementTree.parse(tmp_path / "fcd.xml").getroot()[200:]
    assert steps[0].get("time") == "20.00"
    for frame, step in zip(ours, steps, strict=True):
        theirs = {v.get("id"): [float(v.get(k)) for k in ("x", "y", "speed")] for v in step}
        seats = frame[frame["key"] != 0]
        assert len(seats) == len(theirs) > 45
        for seat in seats:
            position = seat[["x", "y", "speed_mps"]].tolist()
            assert position == pytest.approx(theirs[live.names[seat["vehicle"]]], abs=0.011)


WATCH = """
from vectwin.bridge.children import Children
from vectwin.bridge.traffic.sumo import SumoTraffic
from vectwin.sumo_scenarios.scenario import build_scenario

scenario = build_scenario({"gui": True, "traffic.warm_up_s": 1.0})
with Children() as children:
    live = SumoTraffic(scenario, children)
    next(live.samples())
    print(live.connection.api.hasGUI(), *live.connection.api.polygon.getIDList())
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs a virtual screen")
def test_sumo_gui_shows_the_rsus_and_their_coverage(tmp_path):
    command = ["xvfb-run", "--auto-servernum", sys.executable, "-c", WATCH]
    shown = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=300).split()
    assert shown[0] == "True"
    assert sum(name.startswith("vectwin.range") for name in shown) == 8
    assert sum(name.startswith("vectwin.cover") for name in shown) > 100
