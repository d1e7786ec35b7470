"""All that changes in the twin. It is private: what others see are the rows in `formats`.

RSUs, cars and the cloud are *nodes*. RSU r is node r, and car c is node R + c. The *cars* are the
vehicles on the road, by seat, and then the parked ones. A task is carried out in *steps*, each of
which computes on a node or moves data between two.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import HISTORY
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.jit import inlined

CLOUD, SOME_RSU = -2, -3
"""The cloud's node, and in place of an RSU that the handovers have yet to decide."""

VEHICLE = np.dtype([
    ("key", "i8"),  # of its draws; 0 for an empty seat
    ("x", "f8"),
    ("y", "f8"),
    ("speed_mps", "f8"),
    ("east_mps", "f4"),  # over the last slot
    ("north_mps", "f4"),
    ("odometer_m", "f8"),
    ("height_m", "f4"),  # of the antenna
    ("vehicle", "i4"),  # its place in the run's list of names
    ("cpu_hz", "f8"),
    ("battery", "f8"),  # phi, the weight of delay against energy
    ("speedup", "f8"),  # the density that divides compute time, or 1
    ("local_wait_s", "f8"),  # until its compute queue is empty
    ("uplink_wait_s", "f8"),  # until its transmit queue is, at the present rates
    ("lent_wait_s", "f4"),  # of others' work that waits behind its own
    ("sidelink_bits", "f4"),  # that it has to send
    ("macro_bits", "f4"),  # likewise
    ("rivals", "i4"),  # the vehicles near it that were sending on the sidelink
    ("job_bits", "f8"),  # still to upload for a lease
    ("job_rsu", "i4"),  # which holds that lease
    ("cell", "i4"),  # the RSU that it is sending to, or NOBODY
    ("tile", "i4"),  # of the grid that lists the RSUs nearby
    ("links", "i4"),  # how many of its LINK rows are in use
    ("best", "i4"),  # its strongest link in range, or NOBODY
    ("covered", "?"),
    ("underground", "?"),
], align=True)  # fmt: skip

LINK = np.dtype([
    ("gain", "f8"),  # linear, with antennas, shadowing and any per-slot fading
    ("mean_gain", "f8"),  # the same without fading
    ("shadow", "f8"),  # in standard deviations
    ("los_draw", "f8"),  # uniform draw that decides line of sight
    ("blocker_draw", "f8"),  # uniform draw that decides how tall a vehicle in the way is
    ("blockage", "f8"),  # normal draw of the loss behind it
    ("own_cycles", "f8"),  # of this vehicle's tasks at, or bound for, this RSU
    ("rsu", "i4"),
    ("state", "u1"),
    ("in_range", "?"),
], align=True)  # fmt: skip
"""[seat, link] for the RSUs near each vehicle, in the order of their numbers."""

RSU = np.dtype([
    # Its equipment.
    ("x", "f8"),
    ("y", "f8"),
    ("height_m", "f8"),
    ("radius_m", "f8"),
    ("cpu_hz", "f8"),
    ("limit_mps", "f8"),  # mean speed limit in range
    ("channel", "i4"),
    # In this slot.
    ("down", "?"),  # in an outage, when it is in nobody's range
    ("leased_hz", "f8"),  # to jobs, with `reserved_hz`
    ("reserved_hz", "f8"),  # kept from tasks with no job behind it
    ("density", "f8"),  # n(t), estimated from speed
    ("speed_sum_mps", "f8"),
    ("vehicles", "i4"),  # in range
    ("arrivals", "i4"),  # new tasks of the vehicles that it serves
    # Over the last slot.
    ("interference_w", "f8"),  # on average
    ("busy_share", "f8"),  # of the whole CPU, used by tasks
    ("received_bits", "f8"),
    ("airtime", "f8"),  # the share of it in which its downlink was sending
    ("history", "f8", HISTORY),  # mean active queues in it and in those before, newest first
    # At the end of the last slot.
    ("backlog_cycles", "f8"),  # of the tasks that have arrived
    ("inbound_cycles", "f8"),  # of the tasks on their way
    ("senders", "i4"),
    ("receivers", "i4"),  # of results
    ("wired", "i4"),  # transfers on its outgoing wire
    ("queues", "i4"),  # that were active
    ("tasks", "i4"),  # that have arrived or are on their way
    # Since the last dispatch round.
    ("demand_cycles", "f8"),  # asked of it
    ("ended", "i8"),  # tasks sent to it
    ("missed", "i8"),  # of those, dropped in its queues
], align=True)  # fmt: skip

