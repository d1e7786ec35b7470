"""vectwin from Python. docs/python.md is the manual."""

from vectwin.controllers.interface import (
    Bids,
    BreachError,
    DispatchPolicy,
    Observation,
    OffloadPolicy,
    Outcomes,
)
from vectwin.tools.api.checker import Trial, check
from vectwin.tools.api.choices import make_settings
from vectwin.tools.api.results import Result, load_run
from vectwin.tools.api.running import Simulation, run
from vectwin.tools.report.intervals import mean_and_margin
from vectwin.tools.sweep.store import load_sweep
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.schema import Settings

__all__ = [
    "Bids",
    "BreachError",
    "DispatchPolicy",
    "InputError",
    "Observation",
    "OffloadPolicy",
    "Outcomes",
    "Result",
    "RunError",
    "Settings",
    "Simulation",
    "Trial",
    "check",
    "load_run",
    "load_sweep",
    "make_settings",
    "mean_and_margin",
    "run",
]
