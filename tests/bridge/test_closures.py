"""Closed roads, judged by where SUMO itself has its vehicles."""

import shutil
from collections import defaultdict

import libsumo
import numpy as np
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.session import open_loop
from vectwin.sumo_scenarios.map_settings import closed_edges
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs.controllers import open_controllers
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked


def entries(scenario, slots):
    """For each edge the slots in which a vehicle entered it, and the summary."""
    entered, on = defaultdict(list), {}
    with Children() as children, open_controllers(scenario.settings, children) as controllers:
        controllers.start(scenario)
        with open_loop(scenario, controllers, children) as loop:
            for slot in range(slots):
                loop.run(1)
                for name in libsumo.vehicle.getIDList():
                    if on.get(name) != (edge := libsumo.vehicle.getRoadID(name)):
                        entered[edge].append(slot)
                        on[name] = edge
            return entered, loop.recorder.finish(loop.twin)


def town_centre(scenario):
    roads = scenario.map.roads
    x, y = np.median(roads.junctions, axis=0)
    return {"x": float(x), "y": float(y), "radius_m": 250.0}


@pytest.mark.parametrize("dispatch", ["none", "random", "service"])
def test_no_vehicle_enters_a_closed_road_and_the_fleet_drives_on(helsinki, dispatch):
    closure = town_centre(helsinki) | {"start_s": 30, "end_s": 150}
    chosen = {"dispatch": dispatch, "jobs.interval_s": 20, "traffic.step_s": 0.5}
    scenario = helsinki.changed(checked(chosen | {"events.closures": closure}))
    roads = scenario.map.roads
    shut = np.array(roads.ids)[closed_edges(scenario.settings.events.closures[0], roads)]

    def count(entered, first, last):
        return sum(first <= slot < last for edge in shut for slot in entered[edge])

    usual, calm = entries(helsinki.changed(checked(chosen)), 3000)
    entered, summary = entries(scenario, 3000)
    assert count(entered, 0, 290) == count(usual, 0, 290)
    # Those that are already in a junction leave it.
    assert count(entered, 400, 1490) == 0 < 50 < count(usual, 400, 1490)
    assert count(entered, 1500, 3000) > 10
    assert summary["teleports"] == 0
    assert summary["mean_vehicles"] > 49.5
    assert summary["mean_speed_mps"] > 0.8 * calm["mean_speed_mps"]
    assert (summary["dispatch"]["reroutes"] > 0) == (dispatch != "none")


def test_a_scenarios_own_vehicles_go_round(tmp_path):
    grid = open_map("grid:5x5")
    ends = min(grid.roads.ids), max(grid.roads.ids)
    flow = f'<flow id="f" end="200" period="3" from="{ends[0]}" to="{ends[1]}"/>'
    (tmp_path / "r.xml").write_text(f"<routes>{flow}</routes>")
    shutil.copy(grid.net, tmp_path / "n.net.xml")
    files = '<net-file value="n.net.xml"/><route-files value="r.xml"/><end value="400"/>'
    (tmp_path / "s.sumocfg").write_text(f"<configuration>{files}</configuration>")
    choices = {"map": str(tmp_path / "s.sumocfg"), "offload": "local", "dispatch": "none"}
    scenario = build_scenario(
        choices | {"traffic.warm_up_s": 0.0, "sumo": "libsumo", "in_process": True}
    )
    usual, _ = entries(scenario, 3900)
    middle = "0x300-0x450"
    closure = {"events.closures": {"edges": middle, "start_s": 10}}
    entered, summary = entries(scenario.changed(checked(closure)), 3900)
    assert len(usual[middle]) > 10
    assert not entered[middle]
    assert len(entered[ends[1]]) > 0.7 * len(usual[ends[1]]) > 10
    assert summary["teleports"] == 0


@pytest.mark.usefixtures("short_survey")
def test_every_disturbance_gives_one_result_on_every_source_and_transport(helsinki):
    imperfect = {"observation_age_s": 0.3, "observation_noise": 0.3}
    imperfect |= {"decision_delay_s": 0.1, "decision_loss": 0.1}
    events = {
        "closures": town_centre(helsinki) | {"start_s": 10.1, "end_s": 25},
        "outages": {"rsu": 0, "start_s": 12, "end_s": 22},
        "surges": {"factor": 2, "start_s": 5, "end_s": 15},
    }
    chosen = {"imperfect": imperfect, "events": events, "dispatch": "random", "duration": 31}
    scenario = helsinki.changed(checked(chosen))
    direct = run_scenario(scenario)
    apart = run_scenario(scenario.changed({"sumo": "process", "in_process": False, "hosts": 2}))
    socket = run_scenario(scenario.changed({"sumo": "traci"}))
    assert direct["status"] == "complete"
    assert direct["tasks"]["drops"]["rsu_down"] > 0 < direct["decisions"]["lost"]
    assert apart["fingerprint"] == socket["fingerprint"] == direct["fingerprint"]


@pytest.mark.parametrize(
    ("closure", "cause"),
    [
        ({"edges": ["nowhere"]}, "unknown edge 'nowhere'"),
        ({"x": -9000, "radius_m": 10}, "no road within 10 m of -9000, 0"),
        ({"radius_m": 1e5}, "no road open"),
    ],
)
def test_a_closure_that_does_not_fit_the_map_is_refused(helsinki, closure, cause):
    with pytest.raises(InputError, match=cause):
        run_scenario(helsinki.changed(checked({"events.closures": closure})))
