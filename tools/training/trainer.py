"""Runs a training lap by lap, and keeps a folder from which it can go on after any kill."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec.structs import replace

from vectwin.bridge.protocol import Role
from vectwin.bridge.recording.run_folder import read_settings, write_json, write_settings
from vectwin.controllers.catalog import (
    BEST,
    LEARNERS,
    LEARNING_DEFAULTS,
    POLICY_FILE,
    check_named_policies,
    is_user_class,
    with_weights,
)
from vectwin.controllers.checkpoints import from_bytes, read_weights
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.tools import paper_grid
from vectwin.tools.runs.applicability import EXECUTION_KEYS
from vectwin.tools.runs.config_files import supplied_choices
from vectwin.tools.runs.inputs import (
    changed_reads,
    earlier_reads,
    input_digests,
    read_inputs,
    user_code,
    watched_inputs,
)
from vectwin.tools.training.dispatch import DispatchTraining, GridTraining
from vectwin.tools.training.job import TrainingJob
from vectwin.tools.training.offloading import OffloadTraining
from vectwin.tools.training.random_systems import RandomSystemsTraining
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.runtime.files import read_versioned, staged
from vectwin.twin.settings.open_keys import source_in, source_key
from vectwin.twin.settings.parsing import Choices, as_choices, checked, nested, resolve
from vectwin.twin.settings.schema import Settings
from vectwin.twin.settings.task_classes import class_choices

FORMAT = 1
LAST, STATE, LOG = "last.safetensors", "state.safetensors", "training.json"
_PLACES = (*EXECUTION_KEYS, "learner.device", "federation.addresses")
"""Settings that say where the work is done, and that `--resume` may change."""


class Point(msgspec.Struct, frozen=True):
    """Where a lap ended."""

    episodes: int
    training: float | None  # score while exploring, if the lap was long enough for one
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


def job_for(role: Role, choices: Choices) -> type[TrainingJob]:
    if role == "offload":
        return RandomSystemsTraining if choices.get("training.random_systems") else OffloadTraining
    return GridTraining if choices.get("map") == paper_grid.NAME else DispatchTraining


def new_log(role: Role, choices: Choices, episodes: int | None, command: str) -> Log:
    job = job_for(role, choices)
    choices = job.defaults | choices
    choices.setdefault(role, LEARNERS[role][0])
    algorithm = source_in(choices, role)
    if is_user_class(algorithm) and role != "offload":
        raise InputError("a dispatcher of your own is trained in an environment, not by --algo")
    if not is_user_class(algorithm):
        if algorithm.endswith(".py"):
            raise InputError(f"--algo {algorithm} lacks its class; write {algorithm}:Class")
        if algorithm.lower() not in LEARNERS[role]:
            raise unknown("--algo", algorithm, LEARNERS[role])
        algorithm = choices[source_key(choices, role)] = algorithm.lower()
    if role == "offload" and choices["dispatch"] != "none":
        raise InputError("offloading is trained under random leases, with dispatch = 'none'")
    choices = LEARNING_DEFAULTS.get(algorithm, {}) | choices
    return Log(FORMAT, role, command, episodes or job.default_episodes, choices, [])


def read_log(folder: Path) -> Log:
    return read_versioned(folder / LOG, Log, FORMAT, "a training")


def resumed_log(folder: Path, role: Role, choices: Choices, episodes: int | None) -> Log:
    log = read_log(folder)
    before = checked(log.choices)
    if log.role != role:
        raise InputError(f"{folder} is a training of {log.role}, not of {role}")
    resolved = as_choices(read_settings(folder))
    resolved |= class_choices(resolved["tasks.classes"])
    before |= supplied_choices(folder / "config.toml")
    # Files may move, since `train` checks their contents.
    free = {*_PLACES, *read_inputs(folder).digests}
    for key, value in choices.items():
        if key not in free and value not in (before.get(key), resolved.get(key)):
            raise InputError(f"--resume keeps the training's settings, and {key} differs")
    before |= {key: value for key, value in choices.items() if key in free}
    curve = finished_laps(folder)
    if curve and source_in(before, role) == "fl-mad3qn-plus":  # which in release 0.1 was fl-mad3qn
        before[source_key(before, role)] = read_weights(folder / STATE).about.algorithm
    return replace(log, choices=before, episodes=episodes or log.episodes, curve=curve)


def finished_laps(folder: Path) -> list[Point]:
    if not (folder / STATE).exists():
        return []
    done = read_weights(folder / STATE).about.episodes
    return [point for point in read_log(folder).curve if point.episodes <= done]


def train(
    log: Log,
    folder: Path,
    tick: Callable[[], None],
    report: Callable[[Point], None],
    check: Callable[[Settings], None] = lambda _: None,
) -> dict[str, Any]:
    """Add laps to `log.curve` until `log.episodes`. `tick` is called after every episode.

    `check` may refuse the resolved settings, before anything is written.
    """
    with ExitStack() as resources:
        check_named_policies(resolve(log.choices))
        earlier = earlier_reads(folder, user_code(log.choices)) if log.curve else {}
        for cause in changed_reads(earlier):
            raise _changed(cause)
        write_inputs = resources.enter_context(
            watched_inputs(log.choices, tuple(LEARNERS), earlier)
        )
        job = job_for(log.role, log.choices)(log.choices, resources)
        settings, curve = job.settings, log.curve
        check(settings)
        if log.episodes <= job.critic_episodes:
            logging.warning("only the critic learns in the first %d episodes", job.critic_episodes)
        inputs, best_score = _inputs_of(settings), -math.inf
        if curve:
            _check_unchanged(folder, inputs, settings)
            job.restore((folder / STATE).read_bytes())
            if not (folder / BEST).exists():
                _save(job, log, folder / BEST)
            # Its stored score may be that of an earlier release's model.
            best_score = job.evaluate(folder / BEST)
        write_settings(folder, settings)
        write_inputs(folder, inputs)
        write_json(folder / LOG, log)
        runnable = write_policy_file(folder, settings, log.role)
        while (done := curve[-1].episodes if curve else 0) < log.episodes:
            episodes = range(done, min(done + settings.training.lap_episodes, log.episodes))
            lap = job.lap(episodes, len(curve), tick)
            _save(job, log, folder / LAST)
            held_out = job.evaluate(folder / LAST)
            if held_out > best_score or not curve:
                best_score = held_out
                _save(job, log, folder / BEST)
            curve.append(Point(episodes.stop, held_out=held_out, **lap._asdict()))
            write_inputs(folder, inputs)
            write_json(folder / LOG, log)
            _save(job, log, folder / STATE)  # last: a lap counts once this is written
            report(curve[-1])
    best = read_weights(folder / BEST).about
    return {
        "episodes": curve[-1].episodes,
        "slots": sum(point.slots for point in curve),
        "updates": sum(point.updates for point in curve),
        "loop_wall_s": sum(point.wall_s for point in curve),
        "bytes_per_round": sum(point.federated_bytes for point in curve) // curve[-1].episodes,
        "best": {"episodes": best.episodes, "held_out": best_score},
        "checkpoint": str(folder / BEST),
    } | ({"config": str(runnable)} if runnable else {})


def write_policy_file(folder: Path, settings: Settings, role: Role) -> Path | None:
    """A config that joins a user's class with its best weights, which themselves load no code."""
    if not is_user_class(settings.source_of(role)):
        return None
    values = as_choices(settings)
    values |= with_weights(values, role, BEST)
    table = f"policy.{values[role].lower()}."
    chosen = {key: value for key, value in values.items() if key == role or key.startswith(table)}
    with staged(folder / POLICY_FILE) as unfinished:
        unfinished.write_text(tomli_w.dumps(nested(chosen)), encoding="utf-8")
    return folder / POLICY_FILE


def _inputs_of(settings: Settings) -> dict[str, str]:
    maps = [open_map(name).digest for name in settings.training.more_maps if Path(name).exists()]
    return input_digests(settings) | ({"training.more_maps": " ".join(maps)} if maps else {})


def _check_unchanged(folder: Path, inputs: dict[str, str], settings: Settings) -> None:
    for key, digest in read_inputs(folder).digests.items():
        if inputs.get(key) != digest:
            raise _changed(f"{key} ({as_choices(settings).get(key)})")


def _changed(what: str) -> InputError:
    return InputError(
        f"--resume keeps the training's inputs, and {what} has changed since it began; "
        "put it back, or train anew with another --out"
    )


def _save(job: TrainingJob, log: Log, path: Path) -> None:
    weights = from_bytes(job.save(resumable=path.name == STATE), path)
    signed = weights._replace(about=replace(weights.about, command=log.command))
    with staged(path) as unfinished:
        unfinished.write_bytes(signed.to_bytes())
