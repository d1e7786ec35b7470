"""The bridge's side of a dispatch round: bids go out, and leases and routes come back."""

import numpy as np

from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Dispatch, Orders
from vectwin.bridge.traffic.rerouting import Reroute, Rerouter
from vectwin.twin.formats import BID, NOBODY, OFFER, ORDER, WAYS, WHEREABOUTS
from vectwin.twin.runtime.arrays import Ints, Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.schema import SLOT_S
from vectwin.twin.workload.jobs import JobStatus
from vectwin.twin.world import Twin


class OpenRound:
    """Sends the round at once. `settle` applies the answer, after SUMO's next step."""

    def __init__(self, twin: Twin, offers: Ints, rerouter: Rerouter, station: Connection) -> None:
        self._twin, self._offers, self._rerouter, self._station = twin, offers, rerouter, station
        bidders = twin.book.bidders()
        jobs = twin.book.jobs[bidders]
        owners = twin.vehicles[jobs["seat"]]  # of which some may have left in this very slot
        self._bidders = bidders[(owners["key"] != 0) & (owners["vehicle"] == jobs["vehicle"])]
        self._slot = twin.slot
        self._bids = _bids(twin, self._bidders)
        rerouter.describe(self._bids, twin.slot)
        fleet = twin.vehicles[twin.vehicles["key"] != 0][["vehicle", "x", "y"]].astype(WHEREABOUTS)
        arrays = (self._bids, _offers(twin, offers), fleet)
        station.send(Dispatch(twin.slot, *(array.tobytes() for array in arrays)))

    def settle(self) -> list[Reroute]:
        twin, bids = self._twin, self._bids
        orders = self._checked(self._station.receive(Orders))
        lease, way, reroutes = orders["lease"] != 0, orders["way"], []
        each = np.arange(len(bids))
        for i in np.flatnonzero((way != NOBODY) & (bids["reroute"][each, way] != 0)):
            reroutes.append(self._rerouter.reroute(bids[i], int(way[i]), self._slot))
            lease[i] &= reroutes[-1].accepted
        lessors = bids["rsu"][each, way][lease]
        twin.book.lease(self._bidders[lease], lessors, twin.vehicles, twin.rsus, self._slot)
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
        if np.any(np.bincount(rsu[lease], minlength=len(self._offers)) > self._offers):
            raise RunError(f"{fault} leased more slices than an RSU offers")
        return orders


def _bids(twin: Twin, bidders: Ints) -> Rows:
    everyone, bids = twin.book.jobs, np.zeros(len(bidders), BID)
    jobs = everyone[bidders]
    for field in ("job", "vehicle", "size_bits", "cycles"):
        bids[field] = jobs[field]
    for field in ("x", "y", "speed_mps"):
        bids[field] = twin.vehicles[field][jobs["seat"]]
    waiting = np.bincount(everyone["seat"][everyone["status"] == JobStatus.WAITING])
    bids["more_jobs"], bids["rsu"] = waiting[jobs["seat"]] - 1, NOBODY
    bids["slack_s"] = (jobs["until_slot"] - twin.slot) * SLOT_S
    return bids


def _offers(twin: Twin, slices: Ints) -> Rows:
    rsus, offers = twin.rsus, np.zeros(len(slices), OFFER)
    offers["slices"], offers["x"], offers["y"] = slices, rsus["x"], rsus["y"]
    offers["unleased_hz"], offers["demand_hz"] = (
        rsus["cpu_hz"] - rsus["leased_hz"],
        twin.book.demand_hz,
    )
    offers["tasks"], offers["missed"] = rsus["ended"], rsus["missed"]
    rsus["ended"] = rsus["missed"] = 0
    return offers
