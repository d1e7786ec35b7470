"""The event loop. It knows steps and resources, and nothing of tasks, jobs or routes.

An event is the end of an active step, or the moment at which a waiting one becomes ready. After
each, only the queues and resources that it touched are looked at again.
"""

import numpy as np

from vectwin.twin.engine.dependencies import drop_step, finish_step
from vectwin.twin.engine.network import Network, close_network, lay_network, open_network
from vectwin.twin.engine.queues import (
    QUEUE,
    choose_head,
    close_queues,
    fill_queues,
)
from vectwin.twin.engine.resources import (
    RESOURCE,
    SERVICE,
    Engine,
    close_resources,
    mark_stale,
    open_resources,
    pop_stale,
)
from vectwin.twin.engine.sharing import share_out
from vectwin.twin.engine.tournament import new_tournament, schedule, soonest
from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.runtime.jit import inlined, kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.state import INSTANT_S
from vectwin.twin.tiers import Tiers


@kernel
def run_slot(
    steps: Rows, cars: Rows, links: Rows, rsus: Rows,
    table: Floats, radio: RadioParams, params: TaskParams, tiers: Tiers | None,
) -> None:  # fmt: skip
    """Serve the open `steps` from the start of a slot to its end."""
    if tiers is None:
        network, count = None, 2 * len(rsus) + len(cars)
    else:
        network = lay_network(steps, cars, len(rsus), tiers)
        count = network.end
    resources = np.zeros(count, RESOURCE)
    engine = Engine(
        steps, np.empty(len(steps), SERVICE), np.empty(len(steps), QUEUE), resources,
        new_tournament(len(resources) + len(steps)),
        np.zeros(1 + len(steps), np.int32), np.zeros(1 + len(resources), np.int32),
        cars, links, rsus, table, radio, params,
    )  # fmt: skip
    _run_events(engine, np.full(len(cars), NOBODY, np.int32), network)


@inlined
def _run_events(engine: Engine, first_queues: Ints, network: Network | None) -> None:
    queues, resources, slot_s = engine.queues, engine.resources, engine.params.slot_s
    open_resources(engine)
    if network is not None:
        open_network(engine, network)
    now_s, queue_count = 0.0, fill_queues(engine, first_queues, network)
    while True:
        while engine.stale_queues[0]:
            number = pop_stale(queues, engine.stale_queues)
            wake_s = choose_head(engine, queues[number], now_s, network)
            is_soon = wake_s < slot_s - INSTANT_S
            schedule(engine.events, len(resources) + number, wake_s if is_soon else np.inf)
        while engine.stale_resources[0]:
            number = pop_stale(resources, engine.stale_resources)
            end_s = share_out(engine, resources[number], now_s)
            is_soon = end_s <= slot_s + INSTANT_S
            schedule(engine.events, number, min(end_s, slot_s) if is_soon else np.inf)
        number, now_s = soonest(engine.events)
        if now_s > slot_s:
            break
        if number < len(resources):
            _end_step(engine, resources[number], now_s, network)
        else:
            mark_stale(queues, number - len(resources), engine.stale_queues)
    close_queues(engine, queue_count)
    close_resources(engine)
    if network is not None:
        close_network(engine, network)


@inlined
def _end_step(engine: Engine, resource: Row, now_s: float, network: Network | None) -> None:
    """A resource's next step is done or dropped."""
    at, params = resource.next_to_end, engine.params
    end_s = min(params.slot_s if params.whole_slots else now_s, engine.steps[at].due_s)
    mark_stale(engine.queues, engine.services[at].queue, engine.stale_queues)
    if resource.in_time:
        finish_step(engine, at, end_s)
    else:
        drop_step(engine, at, end_s, network)
