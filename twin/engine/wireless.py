"""Uplink transfers: which band carries one, at what rate, and whom it disturbs.

A *cell* is an RSU's band, with the vehicles that are sending in it. It hears every vehicle that is
sending in another cell on its channel, for as long as that one sends.
"""

import numpy as np

from vectwin.twin.engine.resources import Engine, mark_stale
from vectwin.twin.formats import NOBODY
from vectwin.twin.radio.links import band_share, link_for, rate_bps
from vectwin.twin.radio.pathloss import lg
from vectwin.twin.runtime.arrays import Row
from vectwin.twin.runtime.jit import inlined

RETUNE_DB = 0.25
"""A cell's rates are renewed when its noise and interference have moved by this much.

Real link adaptation has steps of about 2 dB. With no such step, each of n senders that starts or
stops would change the rates of all n.
"""
_RETUNE = 10 ** (RETUNE_DB / 10)


@inlined
def tune(engine: Engine, step: Row, service: Row) -> int:
    """Choose a transfer's link. Returns its cell, or NOBODY if it cannot be sent now."""
    index = link_for(engine.links, step.seat, engine.vehicles[step.seat], step.node)
    if index == NOBODY:
        return NOBODY
    link = engine.links[step.seat, index]
    if step.direct and link.rsu != step.node:
        return NOBODY
    gain = link.gain * step.power_share
    service.signal_db = 10 * lg(engine.radio.power_w * gain)
    service.link_state = link.state
    if engine.params.early_drop and step.due_s < np.inf:
        service.pace_s = 1 / rate_bps(engine.radio, engine.table, link.state, gain, 1, 0.0)
    return int(link.rsu)


@inlined
def switch_sender(engine: Engine, step: Row, cell: int, on: bool, now_s: float) -> None:
    """A vehicle starts or stops sending `step` in `cell`, which the others on its channel hear."""
    seat, rsus, radio = step.seat, engine.rsus, engine.radio
    vehicle, own_w = engine.vehicles[seat], radio.power_w * step.power_share
    vehicle.cell, power_w = (cell, own_w) if on else (NOBODY, -own_w)
    for index in range(vehicle.links if radio.interference else 0):
        link = engine.links[seat, index]
        if link.rsu != cell and rsus[link.rsu].channel == rsus[cell].channel:
            band = engine.resources[link.rsu]
            band.interference_w += power_w * link.gain
            band.interference_j += power_w * link.gain * (engine.params.slot_s - now_s)
            heard_w = radio.noise_w + band.interference_w
            if band.active and not band.tuned_w / _RETUNE < heard_w < band.tuned_w * _RETUNE:
                mark_stale(engine.resources, link.rsu, engine.stale_resources)


@inlined
def retune(engine: Engine, band: Row) -> tuple[float, float]:
    """The Hz that each sender has from now on, and the SINR that a watt of signal gives, in dB."""
    band.tuned_w = engine.radio.noise_w + band.interference_w
    share_hz, per_w = band_share(engine.radio, band.active, band.interference_w)
    return share_hz, 10 * lg(per_w)


@inlined
def disturbance(engine: Engine, step: Row, cell: int) -> float:
    """The senders in other cells, each by this one's share of their noise and interference."""
    seat, radio, rsus, disturbs = step.seat, engine.radio, engine.rsus, 0.0
    for index in range(engine.vehicles[seat].links if radio.interference else 0):
        link = engine.links[seat, index]
        other = engine.resources[link.rsu]
        if other.active and link.rsu != cell and rsus[link.rsu].channel == rsus[cell].channel:
            heard_w = radio.power_w * step.power_share * link.gain
            share = heard_w / (radio.noise_w + other.interference_w)
            disturbs += other.active * min(share, 1.0)
    return disturbs
