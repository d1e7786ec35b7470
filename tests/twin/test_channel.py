"""The gains of the twin's links: their states, shadowing and fading, over thousands of cars."""

import numpy as np
import pytest
from scipy import stats

from vectwin.twin.radio.pathloss import LOS, NLOS, NLOSV

CARS = 20_000
QUIET = {"tasks.rate_per_s": 0, "radio.shadowing": False}
BEHIND_A_WALL = [(2, -5, 2, 5), (2, 5, 3, 0), (3, 0, 2, -5)]
NOTHING_IN_THE_WAY = [(-2, -5, -2, 5), (-2, 5, -3, 0), (-3, 0, -2, -5)]


@pytest.fixture(scope="module")
def crowd(make_frame):
    """Cars that are all 100 m east of the RSU."""
    return make_frame([(100, 0)] * CARS)


@pytest.fixture(scope="module")
def links(play):
    """Each car's link to the only RSU, after one more slot."""

    def after(twin, frame):
        play(twin, frame, 1)
        return twin.snapshot().links[:, 0].copy()

    return after


def db(gain):
    return 10 * np.log10(gain)


@pytest.mark.parametrize(
    ("model", "walls", "shares"),
    [
        ("tr37885-urban", (), {LOS: 0.336, NLOS: 0.664}),
        ("tr37885-urban", NOTHING_IN_THE_WAY, {LOS: 0.336, NLOSV: 0.664}),
        ("tr37885-urban", BEHIND_A_WALL, {NLOS: 1}),
        ("tr37885-highway", (), {LOS: 0.84, NLOSV: 0.16}),
        ("tr38901-umi", (), {LOS: 0.231, NLOS: 0.769}),
        ("tr38901-umi", NOTHING_IN_THE_WAY, {LOS: 1}),
        ("macro", BEHIND_A_WALL, {LOS: 1}),
    ],
)
def test_link_states_at_100_m(make_twin, crowd, links, model, walls, shares):
    states = links(make_twin(QUIET, {"radio.pathloss": model}, walls=walls), crowd)["state"]

    assert {state: np.mean(states == state) for state in set(states)} == pytest.approx(
        shares, abs=0.012
    )


def test_a_links_state_does_not_flicker(make_twin, crowd, links):
    twin, mirrored = make_twin(QUIET), crowd.copy()
    mirrored["x"] = -100

    assert (links(twin, crowd)["state"] == links(twin, mirrored)["state"]).all()


@pytest.mark.parametrize(("height_m", "quartiles_db"), [(1.6, [2.3, 5, 7.7]), (2.5, [0, 0, 0])])
def test_a_car_in_the_way_costs_a_car_5_db_and_a_higher_antenna_nothing(
    make_twin, crowd, links, height_m, quartiles_db
):
    frame = crowd.copy()
    frame["height_m"] = height_m
    link = links(make_twin(QUIET, walls=NOTHING_IN_THE_WAY), frame)
    clear_db, behind_db = (db(link["gain"][link["state"] == state]) for state in (LOS, NLOSV))

    assert clear_db == pytest.approx(6 - 86.2, abs=0.05)
    assert np.quantile(clear_db[0] - behind_db, [0.25, 0.5, 0.75]) == pytest.approx(
        quartiles_db, abs=0.15
    )


@pytest.mark.parametrize(
    ("model", "walls", "state", "sigma_db", "decorrelation_m"),
    [
        ("tr37885-urban", (), LOS, 3, 10),
        ("tr37885-urban", BEHIND_A_WALL, NLOS, 4, 13),
        ("tr37885-highway", (), LOS, 3, 10),
        ("tr38901-umi", NOTHING_IN_THE_WAY, LOS, 4, 10),
        ("tr38901-umi", BEHIND_A_WALL, NLOS, 7.82, 13),
        ("tr38901-uma", NOTHING_IN_THE_WAY, LOS, 4, 37),
        ("tr38901-uma", BEHIND_A_WALL, NLOS, 6, 50),
        ("macro", (), LOS, 8, 50),
    ],
)
def test_shadowing_is_log_normal_and_decorrelates_with_distance(
    make_twin, crowd, links, model, walls, state, sigma_db, decorrelation_m
):
    chosen = {"radio.pathloss": model}
    plain = make_twin(QUIET, chosen, walls=walls)
    shadowed = make_twin(QUIET, chosen, {"radio.shadowing": True}, walls=walls)
    frame, shadows_db, kept = crowd.copy(), [], True
    for _ in range(5):  # towards the RSU, one decorrelation distance in all
        link = links(shadowed, frame)
        shadows_db.append(db(link["gain"] / links(plain, frame)["gain"]))
        kept &= link["state"] == state
        frame["x"] -= decorrelation_m / 4
    shadows_db = np.array(shadows_db)[:, kept]

    assert shadows_db.mean(axis=1) == pytest.approx(0, abs=0.05 * sigma_db)
    assert shadows_db.std(axis=1) == pytest.approx(sigma_db, rel=0.03)
    assert np.corrcoef(shadows_db)[0] == pytest.approx(np.exp(-np.arange(5) / 4), abs=0.04)
    assert stats.kstest(shadows_db[-1], stats.norm(0, sigma_db).cdf).pvalue > 1e-3


