"""The command `vectwin reproduce`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vectwin.tools.cli import flags
from vectwin.tools.cli.commands.sweep import Scheduler, Workers


def reproduce(
    paper: Annotated[Literal["offloading", "dispatch"], Argument(help="Whose experiments.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or one to go on with.")],
    quick: Annotated[bool, Option("--quick", help="Shipped weights and fewer seeds.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Repeat a paper's experiments, and judge its claims."""
    from vectwin.tools import display
    from vectwin.tools.reproduce.reproduction import as_text, reproduce_paper

    claims = reproduce_paper(paper, quick, out, workers, scheduler)
    if quick:
        display.log.print("--quick has too few seeds to show a small effect, and trains nothing")
    if as_json:
        display.print_json({"claims": claims, "out": str(out)})
        return
    for (case,), table in as_text(claims).group_by("case", maintain_order=True):
        display.print_table([str(case), *table.columns[2:]], table.drop("case").iter_rows())
    display.out.print(f"Intervals are 95% over seeds. Figures and tables are in {out}")
