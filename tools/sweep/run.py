"""A whole sweep, from its file to its folder, with its progress shown."""

import time
from contextlib import ExitStack
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

from vectwin.bridge.recording.run_folder import held, write_json
from vectwin.controllers.serving.digests import current_digest
from vectwin.tools import display
from vectwin.tools.sweep import results, store
from vectwin.tools.sweep.estimate import efforts, estimate_s
from vectwin.tools.sweep.execution import Due, execute, find_results, folder_of, rehearse, still_due
from vectwin.tools.sweep.planning import Work, plan_work
from vectwin.tools.sweep.spec import read_spec
from vectwin.tools.sweep.workers.cluster import Cluster, open_cluster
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

    with ExitStack() as stack:
        if out and not dry_run:
            stack.enter_context(held(out, "sweep"))

        @cache
        def cluster() -> Cluster:
            opened = stack.enter_context(open_cluster(workers, scheduler))
            if not opened.slots():
                display.log.print("waiting for workers to join the scheduler")
            return opened

        @cache
        def probe(name: str) -> str:
            return cluster().call(current_digest, name) if scheduler else current_digest(name)

        found = find_results(work, out, probe) if out else {}
        due = still_due(work, found, tables)
        if any(due):
            _check(file, due, cluster())
        if dry_run or not out:
            seconds = estimate_s(due, cluster()) if any(due) else 0.0
            return _counts(work, due) | {"due": len(due.runs), "estimate_s": seconds}
        for item, valid in found.items():
            results.settle(folder_of(item, out), valid)
        write_json(out / store.PLAN, work.plan)
        failed = _follow(due, cluster(), out, tables) if any(due) else 0
    return _counts(work, due) | {"ran": len(due.runs) - failed, "failed": failed, "out": str(out)}


def _counts(work: Work, due: Due) -> dict[str, Any]:
    total, skipped = len(work.runs), len(work.runs) - len(due.runs)
    runs = {"total": total, "ran": 0, "skipped": skipped, "failed": 0}
    return runs | {"trainings": len(due.trainings)}


def _check(file: Path, due: Due, cluster: Cluster) -> None:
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
