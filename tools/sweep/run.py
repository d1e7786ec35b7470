"""A whole sweep, from its file to its folder, with its progress shown."""

import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from vectwin.bridge.recording.run_folder import write_json
from vectwin.tools.cli import display
from vectwin.tools.sweep import store
from vectwin.tools.sweep.cluster import Cluster, open_cluster
from vectwin.tools.sweep.estimate import efforts, estimate_s
from vectwin.tools.sweep.execution import Due, execute, rehearse, still_due
from vectwin.tools.sweep.planning import Work, plan_work
from vectwin.tools.sweep.spec import read_spec
from vectwin.twin.runtime.errors import InputError

LOG_EVERY_S = 60.0
"""Where there is no terminal for a progress bar."""


def run_sweep(
    file: Path,
    out: Path | None,
    workers: int | None = None,
    scheduler: str | None = None,
    tables: bool = False,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Returns the counts of runs. `ran` are those that this call completed."""
    if workers and scheduler:
        raise InputError("--workers sizes a local cluster, so it does not go with --scheduler")
    if not out and not dry_run:
        raise InputError("--out is needed: the folder that the sweep fills, and goes on in")
    spec = read_spec(file)
    tables = tables or spec.tables
    if out:
        store.check_folder(out)
    try:
        work = plan_work(spec)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

    if dry_run or not out:
        due, seconds = still_due(work, out, tables) if out else Due(work.runs, work.trainings), 0.0
        if any(due):
            with open_cluster(workers, scheduler) as cluster:
                _check(file, due, cluster)
                seconds = estimate_s(due, cluster)
        return _counts(work, due) | {"due": len(due.runs), "estimate_s": seconds}

    with store.held(out):
        due, failed = still_due(work, out, tables), 0
        if not any(due):
            write_json(out / store.PLAN, work.plan)
        else:
            with open_cluster(workers, scheduler) as cluster:
                _check(file, due, cluster)
                write_json(out / store.PLAN, work.plan)
                failed = _follow(due, cluster, out, tables)
    return _counts(work, due) | {"ran": len(due.runs) - failed, "failed": failed, "out": str(out)}


def _counts(work: Work, due: Due) -> dict[str, Any]:
    total, skipped = len(work.runs), len(work.runs) - len(due.runs)
    runs = {"total": total, "ran": 0, "skipped": skipped, "failed": 0}
    return runs | {"trainings": len(due.trainings)}


def _check(file: Path, due: Due, cluster: Cluster) -> None:
    if not cluster.slots():
        display.log.print("waiting for workers to join the scheduler")
    with display.progress_bar() as bar:
        row = bar.add_task("Checking the grid (the first time also compiles)", total=None)
        try:
            rehearse(due, cluster, lambda: bar.advance(row))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None


def _follow(due: Due, cluster: Cluster, out: Path, tables: bool) -> int:
    """Returns how many runs failed."""
    effort, failed, done, finished = efforts(due), 0, 0.0, {"runs": 0, "trainings": 0}
    total, started = sum(effort.values()), time.monotonic()
    logged, text = started, "Starting"
    with display.progress_bar() as bar:
        # Time left is worked out here, from the whole sweep so far; the bar's own looks back 30 s.
        bar.columns = bar.columns[:-1]
        row = bar.add_task(text, total=total)
        for item, cause in execute(due, cluster, out, tables):
            done += effort[item]
            kind = "trainings" if item.spec else "runs"
            finished[kind] += 1
            if cause:
                failed += not item.spec
                display.log.print(f"failed: {item.title}: {cause.strip().splitlines()[-1]}")
            now = time.monotonic()
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            text = f"{finished[kind]:,} of {len(getattr(due, kind)):,} {kind}, {left} left"
            bar.update(row, completed=done, description=text)
            if not display.log.is_terminal and now > logged + LOG_EVERY_S:
                logged = now
                display.log.print(text)
    return failed
