"""The planner sees the traffic that the run counts, on a map with a south and a north road."""

import numpy as np
import pytest

from vectwin.sumo_scenarios.rsus.traffic_density import traffic_points
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked

NORTH_M = 1500
QUICK = {"offload": "greedy", "dispatch": "none", "sumo": "libsumo", "in_process": True}
QUICK |= {"rsus": 3, "duration": 20.0}


def flow(road, begin_s=0, end_s=3000, more=""):
    times = f'begin="{begin_s}" end="{end_s}" period="5"'
    return f'<flow id="{road}" from="{road}" to="{road}" {times} {more}/>'


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    """Two one-way roads of 2 km, which form no loop."""
    folder = tmp_path_factory.mktemp("roads")
    corners = {"a": (0, 0), "b": (2000, 0), "c": (0, NORTH_M), "d": (2000, NORTH_M)}
    nodes = "".join(f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in corners.items())
    edges = '<edge id="south" from="a" to="b"/><edge id="north" from="c" to="d"/>'
    (folder / "nodes.xml").write_text(f"<nodes>{nodes}</nodes>")
    (folder / "edges.xml").write_text(f"<edges>{edges}</edges>")
    run_program("netconvert", ["-n", "nodes.xml", "-e", "edges.xml", "-o", "two.net.xml"], folder)
    return folder / "two.net.xml"


@pytest.fixture
def config(net, tmp_path):
    def write(routes, options=None):
        (tmp_path / "cars.xml").write_text(f"<routes>{routes}</routes>")
        options = {"net-file": net, "route-files": "cars.xml"} | (options or {})
        lines = "".join(f'<{option} value="{value}"/>' for option, value in options.items())
        (tmp_path / "s.sumocfg").write_text(f"<configuration>{lines}</configuration>")
        return {"map": str(tmp_path / "s.sumocfg")}

    return write


def north_share(choices):
    scenario = build_scenario(QUICK | choices)
    points, shares = traffic_points(scenario.map, scenario.settings)
    share = shares[points[:, 1] > NORTH_M / 2].sum()
    if not share:
        assert np.all(scenario.sites["y"] < NORTH_M / 2)
    return share


PARKED = "".join(
    f'<vehicle id="p{n}" depart="{2 * n}"><route edges="north"/>'
    f'<stop lane="north_0" endPos="{400 - 20 * n}" duration="5000" parking="true"/></vehicle>'
    for n in range(10)
)
PROBE = '<vehicle id="probe" depart="0" arrivalPos="50"><route edges="north"/></vehicle>'
HIDDEN = '<vType id="t"><param key="has.fcd.device" value="false"/></vType>'
ONLY_THE_SOUTH_COUNTS = {
    "after the warm-up": (flow("north", 0, 900) + flow("south", 900), {}, 1500.0),
    "before the run ends": (flow("south", 0, 150) + flow("north", 150), {}, 120.0),
    "a probe car": (PROBE + flow("south"), {"device.fcd.explicit": "probe"}, 120.0),
    "a late recording": (flow("south"), {"device.fcd.begin": 900}, 120.0),
    "a type that is not recorded": (HIDDEN + flow("south", more='type="t"'), {}, 120.0),
    "parked cars": (flow("south") + PARKED, {}, 120.0),
    "mesoscopic, with parked cars": (flow("south") + PARKED, {"mesosim": "true"}, 120.0),
    "by class, not by name": (
        '<vType id="slow" vClass="bicycle"/><vType id="tram_stop_taxi"/>'
        + flow("north", more='type="slow"')
        + flow("south", more='type="tram_stop_taxi"'),
        {},
        120.0,
    ),
}


@pytest.mark.parametrize("case", ONLY_THE_SOUTH_COUNTS)
def test_only_counted_vehicles_draw_rsus(config, case):
    routes, options, warm_up_s = ONLY_THE_SOUTH_COUNTS[case]
    assert north_share(config(routes, options) | {"traffic.warm_up_s": warm_up_s}) == 0


def test_a_long_run_is_planned_for_all_of_its_time(config):
    choices = config(flow("north", 0, 900) + flow("south", 900, 2700))
    assert north_share(choices | {"duration": 3000.0}) == pytest.approx(1 / 3, abs=0.03)


def test_steady_traffic_has_the_same_sites_for_any_duration(config):
    choices = QUICK | config(flow("north") + flow("south"))
    short, long = (build_scenario(choices | {"duration": s}).sites for s in (20.0, 2000.0))
    assert np.array_equal(short, long)


def test_the_vehicles_of_a_saved_state_are_planned_for(config, tmp_path):
    config(flow("north", 0, 5) + flow("south", 700, 1000))
    options = ["--save-state.times", "1000", "--save-state.files", "warm.xml", "--end", "1001"]
    run_program("sumo", ["-c", "s.sumocfg", *options], tmp_path)
    choices = config(PROBE.replace('"0"', '"2000"'), {"load-state": "warm.xml"})
    assert north_share(choices | {"traffic.warm_up_s": 10.0}) == 0


def test_a_trace_and_the_replay_of_its_run_share_sites_planned_for_it(config, net, tmp_path):
    config(flow("north", 0, 5) + flow("south", 100, 400), {"fcd-output": "fcd.xml"})
    run_program("sumo", ["-c", "s.sumocfg"], tmp_path)
    choices = {"map": str(net), "traffic.trace": str(tmp_path / "fcd.xml")}
    assert north_share(choices | {"traffic.warm_up_s": 250.0}) == 0
    first = build_scenario(QUICK | choices | {"traffic.warm_up_s": 250.0})
    (folder := tmp_path / "run").mkdir()
    assert run_scenario(first, folder)["coverage"] > 0.3
    replay = build_scenario(QUICK | choices | {"traffic.trace": str(folder)})
    assert np.array_equal(replay.sites, first.sites)


def test_an_event_after_the_scenarios_end_is_refused(config):
    choices = QUICK | config(flow("south"), {"end": 200}) | {"duration": 300.0}
    with pytest.raises(InputError, match=r"outages\[0\] starts at 90 s, .* ends 80 s after"):
        build_scenario(choices | checked({"events.outages": {"rsu": 0, "start_s": 90}}))
