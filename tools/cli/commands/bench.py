"""The command `vectwin bench`."""

from typing import Annotated

import typer

from vectwin.tools.cli import flags


def bench(
    cases: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CASE]...", help="Only these, such as process-50."),
    ] = None,
    map: flags.Map = None,
    pairs: Annotated[int, typer.Option(min=1, metavar="N", help="Timings of each side.")] = 3,
    as_json: flags.Json = False,
) -> None:
    """Time each interface beside a plain baseline."""
    from vectwin.tools import display
    from vectwin.tools.bench.cases import Bench, chosen
    from vectwin.tools.bench.timing import HEADINGS, measure
    from vectwin.twin.runtime.files import scratch

    results = []
    for name, prepare in chosen(cases).items():
        with scratch() as folder:
            results.append(measure(name, prepare(Bench(map or "helsinki", folder)), pairs))
        display.log.print(f"{name}: {results[-1].ratio:.2f}")
    if as_json:
        display.print_json(results)
    else:
        display.print_table(HEADINGS, (result.row() for result in results))
