"""The process that carries out a worker's requests, one by one: `python -m ... ADDRESS`."""

import os
import shutil
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from statistics import fmean

import msgspec
import zmq
from filelock import FileLock
from msgspec.structs import replace

from vectwin.bridge.children import Children
from vectwin.bridge.loop import open_twin
from vectwin.bridge.recording import run_folder
from vectwin.bridge.session import open_traffic
from vectwin.controllers.catalog import is_user_class
from vectwin.controllers.serving.digests import Reads
from vectwin.controllers.serving.reads import heard_so_far, isolated
from vectwin.sumo_scenarios.scenario import Scenario, build_scenario
from vectwin.tools import paper_grid
from vectwin.tools.bound.relaxation import least_drop_rate
from vectwin.tools.runs.controllers import open_controllers
from vectwin.tools.runs.frames import frames_of
from vectwin.tools.runs.inputs import INPUTS, changed_reads, user_code
from vectwin.tools.runs.run import run_scenario, with_policies
from vectwin.tools.runs.traces import record_trace
from vectwin.tools.runs.trials import play_trial
from vectwin.tools.sweep.store import SUMMARY
from vectwin.tools.sweep.workers.bundles import install_digest
from vectwin.tools.sweep.workers.messages import WorkReport, WorkRequest
from vectwin.tools.training import trainer
from vectwin.tools.training.curves import draw_curve
from vectwin.twin.plugins.loading import PARAMETERS
from vectwin.twin.runtime.cache import cache_folder
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.parsing import PATH_KEYS, Choices, as_choices, checked, resolve

GRID_WORLDS = 100
"""That a run on the paper's grid averages over. Each seed has its own."""
TICK_S = 0.2
_FILE_SETTINGS = (*PATH_KEYS, "training.more_maps")

_LAP = "lap.json"

Tick = Callable[..., None]


class _Lap(msgspec.Struct, frozen=True):
    """What the user's code had read when a training's last lap ended."""

    episodes: int
    reads: Reads


def _choices(request: WorkRequest) -> Choices:
    """With the worker's own copies of the files."""
    choices, inputs = checked(request.choices), dict(request.inputs)
    if more := choices.get("training.more_maps"):
        choices["training.more_maps"] = tuple(inputs.pop(f"map {n}", m) for n, m in enumerate(more))
    # Code finds its data from the working folder. A module is itself found there, and so is last.
    code = {key: name for key, name in user_code(choices).items() if key in inputs}
    for key in sorted(code, key=lambda key: ".py:" not in code[key]):
        root, entry = os.path.split(inputs[key])
        os.chdir(root)
        inputs[key] = inputs[key] if ".py:" in entry else entry
    return choices | inputs


def _scenario(request: WorkRequest) -> Scenario:
    return build_scenario(with_policies(_choices(request)))


def check(request: WorkRequest, out: Path, tick: Tick) -> None:
    """Set everything up and take it down again, which is where impossible values show."""
    if request.choices.get("map") == paper_grid.NAME:
        return
    scenario = _scenario(request)
    for kind in PARAMETERS:
        scenario.plugin(kind)
    with Children() as children, open_controllers(scenario.settings, children) as controllers:
        is_trained = request.role == "offload" and is_user_class(
            scenario.settings.source_of("offload")
        )
        controllers.start(scenario, controllers.offloading if is_trained else None)
        with closing(open_traffic(scenario, children)):
            controllers.await_ready()


def trace(request: WorkRequest, out: Path, tick: Tick) -> None:
    record_trace(build_scenario(_choices(request) | {"rsus": 0}), out, tick)


def run(request: WorkRequest, out: Path, tick: Tick) -> None:
    run_folder.claim(out, "run")
    if request.choices.get("map") == paper_grid.NAME:
        return _play_grid(request, out)
    scenario = _scenario(request)
    run_scenario(scenario, out, tick, tables=request.tables)
    theirs = {key: request.choices.get(key, "") for key in request.inputs}
    run_folder.write_settings(out, resolve(as_choices(scenario.settings) | theirs))
    return None


def bound(request: WorkRequest, out: Path, tick: Tick) -> None:
    scenario = _scenario(request)
    least = least_drop_rate(open_twin(scenario), scenario.settings, frames_of(scenario))
    run_folder.write_json(out / SUMMARY, {"status": "complete", "drop_rate": least})


def trial(request: WorkRequest, out: Path, tick: Tick) -> None:
    run_folder.write_json(out / SUMMARY, play_trial(_scenario(request), tick))


