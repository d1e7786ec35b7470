"""The command `vectwin compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vectwin.tools.cli import flags
from vectwin.tools.cli.commands.sweep import Scheduler, Workers
from vectwin.tools.runs.config_files import named_policies

Policies = Annotated[
    list[str] | None,
    Argument(
        metavar="[POLICY]...",
        help="Yours: file.py:Class, module:Class, a checkpoint or a named policy.",
        show_default=False,
    ),
]
Files = Annotated[
    list[Path] | None,
    Option(
        "--files", metavar="PATH", help="A file or folder that a policy needs and does not name."
    ),
]


def compare(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or one to go on with.")],
    policies: Policies = None,
    quick: Annotated[bool, Option("--quick", help="Shorter runs and fewer seeds.")] = False,
    config: flags.PolicyConfig = None,
    files: Files = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Run offloading policies through the standard suite, beside all built-in ones and a bound."""
    from vectwin.tools import display
    from vectwin.tools.compare.comparison import run_comparison
    from vectwin.tools.compare.report import as_text, drop_table

    if as_json:
        display.reserve_stdout()
    named = named_policies(config)
    found = run_comparison(policies or (), named, files or (), out, quick, workers, scheduler)
    if quick:
        display.log.print("--quick has too few and too short runs to show a small difference")
    if as_json:
        display.print_json(found)
        return
    for title, table in {
        "Tasks dropped, in %:": drop_table(found.rows, found.overall, found.bounds),
        "Means over the scenarios:": as_text(found.overall),
    }.items():
        display.out.print(title)
        display.print_table(table.columns, table.iter_rows())
    display.out.print(f"Intervals are 95% over seeds. The report is {out / found.page}")
