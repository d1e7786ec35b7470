"""A metrics plug-in: further figures for a run's summary, from its `Result`."""

import copy
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vectwin.controllers.serving.reads import leave_out
from vectwin.tools.metric_names import METRIC
from vectwin.tools.runs.result import Result
from vectwin.twin.plugins.loading import Plugin, shown

MAX_FIGURES = 100


def user_metrics(plugin: Plugin, folder: Path, summary: dict[str, Any]) -> dict[str, float | None]:
    """Of the run whose tables are in `folder`, and whose `summary` is not yet written."""
    result = Result(folder)
    result.summary, plugin.when = copy.deepcopy(summary), "after the last slot"
    leave_out(folder)
    figures = plugin(result)
    if not isinstance(figures, Mapping):
        raise plugin.fault(f"returned {figures!r:.80}, not a dictionary of numbers by name")
    if len(figures) > MAX_FIGURES:
        raise plugin.fault(f"returned {len(figures):,} figures, and the limit is {MAX_FIGURES}")
    return {name: _figure(plugin, name, value) for name, value in figures.items()}


def _figure(plugin: Plugin, name: object, value: object) -> float | None:
    if not (isinstance(name, str) and METRIC.fullmatch(f"metrics.{name}")):
        raise plugin.fault(
            f"returned the name {name!r:.80}; a name is a letter and up to 59 letters, digits or _"
        )
    if value is None:
        return None
    if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
        raise plugin.fault(f"returned {value!r:.80} for '{name}', not a number")
    if not math.isfinite(value):
        advice = "a figure that could not be measured is None"
        raise plugin.fault(f"returned {shown(float(value))} for '{name}'; {advice}")
    return float(value)
