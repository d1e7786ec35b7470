"""The rows that enter and leave the twin, on the wire and in tables: packed and little-endian.

Controllers and stored runs rely on them, so a row on the wire never changes, and a table only gains
columns. The twin fills them from its own `state`, which changes freely.

A vehicle keeps one *seat*, its row in the vehicle arrays, for as long as it is on the road.
"""

from enum import IntEnum
from typing import Any, NamedTuple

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
    ("result_bits", "<f8"),
    ("task_class", "u1"),  # its place in `Settings.task_classes`
])  # fmt: skip
"""A new task. Those of a slot are ordered by seat, and then by time."""


class Status(IntEnum):
    """Where a task is, or how it ended. `DROPPED_x` names the cause of a drop."""

    LOCAL = 0
    UPLINK = 1
    AT_RSU = 2  # or at another remote place, or on its way back
    COMPLETED = 3
    DROPPED_LOCAL_QUEUE = 4
    DROPPED_UPLINK = 5
    DROPPED_RSU_QUEUE = 6
    DROPPED_COVERAGE = 7
    DROPPED_VEHICLE_LEFT = 8
    DROPPED_RSU_DOWN = 9
    DROPPED_DOWNLINK = 10
    DROPPED_BACKHAUL = 11
    DROPPED_CLOUD = 12
    DROPPED_MACRO_CELL = 13
    DROPPED_SIDELINK = 14
    DROPPED_LINK_BROKEN = 15
    DROPPED_LENDER_QUEUE = 16
    DROPPED_LENDER_LEFT = 17


class Place(IntEnum):
    """Where a task is computed."""

    LOCAL = 0
    RSU = 1
    CLOUD = 2
    VEHICLE = 3  # another one, which lends its CPU


class Route(IntEnum):
    """How a task's data reaches its place."""

    NONE = 0
    UPLINK = 1  # straight to an RSU in range
    BACKHAUL = 2  # through an RSU in range, and on by wire
    MACRO = 3
    SIDELINK = 4


class Work(IntEnum):
    """What one step of a task does."""

    COMPUTE = 0
    UPLINK = 1
    DOWNLINK = 2
    MACRO_UP = 3
    MACRO_DOWN = 4
    SIDELINK = 5
    WIRE = 6
    SIGNAL = 7  # moves no data, and only passes on that a subtask is done


class Progress(IntEnum):
    OPEN = 0
    DONE = 1
    DROPPED = 2
    CANCELLED = 3  # as another step of its task was dropped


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

TIMED_TASK = np.dtype([*TASK.descr, ("arrival_s", "<f8")])
"""What a run's fingerprint is taken of. A time of arrival counts from the end of the warm-up."""

TASK_RECORD = np.dtype([
    *TIMED_TASK.descr,
    ("task_class", "u1"),
    ("place", "u1"),  # of its largest part that left the vehicle, as are `action` and `rsu`
    ("lender", "<i4"),  # the vehicle that computed that part, or NOBODY; see `parked_number`
    ("deadline_s", "<f8"),
    ("result_bits", "<f4"),
    ("fraction", "<f4"),  # of its cycles that left the vehicle
    ("cpu_weight", "<f4"),
    ("power_w", "<f4"),  # with which the vehicle was to send it
])  # fmt: skip
"""What is recorded of a task."""

STEP_RECORD = np.dtype([
    ("task", "<i8"),
    ("slot", "<i8"),  # of the task's arrival
    ("subtask", "<i2"),  # that it computes, or whose data it carries
    ("work", "u1"),
    ("progress", "u1"),
    ("place", "u1"),  # where that subtask is computed
    ("rsu", "<i4"),  # that computes, receives or sends, or NOBODY
    ("lender", "<i4"),  # likewise
    ("amount", "<f4"),  # cycles or bits
    # From the task's arrival.
    ("ready_s", "<f4"),
    ("start_s", "<f4"),  # equal to `end_s` if it was never served
    ("end_s", "<f4"),
    ("energy_j", "<f4"),
])  # fmt: skip
"""One computation or transfer of a task that has ended."""


def parked_number(index: Any) -> Any:
    """The number of the parked vehicle with this index, or the other way round: -2, -3, ..."""
    return -2 - index


def leading(records: Rows, layout: np.dtype[np.void]) -> bytes:
    """The row of `layout` that each of the `records` begins with."""
    return records.view(np.uint8).reshape(-1, records.itemsize)[:, : layout.itemsize].tobytes()


def outcome_bytes(records: Rows) -> bytes:
    """The TASK of each TASK_RECORD."""
    return leading(records, TASK)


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

