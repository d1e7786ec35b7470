"""Means and paired differences against scipy's tests."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from vectwin.tools.report.intervals import means, paired_differences


@pytest.fixture
def runs():
    """Seeds differ far more than policies do, as in traffic."""
    rng = np.random.default_rng(0)
    rows = [
        {"policy": policy, "load": load, "seed": seed, "y": 10 * seed + gain * load + rng.normal()}
        for policy, gain in {"b": 0, "a": 2}.items()
        for load in (1, 2)
        for seed in range(6)
    ]
    return pl.DataFrame(rows)


def interval(row):
    return row["mean"] - row["margin"], row["mean"] + row["margin"]


def test_means_have_students_interval(runs):
    table = means(runs, ["policy", "load"], ["y"])

    assert table["policy", "load"].rows() == [("b", 1), ("b", 2), ("a", 1), ("a", 2)]
    for row in table.iter_rows(named=True):
        values = runs.filter(policy=row["policy"], load=row["load"])["y"]
        assert interval(row) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_one_value_has_no_margin_and_none_has_no_mean():
    runs = pl.DataFrame({"one": [None, 3], "none": [None, None]})

    assert means(runs, [], ["one", "none"]).rows() == [("one", 1, 3, None), ("none", 0, None, None)]


def test_differences_pair_by_seed_and_leave_out_a_seed_that_either_side_lacks(runs):
    failed = (pl.col("policy") == "b") & (pl.col("seed") == 0)
    absent = (pl.col("policy") == "a") & (pl.col("seed") == 5)
    holed = runs.with_columns(y=pl.when(~failed).then("y")).filter(~absent)
    shuffled = holed.sample(fraction=1, shuffle=True, seed=1)

    table = paired_differences(shuffled, ["policy", "load"], ["y"], "policy", "b")

    assert table["policy", "n"].rows() == [("a", 4)] * 2
    for row in table.iter_rows(named=True):
        a, b = (runs.filter(policy=policy, load=row["load"])["y"][1:5] for policy in "ab")
        assert interval(row) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())
