"""A controller as a process: `python -m vectwin.controllers.host ROLE ADDRESS`."""

import sys
import traceback

import msgspec
import zmq

from vectwin.bridge.protocol import (
    MAX_BYTES,
    VERSION,
    Controller,
    Failure,
    Message,
    Start,
    decode,
    encode,
)
from vectwin.twin.errors import InputError, RunError


def make_controller(role: str) -> Controller:
    # Each process loads only its own side.
    if role == "offload":
        from vectwin.controllers.offloading import OffloadingHost

        return OffloadingHost()
    from vectwin.controllers.station import BaseStation

    return BaseStation()


def serve(controller: Controller, address: str) -> None:
    """Answer messages at `address` until the process is ended."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REP)
    socket.linger, socket.maxmsgsize = 0, MAX_BYTES
    socket.bind(address)
    while True:
        socket.send(encode(_answer(controller, socket.recv())))
        controller.reflect()


def _answer(controller: Controller, request: bytes) -> Message:
    try:
        message = decode(request)
        if isinstance(message, Start) and message.version != VERSION:
            return Failure(f"it speaks protocol version {VERSION}, not {message.version}")
        return controller.answer(message)
    except (InputError, RunError, msgspec.DecodeError) as error:
        return Failure(str(error), bad_input=isinstance(error, InputError))
    except Exception:
        return Failure(traceback.format_exc())


if __name__ == "__main__":
    serve(make_controller(sys.argv[1]), sys.argv[2])