DETAIL = np.dtype([
    ("deadline_s", "<f8"),
    ("result_bits", "<f4"),
    ("offset_s", "<f4"),  # of its arrival, from the start of the slot
    ("x", "<f4"),
    ("y", "<f4"),
    ("subtask", "<i2"),  # its place in the class's graph, or NOBODY for a whole task
    ("task_class", "u1"),
    ("priority", "u1"),
    ("divisible", "?"),
])  # fmt: skip
"""What an OBSERVATION row does not say of its task."""
NO_DETAILS = np.frombuffer(b"", DETAIL)  # read-only, as are those that come over the wire

OPTION = np.dtype([
    ("mask", "?"),  # whether it may be chosen
    ("place", "u1"),
    ("route", "u1"),
    ("rsu", "<i4"),  # that computes, or that relays to the cloud, or NOBODY
    ("lender", "<i4"),  # or NOBODY
    # The way there and back.
    ("send_wait_s", "<f4"),
    ("rate_bps", "<f4"),
    ("sinr_db", "<f4"),
    ("backhaul_bps", "<f4"),
    ("latency_s", "<f4"),
    ("return_bps", "<f4"),
    ("return_power_w", "<f4"),
    ("contact_s", "<f4"),
    # The CPU.
    ("cpu_hz", "<f4"),
    ("cpu_power_w", "<f4"),
    ("cpu_wait_s", "<f4"),
    ("own_cycles", "<f4"),
    ("queues", "<f4"),
    ("tasks", "<f4"),
    ("backlog_cycles", "<f4"),
    ("leased_share", "<f4"),
])  # fmt: skip
"""One place that a task could go. docs/protocol.md has each field."""

ALLOCATION = np.dtype([("fraction", "<f8"), ("cpu_weight", "<f8"), ("power_w", "<f8")])
"""What a policy may decide beside a task's place."""


class Requests(NamedTuple):
    """What a slot asks a policy to place. The last two are empty unless it wants options."""

    rows: Rows  # OBSERVATION
    details: Rows = NO_DETAILS  # by row
    options: Rows = np.zeros((0, ACTIONS), OPTION)  # [row, option]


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


STREET = np.dtype([
    ("miss_rate", "<f4"),  # share of the tasks of a vehicle there that would miss their deadline
    ("rsu", "<i4"),  # that serves most of it, or NOBODY
    ("x", "<f4"),  # of its middle
    ("y", "<f4"),
])  # fmt: skip
"""The service map has one for each of the map's edges."""

CELL = np.dtype([
    ("vehicles", "<f4"),  # that it served, on average over the last epoch
    ("crowding_per_s", "<f4"),  # missed tasks that one more vehicle costs each of the others
])  # fmt: skip
"""The load behind the service map, for each RSU."""

ROUTES = 5
PASSED = 12

ITINERARY = np.dtype([
    ("vehicle", "<i4"),
    ("exposure", "<f4"),  # the tasks that it misses, over those that the service map gives
    ("missed", "<f4"),  # of its tasks, in the last epoch
    ("expected", "<f4"),  # of those, by the service map
    ("budget_s", "<f4"),  # of detour, left on this tour
    ("time_s", "<f4", ROUTES),  # until the routes have all met again, or a cruiser's horizon
    ("detour_s", "<f4", ROUTES),  # that would be charged
    ("misses", "<f4", ROUTES),  # of its tasks in that time, by the service map
    ("outage_misses", "<f4", ROUTES),  # of those, because an RSU is down
    ("rsu", "<i4", (ROUTES, PASSED)),  # that serve the route, soonest first; NOBODY past the last
    ("meets_s", "<f4", (ROUTES, PASSED)),  # until each does
    ("served_s", "<f4", (ROUTES, PASSED)),  # for how long
    ("cruising", "u1"),
    ("mask", "u1", ROUTES),  # 1 for each route that may be taken
])  # fmt: skip
"""A connected vehicle's present route, which is route 0, and up to four others."""


class Round(NamedTuple):
    bids: Rows  # BID
    offers: Rows  # OFFER
    fleet: Rows  # WHEREABOUTS of every connected vehicle
    streets: Rows = np.zeros(0, STREET)  # if the base station wants the service map
    cells: Rows = np.zeros(0, CELL)  # if it wants that or itineraries
    itineraries: Rows = np.zeros(0, ITINERARY)


ROUND = (BID, OFFER, WHEREABOUTS, STREET, CELL, ITINERARY)
"""The layouts of a `Round`'s arrays."""
