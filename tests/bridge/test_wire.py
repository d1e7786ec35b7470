"""Peers that break the protocol, in both directions, on sockets of the tests' own.

Each connection has a `timeout_s` of two minutes, so a refusal that names its cause is no time-out.
"""

import stat
import tempfile
import threading
from contextlib import closing, contextmanager

import msgspec
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.msgpack import encode as pack

from vectwin.bridge import protocol
from vectwin.bridge.connections import sockets
from vectwin.bridge.connections.sockets import open_socket, write_key
from vectwin.bridge.protocol import Actions, Failure, Ready, Slot, Start, WireError, decode, encode
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.formats import OBSERVATION
from vectwin.twin.runtime.errors import InputError, RunError

PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
SAMPLES = [
    Start(1, {"tasks": {"rate_per_s": 3.0}}, "digest", bytes(48), train=False, first=True),
    Ready(1), Slot(3, bytes(9), b""), Actions(3, b"\0\1"), protocol.Dispatch(0, b"a", b"b", b"c"),
    protocol.Orders(0, b"ab"), protocol.EndEpisode(), protocol.Update([0, 1], [5, 6], bytes(8), 2),
    protocol.Model(bytes(4)), protocol.Save(True), protocol.Checkpoint(b"c"), protocol.Done(),
    Failure("Töölö"),
]  # fmt: skip
SETTINGS_OF_START = b"\x82\xa4type\xa5start\xa8settings\x81\xa1a"


@st.composite
def damaged(draw):
    message = draw(st.sampled_from(SAMPLES))
    if draw(st.booleans()):
        field = draw(st.sampled_from(["type", *message.__struct_fields__]))
        return pack(msgspec.msgpack.decode(encode(message)) | {field: draw(PLAIN)})
    content = encode(message)
    at = draw(st.integers(0, len(content)))
    return content[:at] + draw(st.binary(max_size=6)) + content[at + draw(st.integers(0, 6)) :]


@pytest.mark.parametrize("message", SAMPLES, ids=lambda message: type(message).__name__)
def test_a_message_reads_back_and_no_part_of_it_does(message):
    content = encode(message)
    assert decode(content) == message
    for length in range(len(content)):
        with pytest.raises(WireError, match="malformed"):
            decode(content[:length])


@settings(max_examples=1000)
@given(st.binary() | damaged())
@example(SETTINGS_OF_START + b"\x91" * 10**6)  # nested a million deep
@example(SETTINGS_OF_START + b"\xdd\xff\xff\xff\xff")  # a list that claims four billion items
@example(SETTINGS_OF_START + b"\xa1\xff")  # not UTF-8
@example(SETTINGS_OF_START + b"\x81\x80\x00")  # a map as a key
@example(SETTINGS_OF_START + b"\xc7\x0c\xff" + bytes(4) + b"\x7f" * 8)  # a date beyond all time
def test_any_bytes_are_a_message_or_are_refused_in_a_plain_line(content):
    refusal = ""
    try:
        assert type(decode(content)) in map(type, SAMPLES)
    except WireError as error:
        refusal = str(error)
    assert refusal.isprintable()
    assert len(refusal) < 2500


