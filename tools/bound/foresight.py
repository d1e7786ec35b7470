"""All of a run that no offloading policy can change: its tasks, their options and the links."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.carriers import MOMENT
from vectwin.twin.radio.links import link_for, rate_bps
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows, grown
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.tiers import Tiers
from vectwin.twin.world import Twin

UPLINK = np.dtype([
    ("alone_bps", "f8"),  # as the only sender, without interference
    ("peak_bps", "f8"),  # the most with any number of senders: a weak link gains from a narrow band
    ("gain", "f8"),
    ("cell", "i8"),  # the RSU whose band carries it, or NOBODY
], align=True)  # fmt: skip
"""Of a vehicle that sends towards an RSU, in one slot."""


class Foresight(NamedTuple):
    tasks: Rows  # LIVE_TASK, all that arrive
    asked: Ints  # the tasks that have a choice
    options: Rows  # OPTION [asked, option]
    cars: Rows  # [slot, car]
    links: Rows  # [slot, seat, link]
    rsus: Rows  # [slot, rsu]
    uplinks: Rows  # UPLINK [slot, seat, rsu]
    moments: Rows  # MOMENT, by slot, in a run with tiers
    table: Floats
    radio: RadioParams
    params: TaskParams


def foresee(
    twin: Twin, settings: Settings, frames: Sequence[Rows], arrivals: Sequence[Rows] = ()
) -> tuple[Foresight, Tiers | None]:
    """Play the `frames` on a new `twin`, with the ARRIVAL rows of each if they are not drawn."""
    twin.lists_options, seats = True, len(frames[-1])
    (radio, table, tiers), moments = twin.equipment(), np.zeros(len(frames), MOMENT)
    tasks, asked, options, states = [], [], [], []
    for slot, frame in enumerate(frames):
        # With all seats there from the start, a parked car keeps its row.
        rows = twin.observe(grown(frame, seats), arrivals[slot] if arrivals else None)
        state = twin.snapshot()
        if tiers:
            moments[slot] = tiers.air.now[0]
        states.append((state.vehicles, state.links, state.rsus))
        tasks.append(state.tasks[state.tasks["slot"] == slot])
        asked.append(rows["task"])
        options.append(twin.requests.options)
        twin.advance(np.zeros(len(rows), np.uint8))
    cars, links, rsus = (
        _joined(arrays).reshape(len(frames), *arrays[0].shape)
        for arrays in zip(*states, strict=True)
    )
    return Foresight(
        _joined(tasks), np.concatenate(asked), _joined(options).reshape(-1, options[0].shape[1]),
        cars, links, rsus, _uplinks(cars, links, rsus, table, radio),
        moments, table, radio, TaskParams.of(settings),
    ), tiers  # fmt: skip


def _joined(arrays: Sequence[Rows]) -> Rows:
    """Far quicker than `concatenate`, which copies field by field."""
    return np.frombuffer(bytearray().join(array.tobytes() for array in arrays), arrays[0].dtype)


@kernel
def _uplinks(cars: Rows, links: Rows, rsus: Rows, table: Floats, radio: RadioParams) -> Rows:
    shape = len(links), links.shape[1], rsus.shape[1]
    uplinks: Rows = np.zeros(shape, UPLINK)
    for slot, seat, rsu in np.ndindex(shape):
        uplink: Row = uplinks[slot, seat, rsu]
        vehicle: Row = cars[slot, seat]
        uplink.cell, index = NOBODY, link_for(links[slot], seat, vehicle, rsu)
        if vehicle.key and index != NOBODY:
            link = links[slot, seat, index]
            uplink.cell, uplink.gain = link.rsu, link.gain
            for senders in range(rsus[slot, link.rsu].vehicles, 0, -1):
                uplink.alone_bps = rate_bps(radio, table, link.state, link.gain, senders, 0.0)
                uplink.peak_bps = max(uplink.peak_bps, uplink.alone_bps)
    return uplinks
