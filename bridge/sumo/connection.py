"""What the bridge needs of SUMO, wherever it runs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from vectwin.bridge.sumo.driver import Plan, Step
from vectwin.sumo_scenarios.sumo_binaries import complaint
from vectwin.twin.runtime.errors import RunError


class SumoConnection(Protocol):
    api: Any
    """SUMO's TraCI API. It must be left alone from `begin` until the plan's last step."""
    Refusal: type[Exception]
    """What `api` raises for a command that SUMO rejects."""

    def begin(self, plan: Plan) -> None:
        """A SUMO in another process sets to work at once."""

    def next_step(self) -> Step: ...

    def ask_each(self, getter: str, vehicles: Sequence[str]) -> list[Any]:
        """What `api.vehicle`'s getter of this name says of each vehicle."""
        return list(map(getattr(self.api.vehicle, getter), vehicles))

    def explained(self) -> AbstractContextManager[None]:
        """A context in which SUMO's failures become a `RunError` with their cause."""

    def close(self) -> None: ...


def stopped(log: Path, error: Exception) -> RunError:
    """libsumo's exceptions often say no more than "Process Error", and its log says why."""
    logged = log.read_text(errors="replace") if log.exists() else ""
    return RunError(f"SUMO stopped: {complaint(logged) or error}")
