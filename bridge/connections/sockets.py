"""ZeroMQ sockets that stay on this machine, or else are closed to all but the holders of a key."""

import os
import re
import uuid
from pathlib import Path

import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from vectwin.bridge.protocol import MAX_BYTES, Message, WireError, decode
from vectwin.twin.runtime.errors import InputError

_LOCAL = re.compile(r"ipc://.+|tcp://(127\.0\.0\.1|localhost):\d+")
_KEY = re.compile(rb"[!-}]{40}")
_REFUSED = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)
_RETRY_MS = 500  # ample for ZeroMQ to say that it will connect again
WRONG_KEY = "the keys differ, only one end has a key, or the other end is no ZeroMQ peer of ours"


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


class Watch:
    """What becomes of a socket's connections, which ZeroMQ would otherwise keep to itself."""

    has_connected = False

    def attach(self, socket: zmq.SyncSocket) -> None:
        address = f"inproc://{uuid.uuid4().hex}"
        ends = zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
        socket.monitor(address, _REFUSED | zmq.EVENT_HANDSHAKE_SUCCEEDED | ends)
        self._socket, self._events = socket, socket.context.socket(zmq.PAIR)
        self._events.rcvhwm = 0  # a full queue would stall every socket of the process
        self._events.connect(address)
        self._fault = ""

    def fault(self) -> str:
        """Why the socket's one connection is of no more use, or "" if it is."""
        while not self._fault and self._events.poll(0):
            event = recv_monitor_message(self._events)["event"]
            if event & _REFUSED:
                self._fault = f"refused the connection: {WRONG_KEY}"
            elif event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self.has_connected = True
            elif event == zmq.EVENT_DISCONNECTED and self.has_connected:
                # ZeroMQ tries again if the peer hung up, and not if it threw the peer out.
                self._fault = (
                    "closed the connection"
                    if self._events.poll(_RETRY_MS)
                    else f"sent a message over {MAX_BYTES >> 20} MiB, or a broken ZeroMQ frame"
                )
        return self._fault

    def await_refusal(self) -> None:
        """Returns once a listening socket has turned a peer away."""
        while not recv_monitor_message(self._events)["event"] & _REFUSED:
            pass

    def close(self) -> None:
        self._socket.disable_monitor()
        self._events.close(linger=0)


def read_message(socket: zmq.SyncSocket) -> Message:
    content = socket.recv()
    if socket.get(zmq.RCVMORE):
        raise WireError(f"a malformed message: {1 + len(socket.recv_multipart())} frames, not one")
    return decode(content)


def _read_key(path: str) -> bytes:
    with Path(path).open("rb") as file:
        secret = file.read(100).strip()
    if not _KEY.fullmatch(secret):
        raise ValueError("it is not the 40 characters that 'vectwin key' writes")
    return secret


def open_socket(
    address: str, key_file: str, listen: bool, watch: Watch | None = None
) -> zmq.SyncSocket:
    """A REP socket that listens at `address`, or a REQ socket that connects to it."""
    if not key_file and not _LOCAL.fullmatch(address):
        raise InputError(
            f"'{address}' is neither ipc://PATH nor tcp://127.0.0.1:PORT, so it needs a key; "
            "make one with 'vectwin key FILE'"
        )
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
    socket = context.socket(zmq.REP if listen else zmq.REQ)
    socket.linger, socket.reconnect_ivl = 0, 50 if watch else 5  # ms
    # ZeroMQ drops a peer that sends more. A listener takes somewhat more, so as to say why not.
    socket.maxmsgsize = MAX_BYTES * (2 if listen else 1)
    if watch:
        watch.attach(socket)
    try:
        if key_file:
            secret = _read_key(key_file)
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
        if watch:
            watch.close()
        socket.close()
        key = f" with the key in {key_file}" if key_file else ""
        raise InputError(f"cannot use {address}{key}: {error}") from None
    return socket
