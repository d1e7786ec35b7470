"""The command `vectwin report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vectwin.tools.cli import flags


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run or a sweep.")],
    baseline: Annotated[
        str | None,
        Option(
            metavar="[KEY=]VALUE",
            help="What differences are taken from (the first policy in the grid).",
        ),
    ] = None,
    x: Annotated[
        str | None,
        Option("--x", metavar="KEY", help="The axis to plot against (the longest of numbers)."),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Only these runs of the sweep. Repeat it for several."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write (DIR/report).")] = None,
    as_json: flags.Json = False,
) -> None:
    """Turn a run or a sweep into a page, figures and tables."""
    from vectwin.tools import display
    from vectwin.tools.report.writing import write_report

    with display.progress_bar() as bar:
        bar.add_task("Drawing", total=None)
        written = write_report(folder, out, baseline, x, where or ())
    for warning in written["warnings"]:
        display.log.print(f"warning: {warning}")
    if as_json:
        display.print_json(written)
    else:
        display.out.print(f"The report is {written['page']}, with figures and tables beside it")
