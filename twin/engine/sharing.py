"""How a resource is shared among its active steps. This is the simulation's hottest loop."""

import numpy as np

from vectwin.twin.engine.deadlines import end_of
from vectwin.twin.engine.resources import Engine, credit, run_meters
from vectwin.twin.engine.schedulers import rank
from vectwin.twin.engine.wireless import retune
from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.rates import efficiency
from vectwin.twin.runtime.arrays import Row
from vectwin.twin.runtime.jit import inlined
from vectwin.twin.settings.params import FAIR


@inlined
def share_out(engine: Engine, resource: Row, now_s: float) -> float:
    """Give equal shares (eqs. 11 and 12). Returns when the first of the steps will end."""
    run_meters(resource, now_s)
    if resource.uneven:
        return _share_unevenly(engine, resource, now_s)
    is_band = not resource.cpu_hz
    # In whole slots, a CPU keeps the shares that it had at the start (eq. 12).
    if is_band or not (engine.params.whole_slots and now_s > 0):
        resource.shares = resource.active
    share_hz, per_w_db = (
        retune(engine, resource) if is_band else (resource.cpu_hz / resource.shares, 0.0)
    )
    span_s, resource.shared_s = now_s - resource.shared_s, now_s
    first_s, first, first_in_time, at = np.inf, NOBODY, False, resource.first
    while at != NOBODY:
        step, service = engine.steps[at], engine.services[at]
        step.left -= service.rate * span_s
        service.rate = share_hz
        if is_band:
            sinr_db = service.signal_db + per_w_db
            service.rate *= efficiency(engine.table, service.link_state, sinr_db)
        end_s, in_time = end_of(step, service, now_s)
        if end_s < first_s:
            first_s, first, first_in_time = end_s, at, in_time
        at = service.beside
    resource.next_to_end, resource.in_time = first, first_in_time
    return first_s


@inlined
def _share_unevenly(engine: Engine, resource: Row, now_s: float) -> float:
    """Give shares in proportion to the steps' weights, or all of it to the scheduler's choice."""
    weights, chosen, lowest, at = float(resource.rivals), NOBODY, np.inf, resource.first
    while at != NOBODY:
        step, service = engine.steps[at], engine.services[at]
        credit(resource, step, service, now_s)
        weights += step.weight
        own = rank(resource.scheduler, step.priority, step.ready_s, step.due_s, step.left)
        if own < lowest or (own == lowest and at < chosen):
            chosen, lowest = at, own
        at = service.beside
    if not (engine.params.whole_slots and now_s > 0):
        resource.shares, resource.weights = resource.active + resource.rivals, weights
    resource.shared_s, first_s, at = now_s, np.inf, resource.first
    while at != NOBODY:
        step, service = engine.steps[at], engine.services[at]
        is_fair = resource.scheduler == FAIR
        service.share = step.weight / resource.weights if is_fair else 1.0 * (at == chosen)
        service.rate = service.share * service.full_rate
        if service.share:
            step.start_s = min(step.start_s, now_s)
        end_s, in_time = end_of(step, service, now_s)
        if end_s < first_s:
            first_s, resource.next_to_end, resource.in_time = end_s, at, in_time
        at = service.beside
    return first_s
