import json
import textwrap
import threading

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vectwin.bridge.recording.run_folder import claim
from vectwin.controllers.catalog import user_policy
from vectwin.controllers.interface import Bids, Observation, Options, Outcomes
from vectwin.tools.runs.run import run_scenario, with_policies
from vectwin.twin.formats import (
    BID,
    DETAIL,
    OBSERVATION,
    OFFER,
    OPTION,
    TASK,
    WAYS,
    WHEREABOUTS,
    Round,
)
from vectwin.twin.runtime.errors import InputError

FULL = "class Mine:\n    def act(self, seen):\n        return [1] * len(seen)\n"
QUICK = ("--dispatch", "none", "--duration", 2, "--set", "traffic.warm_up_s=20", "--json")
BOTH_TRANSPORTS = pytest.mark.parametrize("in_process", [True, False], ids=["direct", "zmq"])


def write(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return f"{path}:Mine"


@pytest.fixture(scope="module")
def brief(helsinki):
    return helsinki.changed({"duration": 2.0})


@pytest.fixture(scope="module")
def full(brief):
    return run_scenario(brief.changed({"offload": "full"}))["fingerprint"]


@pytest.mark.parametrize("how", [{}, {"in_process": False}, {"hosts": 2}], ids=str)
def test_a_class_gives_the_result_of_the_same_built_in_policy(brief, full, tmp_path, how):
    policy = write(tmp_path / "my policy v1.2.py", FULL)
    assert run_scenario(brief.changed({"offload": policy} | how))["fingerprint"] == full


@BOTH_TRANSPORTS
@pytest.mark.parametrize("installed", [True, False])
def test_a_class_in_a_module(brief, full, tmp_path, monkeypatch, in_process, installed):
    package = f"lab_{installed}_{in_process}"
    write(tmp_path / package / "__init__.py", "")
    write(tmp_path / package / "base.py", FULL)
    write(tmp_path / package / "mine.py", f"import {package}.base\nfrom .base import Mine")
    monkeypatch.syspath_prepend(tmp_path) if installed else monkeypatch.chdir(tmp_path)
    choices = {"offload": f"{package}.mine:Mine", "in_process": in_process}
    assert user_policy(choices["offload"]).source == tmp_path / package / "mine.py"
    assert run_scenario(brief.changed(choices))["fingerprint"] == full


@pytest.mark.parametrize("flags", [["--in-process"], []], ids=["direct", "zmq"])
def test_siblings_shadow_nothing_and_prints_leave_the_json_alone(command, tmp_path, full, flags):
    for name in ("zmq", "statistics", "polars", "tools/__init__"):
        write(tmp_path / f"{name}.py", "ONE = 1")
    source = """
        import os, random, statistics, zmq
        from tools import ONE
        print("loading", random.Random)
        class Mine:
            def act(self, seen):
                import polars
                print("thinking")
                os.write(1, b"from C")
                return [ONE * statistics.ONE * zmq.ONE * polars.ONE] * len(seen)
    """
    write(tmp_path / "random.py", source)
    done = command("run", "--offload", "random.py:Mine", *QUICK, *flags)
    assert json.loads(done.stdout)["fingerprint"] == full
    assert done.stderr.count("thinking") == done.stderr.count("from C") == 20


def test_each_run_reads_its_own_siblings_afresh(brief, tmp_path):
    def offloaded(folder, action):
        write(folder / "helper.py", f"ACTION = {action}")
        policy = write(folder / "mine.py", "import helper\n" + FULL.replace("1", "helper.ACTION"))
        return run_scenario(brief.changed({"offload": policy}))["tasks"]["offloaded"] > 0

    turns = [("a", 1), ("b", 0), ("a", 0), ("b", 1)]
    assert [offloaded(tmp_path / name, action) for name, action in turns] == [1, 0, 0, 1]


FAULTS = {
    "return helper()": ("raised ZeroDivisionError", "in helper\n    return 1 / 0"),
    "raise SystemExit(0)": ("raised SystemExit", "raise SystemExit(0)"),
    "time.sleep(1000)": ("hung", "time.sleep(1000)"),
    "return seen.mask": (", 5), not (", "line 6"),
    "return None": ("returned None", "line 6"),
    "return np.full(len(seen), np.nan)": ("returned NaN for row 0", "line 6"),
    "return np.full(len(seen), 0.5)": ("0.5 for row 0, not a whole number from 0 to 4", "line 6"),
    "return np.full(len(seen), 256)": ("256 for row 0", "line 6"),
    "seen.mask[:] = True; return [4] * len(seen)": ("the masked action 4", "line 6"),
    "return seen.size": ("no field 'size'; there are task, ", "return seen.size"),
}
FAULTY = """import time
import numpy as np
def helper():
    return 1 / 0
class Mine:
    def act(self, seen):
        if seen.slot < 7:
            return np.zeros(len(seen))
        """


@pytest.mark.parametrize(
    ("fault", "in_process"),
    [(fault, True) for fault in FAULTS] + [(fault, False) for fault in list(FAULTS)[0:6:2]],
)
def test_a_fault_names_the_policy_the_slot_and_the_cause(brief, tmp_path, fault, in_process):
    policy = write(tmp_path / "mine.py", FAULTY + fault)
    choices = {
        "offload": policy,
        "in_process": in_process,
        "timeout_s": 1 if "sleep" in fault else 60,
    }
    summary = run_scenario(brief.changed(choices))
    assert (summary["status"], summary["slots"]) == ("failed", 7)
    for part in (policy, "slot 7", f'File "{tmp_path}/mine.py"', *FAULTS[fault]):
        assert part in summary["cause"]
    assert summary["cause"].count("File") == summary["cause"].count(f'File "{tmp_path}')


def test_start_up_does_not_count_against_the_time_out(brief, full, tmp_path, monkeypatch):
    write(tmp_path / "slow/sitecustomize.py", "import time\ntime.sleep(1.5)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "slow"))  # of the controllers' processes
    policy = write(tmp_path / "mine.py", "import time\ntime.sleep(1.5)\n" + FULL)
    choices = {"offload": policy, "in_process": False, "timeout_s": 1}
    assert run_scenario(brief.changed(choices))["fingerprint"] == full


def test_a_spinning_policy_is_stopped(brief, tmp_path):
    before = set(threading.enumerate())
    policy = write(tmp_path / "mine.py", FAULTY + "while True: time.time()")
    assert "hung" in run_scenario(brief.changed({"offload": policy, "timeout_s": 1}))["cause"]
    for thread in set(threading.enumerate()) - before:
        thread.join(10 * (thread.name == "policy"))
        assert thread.name != "policy" or not thread.is_alive()


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("class Mine(", "SyntaxError"),
        ("import absent", "No module named 'absent'"),
        (FULL.replace("Mine", "Mines"), "did you mean 'Mines'"),
        ("class Mine: pass", "has no method act"),
        (FULL + "    def __init__(self, depth): pass", "must take no arguments.*depth"),
    ],
)
def test_a_policy_that_cannot_be_made_is_bad_input(brief, tmp_path, source, named):
    with pytest.raises(InputError, match=f"(?s)mine.py.*{named}"):
        run_scenario(brief.changed({"offload": write(tmp_path / "mine.py", source)}))


