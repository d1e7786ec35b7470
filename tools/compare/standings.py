"""From the runs of a comparison to its figures. Intervals are over the seeds, and paired."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from scipy.stats import rankdata

from vectwin.tools.compare.entrants import Entrant
from vectwin.tools.report.intervals import mean_and_margin
from vectwin.twin.runtime.arrays import Floats

type Interval = tuple[float, float]
"""The two ends of a 95% interval."""


class Measured(NamedTuple):
    """Each is [scenario, seed, policy]."""

    drop_rate: Floats
    energy_j: Floats
    decision_s: Floats


class Standing(Struct, frozen=True):
    """Of one policy in a scenario, or its mean over all of them."""

    policy: str
    label: str
    learned: bool
    drop_rate: float
    ci95: Interval
    rank: float  # 1 has the fewest drops, and ties share their ranks
    gap_to_bound: float  # its drop rate less the bound
    gap_ci95: Interval
    fewer_drops: float  # than its rival, as a share of the rival's
    fewer_drops_ci95: Interval
    mean_energy_j: float
    decision_s: float  # of wall time in the policy, for each task


class Row(Standing, frozen=True):
    scenario: str
    rival: str  # the built-in policy with the fewest drops there, other than itself


def standings(
    entrants: Sequence[Entrant], bounds: dict[str, list[float]], measured: Measured
) -> tuple[list[Row], list[Standing]]:
    """Both with the best first. `bounds` has the scenarios, and a bound for each seed."""
    dropped, means = measured.drop_rate, measured.drop_rate.mean(axis=1)
    may_rival = [entrant.built_in for entrant in entrants] & ~np.eye(len(entrants), dtype=bool)
    rivals = np.where(may_rival, means[:, None], np.inf).argmin(axis=2)
    theirs = np.take_along_axis(dropped, rivals[:, None], axis=2)
    fewer = (theirs - dropped) / np.maximum(theirs.mean(axis=1, keepdims=True), 1e-12)
    gaps, ranks = dropped - np.array(list(bounds.values()))[..., None], rankdata(means, axis=1)

    def standing(cases: slice, policy: int) -> Standing:
        def estimate(values: Floats) -> tuple[float, Interval]:
            mean, margin = mean_and_margin(values[cases, :, policy].mean(axis=0).tolist())
            return mean, (mean - margin, mean + margin)

        entrant, rank = entrants[policy], float(ranks[cases, policy].mean())
        return Standing(
            entrant.policy, entrant.label, entrant.learned, *estimate(dropped), rank,
            *estimate(gaps), *estimate(fewer),
            estimate(measured.energy_j)[0], estimate(measured.decision_s)[0],
        )  # fmt: skip

    rows = [
        Row(
            scenario=scenario,
            rival=entrants[rivals[case, policy]].policy,
            **asdict(standing(slice(case, case + 1), policy)),
        )
        for case, scenario in enumerate(bounds)
        for policy in np.argsort(means[case], kind="stable").tolist()
    ]
    everywhere = (standing(slice(None), policy) for policy in range(len(entrants)))
    return rows, sorted(everywhere, key=lambda policy: -policy.fewer_drops)
