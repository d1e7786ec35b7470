"""Path loss, line-of-sight probability and vehicle blockage against reference values."""

import numpy as np
import pytest

from vectwin.twin.radio.pathloss import (
    HIGHWAY,
    LOS,
    MACRO,
    NLOS,
    UMA,
    UMI,
    URBAN,
    WALLS,
    blockage_db,
    los_probability,
    loss_db,
)

NS3_VECTORS = [
    (URBAN, LOS, 1.6, 1.6, {10: 68.1913, 100: 84.8913, 1000: 101.5913}),
    (URBAN, NLOS, 1.6, 1.6, {10: 80.0605, 100: 110.0605, 1000: 140.0605}),
    (HIGHWAY, LOS, 1.6, 1.6, {10: 66.3794, 100: 86.3794, 1000: 106.3794}),
    (HIGHWAY, NLOS, 1.6, 1.6, {10: 80.0605, 100: 110.0605, 1000: 140.0605}),
    (UMI, LOS, 10, 1.5, {10: 69.8591, 100: 88.4122, 1000: 119.3114, 5000: 147.2696}),
    (UMI, NLOS, 10, 1.5, {10: 76.7563, 100: 107.9432, 1000: 143.1886, 5000: 167.8617}),
    (UMA, LOS, 25, 1.5, {10: 72.9380, 100: 86.2362, 1000: 109.7252, 5000: 137.6794}),
    (UMA, NLOS, 25, 1.5, {10: 82.5131, 100: 106.1356, 1000: 144.7641, 5000: 172.0753}),
]
"""Model, state, the two heights, and the loss at 5 GHz by distance. The figures are those of ns-3
(commit 140646449): its ThreeGppV2vUrban, V2vHighway, Umi and Uma PropagationLossModelTestCase."""


@pytest.mark.parametrize(("model", "state", "rsu_m", "vehicle_m", "losses_db"), NS3_VECTORS)
def test_loss_agrees_with_ns3(model, state, rsu_m, vehicle_m, losses_db):
    found = {d: loss_db(model, state, float(d), float(rsu_m), vehicle_m, 5.0) for d in losses_db}

    assert found == pytest.approx(losses_db, abs=0.01)


@pytest.mark.parametrize(
    ("model", "state", "heights_m", "carrier_ghz", "losses_db"),
    [
        (URBAN, LOS, (5.0, 1.6), 2.0, [77.7, 85.6]),
        (URBAN, LOS, (5.0, 1.6), 5.9, [86.2, 94.2]),
        (URBAN, NLOS, (5.0, 1.6), 2.0, [102.5, 116.9]),
        (URBAN, NLOS, (5.0, 1.6), 5.9, [111.4, 125.7]),
        (UMI, LOS, (10.0, 1.5), 2.0, [80.5, 98.0]),
        (UMI, LOS, (10.0, 1.5), 5.9, [89.8, 99.8]),
        (UMI, NLOS, (10.0, 1.5), 2.0, [99.5, 116.3]),
        (UMI, NLOS, (10.0, 1.5), 5.9, [109.5, 126.3]),
        (MACRO, LOS, (25.0, 1.5), 2.0, [90.9, 108.5]),
    ],
)
def test_loss_at_100_and_300_m_on_other_carriers(model, state, heights_m, carrier_ghz, losses_db):
    """Worked from the formulas, since ns-3's vectors are all at one frequency."""
    found = [loss_db(model, state, d, *heights_m, carrier_ghz) for d in (100.0, 300.0)]

    assert found == pytest.approx(losses_db, abs=0.06)


def test_the_macro_model_loses_10_db_more_at_5_9_ghz():
    assert loss_db(MACRO, LOS, 1000.0, 25.0, 25.0, 2.0) == pytest.approx(128.1)
    assert loss_db(MACRO, LOS, 1000.0, 25.0, 25.0, 5.9) == pytest.approx(128.1 + 9.87, abs=0.01)


@pytest.mark.parametrize("state", [LOS, NLOS])
def test_the_wall_model_starts_from_friis_in_any_state(state):
    friis_db = 20 * np.log10(4 * np.pi * 200 * 5.9e9 / 299_792_458)

    assert loss_db(WALLS, state, 200.0, 1.6, 1.6, 5.9) == pytest.approx(friis_db, abs=0.05)


@pytest.mark.parametrize(("model", "gain_db"), [(UMI, 0.3 * 1.5), (UMA, 0.6 * 1.5)])
def test_a_trucks_antenna_gains_behind_buildings(model, gain_db):
    car_db, truck_db = (loss_db(model, NLOS, 1000.0, 25.0, h, 5.9) for h in (1.5, 3.0))

    assert car_db - truck_db == pytest.approx(gain_db, abs=0.01)


@pytest.mark.parametrize("model", [URBAN, HIGHWAY, UMI, UMA, MACRO, WALLS])
@pytest.mark.parametrize("state", [LOS, NLOS])
def test_loss_grows_with_distance_from_a_real_loss_at_the_mast(model, state):
    losses_db = [loss_db(model, state, d, 10.0, 1.6, 5.9) for d in np.arange(0.0, 1000, 2.5)]

    assert losses_db[0] > 60
    assert np.diff(losses_db).min() >= 0


@pytest.mark.parametrize(
    ("model", "chances"),
    [
        (URBAN, {0: 1, 100: 0.336, 300: 0.034}),
        (HIGHWAY, {0: 1, 100: 0.840, 475: 0.543, 575: 0.440, 1100: 0}),
        (UMI, {18: 1, 36: 0.684, 100: 0.231}),
        (UMA, {18: 1, 63: 0.548, 100: 0.348}),
        (MACRO, {1000: 1}),
    ],
)
def test_line_of_sight_probability(model, chances):
    assert {d: los_probability(model, float(d)) for d in chances} == pytest.approx(
        chances, abs=6e-4
    )


@pytest.mark.parametrize(
    ("ground_m", "heights_m", "normal", "expected_db"),
    [
        (100, (5.0, 1.6, 1.6), 0, 5),
        (100, (5.0, 1.6, 1.6), 1, 5 + 4),
        (100, (5.0, 1.6, 1.6), -2, 0),
        (100, (5.0, 3.0, 1.6), 1, 0),
        (100, (0.75, 0.75, 1.6), 1, 9 + 4.5),
        (1000, (5.0, 1.6, 1.6), 0, 5 + 15 * 3 - 41),
        (100, (5.0, 3.0, 3.0), 1, 5 + 4),
        (100, (2.0, 1.6, 3.0), 0, 9),
    ],
    ids=[
        "median",
        "one sigma",
        "never a gain",
        "both above",
        "both below",
        "far",
        "level",
        "truck",
    ],
)
def test_blockage_behind_a_vehicle(ground_m, heights_m, normal, expected_db):
    assert blockage_db(float(ground_m), *heights_m, float(normal)) == pytest.approx(expected_db)
