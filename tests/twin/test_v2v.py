"""The sidelink against published values and shapely, and lending in cases worked by hand."""

import numpy as np
import pytest
import shapely

from vectwin.twin.formats import Place, Status
from vectwin.twin.radio.wall_grid import is_blocked, wall_grid

V2V = {"v2v": {"enabled": True, "band_mhz": 10}, "radio.pathloss": "tr37885-highway"}
RESULT = {"tasks.result_mbit": 1.48}  # 0.02 s on the sidelink
LENDER = 5


def losses_db(make_scene, model, apart_m, walls=()):
    """Of 400 pairs of cars, read back from the SINR that the policy is shown."""
    radio = {"pathloss": model, "shadowing": False, "fading": "none", "antenna_gain_db": 60}
    cars = [car for n in range(400) for car in ((0, 3000 * n, 1), (apart_m, 3000 * n))]
    chosen = {"radio": radio, "v2v": {"enabled": True, "band_mhz": 10, "range_m": 1000}}
    scene = make_scene(cars, chosen, rsus=(), walls=walls)
    scene.play(action=0)
    assert len(scene.observation) == 400
    budget_db = 10 * np.log10(200) + 60 - (-165 + 70)
    return budget_db - scene.twin.requests.options["sinr_db"][:, LENDER]


@pytest.mark.parametrize(
    ("model", "per_decade_db", "at_5_ghz_db"),
    [
        ("tr37885-urban", 18.2, {10: 68.1913, 100: 84.8913}),
        ("tr37885-highway", 20, {10: 66.3794, 100: 86.3794, 1000: 106.3794}),
    ],
)
def test_a_clear_sidelink_has_the_loss_of_ns3s_vectors(
    make_scene, model, per_decade_db, at_5_ghz_db
):
    found = {d: losses_db(make_scene, model, d).min() for d in at_5_ghz_db}
    shift_db = per_decade_db * np.log10(5.9 / 5)

    assert found == pytest.approx({d: db + shift_db for d, db in at_5_ghz_db.items()}, abs=0.01)


def test_behind_a_building_it_has_their_blocked_loss(make_scene):
    found = losses_db(make_scene, "tr37885-urban", 100, walls=[(50, -10, 50, 2e6)])

    assert found == pytest.approx(110.0605 + 18.9 * np.log10(5.9 / 5), abs=0.01)


def test_other_cars_block_it_as_often_and_as_much_as_the_standard_says(make_scene):
    """TR 37.885, 6.2: clear with 1.05 exp(-0.0114 d), and else max(0, N(5, 4^2)) dB more."""
    found = losses_db(make_scene, "tr37885-urban", 100, walls=[(-9, -9, -8, -8)])

    assert np.mean(found - found.min()) == pytest.approx((1 - 1.05 * np.exp(-1.14)) * 5.2, abs=0.5)


def test_the_grid_finds_the_walls_that_shapely_does():
    rng = np.random.default_rng(0)
    starts, ends = rng.uniform(0, 500, (150, 2)), rng.uniform(-50, 550, (3000, 2))
    walls = np.hstack([starts, starts + rng.normal(0, 25, (150, 2))])
    lines = np.hstack([ends, ends + rng.normal(0, 60, (3000, 2)) * (rng.random((3000, 2)) < 0.9)])
    grid, built = wall_grid(walls), shapely.multilinestrings(walls.reshape(-1, 2, 2))
    truth = shapely.intersects(shapely.linestrings(lines.reshape(-1, 2, 2)), built)

    assert [is_blocked(grid, *line) for line in lines] == truth.tolist()
    assert 0.3 < truth.mean() < 0.7


@pytest.mark.parametrize(("cars", "parked", "number"), [([(9, 0)], [], 1), ([], [(9, 0)], -2)])
def test_a_moving_or_parked_car_lends_its_cpu(on_bench, cars, parked, number):
    [task] = on_bench([(0, 0, 1), *cars], V2V, RESULT, rsus=(), parked=parked).play(4, LENDER)

    assert (task["place"], task["lender"]) == (Place.VEHICLE, number)
    assert task["delay_s"] == pytest.approx(0.05 + 0.25 + 0.02)
    assert task["energy_j"] == pytest.approx(0.07 * 0.2 + 0.25 * 2.1)


def test_a_lenders_own_task_interrupts_what_it_does_for_others(on_bench):
    lent, own = on_bench([(0, 0, 1), (9, 0, 0, 1)], V2V, rsus=()).play(6, action=[LENDER, 0])

    assert [own["delay_s"], lent["delay_s"]] == pytest.approx([0.25, 0.05 + 0.25 + 0.25])


@pytest.mark.parametrize(("apart_m", "upload_s"), [(290, 0.1), (310, 0.05)])
def test_senders_within_twice_the_range_take_turns(on_bench, apart_m, upload_s):
    cars = [(0, 0, 1), (0, 9), (apart_m, 0, 1), (apart_m, 9)]

    assert on_bench(cars, V2V, rsus=()).play(5, LENDER)["uplink_s"] == pytest.approx([upload_s] * 2)


@pytest.mark.parametrize(
    ("field", "value", "status"),
    [("x", 200, Status.DROPPED_LINK_BROKEN), ("key", 0, Status.DROPPED_LENDER_LEFT)],
)
def test_a_task_is_lost_with_its_link_or_its_lender(on_bench, field, value, status):
    scene = on_bench([(0, 0, 1), (9, 0)], V2V, RESULT, rsus=())
    scene.play(1, LENDER)
    scene.frame[field][1] = value

    assert scene.play(10)["status"].tolist() == [status]
