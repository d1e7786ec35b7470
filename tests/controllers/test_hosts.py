import socket
import stat
from contextlib import closing

import numpy as np
import psutil
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.protocol import Checkpoint, Done, Ready, Save, Start, Update, decode
from vectwin.bridge.session import open_loop
from vectwin.bridge.sockets import open_socket
from vectwin.bridge.transport import ZmqLine
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.station import BaseStation
from vectwin.tools.run import open_controllers, run_stage
from vectwin.twin.errors import InputError, RunError


@pytest.fixture
def learning(helsinki):
    return helsinki.changed({"offload": "fl-mad3qn", "learn": True})


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def learn(stage, episodes, before=lambda episode: None):
    with Children() as children, open_controllers(stage.settings, children) as controllers:
        controllers.start(stage)
        with open_loop(stage, controllers, children) as loop:
            rounds = []
            for episode in range(episodes):
                before(episode)
                loop.run(100)
                rounds.append(controllers.federate())
        saved = controllers.offloading.ask(Save(resumable=False), Checkpoint).content
    return from_bytes(saved, "saved").arrays["networks"], rounds


def test_three_hosts_learn_what_one_does(learning):
    one, alone = learn(learning, 2)
    three, spread = learn(learning.changed({"hosts": 3, "in_process": False}), 2)
    assert one.shape[0] == 1
    np.testing.assert_array_equal(three, one)
    assert spread == alone == [(8 * 100, 2 * 8 * one.nbytes)] * 2


def test_only_weights_and_sample_counts_reach_the_base_station(learning, monkeypatch):
    received, answer = [], BaseStation.answer
    monkeypatch.setattr(BaseStation, "answer", lambda s, m: received.append(m) or answer(s, m))
    model, rounds = learn(learning.changed({"federation.participation": 0.5}), 4)
    assert [type(message) for message in received] == [Start] + [Update] * 4
    assert len({tuple(update.agents) for update in received[1:]}) > 1
    for update, exchange in zip(received[1:], rounds, strict=True):
        assert 0 < len(update.agents) < 8
        assert (
            2 * len(update.weights) == exchange.sent_bytes == 2 * len(update.agents) * model.nbytes
        )


def host_process():
    return next(c for c in psutil.Process().children() if c.cmdline()[-2:-1] == ["offload"])


def test_a_late_host_returns_and_a_lost_one_does_not(learning):
    faults = {1: "suspend", 2: "resume", 4: "kill"}
    stage = learning.changed({"hosts": 2, "in_process": False, "federation.patience_s": 3.0})
    model, rounds = learn(stage, 6, lambda n: n in faults and getattr(host_process(), faults[n])())
    agents = [exchange.sent_bytes // (2 * model[0].nbytes) for exchange in rounds]
    assert agents[:2] + agents[3:] == [8, 4, 8, 4, 4]
    assert np.isfinite(model).all()


def test_without_patience_a_lost_host_is_fatal(learning):
    with pytest.raises(RunError, match=r"offloading host \d was killed"):
        learn(
            learning.changed({"hosts": 2, "in_process": False}), 1, lambda _: host_process().kill()
        )


def test_a_host_with_a_key_serves_only_its_holders(helsinki, launch, command, address, tmp_path):
    for name in ("right", "wrong"):
        assert command("key", name).returncode == 0
    assert stat.S_IMODE((tmp_path / "right").stat().st_mode) == 0o600
    assert command("key", "right").returncode == 2
    launch("host", address, "--key", "right")
    remote = helsinki.changed({"federation.addresses": (address,), "hosts": 2})
    served = run_stage(remote.changed({"federation.key": str(tmp_path / "right")}))
    assert served["fingerprint"] == run_stage(helsinki)["fingerprint"]
    for key in (str(tmp_path / "wrong"), ""):
        with pytest.raises(RunError, match="refused the connection: the keys differ"):
            run_stage(remote.changed({"federation.key": key}))


def test_an_address_off_loopback_needs_a_key(tmp_path):
    # Refused by its form alone, before any socket exists.
    with pytest.raises(InputError, match="needs a key"):
        open_socket("inproc://elsewhere", "", listen=True)


def test_a_host_refuses_other_versions_and_malformed_messages(helsinki, launch, address):
    launch("host", address)
    with closing(open_socket(address, "", listen=False)) as raw:
        raw.send(b"\xc1 not MessagePack")
        assert raw.poll(60_000)
        assert "malformed" in decode(raw.recv()).cause
    with (
        Children() as children,
        closing(ZmqLine("it", address, helsinki.settings, children, None)) as line,
    ):
        with pytest.raises(RunError, match="protocol version 2, not 1"):
            line.ask(Start(2, {}, "", b"", train=False, first=True), Ready)
        with pytest.raises(RunError, match="unexpected Done"):
            line.ask(Done(), Done)
