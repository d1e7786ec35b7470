"""A whole plan: from a planner's question to its folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dask.system import CPU_COUNT
from msgspec.structs import replace

from vectwin.bridge.recording.run_folder import held, write_json
from vectwin.controllers.catalog import is_address
from vectwin.sumo_scenarios.rsus.gains import open_gains
from vectwin.sumo_scenarios.scenario import Scenario, build_scenario
from vectwin.tools import display
from vectwin.tools.plan import report
from vectwin.tools.plan.assessment import add_failures
from vectwin.tools.plan.bottleneck import misses_by_limit
from vectwin.tools.plan.candidates import Catalogue, list_candidates
from vectwin.tools.plan.goal import goal_of
from vectwin.tools.plan.result import Planned, planned
from vectwin.tools.plan.search import Search
from vectwin.tools.plan.site_lists import write_plan
from vectwin.tools.plan.trials import Progress, Trials
from vectwin.tools.plan.wording import verdict
from vectwin.tools.report.folder import published
from vectwin.tools.runs.applicability import Use
from vectwin.tools.runs.config_files import read_config
from vectwin.tools.runs.inert_settings import refuse_inert
from vectwin.tools.runs.run import ROLES, with_policies
from vectwin.tools.sweep.workers.cluster import open_cluster
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import FIELDS, Choices

RESULTS, TRIALS = "plan.json", ".trials"
FEWEST_SEEDS, MOST_SEEDS = 3, 200
_PLACING = ("rsus", "rsu.sites", "rsu.coverage", "rsu.replan")
_REFUSED = dict.fromkeys(_PLACING, "a plan places the RSUs; list yours as its candidates") | {
    "events.outages": "a plan numbers the RSUs anew; ask it to survive 1 failure instead",
    "realtime": "a plan's runs have to repeat",
    "gui": "a plan makes many runs at once",
}


class Question(NamedTuple):
    targets: Mapping[str, float]  # by class, or under ALL
    each_class: bool
    survive: int
    candidates: Path | None
    catalogue: Catalogue
    seeds: int


def run_plan(
    choices: Choices, config: Path | Choices | None, question: Question, out: Path,
    workers: int | None,
) -> tuple[Planned, dict[str, str]]:  # fmt: skip
    """`config` is what `choices` build on. Returns the plan's figures, and its verdict in words."""
    if not FEWEST_SEEDS <= question.seeds <= MOST_SEEDS:
        raise InputError(f"seeds must be from {FEWEST_SEEDS} to {MOST_SEEDS}, not {question.seeds}")
    _check_folder(out)
    choices, scenario = _without_rsus(choices, config)
    settings = scenario.settings
    goal = goal_of(question.targets, question.each_class, question.survive, settings)
    gains = open_gains(scenario.map, settings, None)
    catalogue = question.catalogue.checked(settings.rsu.cpu_ghz)
    candidates = list_candidates(scenario, question.candidates, catalogue, gains)
    workers = workers or CPU_COUNT
    is_remote = any(is_address(settings.source_of(role)) for role in ROLES)
    at_once = 1 if is_remote or settings.federation.addresses else workers

    try:
        (out / TRIALS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    with held(out / TRIALS, "plan"):
        with open_cluster(at_once, None) as cluster, _shown() as progress:
            trials = Trials(scenario, choices, out / TRIALS, cluster, progress)
            search = Search(
                scenario, candidates, gains, goal, trials, progress, question.seeds, workers
            )
            plan, found = search.run()
            sites, limits = candidates.sites_of(plan), {}
            if not goal.survive:
                add_failures(trials, "Running each failure", found, sites, range(len(sites)), 1)
            if found.spares(caution=0).min() < 0:
                widened = search.widened(plan)
                limits = misses_by_limit(trials, settings, candidates, plan, widened, found)
        warnings = [*candidates.warnings, *(text for run in found.up for text in run.warnings)]
        if settings.traffic.trace:
            warnings.append("all seeds replay one trace, so the intervals leave out the traffic")
        if not found.is_met and found.spares(caution=-1).min() >= 0:
            warnings.append(
                "the target lies inside the interval; more seeds or longer runs may meet it"
            )
        result = planned(candidates, plan, found, limits, list(dict.fromkeys(warnings)))
        with published(out) as draft:
            write_plan(draft, scenario, candidates, plan)
            report.write_page(draft, scenario, sites, result, found, search)
            write_json(draft / RESULTS, result)
    return result, verdict(result, found, settings)


def _check_folder(out: Path) -> None:
    if not (out / TRIALS).is_dir() and (out.is_file() or any(out.glob("[!.]*"))):
        raise InputError(f"{out} already exists and is not a plan; choose another --out")


def _without_rsus(choices: Choices, config: Path | Choices | None) -> tuple[Choices, Scenario]:
    """A config may place RSUs, as that of a run does. Dispatch is off unless it is chosen."""
    inherited = read_config(config) if isinstance(config, Path) else config or {}
    chosen = {k: v for k, v in choices.items() if k not in _PLACING or inherited.get(k) != v}
    for key, reason in _REFUSED.items():
        if key in chosen and (key == "rsus" or chosen[key] != FIELDS[key].default):
            raise InputError(f"leave {key} out: {reason}")
    chosen = with_policies({"dispatch": "none"} | chosen)
    scenario = build_scenario(chosen | {"rsus": 0})
    refuse_inert(Use(replace(scenario.settings, rsus=FIELDS["rsus"].default)), chosen, config)
    return chosen, scenario


@contextmanager
def _shown() -> Iterator[Progress]:
    """A bar for the present step. A log file gets a line for each."""
    with display.progress_bar() as bar:
        row, last = bar.add_task("Preparing", total=None), ""

        def show(title: str, done: int, total: int) -> None:
            nonlocal row, last
            if title != last:
                bar.remove_task(row)
                row, last = bar.add_task(title, total=None), title
                if bar.disable:
                    display.log.print(title)
            bar.update(row, completed=done, total=total or None)

        yield show