@pytest.mark.parametrize(
    ("policy", "named"),
    [("no.py:A", "does not exist"), ("no.such:A", "nor installed"), ("a.py", "lacks its class")],
)
def test_a_missing_policy_is_refused_at_once(policy, named):
    with pytest.raises(InputError, match=named):
        with_policies({"offload": policy})


@BOTH_TRANSPORTS
def test_the_hooks_hear_of_every_task_that_ends(brief, tmp_path, in_process):
    hooks = f"""
    def on_start(self, settings):
        self.heard = [settings.seed, 0, 0.0]
    def on_outcomes(self, ended):
        self.heard[1] += int(ended.completed.sum())
        self.heard[2] += float(ended.energy_j[ended.completed].sum())
    def on_episode_end(self):
        with open("{tmp_path}/heard", "x") as file:
            file.write(str(self.heard))
    """
    choices = {"offload": write(tmp_path / "mine.py", FULL + hooks), "in_process": in_process}
    run_scenario(brief.changed(choices | {"seed": 5}), claim(tmp_path / "run", ""))
    done = pl.read_parquet(tmp_path / "run/tasks").filter(status="completed")
    expected = [5, len(done), pytest.approx(done["energy_j"].sum())]
    assert json.loads((tmp_path / "heard").read_text()) == expected


def test_a_failing_last_hook_fails_the_run(brief, tmp_path):
    policy = write(tmp_path / "mine.py", FULL + "    def on_episode_end(self): 1 / 0")
    summary = run_scenario(brief.changed({"offload": policy}))
    assert summary["status"] == "failed"
    assert "on_episode_end() raised ZeroDivisionError" in summary["cause"]


def test_a_dispatcher_leases_and_is_held_to_the_offers(helsinki, tmp_path):
    def run(returned, **more):
        source = f"""
            class Mine:
                def act(self, bids):
                    first = bids.mask[:, 1:9].argmax(axis=1) + bids.mask[:, 1:9].any(axis=1)
                    return {returned}
        """
        choices = {"dispatch": write(tmp_path / "mine.py", source), "jobs.interval_s": 5.0}
        return run_scenario(helsinki.changed(choices | more))

    fair = run("bids.within_offers(first)")
    assert (fair["status"], fair["dispatch"]["matched"] > 5) == ("complete", True)
    assert run("bids.within_offers(first)", in_process=False)["fingerprint"] == fair["fingerprint"]
    assert "in slot 100, act() returned more leases at RSU" in run("first")["cause"]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2 * WAYS))), st.integers(0, 3))
def test_the_first_bids_get_the_slices(wishes, slices):
    bids, offers = np.zeros(len(wishes), BID), np.zeros(3, OFFER)
    bids["rsu"].T[:], offers["slices"] = [rsu for rsu, _ in wishes], slices
    left, expected = [slices] * 3, []
    for rsu, action in wishes:
        left[rsu] -= (leases := 1 <= action <= WAYS)
        expected.append(0 if leases and left[rsu] < 0 else action)
    question = Bids(Round(bids, offers, np.zeros(0, WHEREABOUTS)), 0)
    assert question.within_offers([action for _, action in wishes]).tolist() == expected


def test_the_annotated_fields_exist():
    assert {*Observation.__annotations__, "mask"} == {*OBSERVATION.names, *DETAIL.names}
    assert tuple(Options.__annotations__) == OPTION.names
    assert set(Outcomes.__annotations__) <= set(TASK.names)
    assert set(Bids.__annotations__) <= set(BID.names)
