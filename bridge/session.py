"""One stretch of co-simulation, from starting the traffic to the last record on the disk."""

import signal
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.loop import Loop
from vectwin.bridge.protocol import Slot
from vectwin.bridge.recording import run_folder
from vectwin.bridge.recording.parquet import Tables
from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.recording.replay import FloatingCarTrace, RunTrace
from vectwin.bridge.traffic.source import TrafficSource
from vectwin.bridge.traffic.sumo import SumoTraffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.formats import TASK_RECORD, outcome_bytes
from vectwin.twin.monitoring.metrics import in_flight_warnings
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.schema import EPISODE_SLOTS

STRIDE_SLOTS, STRIDE_S = 10, 1.0
"""The most between two looks at the children, the progress bar and Ctrl-C."""
GRIDLOCK_MPS = 1.0


def open_traffic(scenario: Scenario, children: Children) -> TrafficSource:
    if not (trace := scenario.settings.traffic.trace):
        return SumoTraffic(scenario, children)
    return (RunTrace if Path(trace).is_dir() else FloatingCarTrace)(Path(trace), scenario)


@contextmanager
def open_loop(
    scenario: Scenario,
    controllers: Controllers,
    children: Children,
    tables: Tables | None = None,
    recorder: type[Recorder] = Recorder,
) -> Iterator[Loop]:
    """A loop at its first counted slot, for controllers that have been started."""
    with closing(open_traffic(scenario, children)) as traffic:
        records = recorder(scenario.settings, len(scenario.sites), traffic, tables)
        yield Loop(scenario, traffic, controllers, records)


class Output(NamedTuple):
    folder: Path
    hashes: dict[str, str]  # for the manifest
    tables: bool


