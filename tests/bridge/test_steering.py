from collections import defaultdict

import libsumo
import numpy as np
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.session import open_loop
from vectwin.controllers.dispatch.controller import DispatchController
from vectwin.sumo_scenarios.traffic.demand import Fleet
from vectwin.tools.runs.controllers import open_controllers
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.formats import ORDER


@pytest.fixture
def unsurveyed(monkeypatch):
    """For stand-in dispatchers, which must not end up in the cached tables."""
    monkeypatch.setattr("vectwin.tools.runs.run.fit_value_tables", lambda scenario: b"")


def drive(scenario, slots):
    """The reroutes of a run, and the edges that SUMO saw each vehicle on."""
    driven, reroutes = defaultdict(list), []
    with Children() as children, open_controllers(scenario.settings, children) as controllers:
        controllers.start(scenario)
        with open_loop(scenario, controllers, children) as loop:
            loop.recorder.add_reroutes = reroutes.extend
            routes = {}
            for _ in range(slots):
                loop.run(1)
                for name in libsumo.vehicle.getIDList():
                    edge = libsumo.vehicle.getRoadID(name)
                    if not edge.startswith(":") and driven[name][-1:] != [edge]:
                        driven[name].append(edge)
                        routes[name] = libsumo.vehicle.getRoute(name)
    return reroutes, driven, routes


def follows(edges, part):
    """To its end, or for three edges and more until the run ended."""
    stretches = (edges[i : i + len(part)] for i in range(len(edges)))
    return any(some == part[: max(len(some), 3)] for some in stretches)


def in_order(wanted, edges):
    remaining = iter(edges)
    return all(edge in remaining for edge in wanted)


def always_detour(self, state):
    orders = np.zeros(len(state.bids), ORDER)
    detour_s = np.where(state.bids["reroute"], state.bids["detour_s"], -1)
    orders["way"] = np.where(detour_s.max(axis=1) >= 0, detour_s.argmax(axis=1), -1)
    return orders


def test_a_rerouted_vehicle_drives_its_new_route(helsinki):
    scenario = helsinki.changed({"dispatch": "marddpg", "jobs.detour_cost_per_s": 0.05})
    reroutes, driven, _ = drive(scenario, 4000)
    last = {reroute.vehicle: reroute for reroute in reroutes if reroute.accepted}
    finished = [r for r in last.values() if r.slot < 1500]
    assert finished
    for reroute in finished:
        assert reroute.new_edges != reroute.old_edges
        lengths = scenario.map.roads.length_m, scenario.map.roads.index
        noticeable = [edge for edge in reroute.new_edges if lengths[0][lengths[1][edge]] > 3]
        seen = [edge for edge in driven[reroute.vehicle] if lengths[0][lengths[1][edge]] > 3]
        assert follows(seen, noticeable[1:])


@pytest.mark.parametrize("seed", [1, 2])
def test_the_longest_detours_keep_the_budget_and_every_destination(helsinki, monkeypatch, seed):
    monkeypatch.setattr(DispatchController, "decide", always_detour)
    busy = {"dispatch": "distance", "jobs.interval_s": 10.0, "traffic.buses": 0.2, "seed": seed}
    scenario = helsinki.changed(busy | {"offload": "local"})
    reroutes, _, routes = drive(scenario, 2500)
    roads = scenario.map.roads
    fleet = Fleet(roads, scenario.settings.traffic, 50, seed)
    assert len(reroutes) > 30
    assert all(reroute.accepted for reroute in reroutes)
    for name in {reroute.vehicle for reroute in reroutes}:
        tour, route = fleet.tour(name), [roads.index[edge] for edge in routes[name]]
        assert tour.kind != "bus"
        assert roads.travel_s[route].sum() <= 1.15 * roads.travel_s[tour.edges].sum() + 1e-6
        assert in_order(tour.edges[-1 - tour.destinations], route)
        assert route[-1] == tour.edges[-1]
        assert all(np.diff([r.slot for r in reroutes if r.vehicle == name]) >= 300)


@pytest.mark.usefixtures("unsurveyed")
def test_a_route_that_sumo_refuses_is_counted(helsinki, monkeypatch):
    monkeypatch.setattr(DispatchController, "decide", always_detour)
    set_route = libsumo.vehicle.setRoute
    monkeypatch.setattr(
        libsumo.vehicle, "setRoute", lambda name, edges: set_route(name, [*edges[:3], "nowhere"])
    )
    summary = run_scenario(helsinki.changed({"dispatch": "distance", "jobs.interval_s": 10.0}))
    assert summary["status"] == "complete"
    assert summary["dispatch"]["refused_routes"] > 0
    assert summary["dispatch"]["reroutes"] == summary["dispatch"]["detour_s"] == 0


@pytest.mark.parametrize(
    ("order", "cause"), [((0, 1), "more slices than"), ((100, 0), "way that does not exist")]
)
@pytest.mark.usefixtures("unsurveyed")
def test_impossible_orders_end_the_run(helsinki, monkeypatch, order, cause):
    def decide(self, state):
        orders = np.array([order] * len(state.bids), ORDER)
        orders[state.bids["rsu"][:, 0] < 0] = (-1, 0)
        return orders

    monkeypatch.setattr(DispatchController, "decide", decide)
    summary = run_scenario(helsinki.changed({"dispatch": "distance", "jobs.interval_s": 5.0}))
    assert summary["status"] == "failed"
    assert cause in summary["cause"]


def test_a_second_libsumo_gives_way_to_a_child_process(helsinki):
    alone = run_scenario(helsinki)
    with Children() as children, open_controllers(helsinki.settings, children) as controllers:
        controllers.start(helsinki)
        with open_loop(helsinki, controllers, children) as loop:
            assert run_scenario(helsinki)["fingerprint"] == alone["fingerprint"]
            assert loop.run(5)