LIVE_TASK = np.dtype([
    ("task", "i8"),  # its number
    ("slot", "i8"),  # of arrival
    ("offset_s", "f8"),  # of arrival, from the start of that slot
    ("deadline_s", "f8"),  # from its arrival
    ("size_bits", "f8"),
    ("cycles", "f8"),
    ("result_bits", "f8"),
    ("battery", "f8"),
    ("fraction", "f4"),  # these and `action`, `rsu`, `place` and `lender` as in TASK_RECORD
    ("cpu_weight", "f4"),
    ("power_w", "f4"),
    ("vehicle", "i4"),
    ("seat", "i4"),
    ("agent", "i4"),  # the RSU that served the vehicle at arrival, or NOBODY
    ("rsu", "i4"),
    ("lender", "i4"),
    ("steps", "i4"),  # how many it has
    ("task_class", "u1"),
    ("action", "u1"),
    ("place", "u1"),
    ("covered", "?"),  # at arrival
], align=True)  # fmt: skip
"""Nothing here changes once the task has been placed. Its progress is in its steps."""

STEP = np.dtype([
    ("left", "f8"),  # cycles or bits
    ("ready_s", "f8"),  # when it may start; infinite until all steps before it are done
    ("due_s", "f8"),  # its task's deadline
    ("end_s", "f8"),  # when it was done or dropped
    ("energy_j", "f8"),
    ("harm_s", "f8"),  # of its resource that it kept from others, plus any interference
    ("power_share", "f8"),  # of the most that its sender has
    ("after_s", "f8"),  # the earliest start that the steps which are done allow it
    ("lag_s", "f8"),  # from its end until its data has arrived
    ("start_s", "f4"),  # when it was first served, or infinity
    ("amount", "f4"),  # what it had left at first
    ("weight", "f4"),  # of its share of an RSU's CPU
    ("seat", "i4"),  # of the vehicle that it belongs to
    ("node", "i4"),  # that computes or receives; of a downlink, the RSU that should send
    ("source", "i4"),  # the node that has its data
    ("lender", "i4"),  # the number of the other vehicle among the two, or NOBODY
    # These three count steps from this one. The task's steps that wait for one form a list.
    ("successor", "i2"),  # the first that waits for this one, or 0
    ("sibling", "i2"),  # the next that waits for the same one, or 0
    ("index", "i2"),  # back to its task's first
    ("waits_for", "i2"),  # how many steps
    ("priority", "i2"),
    ("subtask", "i2"),
    ("work", "u1"),
    ("progress", "u1"),
    ("place", "u1"),  # of its subtask
    ("cause", "u1"),  # the Status of a drop that is known already, or 0
    ("direct", "?"),  # whether an uplink waits for its node's own radio, and is never forwarded
    ("forwarded", "?"),  # whether another RSU carried any of it
], align=True)  # fmt: skip
"""Steps are kept in the order of their tasks, and a step follows all that it waits for.

Their times count from the start of the present slot, so that a long run loses no precision.
"""

SURGE = np.dtype([("x", "f8"), ("y", "f8"), ("radius_m", "f8"), ("factor", "f8")])
"""A factor on the task rate of the vehicles in a circle."""

INSTANT_S = 1e-9
"""Times this close are the same, so that rounding cannot make a task miss a deadline."""


class State(NamedTuple):
    vehicles: Rows  # VEHICLE, by car
    links: Rows  # LINK
    rsus: Rows  # RSU
    tasks: Rows  # LIVE_TASK, in the order of their numbers
    steps: Rows  # STEP


@inlined
def has_left(vehicles: Rows, seat: int, number: int) -> bool:
    """Whether the vehicle of this number, which had this seat, is no longer on the road."""
    return not vehicles[seat].key or bool(vehicles[seat].vehicle != number)
