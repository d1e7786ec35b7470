"""A run from Python: all at once, or slot by slot."""

import os
import warnings
from pathlib import Path
from typing import Any, Self

import polars as pl
from numpy.typing import ArrayLike

from vectwin.bridge.connections.caller import CallerConnection
from vectwin.bridge.protocol import Role
from vectwin.controllers.interface import Decision, Outcomes
from vectwin.controllers.offloading.aggregation import federated_model
from vectwin.controllers.serving.user_policy import question_in
from vectwin.tools.api.choices import Base, RunRequest
from vectwin.tools.api.results import new_result
from vectwin.tools.runs.result import Result
from vectwin.tools.runs.run import completed, open_run, run_scenario
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError

_VEHICLES = ("x", "y", "speed_mps", "cpu_hz", "local_wait_s", "uplink_wait_s", "covered")
_RSUS = ("x", "y", "cpu_hz", "leased_hz", "vehicles", "tasks", "backlog_cycles", "down")


def run(
    base: Base = None, /, *, out: str | os.PathLike[str] | None = None, **choices: Any
) -> Result:
    """What `vectwin run` does. `offload` and `dispatch` may also be a class or an object.

    Without `out`, the files last as long as the result.
    """
    plan = RunRequest(base, choices)
    with new_result(out) as result:
        summary = run_scenario(plan.scenario, result.folder, given=plan.connections())
    completed(summary, None if out is None else Path(out))
    for warning in summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result


class Simulation:
    """A run that goes on one slot at a time. With a `caller`, you decide in that policy's place."""

    def __init__(
        self,
        base: Base = None,
        /,
        *,
        caller: Role | None = None,
        out: str | os.PathLike[str] | None = None,
        **choices: Any,
    ) -> None:
        plan = RunRequest(base, choices, caller, stepped=True)
        self.settings, connections = plan.scenario.settings, plan.connections()
        self._connection = CallerConnection(
            caller or "offload", federated_model, caller == "offload"
        )
        if caller:
            connections[caller] = self._connection
        with new_result(out) as self._result:
            self._session = open_run(plan.scenario, self._result.folder, given=connections)
        self._session.start()
        self._ask()

    def _ask(self) -> None:
        message = None if self.done else self._connection.question
        self.observation: Any = question_in(message, self.settings) if message else None
        """The `Observation` or the `Bids` that await the caller's actions, or None."""

    def step(self, actions: Decision | ArrayLike | None = None) -> Outcomes:
        """Finish this slot and begin the next. Actions that are refused change nothing."""
        if self.observation is not None:
            self._connection.answer(
                self.observation.answer(actions if len(self.observation) else ())
            )
        elif actions is not None and not self.done:
            raise InputError(f"in slot {self.slot} there is no observation that takes actions")
        try:
            return Outcomes(self._session.step())
        finally:
            self._ask()

    @property
    def done(self) -> bool:
        return self._session.done

    @property
    def slot(self) -> int:
        return self._session.twin.slot

    @property
    def vehicles(self) -> pl.DataFrame:
        """The connected vehicles in this slot, by the numbers that observations use."""
        return _frame(self._session.twin.vehicle_rows("vehicle", *_VEHICLES))

    @property
    def rsus(self) -> pl.DataFrame:
        return _frame(self._session.twin.rsu_rows(*_RSUS)).with_row_index("rsu")

    @property
    def result(self) -> Result:
        if not self.done:
            raise InputError("the run has no result yet; step it until it is done, or close it")
        return self._result

    def close(self) -> None:
        """End its processes. A run that is not done is recorded as interrupted."""
        self._session.close()
        self._ask()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _frame(rows: Rows) -> pl.DataFrame:
    return pl.DataFrame({field: rows[field].copy() for field in rows.dtype.names or ()})
