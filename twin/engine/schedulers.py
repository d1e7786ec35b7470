"""Which of the steps at a CPU is served first, where they do not share it."""

from vectwin.twin.runtime.jit import inlined
from vectwin.twin.settings.params import EDF, PRIORITY, SRPT

_LONGER_THAN_ANY_WAIT_S = 1000.0


@inlined
def rank(scheduler: int, priority: int, ready_s: float, due_s: float, cycles: float) -> float:
    """The lowest is served. It interrupts any other, which later resumes where it stopped."""
    if scheduler == PRIORITY:
        return ready_s - priority * _LONGER_THAN_ANY_WAIT_S
    if scheduler == EDF:
        return due_s
    return cycles if scheduler == SRPT else ready_s
