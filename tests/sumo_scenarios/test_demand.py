"""What the demand settings promise, checked against what SUMO then has on its roads."""

from collections import Counter
from contextlib import closing, contextmanager

import numpy as np
import pytest
import shapely

from vectwin.bridge.children import Children
from vectwin.bridge.traffic.sumo import SumoTraffic
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.sumo_scenarios.traffic.demand import Fleet
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle, is_tall
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Traffic

ROADS = open_map("helsinki").roads


@contextmanager
def driving(choices, **traffic):
    """SUMO's API, the traffic, and a function that drives to a time and returns the taken seats."""
    traffic = {"step_s": 1.0, "warm_up_s": 0.0} | traffic
    choices = {"sumo": "libsumo", "rsus": 0} | choices
    scenario = build_scenario(choices | {f"traffic.{key}": value for key, value in traffic.items()})
    with (
        Children() as children,
        closing(SumoTraffic(scenario, children)) as live,
    ):
        samples = live.samples()

        def until(time_s):
            seats = next(sample.seats for sample in samples if sample.time_ms >= 1000 * time_s)
            return seats[seats["key"] != 0]

        yield live.connection.api.vehicle, live, until


def test_a_fleet_holds_its_size_over_several_tours():
    with driving({"vehicles": 30}) as (sumo, live, until):
        counts = [(len(until(time_s)), sumo.getIDCount()) for time_s in range(60, 2400, 60)]
    assert all(28 <= seated == driven <= 30 for seated, driven in counts)
    assert len(live.names) > 60


def test_a_profile_fills_and_empties_the_roads():
    # Quarter hours: 25% until 0:15, rising to all at 0:30, and back to 25% from 0:45.
    profile = (0.25, 0.25, 1.0, *[0.25] * 93)
    with driving({"vehicles": 40}, demand="profile", profile=profile, start_hour=0.0) as driven:
        sumo, _, until = driven
        counts = []
        for time_s in (600, 1350, 1800, 4500):
            until(time_s)
            counts.append(sumo.getIDCount())
    assert counts == pytest.approx([10, 25, 40, 10], abs=1)


def test_a_profile_wraps_at_midnight():
    traffic = Traffic(demand="profile", profile=(1.0, 0.0), start_hour=18.0)
    fleet = Fleet(ROADS, traffic, 20, seed=1)
    assert [len(fleet.due(hours * 3600, ())) for hours in (0, 6, 9)] == [10, 10, 0]


def test_the_mix_reaches_sumo_and_tall_vehicles_have_high_antennas():
    with driving({"vehicles": 200}, trucks=0.3, buses=0.1) as (sumo, live, until):
        seats = until(120)
        lengths_m = [sumo.getLength(live.names[number]) for number in seats["vehicle"]]
    shares = {length: n / len(seats) for length, n in Counter(lengths_m).items()}
    assert shares == pytest.approx({5.0: 0.6, 7.1: 0.3, 12.0: 0.1}, abs=0.08)
    assert np.allclose(seats["height_m"], np.where(np.array(lengths_m) > 5, 3.0, 1.6))


def test_background_vehicles_drive_but_are_not_connected():
    with driving({"vehicles": 10}, background=30) as (sumo, _, until):
        assert (len(until(60)), sumo.getIDCount()) == (10, 40)


def test_background_vehicles_join_a_scenarios_own():
    with driving({"map": "a10"}, background=5) as (sumo, live, until):
        until(60)
        added = {name for name in sumo.getIDList() if name.startswith("background")}
    assert len(added) == 5
    assert live.names
    assert added.isdisjoint(live.names)


def test_penetration_picks_nested_shares_of_the_same_traffic():
    connected, traffic = {}, []
    for share in (0.0, 0.3, 0.6, 1.0):
        with driving({"map": "a10"}, penetration=share) as (sumo, live, until):
            until(100)
            connected[share] = set(live.names)
            traffic.append({name: sumo.getPosition(name) for name in sumo.getIDList()})
    assert set() == connected[0.0] < connected[0.3] < connected[0.6] < connected[1.0]
    assert len(connected[0.3]) / len(connected[1.0]) == pytest.approx(0.3, abs=0.1)
    assert all(positions == traffic[0] for positions in traffic)


def test_a_hot_spot_gets_its_share_of_the_destinations():
    near = shapely.dwithin(ROADS.lines, shapely.Point(300, 300), 100)

    def share_near(traffic):
        tours = map(Fleet(ROADS, traffic, 1, seed=1).tour, map(str, range(300)))
        return np.concatenate([near[tour.edges[-1 - tour.destinations]] for tour in tours]).mean()

    usual = share_near(Traffic())
    drawn = share_near(Traffic(hot_spots=((300, 300, 100, 0.5),)))
    assert drawn == pytest.approx(0.5 + 0.5 * usual, abs=0.05)


def test_a_hot_spot_off_the_roads_is_refused():
    with pytest.raises(InputError, match="no road within 50 m of 9000, 9000"):
        Fleet(ROADS, Traffic(hot_spots=((9000, 9000, 50, 0.5),)), 1, seed=1)


def test_a_map_without_vehicles_of_its_own_has_no_scenario_demand():
    with pytest.raises(InputError, match="has no vehicles of its own"):
        build_scenario({"traffic.demand": "scenario"})


@pytest.mark.parametrize(
    ("kind", "motor", "tall"),
    [
        ("DEFAULT_VEHTYPE", True, False),
        ("business_car", True, False),
        ("trailer", True, True),
        ("pt_bus", True, True),
        ("rail_urban", False, False),
        ("DEFAULT_BIKETYPE", False, False),
    ],
)
def test_kinds_go_by_whole_words(kind, motor, tall):
    assert (is_motor_vehicle(kind), is_tall(kind)) == (motor, tall)
