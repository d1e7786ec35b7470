"""What the end of one step does to the other steps of its task."""

from vectwin.twin.engine.network import Network
from vectwin.twin.engine.resources import Engine, mark_stale
from vectwin.twin.formats import Progress, Work
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.state import SOME_RSU


@inlined
def finish_step(engine: Engine, at: int, end_s: float) -> None:
    """Step `at` is done. Each successor that has waited for nothing else becomes ready."""
    step = engine.steps[at]
    step.progress, step.end_s = Progress.DONE.value, end_s
    following, apart = at, step.successor
    while apart:
        following += apart
        successor = engine.steps[following]
        successor.after_s = max(successor.after_s, end_s + step.lag_s)
        successor.waits_for -= 1
        if successor.source == SOME_RSU and step.work == Work.UPLINK.value:
            successor.source = engine.services[at].resource  # the cell that got the last bit
        if not successor.waits_for:
            successor.ready_s = successor.after_s
            if not engine.params.whole_slots:
                mark_stale(engine.queues, engine.services[following].queue, engine.stale_queues)
        apart = successor.sibling


@inlined
def drop_step(engine: Engine, at: int, end_s: float, network: Network | None) -> None:
    """Step `at` is given up. With tiers, its task may have other steps under way, which stop."""
    steps = engine.steps
    steps[at].progress, steps[at].end_s = Progress.DROPPED.value, end_s
    if network is not None:
        first = other = at - steps[at].index
        while other < len(steps) and other - steps[other].index == first:
            if steps[other].progress == Progress.OPEN.value:
                steps[other].progress, steps[other].end_s = Progress.CANCELLED.value, end_s
                mark_stale(engine.queues, engine.services[other].queue, engine.stale_queues)
            other += 1
