"""Traffic that nothing steers, simulated once and then replayed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from vectwin.bridge import run_folder
from vectwin.sumo_scenarios.stage import Stage
from vectwin.tools.run import completed, run_stage
from vectwin.twin.cache import cached_path
from vectwin.twin.settings import ALONE, SLOT_S, UNDISTURBED

_TRAFFIC_ALONE = (
    ALONE
    | UNDISTURBED
    | {
        "rsus": 0,
        "offload": "local",
        "dispatch": "none",
        "tasks.rate_per_s": 0.0,
        "record.track_every_s": SLOT_S,
    }
)


def record_trace(
    stage: Stage, folder: Path, progress: Callable[[int], None] = lambda _: None
) -> None:
    """A run of the stage's traffic alone, which tracks every slot."""
    alone = Stage(stage.changed(_TRAFFIC_ALONE).settings, stage.map, stage.sites[:0], [])
    completed(run_stage(alone, run_folder.claim(folder, "trace"), progress))


def cached_trace(stage: Stage) -> str:
    """The value of `traffic.trace` that replays the stage's traffic exactly."""
    run = stage.settings
    inputs = (stage.map.digest, run.vehicles, run.traffic, run.seed, run.duration)
    return str(cached_path("traces", inputs, "tools", partial(record_trace, stage)))
