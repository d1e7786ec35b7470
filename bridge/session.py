"""One stretch of co-simulation, from starting the traffic to the last record on the disk."""

import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from vectwin.bridge import run_folder
from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.live import LiveTraffic
from vectwin.bridge.loop import Loop
from vectwin.bridge.mobility import Mobility
from vectwin.bridge.recorder import Recorder
from vectwin.bridge.tables import Tables
from vectwin.bridge.traces import FloatingCarTrace, RunTrace
from vectwin.sumo_scenarios.stage import Stage
from vectwin.twin.errors import InputError, RunError
from vectwin.twin.settings import EPISODE_SLOTS

STRIDE_SLOTS = 10
"""Between two looks at the children, the progress bar and Ctrl-C."""
GRIDLOCK_MPS = 1.0


def open_traffic(stage: Stage, children: Children) -> Mobility:
    if not (trace := stage.settings.traffic.trace):
        return LiveTraffic(stage.settings, stage, children)
    return (RunTrace if Path(trace).is_dir() else FloatingCarTrace)(Path(trace), stage)


@contextmanager
def open_loop(
    stage: Stage, controllers: Controllers, children: Children, tables: Tables | None = None
) -> Iterator[Loop]:
    """A loop at its first counted slot, for controllers that have been started."""
    with closing(open_traffic(stage, children)) as mobility:
        recorder = Recorder(stage.settings, len(stage.sites), mobility, tables)
        yield Loop(stage, mobility, controllers, recorder)


def simulate(
    stage: Stage,
    controllers: Controllers,
    children: Children,
    folder: Path | None,
    progress: Callable[[int], None],
    weights: dict[str, str],
    tables: bool = True,
) -> dict[str, Any]:
    """Run the stage's slots and return the summary, whose status tells how far they got.

    The controllers have been started. A failure before the first slot is raised.
    `progress` is told how many slots are done.
    """
    settings = stage.settings
    with open_loop(
        stage, controllers, children, Tables(folder) if folder and tables else None
    ) as loop:
        if folder:
            run_folder.begin(folder, stage, weights)
        head: dict[str, Any] = {"status": "complete"}
        started = time.perf_counter()
        try:
            with _interrupts() as interrupted:
                while loop.run(min(STRIDE_SLOTS, settings.slots - loop.twin.slot)):
                    children.check()
                    progress(loop.twin.slot)
                    if settings.learn and loop.twin.slot % EPISODE_SLOTS == 0:
                        controllers.federate()
                    if loop.twin.slot == settings.slots:
                        break
                    if interrupted.is_set():
                        raise KeyboardInterrupt
        except (RunError, InputError) as error:
            head = {"status": "failed", "cause": str(error)}
        except Exception:  # a fault of ours, which must not cost the results so far
            head = {"status": "failed", "cause": traceback.format_exc()}
        except KeyboardInterrupt:
            head = {"status": "interrupted"}
        summary = head | loop.recorder.finish(loop.twin)
        summary["loop_wall_s"] = time.perf_counter() - started
    summary["warnings"] = _warnings(summary, stage)
    if folder:
        run_folder.end(folder, summary)
    return summary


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


def _warnings(summary: dict[str, Any], stage: Stage) -> list[str]:
    warnings = []
    if summary["status"] == "complete" and summary["slots"] < stage.settings.slots:
        warnings.append(
            f"the traffic ended after {summary['slots']} of {stage.settings.slots} slots"
        )
    if summary["mean_vehicles"] and summary["mean_speed_mps"] < GRIDLOCK_MPS:
        warnings.append(
            f"gridlock: the mean speed was {3.6 * summary['mean_speed_mps']:.1f} km/h; "
            f"a fleet of {stage.map.info.vehicles} flows on this map"
        )
    return warnings
