"""The command `vectwin view`, and what `vectwin run --live` wraps a run in."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vectwin.twin.runtime.errors import InputError


def watched(folder: Path, live: bool) -> AbstractContextManager[None]:
    """If `live`, show the run that is being recorded into `folder`."""
    if not live:
        return nullcontext()
    from vectwin.tools.viewer.watching import watching

    return watching(folder)


def view(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run, finished or not.")],
    other: Annotated[
        Path | None, Argument(metavar="[DIR2]", help="Another, to show beside it.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write one file that opens offline.")
    ] = None,
    between: Annotated[
        tuple[float, float] | None, Option(metavar="START END", help="Export only these seconds.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page, if this is a terminal.")] = True,
) -> None:
    """Replay a run in the browser, or two side by side."""
    if between and not export:
        raise InputError("--between goes with --export")
    from vectwin.tools import display
    from vectwin.tools.viewer.feed import opened

    feeds = [opened(run) for run in (folder, other) if run]
    if export:
        from vectwin.tools.viewer import export as exporting

        exporting.export(feeds, export, between)
        display.out.print(f"Wrote {export} ({export.stat().st_size / 1e6:.1f} MB)")
        return
    from vectwin.tools.viewer.announcing import announce
    from vectwin.tools.viewer.server import Server
    from vectwin.twin.runtime.files import scratch

    with Server([feed.answer for feed in feeds], port) as server, scratch() as private:
        announce(server.address, private, browser)
        display.log.print("Press Ctrl-C to end it.")
        server.serve_forever()
