"""Guided runs on the real SUMO, against its own trip output."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.bridge.traffic import sumo
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.traffic.demand import Fleet
from vectwin.tools import api
from vectwin.tools.runs import run
from vectwin.tools.runs.result import Result
from vectwin.twin.settings.parsing import checked

TOWN = {
    **{"map": "grid:4x4", "vehicles": 24, "rsus": 4, "offload": "greedy", "dispatch": "service"},
    **{"sumo": "libsumo", "in_process": True, "slot_s": 0.5, "traffic.step_s": 1},
    **{"traffic.warm_up_s": 20, "traffic.cruising": 0.5, "duration": 900},
}
OUTAGE = {"events.outages": {"rsu": 0, "start_s": 25}, "duration": 120}


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """A run, and SUMO's own output of its trips and routes."""

    def play(choices):
        folder, usual = tmp_path_factory.mktemp("guided"), sumo._options
        outputs = ["--tripinfo-output", f"{folder}/trips.xml", "--vehroute-output.last-route"]
        outputs += ["--vehroute-output", f"{folder}/routes.xml"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(run, "fit_value_tables", lambda scenario: b"")
            patch.setattr(sumo, "_options", lambda *given: usual(*given) + outputs)
            scenario = build_scenario(checked(TOWN | choices))
            run.completed(run.run_scenario(scenario, claim(folder / "run", "")))
        return Result(folder / "run")

    return play


@pytest.fixture(scope="module")
def guided(play):
    return play({})


@pytest.fixture(scope="module")
def unguided(play):
    return play({"dispatch": "advantage"})


def by_vehicle(result, file):
    return {e.get("id"): e for e in ElementTree.parse(result.folder.parent / file).getroot()}


def missed(result):
    return result.tasks.filter(pl.col("status").cast(pl.String).str.starts_with("dropped"))


def test_the_summarys_trips_are_sumos_and_leave_out_cruisers(guided):
    theirs = by_vehicle(guided, "trips.xml")
    assert any(name.startswith("taxi") for name in theirs)
    theirs = {n: float(trip.get("duration")) for n, trip in theirs.items() if n.startswith("v")}
    assert dict(guided.trips["vehicle", "duration_s"].rows()) == theirs
    misses = missed(guided).filter(pl.col("vehicle").is_in(list(theirs)))
    assert guided.summary["trips"] == pytest.approx({
        "count": len(theirs),
        "mean_s": np.mean(list(theirs.values())),
        "missed_per_trip": len(misses) / len(theirs),
    })  # fmt: skip


def test_guided_vehicles_reach_every_destination_within_their_budget(guided):
    roads = build_scenario(checked(TOWN)).map.roads
    fleet, changed = Fleet(roads, guided.settings.traffic, 24, guided.settings.seed), 0
    for name, vehicle in by_vehicle(guided, "routes.xml").items():
        tour = fleet.tour(name)
        driven = [roads.index[edge] for edge in vehicle.find("route").get("edges").split()]
        changed += driven != tour.edges.tolist()
        extra_s = roads.travel_s[driven].sum() - roads.travel_s[tour.edges].sum()
        charged_s = guided.reroutes.filter("accepted", vehicle=name)["detour_s"].sum()
        if tour.cruising:
            assert (abs(extra_s) < 60, charged_s) == (True, 0)
            continue
        remaining = iter(driven)
        assert all(edge in remaining for edge in tour.edges[-1 - tour.destinations])
        assert extra_s <= 0.15 * roads.travel_s[tour.edges].sum() + 1e-3
        assert charged_s == pytest.approx(max(extra_s, 0), abs=0.01)
    assert changed > 15


def test_guidance_misses_fewer_tasks_than_the_same_fleet_unguided(guided, unguided):
    assert len(missed(guided)) < 0.9 * len(missed(unguided))


def test_the_service_map_foretells_where_tasks_miss(unguided):
    roads = build_scenario(checked(TOWN)).map.roads
    points, edge_of = roads.sample(5.0)
    tracks = unguided.tracks.filter(pl.col("slot") >= 200, pl.col("slot") % 8 == 0)
    apart_m = np.abs(tracks["x"].to_numpy()[:, None] - points[:, 0])
    apart_m += np.abs(tracks["y"].to_numpy()[:, None] - points[:, 1])
    tracks = tracks.with_columns(edge=np.array(roads.ids)[edge_of[apart_m.argmin(axis=1)]])
    tasks = unguided.tasks.join(tracks["slot", "vehicle", "edge"], ["slot", "vehicle"])
    tasks = tasks.with_columns(pl.col("slot") // 20 * 20).join(unguided.service, ["slot", "edge"])
    bands = tasks.group_by(band=(pl.col("miss_rate") // 0.15).clip(0, 2)).agg(
        pl.col("miss_rate").mean(), actual=(pl.col("status") != "completed").mean()
    )
    assert len(bands) == 3
    assert bands["miss_rate"].to_list() == pytest.approx(bands["actual"].to_list(), abs=0.06)


def test_an_outage_moves_vehicles_as_late_as_the_twin_is_stale_and_decisions_are_slow(play):
    def first_s(choices):
        result = play(OUTAGE | choices)
        assert result.service.filter(pl.col("slot") > 80, rsu=0).is_empty()
        return 0.5 * result.reroutes.filter(reason="outage")["slot"].min()

    assert first_s({}) == 30
    assert first_s({"imperfect.observation_age_s": 6}) == 40
    slow = {"imperfect.decision_delay_s": 12, "tasks.deadline_s": 13}
    late = play(OUTAGE | slow | {"duration": 200})
    assert (
        set(late.reroutes["slot"] % 20) == set(late.jobs["matched_slot"].drop_nulls() % 20) == {4}
    )
    assert 0 < late.summary["dispatch"]["refused_routes"] < len(late.reroutes)


def test_unguided_cruisers_wander_without_turning_back_and_leave_the_others_tours_alone(helsinki):
    roads, traffic = (
        helsinki.map.roads,
        helsinki.changed({"traffic.cruising": 0.3}).settings.traffic,
    )
    tours = Fleet(roads, traffic, 50, 1).due(0, ())
    usual = {tour.name: tour for tour in Fleet(roads, helsinki.settings.traffic, 50, 1).due(0, ())}
    walks = [tour.edges.tolist() for tour in tours if tour.cruising]
    assert len(walks) == 15
    assert all(np.array_equal(t.edges, usual[t.name].edges) for t in tours if not t.cruising)
    is_u_turn = dict(zip(map(tuple, roads.turns.tolist()), roads.u_turn, strict=True))
    turns = [is_u_turn[turn] for walk in walks for turn in pairwise(walk)]
    assert np.mean(turns) < 0.03
    assert [roads.travel_s[walk].sum() for walk in walks] == pytest.approx([600] * 15, abs=60)


class FewestMisses:
    def act(self, bids):
        assert len(bids.streets) > len(bids.cells) == len(bids.offers)
        return np.zeros(len(bids))

    def route(self, vehicles):
        return np.where(vehicles.mask, vehicles.misses, np.inf).argmin(axis=1)


class Masked(FewestMisses):
    def route(self, vehicles):
        return np.full(len(vehicles), 4)


def test_a_users_policy_sees_the_map_and_routes_every_vehicle():
    town = TOWN | {"duration": 40}
    result = api.run(town, dispatch=FewestMisses)
    assert result.reroutes["accepted"].sum() > 5
    assert (result.reroutes["saved_misses"] > 0).all()
    with pytest.raises(api.RunError, match=r"route\(\) returned the masked action 4"):
        api.run(town, dispatch=Masked)
