"""Spectral efficiency against closed forms, and the coverage that follows from it."""

import numpy as np
import pytest
from scipy import special, stats

from vectwin.twin.radio.coverage import reception
from vectwin.twin.radio.rates import efficiency, efficiency_table
from vectwin.twin.settings.schema import Radio

NO_WALLS = np.zeros((0, 4))


def efficiencies(sinr_db, rician_k=0.0, **radio):
    table = efficiency_table(Radio(**radio), rician_k)
    return [efficiency(table, 0, float(level)) for level in sinr_db]


def test_shannons_rate_without_fading():
    sinr_db = np.linspace(-30, 150, 77)
    exact = np.log2(1 + 10 ** (sinr_db / 10))

    assert efficiencies(sinr_db, rate="shannon", fading="none") == pytest.approx(exact, rel=1e-4)


def test_the_attenuated_bound_gives_the_downlink_values_of_tr_36942():
    table = {-9.9: 0.08, -5: 0.24, 6: 1.39, 10: 2.08, 15: 3.02, 19: 3.80}
    found = efficiencies(table, fading="none", uplink_efficiency=0.6)

    assert found == pytest.approx(list(table.values()), abs=0.006)


def test_the_attenuated_bound_has_a_floor_and_a_cap():
    """TR 36.942's uplink reaches 2 bit/s/Hz at 14.9 dB. NR's goes on to 22 dB."""
    found = efficiencies([-np.inf, -60, -10.2, 14.9, 22, 200], fading="none")

    assert found == pytest.approx([0, 0, 0, 2.0, 2.93, 2.93], abs=0.005)


def test_the_mean_over_rayleigh_fading_is_the_exponential_integral():
    sinr_db = np.linspace(-20, 60, 33)
    inverse = 10 ** (-sinr_db / 10)
    exact = np.exp(inverse) * special.exp1(inverse) / np.log(2)

    assert efficiencies(sinr_db, rate="shannon") == pytest.approx(exact, rel=1e-3)


@pytest.mark.parametrize("k_db", [0, 3.48, 9])
def test_the_mean_over_rician_fading_is_the_integral_over_its_density(k_db):
    k, sinr_db = 10 ** (k_db / 10), np.array([-5, 0, 10, 25, 40])
    amplitude = stats.rice(np.sqrt(2 * k), scale=np.sqrt(0.5 / (k + 1)))
    edges = np.linspace(0, 5, 20_001)
    sinr = np.outer(10 ** (sinr_db / 10), ((edges[1:] + edges[:-1]) / 2) ** 2)
    rates = (sinr >= 0.1) * 0.4 * np.log2(1 + np.minimum(sinr, 10**2.2))

    assert efficiencies(sinr_db, k) == pytest.approx(
        rates @ np.diff(amplitude.cdf(edges)), abs=2e-3
    )


def test_covered_means_20_mbit_per_s_on_a_third_of_the_band(make_twin, make_frame):
    # That is 0.6 bit/s/Hz, at 2.62 dB. From 23 + 6 dBm over -85 - 4.77 dBm of noise, it allows a
    # loss of 116.16 dB, which TR 37.885 reaches 143.9 m behind a building.
    house = [(2, -5, 2, 5), (2, 5, 3, 0), (3, 0, 2, -5)]
    twin = make_twin({"radio.shadowing": False, "radio.fading": "none"}, walls=house)
    twin.observe(make_frame([(143, 0), (145, 0), (-300, 0), (-301, 0)]))

    assert list(twin.snapshot().vehicles["covered"]) == [True, False, True, False]


def test_reception_lists_the_points_in_range_of_each_site(make_settings, make_sites):
    settings, points = make_settings(), np.array([(250.0, 0), (-299, 0), (0, 301), (700, 0)])
    rows = reception(
        make_sites(settings, [(0, 0), (5000, 0), (500, 0)]), points, NO_WALLS, settings
    )

    assert rows[["site", "point"]].tolist() == [(0, 0), (0, 1), (2, 0), (2, 3)]


@pytest.mark.parametrize("model", ["tr37885-urban", "tr38901-umi", "macro"])
def test_reception_is_the_mean_of_what_the_twins_cars_get(
    make_settings, make_sites, make_twin, make_frame, model
):
    chosen = {"radio.pathloss": model, "radio.shadowing": False, "tasks.rate_per_s": 0}
    settings, twin = make_settings(chosen), make_twin(chosen)
    twin.observe(make_frame([(60, 80)] * 10_000))
    (row,) = reception(make_sites(settings, [(0, 0)]), np.array([(60.0, 80)]), NO_WALLS, settings)

    assert row["gain_db"] == pytest.approx(
        10 * np.log10(twin.snapshot().links["gain"]).mean(), abs=0.4
    )


def test_reception_of_a_worked_link(make_settings, make_sites, bench):
    settings = make_settings(bench, {"radio.antenna_gain_db": 0})
    (row,) = reception(make_sites(settings, [(0, 0)]), np.array([(0, 200.0)]), NO_WALLS, settings)

    # 23.01 dBm, less 93.84 dB of free space, over the -99.77 dBm in a third of 10 MHz.
    bits_per_hz = 0.74 * np.log2(1 + 10**2.894)
    assert row["gain_db"] == pytest.approx(-93.84, abs=0.01)
    assert (row["efficiency"], row["rate_bps"]) == pytest.approx(
        (bits_per_hz, bits_per_hz * 1e7 / 3), 1e-3
    )
