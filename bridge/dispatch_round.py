"""The bridge's side of a dispatch round: bids go out, and leases and routes come back."""

import numpy as np

from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Dispatch, Orders
from vectwin.bridge.traffic.rerouting import Reroute, Rerouter
from vectwin.twin.formats import NOBODY, ORDER, WAYS
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.world import Twin


class OpenRound:
    """Sends the round at once. `settle` applies the answer, after SUMO's next step."""

    def __init__(self, twin: Twin, offers: Rows, rerouter: Rerouter, station: Connection) -> None:
        self._twin, self._rerouter, self._station = twin, rerouter, station
        self._slot, self._slices, self._bids = twin.slot, offers["slices"], twin.bids()
        rerouter.describe(self._bids, twin.slot)
        arrays = self._bids, offers, twin.whereabouts()
        station.send(Dispatch(twin.slot, *(array.tobytes() for array in arrays)))

    def settle(self) -> list[Reroute]:
        bids = self._bids
        orders = self._checked(self._station.receive(Orders))
        lease, way, reroutes = orders["lease"] != 0, orders["way"], []
        each = np.arange(len(bids))
        for i in np.flatnonzero((way != NOBODY) & (bids["reroute"][each, way] != 0)):
            reroutes.append(self._rerouter.reroute(bids[i], int(way[i]), self._slot))
            lease[i] &= reroutes[-1].accepted
        self._twin.lease(bids["job"][lease], bids["rsu"][each, way][lease])
        return reroutes

    def _checked(self, answer: Orders) -> Rows:
        bids, fault = self._bids, f"{self._station.name}, in slot {self._slot},"
        if answer.slot != self._slot or len(answer.orders) != len(bids) * ORDER.itemsize:
            raise RunError(f"{fault} did not give one order for each of {len(bids)} bids")
        orders = np.frombuffer(answer.orders, ORDER)
        way, lease = orders["way"], orders["lease"] != 0
        rsu = bids["rsu"][np.arange(len(bids)), way % WAYS]
        exists = (way >= 0) & (way < WAYS) & (rsu != NOBODY)
        if np.any(~exists & (lease | (way != NOBODY))):
            raise RunError(f"{fault} chose a way that does not exist")
        if np.any(np.bincount(rsu[lease], minlength=len(self._slices)) > self._slices):
            raise RunError(f"{fault} leased more slices than an RSU offers")
        return orders
