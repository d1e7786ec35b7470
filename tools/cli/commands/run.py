"""The command `vectwin run`."""

import shlex
from functools import partial
from typing import Annotated

import typer

from vectwin.tools.cli import flags
from vectwin.tools.cli.commands.view import watched
from vectwin.tools.runs.config_files import outputs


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
    realtime: Annotated[bool, typer.Option("--realtime", help="Pace by the wall clock.")] = False,
    live: Annotated[bool, typer.Option("--live", help="Watch in the browser.")] = False,
    assignments: flags.Set = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Run the co-simulation, and record it."""
    choices = flags.gather(
        config, assignments, map=map, preset=preset, vehicles=vehicles, rsus=rsus,
        duration=duration, seed=seed, offload=offload, dispatch=dispatch, sumo=sumo,
        in_process=in_process, hosts=hosts, gui=gui, learn=learn, realtime=realtime,
    )  # fmt: skip
    out, as_json = outputs(config, out, as_json)
    from vectwin.sumo_scenarios.scenario import build_scenario
    from vectwin.tools import display
    from vectwin.tools.runs.applicability import Use
    from vectwin.tools.runs.inert_settings import refuse_inert
    from vectwin.tools.runs.inputs import changed_inputs
    from vectwin.tools.runs.run import completed, output_folder, run_scenario, with_policies

    if as_json:
        display.reserve_stdout()
    choices = with_policies(choices)
    with output_folder(out, "run") as folder, watched(folder, live):
        with display.progress_bar() as bar:
            task = bar.add_task("Preparing (the first run also compiles)", total=None)
            scenario = build_scenario(choices)
            for warning in changed_inputs(config, scenario) if config else ():
                display.log.print(f"warning: {warning}")
            settings = scenario.settings
            refuse_inert(Use(settings), choices, config)
            title = f"{scenario.map.info.name}, {settings.preset}, seed {settings.seed}"
            shown = partial(bar.update, task, description=title, total=settings.slots)
            summary = run_scenario(scenario, folder, lambda done: shown(completed=done))
        if as_json:
            display.print_json(summary | {"out": str(folder)})
        elif summary["slots"]:
            policies = f"{settings.label_of('offload')} and {settings.label_of('dispatch')}"
            display.out.print(f"{title}: {policies}\n")
            display.print_summary(summary, settings.slot_s)
            display.out.print(f"\nResults are in {folder}")
            display.out.print(f"Watch it with: vectwin view {shlex.quote(str(folder))}")
        for warning in summary["warnings"]:
            display.log.print(f"warning: {warning}")
        completed(summary, folder)
