"""What the base station sees and decides in a dispatch round."""

from typing import NamedTuple

import numpy as np

from vectwin.twin.arrays import Rows

WAYS = 8
AHEAD = 8

BID = np.dtype([
    ("job", "<i8"),
    ("vehicle", "<i4"),
    ("more_jobs", "<i4"),  # that wait behind this one
    ("size_bits", "<f8"),
    ("cycles", "<f8"),
    ("slack_s", "<f8"),  # until the job is given up
    ("x", "<f8"),
    ("y", "<f8"),
    ("speed_mps", "<f8"),
    ("budget_s", "<f8"),  # of detour, left on this tour
    ("remaining_s", "<f8"),  # of the tour
    ("ahead", "<f8", (AHEAD, 2)),  # where its route puts it after each of the next epochs
    ("rsu", "<i4", WAYS),  # that the way passes; NOBODY past the last way
    ("approach_s", "<f8", WAYS),
    ("dwell_s", "<f8", WAYS),  # in that RSU's coverage
    ("upload_s", "<f8", WAYS),
    ("detour_s", "<f8", WAYS),
    ("reroute", "u1", WAYS),  # 1 if the way leaves the vehicle's route
    ("meets_s", "<f4", (WAYS, WAYS)),  # [i, j] until way i enters the coverage of j's RSU, or inf
])  # fmt: skip
"""A waiting job, and its vehicle's ways past the RSUs that it can reach, soonest first."""

OFFER = np.dtype([
    ("slices", "<i8"),  # on offer
    ("x", "<f8"),
    ("y", "<f8"),
    ("unleased_hz", "<f8"),
    ("demand_hz", "<f8"),  # of tasks, smoothed
    ("tasks", "<i8"),  # sent to it, that ended in the last epoch
    ("missed", "<i8"),  # of those, dropped in its queues
])  # fmt: skip
"""One for each RSU."""

WHEREABOUTS = np.dtype([("vehicle", "<i4"), ("x", "<f8"), ("y", "<f8")])

ORDER = np.dtype([
    ("way", "i1"),  # for the vehicle to take, or NOBODY to leave it alone
    ("lease", "u1"),  # 1 to give the job a slice of that way's RSU
])  # fmt: skip
"""The answer to one BID."""


class Round(NamedTuple):
    bids: Rows  # BID
    offers: Rows  # OFFER
    fleet: Rows  # WHEREABOUTS of every connected vehicle
