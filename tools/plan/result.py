"""A plan's figures, as `--json` prints them and `plan.json` keeps them."""

import numpy as np
from msgspec import Struct

from vectwin.tools.compare.standings import Interval
from vectwin.tools.plan.assessment import Assessment
from vectwin.tools.plan.candidates import Candidates, Plan
from vectwin.tools.plan.goal import ALL

FORMAT = 1


class Service(Struct, frozen=True):
    """Of a group of tasks, over the seeds that confirmed the plan."""

    completion_rate: float
    ci95: Interval | None  # none for a failure that ran on only a few of them


class Failure(Struct, frozen=True):
    rsu: int
    name: str
    completion_rate: float
    ci95: Interval | None
    loss: float  # of the completion rate
    seeds: int  # that it ran on
    classes: dict[str, Service]


class Site(Struct, frozen=True):
    rsu: int
    name: str
    cpu_ghz: float
    cost: float
    built: bool
    cpu_load: float
    vehicles: float  # in range, on average


class Planned(Struct, frozen=True):
    format: int
    met: bool
    count: int
    cost: float
    completion_rate: float  # of all tasks, with every RSU up
    ci95: Interval | None
    bottleneck: str | None
    failures: list[Failure]  # the worst first
    classes: dict[str, Service]  # those that have a target
    sites: list[Site]
    limits: dict[str, float]  # the share of tasks that each loses, if the target is not met
    seeds: list[int]
    warnings: list[str]


def service(found: Assessment, group: str, rsu: int | None = None) -> Service:
    mean = float(found.rates(group).mean())
    mean -= 0.0 if rsu is None else found.loss(group, rsu)
    if not found.is_in_full(rsu):
        return Service(mean, None)
    margin = found.margin(group, rsu)
    return Service(mean, (mean - margin, mean + margin))


def planned(
    candidates: Candidates, plan: Plan, found: Assessment, limits: dict[str, float],
    warnings: list[str],
) -> Planned:  # fmt: skip
    def classes(rsu: int | None) -> dict[str, Service]:
        return {group: service(found, group, rsu) for group in found.goal.targets if group != ALL}

    (used, cpu_ghz), costs = candidates.equipped(plan), candidates.costs_of(plan)
    loads = np.mean([(trial.busy, trial.vehicles) for trial in found.up], axis=0).tolist()
    names, built = candidates.names_of(plan), candidates.built[used].tolist()
    columns = zip(names, cpu_ghz.tolist(), costs.tolist(), built, *loads, strict=True)
    sites = [Site(rsu, *row) for rsu, row in enumerate(columns)]
    failures = []
    for rsu, trials in found.down.items():
        left = service(found, ALL, rsu)
        figures = left.completion_rate, left.ci95, found.loss(ALL, rsu), len(trials)
        failures.append(Failure(rsu, sites[rsu].name, *figures, classes(rsu)))
    whole = service(found, ALL)
    return Planned(
        FORMAT, found.is_met, len(sites), candidates.cost_of(plan), whole.completion_rate,
        whole.ci95, max(limits, key=limits.__getitem__, default=None),
        sorted(failures, key=lambda failure: -failure.loss), classes(None), sites, limits,
        list(found.seeds), warnings,
    )  # fmt: skip