def _play_grid(request: WorkRequest, out: Path) -> None:
    run = resolve(_choices(request))
    worlds = range(run.seed * GRID_WORLDS, (run.seed + 1) * GRID_WORLDS)
    played = paper_grid.scores(run.dispatch, run.vehicles, worlds, run.jobs.matcher)
    means = {name: fmean(values) for name, values in played.items() if isinstance(values, list)}
    settings = resolve(as_choices(run) | checked(request.choices))
    run_folder.write_settings(out, settings)
    run_folder.write_json(out / SUMMARY, {"status": "complete", "grid": means})


def train(request: WorkRequest, out: Path, tick: Tick) -> Reads:
    """In the worker's cache, where a training that was cut short goes on from its last lap."""
    assert request.role
    folder = cache_folder("trainings") / request.key
    log = trainer.new_log(request.role, _choices(request), request.episodes, "vectwin sweep")
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir(exist_ok=True)
        earlier = _resume(log, folder)

        def note_reads(point: trainer.Point) -> None:
            if user_code(log.choices):
                lap = _Lap(point.episodes, earlier | heard_so_far())
                run_folder.write_json(folder / _LAP, lap)
            tick()

        result = trainer.train(log, folder, tick, note_reads)
        unwanted = shutil.ignore_patterns(trainer.STATE, _LAP, ".partial-*")
        shutil.copytree(folder, out, ignore=unwanted)
        shutil.rmtree(folder)
    chosen = checked(request.choices)
    theirs = {k: v for k, v in chosen.items() if k in request.inputs or k in _FILE_SETTINGS}
    settings = resolve(as_choices(run_folder.read_settings(out)) | theirs)
    run_folder.write_settings(out, settings)
    trainer.write_policy_file(out, settings, log.role)
    run_folder.write_json(out / trainer.LOG, log := replace(log, choices=log.choices | theirs))
    draw_curve(log, trainer.job_for(log.role, log.choices).score_name, out / "curve.png")
    result = {key: value for key, value in result.items() if key not in ("checkpoint", "config")}
    run_folder.write_json(out / SUMMARY, {"status": "complete"} | result)
    return earlier


def _resume(log: trainer.Log, folder: Path) -> Reads:
    """Take up the laps in `folder`, unless the user's code then read what has changed since.

    Returns what it read. The rest of the inputs are covered by the key, which names the folder.
    """
    laps, lap = trainer.finished_laps(folder), _Lap(0, {})
    if user_code(log.choices):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            lap = msgspec.json.decode((folder / _LAP).read_bytes(), type=_Lap)
        if not laps or lap.episodes != laps[-1].episodes or changed_reads(lap.reads):
            return {}
        (folder / INPUTS).unlink(missing_ok=True)  # which names an earlier worker's copies
    log.curve.extend(laps)
    return lap.reads


def _carry_out(request: WorkRequest, tick: Tick) -> WorkReport:
    handlers: dict[str, Callable[[WorkRequest, Path, Tick], Reads | None]]
    handlers = {"check": check, "trace": trace, "run": run, "train": train, "bound": bound}
    handlers["trial"] = trial
    try:
        if request.product != install_digest():
            raise InputError(
                "a worker has other versions of vectwin or its libraries; install the same"
            )
        # Without a home, no file can be found that the key lacks.
        os.chdir(request.home or Path(request.out).parent)
        code, out = tuple(user_code(request.choices).values()), Path(request.out)
        with isolated(code, out.with_name("reads")) as reads:
            reads |= handlers[request.kind](request, out, tick) or {}
    except InputError as error:
        return WorkReport("refused", str(error))
    except (RunError, OSError) as error:
        return WorkReport("failed", str(error))
    except Exception:
        return WorkReport("failed", traceback.format_exc())
    finally:
        os.chdir(Path(request.out).parent)  # Windows cannot remove a process's working folder
    return WorkReport("done", reads=reads)


def serve(address: str) -> None:
    socket, ticked = zmq.Context().socket(zmq.PAIR), 0.0
    socket.connect(address)

    def tick(*_: object) -> None:
        nonlocal ticked
        if time.monotonic() > ticked + TICK_S:
            ticked = time.monotonic()
            socket.send(msgspec.msgpack.encode(WorkReport("running")))

    while True:
        request, ticked = msgspec.msgpack.decode(socket.recv(), type=WorkRequest), 0.0
        socket.send(msgspec.msgpack.encode(_carry_out(request, tick)))


if __name__ == "__main__":
    serve(sys.argv[1])
