"""How a CPU is shared."""

from vectwin.twin.engine.resources import Engine
from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Row
from vectwin.twin.runtime.jit import inlined


@inlined
def share_cpu(engine: Engine, cpu: Row, now_s: float) -> None:
    """Equally among its active queues (eqs. 11 and 12). In whole slots, shares last the slot."""
    if not (engine.params.whole_slots and now_s > 0):
        cpu.shares = cpu.active
    at, share_hz = cpu.first, cpu.cpu_hz / cpu.shares
    while at != NOBODY:
        engine.services[at].rate = share_hz
        at = engine.services[at].beside
