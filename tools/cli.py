"""The `vectwin` command. Each subcommand loads what it needs, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys

import typer

from vectwin.tools import (
    check_command,
    doctor,
    host_commands,
    map_commands,
    map_show,
    paper_grid,
    run_command,
    settings_command,
    train_commands,
)
from vectwin.tools.bench.command import bench
from vectwin.tools.report.command import report
from vectwin.tools.reproduce.command import reproduce
from vectwin.tools.sweep.command import sweep
from vectwin.tools.viewer.command import view
from vectwin.twin.errors import InputError, RunError

app = typer.Typer(
    help="A digital twin of vehicular edge computing, coupled to SUMO. "
    "Add --debug to any command to see tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
map_commands.app.command()(map_show.show)
app.add_typer(map_commands.app, name="map")
for command in (
    run_command.run,
    view,
    sweep,
    report,
    reproduce,
    train_commands.train,
    paper_grid.paper_grid,
    bench,
    host_commands.host,
    host_commands.key,
    check_command.check,
    doctor.doctor,
    settings_command.settings,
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
