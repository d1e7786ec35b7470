"""vectwin from Python. docs/python.md is the manual."""

from vectwin.controllers.interface import (
    Bids,
    BreachError,
    Decision,
    DispatchPolicy,
    Observation,
    OffloadPolicy,
    Options,
    Outcomes,
)
from vectwin.tools.api.checker import Trial, check
from vectwin.tools.api.choices import make_settings
from vectwin.tools.api.comparing import compare
from vectwin.tools.api.features import Features
from vectwin.tools.api.planning import plan
from vectwin.tools.api.results import load_run
from vectwin.tools.api.running import Simulation, run
from vectwin.tools.report.intervals import mean_and_margin
from vectwin.tools.runs.result import Result
from vectwin.tools.sweep.store import load_sweep
from vectwin.twin.formats import Place, Route
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.schema import Settings

__all__ = [
    "Bids",
    "BreachError",
    "Decision",
    "DispatchPolicy",
    "Features",
    "GainMap",
    "InputError",
    "Observation",
    "OffloadPolicy",
    "Options",
    "Outcomes",
    "Place",
    "Result",
    "Route",
    "RunError",
    "Settings",
    "Simulation",
    "Trial",
    "check",
    "compare",
    "load_run",
    "load_sweep",
    "make_settings",
    "mean_and_margin",
    "plan",
    "run",
]
