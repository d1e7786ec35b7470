"""The command `vectwin plan`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from vectwin.tools.cli import flags
from vectwin.tools.cli.commands.sweep import Workers
from vectwin.tools.plan.defaults import GHZ_COST, SEEDS, SITE_COST
from vectwin.twin.runtime.errors import InputError

Targets = Annotated[
    list[str],
    Option(
        "--target",
        metavar="SHARE",
        help="Of all tasks that must meet their deadline, such as 0.95; or CLASS=SHARE, repeated.",
    ),
]
EachClass = Annotated[bool, Option("--each-class", help="The target holds for every class.")]
Survive = Annotated[int, Option(metavar="N", help="With 1, it holds with any one RSU down.")]
Candidates = Annotated[
    Path | None,
    Option(metavar="FILE", help="CSV or GeoJSON sites to choose from (the map's junctions)."),
]
Cpu = Annotated[
    str | None, Option(metavar="GHZ,...", help="The CPUs to choose from (10,20,40,80,160).")
]
SiteCost = Annotated[float, Option(metavar="COST", help="Of a site that lists none.")]
GhzCost = Annotated[float, Option(metavar="COST", help="Of each GHz of CPU.")]
Seeds = Annotated[int, Option(metavar="N", help="Runs that confirm the plan.")]
Dispatch = Annotated[
    str | None,
    Option(metavar="POLICY", help="none (default), or as for run, which makes the search slower."),
]


def plan(
    targets: Targets,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or one to go on with.")],
    config: flags.Config = None,
    each_class: EachClass = False,
    survive: Survive = 0,
    candidates: Candidates = None,
    cpu: Cpu = None,
    site_cost: SiteCost = SITE_COST,
    ghz_cost: GhzCost = GHZ_COST,
    seeds: Seeds = SEEDS,
    map: flags.Map = None,
    preset: flags.Preset = None,
    vehicles: flags.Vehicles = None,
    duration: flags.Duration = None,
    seed: flags.Seed = None,
    offload: flags.Offload = None,
    dispatch: Dispatch = None,
    assignments: flags.Set = None,
    workers: Workers = None,
    as_json: flags.Json = False,
) -> None:
    """Find the cheapest RSU sites and CPUs that meet a service level."""
    choices = flags.gather(
        config, assignments, map=map, preset=preset, vehicles=vehicles, duration=duration,
        seed=seed, offload=offload, dispatch=dispatch,
    )  # fmt: skip
    from vectwin.tools import display
    from vectwin.tools.plan.candidates import Catalogue
    from vectwin.tools.plan.goal import read_targets
    from vectwin.tools.plan.planning import Question, run_plan
    from vectwin.tools.plan.site_lists import CONFIG
    from vectwin.tools.report.document import PAGE

    if as_json:
        display.reserve_stdout()
    catalogue = Catalogue(_sizes(cpu), site_cost, ghz_cost)
    question = Question(read_targets(targets), each_class, survive, candidates, catalogue, seeds)
    result, verdict = run_plan(choices, config, question, out, workers)
    if as_json:
        display.print_json(result)
    else:
        for heading, text in verdict.items():
            display.out.print(f"{heading:<15}{text}")
        display.out.print(f"\nThe report is {out / PAGE}")
        display.out.print(f"Run the plan with: vectwin run {shlex.quote(str(out / CONFIG))}")
    for warning in result.warnings:
        display.log.print(f"warning: {warning}")


def _sizes(text: str | None) -> list[float]:
    try:
        return [] if text is None else [float(size) for size in text.split(",")]
    except ValueError:
        raise InputError(f"--cpu must be GHz between commas, such as 40,80, not {text!r}") from None
