"""A controller as a process: `python -m vectwin.controllers.host ROLE ADDRESS`."""

import sys
import traceback

import msgspec

from vectwin.bridge.protocol import (
    VERSION,
    Controller,
    Failure,
    Message,
    Start,
    decode,
    encode,
)
from vectwin.bridge.sockets import open_socket
from vectwin.twin.errors import InputError, RunError


def make_controller(role: str) -> Controller:
    # Each process loads only its own side.
    if role == "offload":
        from vectwin.controllers.offloading import OffloadingHost

        return OffloadingHost()
    from vectwin.controllers.station import BaseStation

    return BaseStation()


def serve(controller: Controller, address: str, key_file: str = "") -> None:
    """Answer messages at `address` until the process is ended."""
    socket = open_socket(address, key_file, listen=True)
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
