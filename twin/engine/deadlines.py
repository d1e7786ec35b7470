"""When a step is given up: at its task's deadline or, with early drop, as soon as that is certain.

Certain means that the task would be late even if it had every resource to itself from now on, at
this slot's link gain and CPU speeds, and with no interference.
"""

from vectwin.twin.engine.network import Network, cpu_for
from vectwin.twin.engine.resources import Engine
from vectwin.twin.formats import Work
from vectwin.twin.runtime.arrays import Row
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.state import INSTANT_S


@inlined
def set_latest(engine: Engine, at: int, network: Network | None) -> None:
    """For step `at`, after its successors. A transfer's pace waits until its link is chosen."""
    step, service = engine.steps[at], engine.services[at]
    service.latest_s, service.pace_s = step.due_s, 0.0
    if not engine.params.early_drop:
        return
    if step.work == Work.COMPUTE.value:
        service.pace_s = 1 / engine.resources[cpu_for(engine, at, network)].cpu_hz
    following, apart = at, step.successor
    while apart:
        following += apart
        start_s = last_start_s(engine.steps[following], engine.services[following])
        service.latest_s = min(service.latest_s, start_s - step.lag_s)
        apart = engine.steps[following].sibling


@inlined
def last_start_s(step: Row, service: Row) -> float:
    """The last moment at which what is left of a step could begin."""
    return float(service.latest_s - step.left * service.pace_s)


@inlined
def end_of(step: Row, service: Row, now_s: float) -> tuple[float, bool]:
    """When an active step will end at its present rate, and whether it will then be done."""
    in_time = step.left <= service.rate * (service.latest_s + INSTANT_S - now_s)
    # One that is not in time ends when its slack does, which it loses as it lags its best pace.
    slack_s, lag = last_start_s(step, service) - now_s, 1 - service.rate * service.pace_s
    to_go, speed = (step.left, service.rate) if in_time else (slack_s, lag)
    return now_s + max(to_go, 0.0) / max(speed, 1e-300), in_time  # and never 0 / 0
