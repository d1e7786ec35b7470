"""A world's nodes and radio links as they truly are, for critics and graph networks."""

from typing import NamedTuple

import numpy as np

from vectwin.twin.columns import Columns
from vectwin.twin.runtime.arrays import Floats, Ints, Rows

_CARS = (
    *("vehicle", "x", "y", "east_mps", "north_mps", "cpu_hz", "battery"),
    *("local_wait_s", "lent_wait_s", "uplink_wait_s", "underground"),
)
_RSUS = (
    *("x", "y", "cpu_hz", "leased_hz", "backlog_cycles", "inbound_cycles"),
    *("tasks", "senders", "down"),
)


class Topology(NamedTuple):
    """A copy, which later slots leave as it is."""

    rsus: Columns
    cars: Columns  # the vehicles on the road, by seat, and then the parked ones
    seats: Ints  # of those on the road
    # Each link from a vehicle to an RSU in range.
    link_cars: Ints
    link_rsus: Ints
    link_gains: Floats


def topology(cars: Rows, links: Rows, rsus: Rows) -> Topology:
    # As bytes, which numpy copies far quicker than fields.
    present = np.flatnonzero(cars["key"])
    there = cars.view(f"V{cars.itemsize}")[present].view(cars.dtype)
    in_use = np.arange(links.shape[1]) < cars["links"][: len(links), None]
    seat, index = np.nonzero(in_use & links["in_range"] & (cars["key"][: len(links), None] != 0))
    return Topology(
        Columns(rsus.view("u1").copy().view(rsus.dtype)[list(_RSUS)]),
        Columns(there[list(_CARS)]),
        present[present < len(links)],
        np.searchsorted(present, np.asarray(seat)),
        links["rsu"][seat, index],
        links["gain"][seat, index],
    )
