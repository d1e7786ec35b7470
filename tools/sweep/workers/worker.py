"""What dask runs: it hands a request to a process of its own, which it can end when that hangs.

The process is kept for the next request, since starting it takes longer than a short run.
"""

import os
import re
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

import msgspec
import zmq
from distributed import Status, get_worker
from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.connections.transport import TUNING
from vectwin.controllers.catalog import is_external
from vectwin.tools.sweep.store import SUMMARY
from vectwin.tools.sweep.workers.bundles import FileBundle, Source
from vectwin.tools.sweep.workers.messages import WorkReport, WorkRequest
from vectwin.twin.runtime.cache import cache_folder
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.processes import is_stopped

SETTING_UP = 10
"""Times the patience during a run, as compiling, planning and warming up report no progress."""
LEAST_SETTING_UP_S = 300.0
"""Or a short `timeout_s`, which is meant for a policy, would cut the first compilation off."""
KEPT_INPUTS = 16
POLICY_FILES = "policy"
_GLANCE_MS = 100


class Outcome(NamedTuple):
    report: WorkReport
    results: FileBundle | None
    wall_s: float


class _HangError(RunError):
    pass


class _Runner:
    def __init__(self) -> None:
        self._resources = ExitStack()
        children = self._resources.enter_context(Children())
        self._folder, address = children.folder, f"ipc://{children.folder}/requests"
        context: zmq.Context[zmq.SyncSocket] = zmq.Context.instance()
        self._socket = self._resources.enter_context(context.socket(zmq.PAIR))
        self._socket.linger = 0
        self._socket.bind(address)
        command = [
            sys.executable,
            "-P",
            "-m",
            "vectwin.tools.sweep.workers.worker_process",
            address,
        ]
        cache = {"VECTWIN_CACHE": str(cache_folder(""))}  # absolute, as it changes its folder
        self._child = children.start("its process", command, os.environ | TUNING | cache)
        self._inputs: dict[Path, dict[Path, int]] = {}

    def carry_out(self, request: WorkRequest, bundles: dict[str, FileBundle]) -> Outcome:
        out, started = self._folder / "out", time.perf_counter()
        inputs = {key: f"{self._place(bundle) / bundle.entry}" for key, bundle in bundles.items()}
        patience_s = SETTING_UP * request.patience_s
        self._await(zmq.POLLOUT, patience_s, LEAST_SETTING_UP_S)
        self._socket.send(msgspec.msgpack.encode(replace(request, inputs=inputs, out=str(out))))
        least_s = LEAST_SETTING_UP_S
        while True:
            self._await(zmq.POLLIN, patience_s, least_s)
            report = msgspec.msgpack.decode(self._socket.recv(), type=WorkReport)
            if report.state != "running":
                break
            if request.kind != "train":
                patience_s, least_s = request.patience_s, 0.0
        results = Source.at(out).pack() if report.state == "done" and out.exists() else None
        shutil.rmtree(out, ignore_errors=True)
        policies = [key for key, bundle in bundles.items() if is_external(Path(bundle.entry).name)]
        copies = {bundles[key].digest: bundles[key] for key in policies}.values()
        written = {n: c for bundle in copies for n, c in self._take_written(bundle).items()}
        while len(self._inputs) > KEPT_INPUTS:
            self._discard(next(iter(self._inputs)))
        if results:
            summary = msgspec.json.decode(results.files[SUMMARY])
            if "cause" in summary:
                summary["cause"] = self._plain(_advised(summary["cause"], policies))
            if "warnings" in summary:
                summary["warnings"] = list(map(self._plain, summary["warnings"]))
            text = msgspec.json.format(msgspec.json.encode(summary))
            results.files.update(written | {SUMMARY: text + b"\n"})
        report = replace(report, cause=self._plain(_advised(report.cause, policies)))
        return Outcome(report, results, time.perf_counter() - started)

    def _plain(self, text: str) -> str:
        """With the user's files under their own names, and not those of our copies."""
        return re.sub(rf"{re.escape(f'{self._folder}{os.sep}')}\w+{re.escape(os.sep)}", "", text)

    def _place(self, bundle: FileBundle) -> Path:
        folder = self._folder / bundle.digest
        if folder not in self._inputs:
            bundle.unpack(folder)
            self._inputs[folder] = _stamps(folder)
        self._inputs[folder] = self._inputs.pop(folder)  # the latest used comes last
        return folder

    def _take_written(self, bundle: FileBundle) -> dict[str, bytes]:
        """What a policy wrote into its copy of its folder, where no later run may find it."""
        folder = self._folder / bundle.digest
        if (stamps := _stamps(folder)) == self._inputs[folder]:
            return {}
        changed = (
            file for file, stamp in stamps.items() if stamp != self._inputs[folder].get(file)
        )
        written = {
            (POLICY_FILES / f.relative_to(folder)).as_posix(): f.read_bytes() for f in changed
        }
        self._discard(folder)
        return written

    def _discard(self, folder: Path) -> None:
        del self._inputs[folder]
        shutil.rmtree(folder)

    def _await(self, event: zmq.PollEvent, seconds: float, least_s: float) -> None:
        """For `seconds`, and on until `least_s` unless a signal has paused the process."""
        # Counted in glances, so that a laptop's sleep is not taken for a hang.
        for waited_s in count(_GLANCE_MS / 1000, _GLANCE_MS / 1000):
            if get_worker().status in (Status.closing, Status.closed):
                raise _HangError("its worker was closed")
            if self._socket.poll(_GLANCE_MS, event):
                return
            self._child.check()
            if waited_s > seconds and (waited_s > least_s or is_stopped(self._child.process)):
                raise _HangError(f"timed out: it made no progress for {waited_s:.0f} s")

    def close(self) -> None:
        self._resources.close()


def _stamps(folder: Path) -> dict[Path, int]:
    files = (file for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return {file: file.stat().st_mtime_ns for file in files if file.is_file()}


def _advised(cause: str, policies: list[str]) -> str:
    if policies and re.search("FileNotFoundError|ModuleNotFoundError|No such file", cause):
        cause += (
            " (a sweep runs a policy in a copy of its folder; "
            "list the files that it needs under `files` in the sweep file)"
        )
    return cause


_idle: SimpleQueue[_Runner] = SimpleQueue()


def perform(request: WorkRequest, keys: list[str], *inputs: FileBundle | Outcome) -> Outcome:
    """`inputs` are the files of the settings `keys`. Without its trace, a run starts SUMO."""
    given = (each.results if isinstance(each, Outcome) else each for each in inputs)
    bundles = {key: bundle for key, bundle in zip(keys, given, strict=True) if bundle}
    try:
        runner = _idle.get_nowait()
    except Empty:
        runner = _Runner()
    for is_last_try in (False, True):
        try:
            outcome = runner.carry_out(request, bundles)
        except (InputError, RunError, OSError) as error:
            runner.close()
            # A process that died may have been the victim of something else.
            if is_last_try or type(error) is not RunError:
                return Outcome(WorkReport("failed", str(error)), None, 0.0)
            runner = _Runner()
        else:
            break
    _idle.put(runner)
    return outcome


def dismiss() -> None:
    """End the processes that wait for requests."""
    with suppress(Empty):
        while True:
            _idle.get_nowait().close()
