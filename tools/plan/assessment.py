"""What the twin says of one plan on some seeds: with all its RSUs up, and with each one down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from vectwin.tools.plan.goal import Goal, completion_rate
from vectwin.tools.plan.trials import Run, Trials
from vectwin.tools.report.intervals import student_factor
from vectwin.tools.runs.trials import Trial
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.settings.parsing import Choices
from vectwin.twin.settings.schema import Outage

SCREENING_SEEDS, ALWAYS_IN_FULL = 2, 3
DOUBT = 1.5
"""A failure that was only screened is harmless if the target would hold at this times its loss."""


@dataclass
class Assessment:
    goal: Goal
    seeds: Sequence[int]
    up: list[Trial]  # by seed
    down: dict[int, list[Trial]] = field(default_factory=dict)  # by RSU, on the first or all seeds

    def rates(self, group: str, rsu: int | None = None) -> Floats:
        trials = self.up if rsu is None else self.down[rsu]
        return np.array([completion_rate(trial, group) for trial in trials])

    def loss(self, group: str, rsu: int) -> float:
        """The completion rate that its failure costs, paired by seed."""
        rates = self.rates(group, rsu)
        return float(np.mean(self.rates(group)[: len(rates)] - rates))

    def is_in_full(self, rsu: int | None) -> bool:
        return rsu is None or len(self.down[rsu]) == len(self.seeds)

    def margin(self, group: str, rsu: int | None = None, seeds: int = 0) -> float:
        """Half of the 95% interval, or of the one that so many `seeds` would give."""
        seeds = seeds or len(self.seeds)
        return float(student_factor(seeds) * self.rates(group, rsu).std(ddof=1) / np.sqrt(seeds))

    def spare(self, group: str, rsu: int | None, caution: float = 1.0, seeds: int = 0) -> float:
        """How far the mean, less `caution` times its margin, lies above the target."""
        least = self.rates(group, rsu).mean() - caution * self.margin(group, rsu, seeds)
        return float(least - self.goal.targets[group])

    def cases(self) -> Iterator[int | None]:
        """Those that the goal covers, and that have been run on all seeds."""
        yield None
        yield from filter(self.is_in_full, self.down if self.goal.survive else ())

    def spares(self, caution: float = 1.0, seeds: int = 0) -> Floats:
        """[G] each group's in its worst case."""
        return np.array([
            min(self.spare(group, rsu, caution, seeds) for rsu in self.cases())
            for group in self.goal.targets
        ])  # fmt: skip

    @property
    def is_met(self) -> bool:
        return bool(self.spares().min() >= 0)

    @property
    def weakest(self) -> tuple[str, int | None]:
        """The group and the failure that have least to spare."""
        cases = ((group, rsu) for group in self.goal.targets for rsu in self.cases())
        return min(cases, key=lambda case: self.spare(*case))


def outage(rsu: int | None) -> Choices:
    return {} if rsu is None else {"events.outages": (Outage(rsu=rsu),)}


def assess(
    trials: Trials, title: str, sites: Rows, seeds: Sequence[int], goal: Goal, thorough: bool
) -> Assessment:
    """Failures are screened on a few seeds, and the worst are run on all.

    If `thorough`, so is every one that might break the target, until one does.
    """
    found = Assessment(goal, seeds, trials.run(title, [Run(sites, seed) for seed in seeds]))
    if not goal.survive:
        return found
    title, everyone = f"{title}, with each RSU down", range(len(sites))
    add_failures(trials, title, found, sites, everyone, SCREENING_SEEDS)

    def cushion(rsu: int) -> float:
        return min(found.spare(g, None) - DOUBT * found.loss(g, rsu) for g in goal.targets)

    order = sorted(everyone, key=cushion)
    doubtful = [rsu for rsu in order[ALWAYS_IN_FULL:] if thorough and cushion(rsu) < 0]
    add_failures(trials, title, found, sites, order[:ALWAYS_IN_FULL], len(seeds))
    for rsu in doubtful:
        if found.is_met:
            add_failures(trials, title, found, sites, [rsu], len(seeds))
    return found


def add_failures(
    trials: Trials, title: str, found: Assessment, sites: Rows, rsus: Sequence[int], seeds: int
) -> None:
    """Run the plan with each of `rsus` down throughout, on the first `seeds`."""
    runs = [Run(sites, seed, outage(rsu)) for rsu in rsus for seed in found.seeds[:seeds]]
    done = trials.run(title, runs)
    found.down |= {rsu: done[n * seeds : (n + 1) * seeds] for n, rsu in enumerate(rsus)}
