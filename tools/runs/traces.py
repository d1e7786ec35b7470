"""Traffic that nothing steers, simulated once and then replayed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from vectwin.bridge.recording import run_folder
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.runs.inputs import input_digests
from vectwin.tools.runs.run import completed, run_scenario
from vectwin.twin.runtime.cache import cached_path
from vectwin.twin.settings.presets import ALONE, STANDARD_TASKS, UNDISTURBED, UNTIERED

_TRAFFIC_ALONE = (
    ALONE
    | UNDISTURBED
    | STANDARD_TASKS
    | UNTIERED
    | {
        "rsus": 0,
        "offload": "local",
        "dispatch": "none",
        "tasks.rate_per_s": 0.0,
    }
)


def record_trace(
    scenario: Scenario, folder: Path, progress: Callable[[int], None] = lambda _: None
) -> None:
    """A run of the scenario's traffic alone, which tracks every slot."""
    choices = _TRAFFIC_ALONE | {"record.track_every_s": scenario.settings.slot_s}
    alone = Scenario(scenario.changed(choices).settings, scenario.map, scenario.sites[:0], [])
    completed(run_scenario(alone, run_folder.claim(folder, "trace"), progress))


def cached_trace(scenario: Scenario) -> str:
    """The value of `traffic.trace` that replays the scenario's traffic exactly."""
    run = scenario.settings
    # A trace's path does not pin down its contents.
    replayed = run.traffic.trace and input_digests(run, roles=())["traffic.trace"]
    traffic = run.vehicles, run.traffic, replayed, run.seed
    inputs = scenario.map.digest, *traffic, run.duration, run.slot_s
    return str(cached_path("traces", inputs, "tools", partial(record_trace, scenario)))