@contextmanager
def stranger(address, on_start=None, on_slot=None, key=""):
    """A controller that keeps every task local, unless it is given other frames to answer with."""
    socket, done = open_socket(address, key, listen=True), threading.Event()

    def serve():
        with closing(socket):
            while not done.is_set():
                if not socket.poll(20):
                    continue
                asked = decode(socket.recv())
                if isinstance(asked, Start):
                    frames = on_start or [encode(Ready(1))]
                elif asked.slot == 3 and on_slot is not None:
                    if not (frames := on_slot):
                        return
                else:
                    local = bytes(len(asked.observation) // OBSERVATION.itemsize)
                    frames = [encode(Actions(asked.slot, local))]
                socket.send_multipart(frames)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([b"\xc1"], "sent a malformed message"),
        ([pack({"type": "actions", "slot": 3, "actions": [0]})], "Expected `bytes`, got `array`"),
        ([b"", b"", b""], "3 frames, not one"),
        ([encode(Ready(1))], "sent Ready, not Actions"),
        ([encode(Actions(2, b""))], "slot 2"),
        ([encode(Actions(3, bytes(999)))], "gave 999 actions"),
        ([encode(Failure("tired\x1b[2J"))], "failed: tired?[2J"),
        ([], "closed the connection"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("in_a_group", [False, True])
def test_a_bad_answer_ends_the_run_with_its_cause(helsinki, address, frames, cause, in_a_group):
    group = {"federation.addresses": (address,), "hosts": 2}
    with stranger(address, on_slot=frames):
        summary = run_scenario(helsinki.changed(group if in_a_group else {"offload": address}))
    assert (summary["status"], summary["slots"]) == ("failed", 3)
    for part in (cause, address, "in slot 3"):
        assert part in summary["cause"]


def test_an_oversized_answer_is_refused(helsinki, address):
    with stranger(address, on_slot=[bytes(protocol.MAX_BYTES + 1)]):
        assert "over 256 MiB" in run_scenario(helsinki.changed({"offload": address}))["cause"]


def test_an_oversized_question_is_not_sent(helsinki, address, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_BYTES", 100)
    with pytest.raises(RunError, match="cannot be sent a message of"):
        run_scenario(helsinki.changed({"offload": address}))


@pytest.mark.parametrize("ready", [{}, {"wants_outcomes": "in another form"}])
def test_another_version_is_named_whatever_its_fields(helsinki, address, ready):
    with (
        stranger(address, on_start=[pack({"type": "ready", "version": 2} | ready)]),
        pytest.raises(RunError, match="protocol version 2, not 1"),
    ):
        run_scenario(helsinki.changed({"offload": address}))


def test_a_key_at_the_bridge_alone_is_named(helsinki, address, tmp_path):
    write_key(tmp_path / "key")
    with stranger(address), pytest.raises(RunError, match="only one end has a key"):
        run_scenario(
            helsinki.changed({"offload": address, "federation.key": str(tmp_path / "key")})
        )


@pytest.mark.parametrize("content", [b"", b"short\n", b"\xff" * 40, b"x" * 10**6], ids=len)
def test_a_file_that_is_no_key_is_refused(address, tmp_path, content):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(InputError, match="not the 40 characters"):
        open_socket(address, str(tmp_path / "key"), listen=False)


def test_an_address_at_which_nothing_listens_is_told_from_a_silent_peer(helsinki, address):
    with pytest.raises(RunError, match="nothing accepts connections there"):
        run_scenario(helsinki.changed({"offload": address, "timeout_s": 0.2}))


def test_a_host_names_what_is_wrong_and_serves_on(helsinki, launch, address, tmp_path):
    (tmp_path / "mine.py").write_text("open('imported', 'w')\nclass Mine: ...")
    launch("host", address)
    chosen = msgspec.to_builtins(helsinki.changed({"offload": "fl-mad3qn"}).settings)
    start = Start(1, chosen, "", helsinki.sites.tobytes(), train=False, first=True)

    def starting(**changes):
        return [encode(msgspec.structs.replace(start, settings=chosen | changes))]

    def slot(**fields):
        row = np.zeros(1, OBSERVATION)
        for field, value in ({"mask": [1, 1, 0, 0, 0]} | fields).items():
            row[field] = value
        return [encode(Slot(0, row.tobytes(), b""))]

    exchanges = [
        (slot(), "before a Start"),
        ([b"\xc1"], "malformed"),
        ([b"a", b"b"], "2 frames"),
        ([bytes(protocol.MAX_BYTES + 1)], "over 256 MiB"),
        ([pack({"type": "start", "version": 2})], "protocol version 2, not 1"),
        (starting(offload="mine.py:Mine"), "started without --offload"),
        (starting(offload="mine:Mine"), "started without --offload"),
        (starting(offload=str(tmp_path / "some.safetensors")), "started without --offload"),
        (starting(vehicles=10**9), "<= 50000 - at `$.vehicles`"),
        (starting(rsus=9), "a row for each"),
        ([encode(msgspec.structs.replace(start, required=["tasks.future"]))], "needs tasks.future"),
        (starting(future={"on": True}, tasks=chosen["tasks"] | {"future": 1}), None),
        ([encode(Slot(0, bytes(5), b""))], "rows of 289 bytes"),
        (slot(agent=10**9), "must be an RSU"),
        (slot(mask=255), "a mask is"),
        ([encode(protocol.Done())], "unexpected Done"),
        (slot(), None),
    ]
    with closing(open_socket(address, "", listen=False)) as peer:
        peer.rcvtimeo = 200_000
        for frames, cause in exchanges:
            peer.send_multipart(frames)
            answer = sockets.read_message(peer)
            assert cause in answer.cause if cause else not isinstance(answer, Failure)
    assert not (tmp_path / "imported").exists()
    served = run_scenario(helsinki.changed({"federation.addresses": (address,)}))
    assert served["fingerprint"] == run_scenario(helsinki)["fingerprint"]


def test_a_host_with_a_key_serves_only_its_holders(helsinki, launch, command, address, tmp_path):
    for name in ("right", "wrong"):
        assert command("key", name).returncode == 0
    assert stat.S_IMODE((tmp_path / "right").stat().st_mode) == 0o600
    assert command("key", "right").returncode == 2
    host = launch("host", address, "--key", "right")
    remote = helsinki.changed({"federation.addresses": (address,), "hosts": 2})
    served = run_scenario(remote.changed({"federation.key": str(tmp_path / "right")}))
    assert served["fingerprint"] == run_scenario(helsinki)["fingerprint"]
    for key in (str(tmp_path / "wrong"), ""):
        with pytest.raises(RunError, match="refused the connection: the keys differ"):
            run_scenario(remote.changed({"federation.key": key}))
    assert "Serving" in host.stderr.readline()
    assert "refused a connection" in host.stderr.readline()


def test_an_address_off_loopback_needs_a_key(tmp_path):
    # Refused by its form alone, before any socket exists.
    with pytest.raises(InputError, match="needs a key"):
        open_socket("inproc://elsewhere", "", listen=True)


def test_a_host_serves_a_users_class_in_either_role(helsinki, launch, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Tasks:\n    def act(self, seen): return seen.task % 2\n"
        "class Jobs:\n    def act(self, bids): return bids.within_offers(bids.mask[:, 1])\n"
    )
    classes = {"offload": f"{tmp_path}/mine.py:Tasks", "dispatch": f"{tmp_path}/mine.py:Jobs"}
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        addresses = {role: f"ipc://{short}/{role}" for role in classes}
        launch("host", addresses["offload"], "--offload", "mine.py:Tasks")
        launch("host", addresses["dispatch"], "--dispatch", "mine:Jobs")
        served = run_scenario(helsinki.changed(addresses))
    assert served["tasks"]["offloaded"] > 0 < served["dispatch"]["matched"]
    assert served["fingerprint"] == run_scenario(helsinki.changed(classes))["fingerprint"]
