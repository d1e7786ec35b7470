"""The command `vectwin train`."""

import shlex
import sys
from contextlib import ExitStack
from typing import Annotated, Literal

from typer import Argument, Option

from vectwin.tools import paper_grid
from vectwin.tools.cli import flags
from vectwin.tools.local_paths import short_name
from vectwin.tools.runs.config_files import outputs
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices
from vectwin.twin.settings.schema import Settings


def train(
    role: Annotated[Literal["offload", "dispatch"], Argument(help="What to train.")],
    config: flags.Config = None,
    algo: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The learner (fl-mad3qn, or marddpg). For offload, also file.py:Class.",
        ),
    ] = None,
    episodes: Annotated[
        int | None, Option(metavar="N", min=1, help="Episodes in all (1000, or 150).")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the training in --out.")] = False,
    maps: Annotated[
        list[str] | None,
        Option("--map", metavar="MAP", help="Repeat it for several, or paper-grid."),
    ] = None,
    preset: flags.Preset = None,
    vehicles: flags.Vehicles = None,
    rsus: flags.Rsus = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of a dispatch episode (600).")
    ] = None,
    seed: flags.Seed = None,
    offload: Annotated[
        str | None, Option(metavar="POLICY", help="That runs while dispatch trains.")
    ] = None,
    sumo: flags.Sumo = None,
    in_process: flags.InProcess = False,
    hosts: flags.Hosts = None,
    live: Annotated[bool, Option("--live", help="Run SUMO, not cached traces.")] = False,
    device: Annotated[str | None, Option(metavar="NAME", help="cpu, or cuda for a GPU.")] = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Also log for it.")] = False,
    assignments: flags.Set = None,
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Train the offloading agents or the dispatcher."""
    named: Choices = {"offload": offload, "training.live": live, "learner.device": device}
    if maps:
        named |= {"map": maps[0], "training.more_maps": maps[1:]}
    if algo:
        named[role] = algo
    choices = flags.gather(
        config, assignments, preset=preset, vehicles=vehicles, rsus=rsus,
        duration=duration, seed=seed, sumo=sumo, in_process=in_process, hosts=hosts, **named,
    )  # fmt: skip
    out, as_json = outputs(config, out, as_json)
    from vectwin.bridge.recording.run_folder import held
    from vectwin.tools import display
    from vectwin.tools.runs.applicability import Use
    from vectwin.tools.runs.inert_settings import refuse_inert
    from vectwin.tools.runs.run import output_folder
    from vectwin.tools.training import curves, trainer

    if as_json:
        display.reserve_stdout()
    with ExitStack() as stack:
        if not resume:
            log = trainer.new_log(role, choices, episodes, _command())
            folder = stack.enter_context(output_folder(out, f"train-{role}"))
            stack.enter_context(held(folder, "training"))
        elif out:
            trainer.read_log(folder := out)  # so that no lock is left in a folder of another kind
            stack.enter_context(held(folder, "training"))
            log = trainer.resumed_log(folder, role, choices, episodes)
        else:
            raise InputError("--resume needs --out, the folder of the training to go on with")
        score_name = trainer.job_for(role, log.choices).score_name
        bar = stack.enter_context(display.progress_bar())
        done = log.curve[-1].episodes if log.curve else 0
        task = bar.add_task(log.choices[role], total=log.episodes, completed=done)
        board = (
            curves.tensorboard_writer(folder / "tensorboard", score_name) if tensorboard else None
        )

        def report(point: trainer.Point) -> None:
            training = "n/a" if point.training is None else f"{point.training:.3f}"
            display.log.print(
                f"episode {point.episodes}: {score_name} {training} while training, "
                f"{point.held_out:.3f} on held-out seeds"
            )
            if board:
                board(point)

        def check(settings: Settings) -> None:
            refuse_inert(Use(settings, role), {} if resume else choices, config)

        result = trainer.train(log, folder, lambda: bar.advance(task), report, check)
        curves.draw_curve(log, score_name, folder / "curve.png")
    if as_json:
        display.print_json(result)
        return
    runner = paper_grid.NAME if log.choices.get("map") == paper_grid.NAME else "run"
    chosen = f"--{role} {shlex.quote(result['checkpoint'])}"
    display.out.print(
        f"{result['slots']:,} slots in {result['loop_wall_s']:.0f} s. The best weights are those "
        f"of episode {result['best']['episodes']}; run them with\n"
        f"  vectwin {runner} {shlex.quote(result['config']) if 'config' in result else chosen}"
    )


def _command() -> str:
    """As typed, but without local folders or where the results go, as checkpoints are shared."""
    words = sys.argv[1:]
    kept = (w for w, before in zip(words, ["", *words], strict=False) if before != "--out")
    shared = (short_name(w) for w in kept if not w.startswith(("--out", "--json")))
    return shlex.join(["vectwin", *shared])
