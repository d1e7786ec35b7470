"""A whole comparison: its sweep, its bounds, and its folder of results."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from statistics import fmean

import polars as pl
from msgspec import Struct

from vectwin.bridge.recording.run_folder import write_json
from vectwin.tools.compare import report, sweep_file
from vectwin.tools.compare.bounds import find_bounds
from vectwin.tools.compare.cache import sharing_runs
from vectwin.tools.compare.entrants import Entrant, list_entrants
from vectwin.tools.compare.standings import Measured, Row, Standing, standings
from vectwin.tools.compare.suite import SUITE, VERSION
from vectwin.tools.report.document import PAGE
from vectwin.tools.report.folder import published
from vectwin.tools.sweep.planning import plan_work
from vectwin.tools.sweep.run import run_sweep
from vectwin.tools.sweep.spec import read_spec
from vectwin.tools.sweep.store import load_sweep
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.parsing import Choices

RESULTS = "compare.json"


class Comparison(Struct, frozen=True):
    suite: int  # its version
    quick: bool
    duration_s: float
    seeds: list[int]
    rows: list[Row]
    overall: list[Standing]
    bounds: dict[str, float]  # by scenario, the mean over the seeds
    page: str  # from the comparison's folder


def run_comparison(
    policies: Sequence[str], named: Choices, files: Sequence[Path], out: Path, quick: bool,
    workers: int | None, scheduler: str | None,
) -> Comparison:  # fmt: skip
    """`named` has the settings of the [policy.NAME] tables."""
    entrants, size = list_entrants(policies, named), sweep_file.QUICK if quick else sweep_file.FULL
    file, sweep = out / "sweep.toml", out / "sweep"
    sweep_file.write_sweep_file(file, size, [each.policy for each in entrants], named, files)
    entries = zip(plan_work(read_spec(file)).plan.runs, cycle(entrants))
    with sharing_runs(sweep, [entry.run for entry, entrant in entries if entrant.built_in]):
        failed = run_sweep(file, sweep, workers, scheduler)["failed"]
    if failed:
        raise RunError(f"{failed:,} of the runs failed; the same command tries again")
    by_seed = find_bounds(size, workers, scheduler)
    rows, overall = standings(entrants, by_seed, _measured(sweep, entrants))
    bounds = {scenario: fmean(values) for scenario, values in by_seed.items()}
    found = Comparison(VERSION, quick, size.duration_s, [*size.seeds], rows, overall, bounds, PAGE)
    with published(out) as draft:
        report.write_page(draft, size, entrants, rows, overall, bounds)
        write_json(draft / RESULTS, found)
    return found


def _measured(sweep: Path, entrants: list[Entrant]) -> Measured:
    decision_s = pl.col("decision_wall_s") / pl.col("tasks.generated")
    runs = load_sweep(sweep).select("tasks.drop_rate", "tasks.mean_energy_j", decision_s)
    return Measured(*(column.to_numpy().reshape(len(SUITE), -1, len(entrants)) for column in runs))
