"""The search: the fast model proposes plans, and the twin's runs of them correct the model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.plan.annealing import Chain, anneal, judged, menu_of
from vectwin.tools.plan.assessment import Assessment, assess
from vectwin.tools.plan.candidates import UNUSED, Candidates, Plan
from vectwin.tools.plan.covering import cheapest_cover
from vectwin.tools.plan.goal import ALL, Goal, completion_rate
from vectwin.tools.plan.links import demand_of, links_of
from vectwin.tools.plan.model import FIRST_GUESS, USUAL_TASKS_PER_S, Model, Seen, fitted, miss_rate
from vectwin.tools.plan.trials import Progress, Run, Trials
from vectwin.tools.runs.trials import Trial
from vectwin.twin.radio.gain_map import Gains
from vectwin.twin.runtime.arrays import Floats

FIRST_SEED = 1_000_000_000
SCOUTING_SEEDS = 3
COVERS = (0.7, 0.85, 0.95)
LEVELS = (2.0, 1.4, 0.9, 0.6)
"""The miss rates that the search looks at first, as multiples of what the target allows."""
NEAREST_LEVEL = 2
ROUNDS, MOST_ROUNDS, CONFIRMATIONS = 3, 6, 3
BATCHES, LAST_BATCHES = 2, 4
"""The most seeds that confirm a plan, and the last plan, as multiples of the usual number."""
CAUTION = 1.25
"""The margins that a plan must have to spare. With one alone, half would not be confirmed."""
WORTH_TRYING = 0.985
"""The most that a plan may cost, over the cheapest so far that meets the target."""
NO_PROGRESS, WIDE_GAP = 0.002, 1.2


class _Tried(NamedTuple):
    plan: Plan
    cost: float
    spares: Floats  # [G] on the search's seeds

    @property
    def is_enough(self) -> bool:
        return bool(self.spares.min() >= 0)


def _best(tried: list[_Tried]) -> _Tried:
    return min(tried, key=lambda each: (max(-float(each.spares.min()), 0), each.cost))


def _is_new(plan: Plan, tried: list[_Tried]) -> bool:
    return all((plan != each.plan).any() for each in tried)


class Scouted(NamedTuple):
    plan: Plan
    cost: float
    rates: dict[str, float]  # by group, with all RSUs up, on the scouting seeds


class Search:
    def __init__(
        self, scenario: Scenario, candidates: Candidates, gains: Gains | None, goal: Goal,
        trials: Trials, progress: Progress, seeds: int, threads: int,
    ) -> None:  # fmt: skip
        self._candidates, self._goal, self._trials = candidates, goal, trials
        self._progress, self._batch, self._threads = progress, seeds, threads
        self._settings = settings = scenario.settings
        progress("Working out each candidate's links", 0, 0)
        self.demand = demand_of(scenario)
        self._links = links_of(scenario, candidates.sites, self.demand.points, gains)
        self._tree, self._menu = cKDTree(self.demand.points), menu_of(candidates)
        self._first_seed = FIRST_SEED + settings.seed % 500_000 * 1000
        self._seeds = range(self._first_seed, self._first_seed + seeds)
        self._runs: dict[tuple[int, ...], dict[int, Trial]] = {}  # by plan and seed
        factors = np.tile(FIRST_GUESS, (len(goal.targets), 1))
        self._model = Model(np.tile(self.demand.shares, (len(factors), 1)), factors)
        self._anneals, self._widest = 0, candidates.built

    def run(self) -> tuple[Plan, Assessment]:
        """The plan, and how it did on seeds that had no part in choosing it."""
        plan = self._scout()
        for attempt in range(CONFIRMATIONS):
            plan, is_promising = self._settle(plan, CAUTION + attempt / 4)
            is_last = attempt == CONFIRMATIONS - 1 or not is_promising
            confirmed = self._confirm(plan, LAST_BATCHES if is_last else BATCHES)
            if confirmed.is_met or is_last:
                break
            self._seeds = range(self._seeds.start, confirmed.seeds[-1] + 1)  # fresh no longer
        return plan, confirmed

    def scouted(self) -> list[Scouted]:
        """Every plan that the twin has run."""
        return [
            Scouted(plan, self._candidates.cost_of(plan), {
                group: float(np.mean([completion_rate(runs[s], group) for s in self._scouts]))
                for group in self._goal.targets
            })
            for plan, runs in ((np.array(key), runs) for key, runs in self._runs.items())
        ]  # fmt: skip

    def widened(self, plan: Plan) -> Plan:
        """With the sites of the widest cover too, at their largest CPUs, and at least one site."""
        added = self._widest if self._widest.any() else np.arange(len(plan)) == 0
        return np.where(added & (plan == UNUSED), self._candidates.sizes - 1, plan)

    def counts(self, trials: Sequence[Trial], group: str) -> tuple[Floats, Floats]:
        """[P] the tasks of a group that ended at each point, and those that were missed."""
        squares = np.concatenate([trial.squares for trial in trials])
        if group != ALL:
            names = [kind.name for kind in self._settings.task_classes]
            squares = squares[squares["task_class"] == names.index(group)]
        point = self._tree.query(np.column_stack([squares["x"], squares["y"]]))[1]
        tasks, missed = (np.bincount(point, squares[n], self._tree.n) for n in ("tasks", "missed"))
        return tasks, missed

    @property
    def _scouts(self) -> range:
        return self._seeds[:SCOUTING_SEEDS]

    def _scout(self) -> Plan:
        """Teach the model with covers of mixed CPUs, and then with its own plans at some levels."""
        candidates, random = self._candidates, np.random.default_rng(self._first_seed)
        self._progress("Covering the traffic", 0, 0)
        terms = self._links, self.demand.shares, candidates.cost[:, 0], candidates.built
        covers = [
            np.where(cheapest_cover(*terms, share), random.integers(candidates.sizes), UNUSED)
            for share in COVERS
        ]
        self._widest = covers[-1] != UNUSED
        self._try("Running the covers", covers)
        allowed = 1 - np.array(list(self._goal.targets.values()))
        plans = self._anneal([
            Chain(min(covers, key=lambda c: np.abs(self._misses(c) - aim).max()), aim)
            for aim in np.outer(LEVELS, allowed)
        ])  # fmt: skip
        self._try("Running plans for several service levels", plans)
        return self._cheapest(plans[NEAREST_LEVEL], LEVELS[NEAREST_LEVEL] * allowed)

    def _settle(self, plan: Plan, caution: float) -> tuple[Plan, bool]:
        """The cheapest that meets the target on the search's seeds, or else the nearest to it."""
        tried: list[_Tried] = []
        following: Plan | None = plan
        while following is not None:
            tried.append(self._measure(following, caution))
            following = self._corrected(tried)
        for _ in range(ROUNDS):
            if (between := self._between(tried)) is None:
                break
            tried.append(self._measure(between, caution))
        return _best(tried).plan, _best(tried).is_enough

    def _measure(self, plan: Plan, caution: float) -> _Tried:
        sites, cost = self._candidates.sites_of(plan), self._candidates.cost_of(plan)
        title = f"Running a plan with a count of {len(sites)} and a cost of {cost:,.0f}"
        found = assess(self._trials, title, sites, self._seeds, self._goal, thorough=False)
        self._learn([plan], self._seeds, found.up)
        return _Tried(plan, cost, found.spares(caution, self._batch))

    def _corrected(self, tried: list[_Tried]) -> Plan | None:
        """The model's plan once it agrees with the twin on the last, if that is worth trying."""
        best, (last, _, spares) = _best(tried), tried[-1]
        if len(tried) >= (ROUNDS if best.is_enough else MOST_ROUNDS):
            return None
        misses = self._misses(last)
        overshoot = np.where(spares < 0, 1 + len(tried) / 4, 1)  # more after each shortfall
        plan = self._cheapest(last, misses + overshoot * spares)
        if best.is_enough:
            is_worth_it = self._candidates.cost_of(plan) <= WORTH_TRYING * best.cost
        else:
            gain = (misses - self._misses(plan))[spares.argmin()]
            is_worth_it = gain >= min(NO_PROGRESS, -spares.min() / 2)
        return plan if is_worth_it and _is_new(plan, tried) else None

    def _between(self, tried: list[_Tried]) -> Plan | None:
        """One for a wide gap in cost below the best, which opens where service levels off.

        It is the one that did best when it was scouted, or else the model's for half the gain.
        """
        best, cost_of = _best(tried), self._candidates.cost_of
        cheaper = (each for each in tried if each.cost < best.cost)
        below = max(cheaper, key=lambda each: each.cost, default=None)
        if not below or not below.cost or best.cost < WIDE_GAP * below.cost:
            return None
        scouted = sorted(self.scouted(), key=lambda each: -sum(each.rates.values()))
        for each in scouted:
            if below.cost < each.cost < best.cost:
                return each.plan
        plan = self._cheapest(below.plan, (self._misses(below.plan) + self._misses(best.plan)) / 2)
        return plan if below.cost < cost_of(plan) < best.cost else None

    def _confirm(self, plan: Plan, batches: int) -> Assessment:
        """On more seeds, if it is only the width of the interval that fails the target."""
        sites, title = self._candidates.sites_of(plan), "Confirming on fresh seeds"
        for batch in range(1, batches + 1):
            fresh = range(self._seeds.stop, self._seeds.stop + batch * self._batch)
            found = assess(self._trials, title, sites, fresh, self._goal, thorough=True)
            if found.is_met or found.spares(seeds=batches * self._batch).min() < 0:
                break
        return found

    def _cheapest(self, start: Plan, allowed: Floats) -> Plan:
        terms = self._links, self._model, self._menu, self._goal.survive, allowed
        return min(self._anneal([Chain(start, allowed)] * 2), key=lambda p: judged(*terms, p))

    def _anneal(self, chains: list[Chain]) -> list[Plan]:
        self._progress("Searching the model", 0, 0)
        self._anneals += 1
        terms = self._links, self._model, self._menu, self._goal.survive
        return anneal(*terms, chains, self._first_seed + self._anneals, self._threads)

    def _misses(self, plan: Plan) -> Floats:
        """[G] by the model."""
        equipped, survive = self._candidates.equipped(plan), self._goal.survive
        groups = zip(*self._model, strict=True)
        return np.array([miss_rate(self._links, *group, *equipped, survive) for group in groups])

    def _try(self, title: str, plans: list[Plan]) -> None:
        runs = [Run(self._candidates.sites_of(p), seed) for p in plans for seed in self._scouts]
        self._learn(plans, self._scouts, self._trials.run(title, runs))

    def _learn(self, plans: list[Plan], seeds: range, trials: list[Trial]) -> None:
        """Fit the model again. `trials` are by plan and then by seed."""
        for number, plan in enumerate(plans):
            own = trials[number * len(seeds) : (number + 1) * len(seeds)]
            self._runs.setdefault(tuple(plan.tolist()), {}).update(zip(seeds, own, strict=True))
        one_each = [*{s: t for runs in self._runs.values() for s, t in runs.items()}.values()]
        seconds = len(one_each) * self._settings.duration
        load = sum(trial.tasks for trial in one_each) / seconds / USUAL_TASKS_PER_S
        for number, group in enumerate(self._goal.targets):
            completion_rate(trials[0], group)  # which refuses a run without such tasks
            tasks = np.array([self.counts([trial], group)[0] for trial in one_each])
            demand = self._model.demand[number] = load * _blended(tasks, self.demand.shares)
            seen = [
                Seen(*self._candidates.equipped(np.array(key)), *self.counts([*r.values()], group))
                for key, r in self._runs.items()
            ]
            factors = self._model.factors
            factors[number] = fitted(self._links, demand, seen, factors[number])


def _blended(tasks: Floats, surveyed: Floats) -> Floats:
    """[P] shares, from the `tasks` [seed, P] of the runs and from the survey of the traffic.

    The survey is far longer, but knows nothing of surges or of this fleet. It counts as far as
    the variance between seeds explains its difference from the runs: a James-Stein estimate.
    """
    shares = tasks / (tasks.sum(axis=1).mean() or 1)
    mean, noise = shares.mean(axis=0), shares.var(axis=0, ddof=1).sum() / len(shares)
    trust = min(float(noise / (np.square(mean - surveyed).sum() or 1)), 1.0)
    return np.asarray(mean + trust * (surveyed - mean))
