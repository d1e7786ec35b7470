"""The `vectwin` command. Each subcommand loads what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys

import typer

from vectwin.tools.cli.commands import (
    bench,
    check,
    compare,
    doctor,
    host,
    map,
    map_show,
    paper_grid,
    plan,
    report,
    reproduce,
    run,
    settings,
    sweep,
    train,
    view,
)
from vectwin.twin.runtime.errors import InputError, RunError

app = typer.Typer(
    help="A digital twin of vehicular edge computing, coupled to SUMO. "
    "Add --debug to any command to see tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
map.app.command()(map_show.show)
app.add_typer(map.app, name="map")
for command in (
    run.run,
    view.view,
    sweep.sweep,
    report.report,
    compare.compare,
    plan.plan,
    reproduce.reproduce,
    train.train,
    paper_grid.paper_grid,
    bench.bench,
    host.host,
    host.key,
    check.check,
    doctor.doctor,
    settings.settings,
):
    app.command()(command)


def main() -> None:
    debug = "--debug" in sys.argv
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Threads that spin for small products would take the cores from SUMO and the controllers.
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # which OpenBLAS and MKL both obey
    # The libraries make a great many objects, which each full collection would walk through.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app([argument for argument in sys.argv[1:] if argument != "--debug"], "vectwin")
    except Exception as error:
        if debug:
            raise
        expected = isinstance(error, InputError | RunError | OSError)
        cause = str(error) if expected else f"{error!r}; run again with --debug for a traceback"
        print(f"error: {cause}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
