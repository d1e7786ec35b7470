"""The command `vectwin sweep`."""

import shlex
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vectwin.tools.cli import flags
from vectwin.twin.runtime.errors import RunError

Workers = Annotated[
    int | None, Option(metavar="N", min=1, max=1024, help="Runs at once (one for each core).")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Of a dask cluster to run on.")]


def sweep(
    file: Annotated[Path, Argument(metavar="SWEEP.toml", help="With [base] and [grid].")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or a sweep to go on with.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    tables: Annotated[bool, Option("--tables", help="Keep each run's tables too.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only check, count and estimate.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Run a grid of settings, policies and seeds. Repeat it to run what is missing."""
    from vectwin.tools import display
    from vectwin.tools.sweep.run import run_sweep

    if as_json:
        display.reserve_stdout()
    counts = run_sweep(file, out, workers, scheduler, tables, dry_run)
    head = "{total:,} runs: {skipped:,} were done, ".format(**counts)
    if as_json:
        display.print_json(counts)
    elif dry_run:
        trainings = f" after {counts['trainings']:,} trainings" * bool(counts["trainings"])
        time = timedelta(seconds=round(counts["estimate_s"]))
        display.out.print(f"{head}{counts['due']:,} are due{trainings}, in about {time}")
    else:
        display.out.print(head + "{ran:,} ran, {failed:,} failed".format(**counts))
        display.out.print(f"For figures and tables: vectwin report {shlex.quote(str(out))}")
    if counts["failed"]:
        raise RunError(
            "{failed:,} of the runs failed; the same command tries again".format(**counts)
        )
