"""Runs a course lap by lap, and keeps a folder from which it can go on after any kill."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.protocol import Checkpoint, Done, Save
from vectwin.bridge.run_folder import write_json
from vectwin.bridge.transport import Line
from vectwin.controllers.catalog import BEST, LEARNERS, LEARNING_DEFAULTS
from vectwin.controllers.checkpoints import Role, from_bytes, read_weights
from vectwin.sumo_scenarios.stage import Stage, set_stage
from vectwin.tools.run import open_controllers
from vectwin.tools.training.courses import COURSES
from vectwin.twin.config import Choices, anchored, checked, to_toml
from vectwin.twin.errors import InputError, unknown
from vectwin.twin.storage import read_versioned, staged

FORMAT = 1
LAST, STATE, LOG = "last.safetensors", "state.safetensors", "training.json"


class Point(msgspec.Struct, frozen=True):
    """Where a lap ended."""

    episodes: int
    training: float  # score while exploring, under the lap's own loads
    held_out: float
    slots: int
    updates: int
    wall_s: float
    federated_bytes: int


class Log(msgspec.Struct, frozen=True):
    format: int
    role: Role
    command: str
    episodes: int  # to reach
    choices: Choices
    curve: list[Point]


def new_log(role: Role, choices: Choices, episodes: int | None, command: str) -> Log:
    course = COURSES[role]
    choices = course.defaults | choices
    algorithm = choices[role] = choices.get(role, LEARNERS[role][0]).lower()
    if algorithm not in LEARNERS[role]:
        raise unknown("--algo", algorithm, LEARNERS[role])
    if role == "offload" and choices["dispatch"] != "none":
        raise InputError("offloading is trained under random leases, with dispatch = 'none'")
    if role == "offload" and not choices.get("in_process"):
        choices.setdefault("hosts", min(2, choices.get("rsus", 2)) or 1)  # to learn on two cores
    choices = LEARNING_DEFAULTS.get(algorithm, {}) | choices
    return Log(FORMAT, role, command, episodes or course.default_episodes, choices, [])


def resumed_log(folder: Path, role: Role, choices: Choices, episodes: int | None) -> Log:
    log = read_versioned(folder / LOG, Log, FORMAT, "a training")
    before = checked(log.choices)
    if log.role != role:
        raise InputError(f"{folder} is a training of {log.role}, not of {role}")
    for key, value in choices.items():
        if before.get(key) != value:
            raise InputError(f"--resume keeps the training's settings, and {key} differs")
    done = read_weights(folder / STATE).about.episodes if (folder / STATE).exists() else 0
    curve = [point for point in log.curve if point.episodes <= done]
    return replace(log, choices=before, episodes=episodes or log.episodes, curve=curve)


def stages_of(log: Log) -> list[Stage]:
    first = set_stage(log.choices)
    if not first.settings.rsus:
        raise InputError("there is nothing to learn without RSUs")
    stages = [first]
    for name in first.settings.training.more_maps:
        stages.append(set_stage(log.choices | anchored({"map": name}, Path.cwd())))
        if stages[-1].settings.rsus != first.settings.rsus:
            raise InputError(f"map '{name}' has another number of RSUs than '{first.settings.map}'")
    return stages


def train(
    log: Log, folder: Path, tick: Callable[[], None], report: Callable[[Point], None]
) -> dict[str, Any]:
    """Add laps to `log.curve` until `log.episodes`. `tick` is called after every episode."""
    stages = stages_of(log)
    settings, curve = stages[0].settings, log.curve
    with Children() as children, open_controllers(settings, children) as controllers:
        course = COURSES[log.role](controllers, children)
        controllers.start(stages[0], course.trainee)
        controllers.await_ready()
        if curve:
            course.trainee.ask(Checkpoint((folder / STATE).read_bytes()), Done)
        (folder / "config.toml").write_text(to_toml(settings), encoding="utf-8")
        write_json(folder / LOG, log)
        while (done := curve[-1].episodes if curve else 0) < log.episodes:
            episodes = range(done, min(done + settings.training.lap_episodes, log.episodes))
            lap = course.lap(stages[len(curve) % len(stages)], episodes, len(curve), tick)
            _save(course.trainee, log, folder / LAST)
            held_out = fmean(course.evaluate(stage, folder.absolute() / LAST) for stage in stages)
            if all(held_out > point.held_out for point in curve):
                _save(course.trainee, log, folder / BEST)
            curve.append(Point(episodes.stop, held_out=held_out, **lap._asdict()))
            write_json(folder / LOG, log)
            _save(course.trainee, log, folder / STATE)  # last: a lap counts once this is written
            report(curve[-1])
    best = max(curve, key=lambda point: point.held_out)
    return {
        "episodes": curve[-1].episodes,
        "slots": sum(point.slots for point in curve),
        "updates": sum(point.updates for point in curve),
        "loop_wall_s": sum(point.wall_s for point in curve),
        "bytes_per_round": sum(point.federated_bytes for point in curve) // curve[-1].episodes,
        "best": {"episodes": best.episodes, "held_out": best.held_out},
        "checkpoint": str(folder / BEST),
    }


def _save(trainee: Line, log: Log, path: Path) -> None:
    weights = from_bytes(trainee.ask(Save(resumable=path.name == STATE), Checkpoint).content, path)
    signed = weights._replace(about=replace(weights.about, command=log.command))
    with staged(path) as unfinished:
        unfinished.write_bytes(signed.to_bytes())
