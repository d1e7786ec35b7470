"""The `vectwin` command. Each subcommand loads what it needs, so that `--help` is instant."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from vectwin.tools import flags, map_commands, map_show, paper_grid, train_commands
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


@app.command()
def run(
    config: flags.Config = None,
    map: flags.Map = None,
    preset: flags.Preset = None,
    vehicles: flags.Vehicles = None,
    rsus: flags.Rsus = None,
    duration: flags.Duration = None,
    seed: flags.Seed = None,
    offload: flags.Offload = None,
    dispatch: flags.Dispatch = None,
    sumo: flags.Sumo = None,
    in_process: flags.InProcess = False,
    hosts: flags.Hosts = None,
    gui: Annotated[bool, typer.Option("--gui", help="Watch in sumo-gui.")] = False,
    learn: Annotated[bool, typer.Option("--learn", help="Let the agents keep learning.")] = False,
    assignments: flags.Set = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Run the co-simulation, and record it."""
    choices = flags.gather(
        config, assignments, map=map, preset=preset, vehicles=vehicles, rsus=rsus,
        duration=duration, seed=seed, offload=offload, dispatch=dispatch, sumo=sumo,
        in_process=in_process, hosts=hosts, gui=gui, learn=learn,
    )  # fmt: skip
    out, as_json = flags.outputs(config, out, as_json)
    from vectwin.sumo_scenarios.stage import set_stage
    from vectwin.tools import display
    from vectwin.tools.run import output_folder, run_stage, with_policies

    choices = with_policies(choices)
    with output_folder(out, "run") as folder, display.progress_bar() as bar:
        task = bar.add_task("Preparing (the first run also compiles)", total=None)
        stage = set_stage(choices)
        settings = stage.settings
        title = f"{stage.map.info.name}, {settings.preset}, seed {settings.seed}"
        summary = run_stage(
            stage,
            folder,
            lambda done: bar.update(task, description=title, completed=done, total=settings.slots),
        )
    if as_json:
        display.print_json(summary | {"out": str(folder)})
    else:
        display.out.print(f"{title}: {settings.offload} and {settings.dispatch}\n")
        display.print_summary(summary)
        display.out.print(f"\nResults are in {folder}")
    for warning in summary["warnings"]:
        display.log.print(f"warning: {warning}")
    if summary["status"] == "failed":
        raise RunError(f"{summary['cause']}; the first {summary['slots']} slots are in {folder}")
    if summary["status"] == "interrupted":
        raise typer.Exit(130)


app.command()(train_commands.train)
app.command()(paper_grid.paper_grid)


@app.command()
def bench(
    cases: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CASE]...", help="Only these, such as libsumo-50."),
    ] = None,
    map: flags.Map = None,
    pairs: Annotated[int, typer.Option(min=1, metavar="N", help="Timings of each side.")] = 3,
    as_json: flags.Json = False,
) -> None:
    """Time vectwin beside a plain TraCI loop and beside textbook PyTorch."""
    from vectwin.tools import display
    from vectwin.tools.bench.cases import chosen, measure

    results = []
    with display.progress_bar() as bar:
        for case in bar.track(chosen(cases), description="Timing"):
            results.append(measure(case, map or "helsinki", pairs))
    if as_json:
        display.print_json(results)
        return
    headings = ("case", "slots/s", "yardstick", "ratio", "range", "peak MB", "m/s, both sides")
    display.print_table(headings, (result.row() for result in results))


@app.command()
def host(
    address: Annotated[str, typer.Argument(help="To listen at, such as tcp://0.0.0.0:5555.")],
    key: Annotated[str, typer.Option(metavar="FILE", help="Needed off loopback.")] = "",
) -> None:
    """Host offloading agents for a run or a training elsewhere, until stopped."""
    from vectwin.controllers.host import make_controller, serve

    serve(make_controller("offload"), address, key)


@app.command()
def key(file: Path) -> None:
    """Make the secret key that a run shares with its hosts on other machines."""
    from vectwin.bridge.sockets import write_key

    write_key(file)


@app.command()
def settings() -> None:
    """List every setting with its default and its range, as a config file."""
    from vectwin.twin.config import FIELDS, allowed, meaning, written

    for name, field in FIELDS.items():
        print(f"{name} = {written(field.default)}".ljust(38), f"# {meaning(name)}: {allowed(name)}")


def main() -> None:
    debug = "--debug" in sys.argv
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Threads that spin for small products would take the cores from SUMO and the controllers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app([argument for argument in sys.argv[1:] if argument != "--debug"], "vectwin")
    except Exception as error:
        if debug:
            raise
        expected = isinstance(error, InputError | RunError | OSError)
        cause = str(error) if expected else f"{error!r}; run again with --debug for a traceback"
        print(f"error: {cause}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
