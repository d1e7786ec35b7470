"""TraCI's step command, sent and read by hand.

The `traci` package waits for the reply and then decodes it field by field, which costs more than
SUMO's step. Here the request goes out early, and one regular expression decodes the vehicles.
"""

import re
import socket
import struct

from traci import constants as tc
from traci.storage import Storage

from vectwin.bridge.sumo.driver import Changes
from vectwin.twin.runtime.errors import RunError

SIMULATION_VARIABLES = (
    tc.VAR_DEPARTED_VEHICLES_IDS,
    tc.VAR_ARRIVED_VEHICLES_IDS,
    tc.VAR_PARKING_STARTING_VEHICLES_IDS,
    tc.VAR_PARKING_ENDING_VEHICLES_IDS,
    tc.VAR_TELEPORT_STARTING_VEHICLES_NUMBER,
)
"""To be subscribed to first, so that they lead the reply."""
VEHICLE_VARIABLES = (tc.VAR_POSITION, tc.VAR_SPEED)

_REQUEST = struct.pack("!iBBd", 14, 10, tc.CMD_SIMSTEP, 0.0)
# Length, response code, id, two variables; each is its code, a status, a type and its doubles.
_VEHICLE = re.compile(
    rb"\x00.{4}\xe4.{4}([^\x02]*)\x02\x42\x00\x01(.{16})\x40\x00\x0b(.{8})", re.DOTALL
)


def request_step(connection: socket.socket) -> None:
    connection.sendall(_REQUEST)


def read_step(connection: socket.socket) -> tuple[Changes, dict[bytes, bytes]]:
    """What changed, and each subscribed vehicle's x, y and speed as big-endian doubles."""
    content = _receive(connection, int.from_bytes(_receive(connection, 4)) - 4)
    reply = Storage(content)
    reply.readLength()
    _, failed = reply.read("!BB")
    cause = reply.readString()
    if failed:
        raise RunError(f"SUMO could not step: {cause}")
    subscriptions = reply.readInt()
    reply.readLength()
    reply.read("!BiB")  # response code, empty id, number of variables
    departed, arrived, parking, unparking = (_names(reply) for _ in range(4))
    changes = Changes(departed, arrived, parking, unparking, *reply.read("!3xi"))
    vehicles = {name: xy + speed for name, xy, speed in _VEHICLE.findall(content, reply._pos)}
    if len(vehicles) != subscriptions - 1:
        raise RunError("SUMO's reply to a step does not hold the vehicles that it announces")
    return changes, vehicles


def _names(reply: Storage) -> tuple[str, ...]:
    (count,) = reply.read("!3xi")  # after the variable's code, status and type
    return tuple(reply.readString() for _ in range(count)) if count else ()


def _receive(connection: socket.socket, size: int) -> bytes:
    content = b""
    while len(content) < size:  # a signal can cut a wait short
        if not (more := connection.recv(size - len(content), socket.MSG_WAITALL)):
            raise ConnectionResetError
        content += more
    return content
