"""The layout of every array of the twin. Rows are packed and little-endian.

A vehicle keeps one *seat*, its row in the vehicle arrays, for as long as it is on the road.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vectwin.twin.runtime.arrays import Rows

NOBODY = -1
CANDIDATES = 4
"""K: the RSUs that a task may choose from. Its actions are 0 (local) and 1 to K."""
ACTIONS = 1 + CANDIDATES
HISTORY = 3
"""Slots of RSU load that an agent sees."""

VEHICLE_SAMPLE = np.dtype([
    ("key", "<i8"),  # of the vehicle's draws; 0 for an empty seat
    ("x", "<f8"),
    ("y", "<f8"),
    ("speed_mps", "<f8"),
    ("height_m", "<f4"),  # of the antenna
    ("vehicle", "<i4"),  # its place in the run's list of names
])  # fmt: skip
"""A frame, one slot of traffic, is an array of these."""

VEHICLE = np.dtype([
    *VEHICLE_SAMPLE.descr,
    ("cpu_hz", "<f8"),
    ("battery", "<f8"),  # phi, the weight of delay against energy
    ("speedup", "<f8"),  # the density that divides compute time, or 1
    ("local_wait_s", "<f8"),  # until its compute queue is empty
    ("uplink_wait_s", "<f8"),  # until its transmit queue is, at the present rates
    ("job_bits", "<f8"),  # still to upload for a lease
    ("job_rsu", "<i4"),  # which holds that lease
    ("cell", "<i4"),  # the RSU that it is sending to, or NOBODY
    ("tile", "<i4"),  # of the grid that lists the RSUs nearby
    ("links", "<i4"),  # how many of its LINK rows are in use
    ("best", "<i4"),  # its strongest link in range, or NOBODY
    ("covered", "?"),
])  # fmt: skip

LINK = np.dtype([
    ("gain", "<f8"),  # linear, with antennas, shadowing and any per-slot fading
    ("mean_gain", "<f8"),  # the same without fading
    ("shadow", "<f8"),  # in standard deviations
    ("los_draw", "<f8"),  # uniform draw that decides line of sight
    ("blockage", "<f8"),  # normal draw of the loss behind a vehicle
    ("own_cycles", "<f8"),  # of this vehicle's tasks at, or bound for, this RSU
    ("rsu", "<i4"),
    ("state", "u1"),
    ("in_range", "?"),
])  # fmt: skip
"""[seat, link] for the RSUs near each vehicle, in the order of their numbers."""

SITE = np.dtype([
    ("x", "<f8"),
    ("y", "<f8"),
    ("height_m", "<f8"),
    ("radius_m", "<f8"),
    ("cpu_hz", "<f8"),
    ("limit_mps", "<f8"),  # mean speed limit in range
])  # fmt: skip

RSU = np.dtype([
    *SITE.descr,
    ("leased_hz", "<f8"),
    ("density", "<f8"),  # n(t), estimated from speed
    ("speed_sum_mps", "<f8"),
    ("interference_w", "<f8"),
    ("backlog_cycles", "<f8"),  # of the tasks that have arrived
    ("inbound_cycles", "<f8"),  # of the tasks on their way
    ("demand_cycles", "<f8"),  # asked of it since the last dispatch round
    ("ended", "<i8"),  # tasks sent to it, since then
    ("missed", "<i8"),  # of those, dropped in its queues
    ("busy_share", "<f8"),  # of the whole CPU, used by tasks in the last slot
    ("received_bits", "<f8"),  # in the last slot
    ("history", "<f8", HISTORY),  # mean active queues in the last slots, newest first
    ("vehicles", "<i4"),  # in range
    ("senders", "<i4"),  # at the end of the last slot
    ("queues", "<i4"),  # active at the end of the last slot
    ("tasks", "<i4"),  # that have arrived or are on their way
    ("arrivals", "<i4"),  # this slot's new tasks, of the vehicles that it serves
    ("channel", "<i4"),
    ("down", "?"),  # in an outage, when it is in nobody's range
])  # fmt: skip


class Status(IntEnum):
    """Where a task is, or how it ended. `DROPPED_x` means that its deadline found it there."""

    LOCAL = 0
    UPLINK = 1
    AT_RSU = 2
    COMPLETED = 3
    DROPPED_LOCAL_QUEUE = 4
    DROPPED_UPLINK = 5
    DROPPED_RSU_QUEUE = 6
    DROPPED_COVERAGE = 7
    DROPPED_VEHICLE_LEFT = 8
    DROPPED_RSU_DOWN = 9


TASK = np.dtype([
    ("task", "<i8"),  # its number, in order of arrival
    ("slot", "<i8"),  # of arrival
    ("size_bits", "<f8"),
    ("cycles", "<f8"),
    ("battery", "<f8"),
    ("uplink_s", "<f8"),  # from arrival until an RSU had all of it, or 0
    ("delay_s", "<f8"),  # from arrival until it completed or was dropped
    ("energy_j", "<f8"),
    ("reward", "<f8"),
    ("cpu_harm_s", "<f8"),  # of RSU CPU that it kept from other vehicles
    ("radio_harm_s", "<f8"),  # of the band likewise, plus its interference with other cells
    ("vehicle", "<i4"),
    ("agent", "<i4"),  # the RSU that served the vehicle at arrival, or NOBODY
    ("rsu", "<i4"),  # that it was sent to, or NOBODY
    ("action", "u1"),
    ("status", "u1"),
    ("covered", "?"),  # at arrival
    ("handover", "?"),  # whether another RSU received any of it
])  # fmt: skip
"""What is recorded of a task, and told to a learner when it ends."""

LIVE_TASK = np.dtype([
    *TASK.descr,
    ("bits_left", "<f8"),
    ("cycles_left", "<f8"),
    ("due_s", "<f8"),  # its deadline, from the start of this slot
    ("ready_s", "<f8"),  # when in this slot it reached its RSU, or ended; inf if undecided
    ("seat", "<i4"),
    ("behind", "<i4"),  # the next task in the same queue, or NOBODY
])  # fmt: skip
"""Live tasks are kept in order of arrival, so every FIFO queue is a subsequence of them."""

SURGE = np.dtype([("x", "<f8"), ("y", "<f8"), ("radius_m", "<f8"), ("factor", "<f8")])
"""A factor on the task rate of the vehicles in a circle."""

OBSERVATION = np.dtype([
    ("task", "<i8"),
    ("vehicle", "<i4"),
    ("agent", "<i4"),
    ("size_bits", "<f4"),
    ("cycles", "<f4"),
    ("battery", "<f4"),
    ("speed_mps", "<f4"),
    ("local_hz", "<f4"),
    ("local_wait_s", "<f4"),
    ("uplink_wait_s", "<f4"),
    ("rsu", "<i4", CANDIDATES),
    ("rate_bps", "<f4", CANDIDATES),
    ("senders", "<f4", CANDIDATES),
    ("cpu_hz", "<f4", CANDIDATES),
    ("leased_share", "<f4", CANDIDATES),
    ("queues", "<f4", CANDIDATES),
    ("tasks", "<f4", CANDIDATES),
    ("arrivals", "<f4", CANDIDATES),
    ("backlog_cycles", "<f4", CANDIDATES),
    ("inbound_cycles", "<f4", CANDIDATES),
    ("own_cycles", "<f4", CANDIDATES),
    ("density", "<f4", CANDIDATES),
    ("history", "<f4", (CANDIDATES, HISTORY)),
    ("mask", "u1", ACTIONS),  # 1 for each action that may be taken
])  # fmt: skip
"""One new task and the RSUs in its range, strongest first. docs/protocol.md has each field."""


def grown(rows: Rows, length: int) -> Rows:
    """`rows`, padded with zero rows to `length`."""
    larger = np.zeros((length, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger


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
