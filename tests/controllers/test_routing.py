from pathlib import Path

import numpy as np
import pytest

from vectwin.controllers.dispatch.factory import make_router, make_training
from vectwin.controllers.dispatch.routing import RoutingProblem
from vectwin.controllers.dispatch.value_tables import ValueTables
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.training.variety import varied
from vectwin.twin.formats import BID, CELL, ITINERARY, OFFER, ORDER, WHEREABOUTS, Round
from vectwin.twin.settings.schema import Jobs, Settings

NO_JOBS = Settings(jobs=Jobs(price_per_gcycle=0.0))


def problem(*vehicles, crowding_per_s=0.0, surprises=0.0):
    """Each vehicle is its routes, and each route is (seconds, misses, the RSU that serves it)."""
    rows = np.zeros(len(vehicles), ITINERARY)
    rows["vehicle"], rows["rsu"], rows["exposure"] = np.arange(len(rows)), -1, 1
    rows["missed"] = surprises
    for row, routes in zip(rows, vehicles, strict=True):
        for k, (time_s, misses, rsu) in enumerate(routes):
            row["time_s"][k], row["misses"][k], row["mask"][k] = time_s, misses, 1
            row["rsu"][k, 0], row["served_s"][k, 0] = rsu, time_s * (rsu >= 0)
    cells = np.zeros(2, CELL)
    cells["crowding_per_s"] = crowding_per_s
    arrays = np.zeros(0, BID), np.zeros(2, OFFER), np.zeros(0, WHEREABOUTS)
    state = Round(*arrays, cells=cells, itineraries=rows)
    return RoutingProblem(state, np.zeros(0, ORDER), np.zeros(2), np.full(2, 40e9), NO_JOBS)


def test_a_detour_is_taken_if_its_tasks_pay_for_its_time_and_for_the_change():
    # 10 s cost 4 cents, and a change 2% of 73 cents. That is 16.5 missed tasks.
    present = (100, 100, -1)
    city = problem([present, (110, 84, -1)], [present, (110, 83, -1), (90, 99, -1)], [present])
    assert city.choose().tolist() == [0, 2, 0]
    assert problem([present, (110, 83, -1)]).choose().tolist() == [1]


def test_vehicles_share_themselves_out_and_then_stay():
    routes = [(100, 150, -1), (100, 10, 0), (100, 30, 1)]
    assert problem(*[routes] * 30).choose().tolist() == [1] * 30
    chosen = problem(*[routes] * 30, crowding_per_s=0.1).choose()
    # The n-th vehicle at an RSU costs itself and the others 10 (2 n - 1) tasks.
    assert np.bincount(chosen).tolist() == [17, 7, 6]
    settled = [[routes[k], *routes[:k], *routes[k + 1 :]] for k in chosen]
    assert not problem(*settled, crowding_per_s=0.1).choose().any()


def test_untrained_weights_decide_as_the_rule_does():
    rng, router = np.random.default_rng(0), make_router(make_training("marddpg", 1).save(False))
    fleet = [[(*rng.uniform(60, 90, 2), rng.integers(-1, 2)) for _ in range(4)] for _ in range(50)]
    by_rule = problem(*fleet, crowding_per_s=0.01).choose()
    assert len(set(by_rule)) == 4
    assert router(problem(*fleet, crowding_per_s=0.01)).tolist() == by_rule.tolist()


def test_marddpg_learns_to_shun_routes_that_miss_more_than_the_map_says():
    """The short route saves 8 cents on paper, and then misses 100 tasks that nobody expected."""
    fleet, training = [[(100, 50, 0), (80, 50, -1)]] * 10, make_training("marddpg", 1)
    assert make_router(training.save(False))(problem(*fleet)).all()
    for episode in range(32):
        training.begin_episode(ValueTables(), episode)
        routes = training(problem(*fleet))
        training(problem(*[[(100, 50, 0)]] * 10, surprises=100.0 * routes))
        training.end_episode(time_is_up=True)
    assert not make_router(training.save(False))(problem(*fleet)).any()


def test_training_episodes_vary_but_keep_a_users_own_schedule(helsinki):
    episodes = [varied(helsinki, seed).settings for seed in range(40)]
    for has in (
        lambda s: s.events.outages,
        lambda s: s.events.surges,
        lambda s: s.traffic.cruising,
    ):
        assert 10 < sum(bool(has(settings)) for settings in episodes) < 30
    own = helsinki.changed({"training.varied_episodes": 1.0, "events.outages": [{"rsu": 3}]})
    assert varied(own, 1).settings.events.outages == own.settings.events.outages


@pytest.mark.usefixtures("short_survey")
def test_the_city_weights_of_release_0_1_still_run(helsinki):
    old = str(Path(__file__).parent / "samples/marddpg-0.1.safetensors")
    choices = {"dispatch": old, "duration": 60.0, "jobs.detour_cost_per_s": 0.05}
    assert run_scenario(helsinki.changed(choices))["dispatch"]["reroutes"] > 0