class Session:
    """The scenario's slots: `run` them all, or `start` and then `step` until it is `done`.

    After the last one, `wrap_up` gets a slot without tasks that holds the last outcomes, and the
    summary, to which it may add. The session takes over the `resources`, and closes them when it
    ends or is collected.
    """

    def __init__(
        self,
        scenario: Scenario,
        loop: Loop,
        controllers: Controllers,
        children: Children,
        output: Output | None,
        wrap_up: Callable[[Slot, dict[str, Any]], None],
        resources: ExitStack,
    ) -> None:
        self.loop, self.twin, self._scenario = loop, loop.twin, scenario
        self._controllers, self._children, self._wrap_up = controllers, children, wrap_up
        self._slots, self._ended = scenario.settings.slots, np.zeros(0, TASK_RECORD)
        self._stride_slots = min(STRIDE_SLOTS, scenario.settings.slots_in(STRIDE_S))
        self._folder = output.folder if output else None
        self.summary: dict[str, Any] | None = None
        """Once it is done. Its status tells how far the run got."""
        self.afterwards: Callable[[Loop], None] = lambda _: None
        """Called after the last slot and `wrap_up`, while the traffic is still there."""
        if output:
            with self._explained():
                run_folder.begin(output.folder, scenario, output.hashes, output.tables)
        self._release = weakref.finalize(self, resources.pop_all().close)
        self._started = time.perf_counter()

    @property
    def done(self) -> bool:
        return not self._release.alive

    def run(self, progress: Callable[[int], None]) -> dict[str, Any]:
        """Returns the summary. `progress` counts slots."""
        twin, status = self.twin, "complete"
        try:
            with _interrupts() as interrupted:
                while status == "complete" and self._begin_slot():
                    self._end_slot()
                    if twin.slot % self._stride_slots == 0 or twin.slot == self._slots:
                        progress(twin.slot)
                        if interrupted.is_set() and twin.slot < self._slots:
                            status = "interrupted"
        except (Exception, KeyboardInterrupt) as error:
            return self._abort(error)
        else:
            return self._finish(status)
        finally:
            self._release()

    def start(self) -> None:
        """Put the first slot's questions to the controllers."""
        self._rest_in_next_slot(end_first=False)

    def step(self) -> Rows:
        """End the slot, and put the next one's questions. Returns the task records that ended."""
        if self.done:
            raise InputError("the run is over")
        self._rest_in_next_slot(end_first=True)
        return self._ended

    def close(self) -> None:
        """A run that is not done is recorded as interrupted."""
        if not self.done:
            self._abort(KeyboardInterrupt())

    def _rest_in_next_slot(self, end_first: bool) -> None:
        try:
            if end_first:
                self._end_slot()
            has_begun = self._begin_slot()
        except BaseException as error:
            self._abort(error)
            raise
        if not has_begun and (cause := self._finish("complete").get("cause")):
            raise RunError(cause)

    def _begin_slot(self) -> bool:
        """Returns False if there are no more slots."""
        return self.twin.slot < self._slots and self.loop.begin_slot()

    def _end_slot(self) -> None:
        self._ended, done = self.loop.end_slot(), self.twin.slot
        if done % self._stride_slots == 0:
            self._children.check()
        if done % EPISODE_SLOTS == 0 and self._scenario.settings.learn:
            self._controllers.federate()

    def _finish(self, status: str) -> dict[str, Any]:
        """Between two slots."""
        with self._ending():
            summary = {"status": status} | self._figures()
            try:
                self._wrap_up(Slot(self.twin.slot, b"", outcome_bytes(self._ended)), summary)
                self.afterwards(self.loop)
            except (RunError, InputError) as error:
                summary = _head(error) | {k: v for k, v in summary.items() if k != "status"}
            return self._ended_with(summary)

    def _abort(self, error: BaseException) -> dict[str, Any]:
        """Keep the results so far, wherever in a slot `error` came."""
        with self._ending():
            if isinstance(error, OSError):  # after which the tables and the figures may differ
                raise error
            return self._ended_with(_head(error) | self._figures())

    @contextmanager
    def _ending(self) -> Iterator[None]:
        try:
            with self._explained():
                yield
        finally:
            self._release()

    def _figures(self) -> dict[str, Any]:
        figures = self.loop.recorder.finish(self.twin)
        figures["warm_up_wall_s"] = self.loop.warm_up_wall_s
        figures["decision_wall_s"] = self.loop.decision_wall_s
        return figures | {"loop_wall_s": time.perf_counter() - self._started}

    def _ended_with(self, summary: dict[str, Any]) -> dict[str, Any]:
        summary["warnings"] = _warnings(summary, self._scenario, self.loop.traffic)
        if self._folder:
            run_folder.end(self._folder, summary)
        self.summary = summary
        return summary

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn a full disk or the like into a `RunError`, and leave no claim to be complete."""
        try:
            yield
        except (OSError, RunError, InputError) as error:
            cause = f"the run stopped after {self.twin.slot} slots: {error}"
            if self._folder:
                with suppress(OSError, InputError):  # or else the manifest stays at "running"
                    (self._folder / "summary.json").unlink(missing_ok=True)
                    failed = replace(run_folder.read_manifest(self._folder), status="failed")
                    run_folder.write_json(self._folder / "manifest.json", failed)
                cause += "; its results are incomplete"
            raise RunError(cause) from error


def _head(error: BaseException) -> dict[str, Any]:
    if isinstance(error, KeyboardInterrupt):
        return {"status": "interrupted"}
    expected = isinstance(error, RunError | InputError)
    cause = str(error) if expected else "".join(traceback.format_exception(error))
    return {"status": "failed", "cause": cause}


@contextmanager
def _interrupts() -> Iterator[threading.Event]:
    """Hold a first Ctrl-C or SIGTERM back, so that the run can stop between two slots."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    ours = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if ours else ()
    before = {stop: signal.signal(stop, note) for stop in stops}
    try:
        yield interrupted
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def _warnings(summary: dict[str, Any], scenario: Scenario, traffic: TrafficSource) -> list[str]:
    warnings = [*scenario.warnings, *in_flight_warnings(summary["tasks"])]
    if summary["status"] == "complete" and summary["slots"] < scenario.settings.slots:
        warnings.append(
            f"the traffic ended after {summary['slots']} of {scenario.settings.slots} slots"
        )
    if summary["status"] == "complete" and not summary["mean_vehicles"]:
        cause = traffic.explain_absence(summary["slots"] * scenario.settings.slot_s)
        if (share := scenario.settings.traffic.penetration) < 1:
            cause = f"traffic.penetration is {share:g}; {cause}"
        warnings.append(f"no connected vehicle was on the road: {cause}")
    if summary["mean_vehicles"] and summary["mean_speed_mps"] < GRIDLOCK_MPS:
        warnings.append(
            f"gridlock: the mean speed was {3.6 * summary['mean_speed_mps']:.1f} km/h; "
            f"a fleet of {scenario.map.info.vehicles} flows on this map"
        )
    return warnings
