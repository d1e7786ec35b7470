"""A whole run: from a user's choices to a folder of results."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from vectwin.bridge.children import Children
from vectwin.bridge.connections.caller import CALLER
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.protocol import Actions, Checkpoint, Done, EndEpisode, Role, Save, Slot, Update
from vectwin.bridge.recording import run_folder
from vectwin.bridge.recording.parquet import Tables
from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.session import Output, Session, open_loop
from vectwin.controllers.catalog import (
    LEARNING_DEFAULTS,
    check_named_policies,
    find_policy,
    is_user_class,
)
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.runs.controllers import Given, open_controllers
from vectwin.tools.runs.inputs import (
    INPUTS,
    input_digests,
    locate,
    plugin_hashes,
    policy_hashes,
    user_code,
    watched_inputs,
)
from vectwin.tools.runs.unused_places import unused_by_learner
from vectwin.tools.runs.user_metrics import user_metrics
from vectwin.tools.runs.value_fitting import fit_value_tables
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.files import scratch, staged
from vectwin.twin.settings.parsing import Choices, as_choices, resolve
from vectwin.twin.settings.schema import Settings

ROLES: tuple[Role, ...] = ("offload", "dispatch")


def with_policies(choices: Choices) -> Choices:
    """Check that the policies exist, and add the settings that a learner goes on learning with."""
    settings = resolve(choices)
    check_named_policies(settings)
    for key, name in user_code(choices).items():
        locate(key, name)
    find_policy("dispatch", settings.source_of("dispatch"))
    algorithm = find_policy("offload", settings.source_of("offload")).algorithm
    if settings.learn and not settings.rsus:
        raise InputError("--learn needs RSUs")
    return LEARNING_DEFAULTS.get(algorithm, {}) | choices


def run_scenario(
    scenario: Scenario,
    folder: Path | None = None,
    progress: Callable[[int], None] = lambda _: None,
    *,
    tables: bool = True,
    given: Given | None = None,
) -> dict[str, Any]:
    """Run, record into the claimed `folder` if there is one, and return the summary.

    Without `tables`, the folder gets only the config, the manifest, the sites and the summary.
    A failure before the first slot is raised, and so is one of the disk.
    """
    return open_run(scenario, folder, tables, given).run(progress)


def open_run(
    scenario: Scenario,
    folder: Path | None = None,
    tables: bool = True,
    given: Given | None = None,
    recorder: type[Recorder] = Recorder,
) -> Session:
    """A run at its first counted slot."""
    settings, given = scenario.settings, given or {}
    if settings.learn and settings.offload == CALLER:
        raise InputError("--learn is for learners; the caller who decides learns by itself")
    roles = tuple(role for role in ROLES if role not in given)
    if "offload" in roles and (unused := unused_by_learner(settings)):
        scenario = dataclasses.replace(scenario, warnings=(*scenario.warnings, *unused))
    hashes = policy_hashes(settings, roles) | (plugin_hashes(scenario) if folder else {})
    inputs = input_digests(settings, roles) if folder else {}
    watched = as_choices(settings) if folder else {}
    with ExitStack() as resources:
        write_inputs = resources.enter_context(watched_inputs(watched, roles, {}))
        # A metrics plug-in gets the tables even of a run that does not keep them.
        metrics, recorded = scenario.plugin("metrics"), folder if tables else None
        if metrics and not recorded:
            recorded = resources.enter_context(scratch(Path(gettempdir())))
            run_folder.begin(recorded, scenario, hashes, tables=False)
        children = resources.enter_context(Children())
        controllers = resources.enter_context(open_controllers(settings, children, given))
        controllers.start(scenario, tables=fit_value_tables(scenario))
        parts = Tables(recorded, settings) if recorded else None
        loop = resources.enter_context(open_loop(scenario, controllers, children, parts, recorder))
        if folder:
            write_inputs(folder, inputs)
        output = Output(folder, hashes, tables) if folder else None

        def wrap_up(last: Slot, summary: dict[str, Any]) -> None:
            _wrap_up(settings, controllers, folder, last)
            if metrics and recorded and summary["status"] == "complete":
                summary["metrics"] = user_metrics(metrics, recorded, summary)
            if folder and user_code(watched, roles):
                write_inputs(folder, inputs)  # now with all that they have read

        return Session(scenario, loop, controllers, children, output, wrap_up, resources)


def _wrap_up(settings: Settings, controllers: Controllers, folder: Path | None, last: Slot) -> None:
    """Tell a user's policies that the run is over, and keep what the learners have learnt."""
    if is_user_class(settings.source_of("offload")) and not settings.learn:
        controllers.offloading.ask(last, Actions)
        controllers.offloading.ask(EndEpisode(), Update)
    if is_user_class(settings.source_of("dispatch")):
        controllers.station.ask(EndEpisode(), Done)
    if folder and settings.learn:
        with staged(folder / "learnt.safetensors") as file:
            file.write_bytes(controllers.offloading.ask(Save(resumable=False), Checkpoint).content)


def completed(summary: dict[str, Any], folder: Path | None = None) -> dict[str, Any]:
    """The summary of a complete run. Of any other, raise what stopped it."""
    if summary["status"] == "interrupted":
        raise KeyboardInterrupt
    if summary["status"] == "failed":
        slots = summary["slots"]
        kept = f"\nThe first {slots} slots are in {folder}" if folder and slots else ""
        raise RunError(summary["cause"] + kept)
    return summary


@contextmanager
def output_folder(out: Path | None, label: str) -> Iterator[Path]:
    """Claim a folder, and give it back if nothing was ever written to it."""
    existed, folder = bool(out and out.exists()), run_folder.claim(out, label)
    try:
        yield folder
    finally:
        config = folder / "config.toml"
        if config.exists() and not config.stat().st_size:
            for name in (config.name, run_folder.LOCK, INPUTS):
                (folder / name).unlink(missing_ok=True)
            if not existed:
                folder.rmdir()
