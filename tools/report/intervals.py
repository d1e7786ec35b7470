"""Means with their uncertainty: Student's 95% interval over independent values."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from vectwin.twin.runtime.arrays import Floats


def student_factor(counts: ArrayLike) -> Floats:
    """Standard errors to each side of a mean of so many values."""
    return np.asarray(stdtrit(np.maximum(counts, 2) - 1, 0.975))


def mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    """The mean of two or more independent values, and the half-width of its 95% interval."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values)), float(student_factor(len(values)) * error)


def means(runs: pl.DataFrame, by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
    """A row for each metric and each group of `runs` that agree in the columns `by`.

    Its columns are `by`, `metric`, `n`, `mean` and `margin`, the interval's half-width. Nulls
    are not counted. The margin is null below two values, and the mean below one.
    """
    value = pl.col("value")
    groups = (
        runs.select(*by, pl.col(metrics).cast(pl.Float64))
        .unpivot(list(metrics), index=list(by), variable_name="metric")
        .group_by(*by, "metric", maintain_order=True)
        .agg(n=value.count(), mean=value.mean(), margin=value.std() / value.count().sqrt())
    )
    counts, which = np.unique(groups["n"].to_numpy(), return_inverse=True)
    factors = student_factor(counts)[which]
    return groups.with_columns(pl.col("margin") * pl.Series(factors))


def paired_differences(
    runs: pl.DataFrame, by: Sequence[str], metrics: Sequence[str], axis: str, baseline: object
) -> pl.DataFrame:
    """The `means` of each run less its partner, so `n` counts the pairs that have both values.

    The partner has the `baseline` value of `axis`, and the run's `seed` and other columns of `by`.
    """
    keys = [column for column in (*by, "seed") if column != axis]
    runs = runs.select(axis, *keys, pl.col(metrics).cast(pl.Float64))
    is_baseline = pl.col(axis) == pl.lit(baseline)
    pairs = runs.filter(~is_baseline).join(
        runs.filter(is_baseline), keys, "left", suffix=" base", maintain_order="left"
    )
    gains = pairs.with_columns(pl.col(name) - pl.col(f"{name} base") for name in metrics)
    return means(gains, by if axis in by else [axis, *by], metrics)
