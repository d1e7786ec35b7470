import numpy as np
import psutil
import pytest

from vectwin.bridge.children import Children
from vectwin.bridge.protocol import Checkpoint, Save, Start, Update
from vectwin.bridge.session import open_loop
from vectwin.controllers.checkpoints import from_bytes
from vectwin.controllers.dispatch.controller import DispatchController
from vectwin.tools.runs.controllers import open_controllers
from vectwin.twin.runtime.errors import RunError


@pytest.fixture
def learning(helsinki):
    return helsinki.changed({"offload": "fl-mad3qn", "learn": True})


def learn(scenario, episodes, before=lambda episode: None):
    with Children() as children, open_controllers(scenario.settings, children) as controllers:
        controllers.start(scenario)
        with open_loop(scenario, controllers, children) as loop:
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
    received, answer = [], DispatchController.answer
    monkeypatch.setattr(
        DispatchController, "answer", lambda s, m: received.append(m) or answer(s, m)
    )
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
    scenario = learning.changed({"hosts": 2, "in_process": False, "federation.patience_s": 3.0})
    model, rounds = learn(
        scenario, 6, lambda n: n in faults and getattr(host_process(), faults[n])()
    )
    agents = [exchange.sent_bytes // (2 * model[0].nbytes) for exchange in rounds]
    assert agents[:2] + agents[3:] == [8, 4, 8, 4, 4]
    assert np.isfinite(model).all()


def test_without_patience_a_lost_host_is_fatal(learning):
    with pytest.raises(RunError, match=r"offloading host \d was killed"):
        learn(
            learning.changed({"hosts": 2, "in_process": False}), 1, lambda _: host_process().kill()
        )
