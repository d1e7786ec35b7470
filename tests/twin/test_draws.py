"""The keyed random draws, and the tasks and vehicles that come of them."""

import numpy as np
import pytest
from scipy import stats

from vectwin.twin.runtime.draws import Purpose, key_of, normal_pair, poisson, uniform

RARELY = 1e-3  # the p-value below which a sample does not have its distribution


@pytest.fixture(scope="module")
def crowd(make_frame):
    return make_frame([(100, 0)] * 20_000)


def test_keys_are_positive_and_differ_by_seed_and_name():
    keys = {key_of(seed, str(name)) for seed in range(50) for name in range(50)}

    assert len(keys) == 2500
    assert 0 < min(keys) < max(keys) < 2**63


def test_draws_are_uniform_and_independent_along_every_argument():
    steps = range(1, 3001)
    series = np.array(
        [
            [uniform(step, Purpose.CPU, 0, 0) for step in steps],
            [uniform(step, Purpose.BATTERY, 0, 0) for step in steps],
            [uniform(1, Purpose.CPU, step, 0) for step in steps],
            [uniform(1, Purpose.CPU, 0, step) for step in steps],
        ]
    )
    with_next = np.concatenate([series[:, :-1], series[:, 1:]])

    assert len(np.unique(series)) == series.size
    assert stats.kstest(series, "uniform", axis=1).pvalue.min() > RARELY
    assert np.corrcoef(with_next) == pytest.approx(np.eye(8), abs=0.07)


def test_normal_pairs_are_standard_and_independent():
    pairs = np.array([normal_pair(1, Purpose.FADING, 0, index) for index in range(3000)])

    assert stats.kstest(pairs, "norm").pvalue.min() > RARELY
    assert stats.kstest((pairs**2).sum(axis=1), stats.chi2(2).cdf).pvalue > RARELY


@pytest.mark.parametrize("mean", [0.0, 0.01, 0.3, 10.0])
def test_poisson_inverts_its_distribution(mean):
    quantiles = [1e-12, *np.linspace(0.003, 0.997, 100), 1 - 1e-9]

    assert [poisson(mean, q) for q in quantiles] == list(stats.poisson.ppf(quantiles, mean))


def test_task_counts_are_poisson(make_twin, crowd):
    counts = np.bincount(make_twin().observe(crowd)["vehicle"], minlength=len(crowd))
    shares = [*stats.poisson.pmf([0, 1, 2], 0.3), stats.poisson.sf(2, 0.3)]

    found = np.bincount(np.minimum(counts, 3))
    assert stats.chisquare(found, np.multiply(shares, len(crowd))).pvalue > RARELY


def test_the_gaps_between_a_vehicles_tasks_are_exponential(make_twin, make_frame, play):
    twin = make_twin({"tasks.rate_per_s": 40, "tasks.deadline_s": 0.01}, rsus=())
    ended = np.sort(play(twin, make_frame([(0, 0)]), 2000), order="task")

    assert stats.kstest(np.diff(ended["arrival_s"]), stats.expon(scale=1 / 40).cdf).pvalue > RARELY
    assert (ended["arrival_s"] // 0.1 == ended["slot"]).all()


def test_task_sizes_are_even_from_1_to_10_mbit_in_steps(make_twin, crowd):
    twin = make_twin({"tasks.rate_per_s": 20})
    twin.observe(crowd)
    sizes, counts = np.unique(twin.snapshot().tasks["size_bits"], return_counts=True)

    assert sizes == pytest.approx(np.arange(10, 101) * 1e5)
    assert stats.chisquare(counts).pvalue > RARELY
    assert (twin.snapshot().tasks["cycles"] == 300 * twin.snapshot().tasks["size_bits"]).all()


@pytest.mark.parametrize(("skew", "means_mbit"), [(0, [5.5, 5.5]), (0.5, [4.36, 6.64])])
def test_skew_gives_each_rsu_its_own_sizes(make_twin, crowd, skew, means_mbit):
    frame = crowd.copy()
    frame["x"][::2] = 900
    seen = make_twin({"tasks.skew": skew}, rsus=[(0, 0), (1000, 0)]).observe(frame)

    found = [seen["size_bits"][seen["agent"] == agent].mean() / 1e6 for agent in (0, 1)]
    assert found == pytest.approx(means_mbit, abs=0.15)


def test_vehicles_have_even_cpus_and_battery_levels(make_twin, crowd):
    twin = make_twin()
    twin.observe(crowd)
    levels, counts = np.unique(twin.snapshot().vehicles["battery"], return_counts=True)

    assert (
        stats.kstest(twin.snapshot().vehicles["cpu_hz"], stats.uniform(1e9, 3e9).cdf).pvalue
        > RARELY
    )
    assert list(levels) == [0.2, 0.5, 0.8]
    assert stats.chisquare(counts).pvalue > RARELY
