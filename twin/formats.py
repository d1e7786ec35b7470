"""The rows that enter and leave the twin, on the wire and in tables: packed and little-endian.

Controllers and stored runs rely on them, so a row on the wire never changes, and a table only gains
columns. The twin fills them from its own `state`, which changes freely.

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
    ("underground", "?"),  # in a tunnel, which no RSU reaches
])  # fmt: skip
"""A frame, one slot of traffic, is an array of these."""

SITE = np.dtype([
    ("x", "<f8"),
    ("y", "<f8"),
    ("height_m", "<f8"),
    ("radius_m", "<f8"),
    ("cpu_hz", "<f8"),
    ("limit_mps", "<f8"),  # mean speed limit in range
])  # fmt: skip

ARRIVAL = np.dtype([
    ("seat", "<i4"),
    ("offset_s", "<f8"),  # from the start of the slot
    ("size_bits", "<f8"),
    ("cycles", "<f8"),
    ("deadline_s", "<f8"),  # from its arrival
])  # fmt: skip
"""A new task. Those of a slot are ordered by seat, and then by time."""


class Status(IntEnum):
    """Where a task is, or how it ended. `DROPPED_x` names the cause of a drop."""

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
    ("task", "<i8"),  # its number: by slot, then by seat, then by time of arrival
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
"""What a controller is told of a task when it ends."""

TASK_RECORD = np.dtype([*TASK.descr, ("arrival_s", "<f8")])
"""What is recorded of a task. Its time of arrival counts from the end of the warm-up."""


def outcome_bytes(records: Rows) -> bytes:
    """The TASK that each TASK_RECORD begins with."""
    return records.view(np.uint8).reshape(-1, TASK_RECORD.itemsize)[:, : TASK.itemsize].tobytes()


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


class JobStatus(IntEnum):
    WAITING = 0
    UPLOADING = 1  # or still approaching the RSU
    COMPUTING = 2
    COMPLETED = 3
    UNMATCHED = 4
    UPLOAD_FAILED = 5
    VEHICLE_LEFT = 6
    FELL_BACK = 7  # to the base station
    RSU_DOWN = 8


JOB = np.dtype([
    ("job", "<i8"),
    ("slot", "<i8"),  # of arrival
    ("matched_slot", "<i8"),  # or NOBODY
    ("until_slot", "<i8"),  # when its status runs out; once it has ended, when it did
    ("size_bits", "<f8"),
    ("cycles", "<f8"),
    ("revenue", "<f8"),  # booked on completion
    ("approach_m", "<f8"),  # from the vehicle to the RSU when they were matched
    ("vehicle", "<i4"),
    ("seat", "<i4"),
    ("rsu", "<i4"),  # that leased it a slice, or NOBODY
    ("status", "u1"),
])  # fmt: skip


SLOT = np.dtype([
    ("slot", "<i8"),
    ("vehicles", "<i4"),
    ("covered", "<i4"),
    ("mean_speed_mps", "<f4"),
    ("completed", "<i4"),
    ("dropped", "<i4"),
    ("in_flight", "<i4"),
    ("teleports", "<i4"),  # so far
])  # fmt: skip

RSU_SLOT = np.dtype([
    ("slot", "<i8"),
    ("rsu", "<i4"),
    ("vehicles", "<i4"),
    ("density", "<f4"),
    ("queues", "<f4"),
    ("task_share", "<f4"),
    ("leased_share", "<f4"),
    ("received_bits", "<f4"),
    ("interference_w", "<f4"),
    ("down", "?"),
])  # fmt: skip

TRACK = np.dtype([
    ("slot", "<i8"),
    ("vehicle", "<i4"),
    ("seat", "<i4"),
    ("x", "<f8"),
    ("y", "<f8"),
    ("speed_mps", "<f8"),
    ("height_m", "<f4"),
    ("rsu", "<i4"),  # that it is sending to, or else the strongest in range, or NOBODY
    ("rate_bps", "<f4"),  # to that RSU, beside its present senders
    ("local_wait_s", "<f4"),
    ("uplink_wait_s", "<f4"),
    ("job_rsu", "<i4"),  # to which it still has to upload a leased job, or NOBODY
    ("covered", "?"),
])  # fmt: skip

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
