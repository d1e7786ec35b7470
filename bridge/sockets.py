"""ZeroMQ sockets that stay on this machine, or else are closed to all but the holders of a key."""

import os
import re
from pathlib import Path

import zmq
from zmq.auth.thread import ThreadAuthenticator

from vectwin.bridge.protocol import MAX_BYTES
from vectwin.twin.errors import InputError

_LOCAL = re.compile(r"ipc://.+|tcp://(127\.0\.0\.1|localhost):\d+")


def write_key(path: Path) -> None:
    """A new CURVE secret key, which only its owner can read. Both ends use the same one."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise InputError(f"cannot write a key to {path}: {error.strerror}") from None
    with os.fdopen(descriptor, "wb") as file:
        file.write(zmq.curve_keypair()[1] + b"\n")


class _KeyHolders:
    def __init__(self, public: bytes) -> None:
        self._public = public

    def callback(self, domain: str, key: bytes) -> bool:
        return key == self._public


def open_socket(address: str, key_file: str, listen: bool) -> zmq.SyncSocket:
    """A REP socket that listens at `address`, or a REQ socket that connects to it."""
    if not key_file and not _LOCAL.fullmatch(address):
        raise InputError(
            f"'{address}' is neither ipc://PATH nor tcp://127.0.0.1:PORT, so it needs a key; "
            "make one with 'vectwin key FILE'"
        )
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
    socket = context.socket(zmq.REP if listen else zmq.REQ)
    socket.linger, socket.maxmsgsize, socket.reconnect_ivl = 0, MAX_BYTES, 5  # ms
    try:
        if key_file:
            secret = Path(key_file).read_bytes().strip()
            public = zmq.curve_public(secret)
            socket.curve_secretkey, socket.curve_publickey = secret, public
            if listen:
                guard = ThreadAuthenticator(context)
                guard.start()
                guard.configure_curve_callback(credentials_provider=_KeyHolders(public))
                socket.curve_server = True
            else:
                socket.curve_serverkey = public
        (socket.bind if listen else socket.connect)(address)
    except (OSError, ValueError, zmq.ZMQError) as error:
        socket.close()
        key = f" with the key in {key_file}" if key_file else ""
        raise InputError(f"cannot use {address}{key}: {error}") from None
    return socket
