"""How a resource is shared among its active steps. This is the simulation's hottest loop."""

import numpy as np

from vectwin.twin.engine.deadlines import end_of
from vectwin.twin.engine.resources import Engine, run_meters
from vectwin.twin.engine.wireless import retune
from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.rates import efficiency
from vectwin.twin.runtime.arrays import Row
from vectwin.twin.runtime.jit import inlined


@inlined
def share_out(engine: Engine, resource: Row, now_s: float) -> float:
    """Give equal shares (eqs. 11 and 12). Returns when the first of the steps will end."""
    run_meters(resource, now_s)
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
