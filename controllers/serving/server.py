"""A controller as a process: `python -m vectwin.controllers.serving.server ROLE ADDRESS`."""

import gc
import sys
import traceback

import zmq

from vectwin.bridge.connections.sockets import open_socket, read_message
from vectwin.bridge.protocol import Controller, Failure, WireError, encode
from vectwin.twin.runtime.errors import InputError, RunError


def make_controller(role: str) -> Controller:
    # Each process loads only its own side.
    if role == "offload":
        from vectwin.controllers.offloading.controller import OffloadingController

        return OffloadingController()
    from vectwin.controllers.dispatch.controller import DispatchController

    return DispatchController()


def serve(controller: Controller, address: str) -> None:
    answer_all(controller, open_socket(address, "", listen=True))


def answer_all(controller: Controller, socket: zmq.SyncSocket) -> None:
    """Until the process is ended. A bad message gets a `Failure`, and the next one its answer."""
    while True:
        socket.send(_answer(controller, socket))
        controller.after_reply()


def _answer(controller: Controller, socket: zmq.SyncSocket) -> bytes:
    try:
        message = read_message(socket)
    except WireError as error:
        return encode(Failure(f"it was sent {error}"))
    try:
        return encode(controller.answer(message))
    except WireError as error:
        failure = Failure(f"its answer would be {error}")
    except (InputError, RunError) as error:
        failure = Failure(str(error), bad_input=isinstance(error, InputError))
    except Exception:
        failure = Failure(traceback.format_exc())
    return encode(Failure(failure.cause.encode(errors="replace").decode(), failure.bad_input))


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as the command does, since loading makes a great many objects
    serve(make_controller(sys.argv[1]), sys.argv[2])