def test_shadowing_does_not_drift_on_a_long_drive(make_twin, make_frame, links):
    twin = make_twin(QUIET, {"preset": "paper", "radio.shadowing": True})
    frame = make_frame([(0, 0)] * 2000)
    for angle in np.arange(300) / 20:
        frame["x"], frame["y"] = 100 * np.cos(angle), 100 * np.sin(angle)
        gain_db = db(links(twin, frame)["mean_gain"])

    assert (gain_db.mean(), gain_db.std()) == pytest.approx((-90.9, 8), abs=0.6)


def test_a_short_step_keeps_the_shadowing_anywhere_on_the_map(make_twin, make_frame, links):
    """Each car crosses another millimetre of one line, and some of them the edge of a tile."""
    twin = make_twin(QUIET, {"radio.pathloss": "macro", "radio.shadowing": True})
    frame = make_frame([(x - 0.0005, 50) for x in range(-290, 290)])
    before_db = db(links(twin, frame)["gain"])
    assert (db(links(twin, frame)["gain"]) == before_db).all()

    frame["x"] += 0.001
    assert db(links(twin, frame)["gain"]) == pytest.approx(before_db, abs=0.3)


@pytest.mark.parametrize(
    ("model", "state", "k_db"),
    [
        ("tr37885-urban", LOS, 3.48),
        ("tr37885-urban", NLOS, -np.inf),
        ("tr37885-highway", LOS, 9),
        ("tr37885-highway", NLOSV, 0),
        ("tr38901-umi", LOS, 9),
        ("macro", LOS, -np.inf),
    ],
)
def test_per_slot_fading_is_rician_or_rayleigh_and_fresh_each_slot(
    make_twin, crowd, links, model, state, k_db
):
    twin = make_twin(QUIET, {"radio.pathloss": model, "radio.fading": "per-slot"})
    slots = np.array([links(twin, crowd) for _ in range(4)])
    fading = (slots["gain"] / slots["mean_gain"])[:, slots["state"][0] == state]

    k = 10 ** (k_db / 10)
    amplitude = stats.rice(np.sqrt(2 * k), scale=np.sqrt(0.5 / (k + 1)))
    assert stats.kstest(np.sqrt(fading.ravel()), amplitude.cdf).pvalue > 1e-3
    assert fading.mean() == pytest.approx(1, abs=0.025)
    assert np.corrcoef(fading)[0, 1:] == pytest.approx(0, abs=0.06)


def test_the_links_kept_do_not_grow_with_the_map(make_twin, make_frame):
    widths = []
    for rsus in (10, 100):
        twin = make_twin(rsus=[(1000 * i, 0) for i in range(rsus)])
        twin.observe(make_frame([(0, 0)]))
        widths.append(twin.snapshot().links.shape[1])

    assert widths[0] == widths[1] < 10


@pytest.mark.parametrize("tall_share", [0.2, 0.7])
def test_a_truck_is_blocked_only_by_the_fleets_own_share_of_trucks(
    make_twin, make_frame, tall_share
):
    chosen = {"radio.pathloss": "tr37885-highway", "radio.shadowing": False}
    twin, frame = make_twin(chosen), make_frame([(280, 0)] * 40_000)
    trucks = round(tall_share * len(frame))
    frame["height_m"][:trucks] = 3
    twin.observe(frame)
    links = twin.snapshot().links[:trucks, 0]
    weakened = links["gain"][links["state"] == NLOSV] < links["gain"].max()

    # A loss of N(5, 16) dB is above 0 with this chance.
    assert weakened.mean() == pytest.approx(tall_share * stats.norm.cdf(5 / 4), abs=0.02)
