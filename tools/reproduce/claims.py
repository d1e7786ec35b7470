"""A paper's claim, beside what we measure."""

from typing import Any, Literal

import msgspec
import polars as pl

from vectwin.tools.report.intervals import mean_and_margin
from vectwin.twin.runtime.arrays import Floats

Verdict = Literal["holds", "smaller", "does not hold"]


class Claim(msgspec.Struct, frozen=True):
    """All figures are in percent."""

    case: str
    claim: str
    paper: float | None  # None where the paper only says that it is above zero
    measured: float
    ci95: tuple[float, float]
    verdict: Verdict


def judge(case: str, claim: str, paper: float | None, by_seed: Floats, slack: float = 0) -> Claim:
    """It holds if the interval is clear of zero, on the paper's side, and reaches its figure."""
    mean, margin = mean_and_margin(by_seed.tolist())
    toward = -mean if paper is not None and paper < 0 else mean
    verdict: Verdict = "does not hold"
    if toward - margin > 0:
        verdict = "holds" if toward + margin >= abs(paper or 0) - slack else "smaller"
    return Claim(case, claim, paper, mean, (mean - margin, mean + margin), verdict)


def where(runs: pl.DataFrame, point: dict[str, Any]) -> pl.DataFrame:
    """The runs with these values, or with one of them where a list is given."""
    lists = {axis: v if isinstance(v, list) else [v] for axis, v in point.items()}
    return runs.filter(pl.col(axis).is_in(values) for axis, values in lists.items())


def by_seed(runs: pl.DataFrame, metric: str, point: dict[str, Any]) -> Floats:
    """Each seed's mean over the runs at `point`."""
    means = where(runs, point).group_by("seed").agg(pl.col(metric).mean())
    return means.sort("seed")[metric].to_numpy()


def change(runs: pl.DataFrame, metric: str, point: dict[str, Any], to: dict[str, Any]) -> Floats:
    """Each seed's change, in percent, when `point` is changed `to` other values."""
    before, after = by_seed(runs, metric, point), by_seed(runs, metric, point | to)
    return 100 * (after - before) / abs(before)
