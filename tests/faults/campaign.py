"""Seeded faults against real commands: `python tests/faults/campaign.py TRIALS [SMALL_DISK]`.

A trial starts `run` (on SUMO's private process or its socket), `train` or `sweep`, and at
start-up, mid-run or shutdown signals one of its processes or fills its disk. SMALL_DISK is a folder
on a file system of a few dozen MB that may be filled. Without one, a full disk is a limit on the
size of the command's files.
"""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
import uuid
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil
import safetensors.numpy

from vectwin.twin.runtime.cache import cache_folder

HANG_S = 150
TIMEOUT_S = 8
SMALL = f"--vehicles 20 --set traffic.warm_up_s=10 --set timeout_s={TIMEOUT_S}"
SWEEP = f"""
    base = {{duration = 20, vehicles = 20, traffic.warm_up_s = 10, timeout_s = {TIMEOUT_S / 4}}}
    grid = {{dispatch = ["none"], offload = ["greedy", "full"], seed = "1..8"}}
"""


class Job(NamedTuple):
    command: str
    begun: str  # a pattern of files that show that its start-up is over
    ending: str  # and that its shutdown has begun
    ending_count: int = 1
    resume: str | None = None


JOBS = {
    "run": Job(f"run {SMALL} --dispatch cover --duration 200", "manifest.json", "summary.json"),
    "traci": Job(
        f"run {SMALL} --sumo traci --duration 200 --offload greedy --dispatch cover",
        "manifest.json",
        "summary.json",
    ),
    "train": Job(
        f"train offload {SMALL} --episodes 9 --set training.lap_episodes=3",
        "training.json",
        "curve.png",
        resume="--resume",
    ),
    "sweep": Job("sweep sweep.toml --workers 2", "sweep.json", "runs/[!.]*", 16, resume=""),
}
FAULTS = ("SIGKILL", "SIGSTOP", "SIGTERM", "SIGINT", "full disk")
PHASES = ("start-up", "mid-run", "shutdown")
READERS = {
    ".json": lambda path: json.loads(path.read_text()),
    ".toml": lambda path: tomllib.loads(path.read_text()),
    ".parquet": pl.read_parquet,
    ".safetensors": safetensors.numpy.load_file,
    ".png": lambda path: path.read_bytes().index(b"IEND"),
}


class Command:
    def __init__(self, job, out, more=""):
        self.job, self.out, self.mark = job, out, uuid.uuid4().hex
        self._home = tempfile.TemporaryDirectory()
        Path(self._home.name, "sweep.toml").write_text(SWEEP)
        words = [*job.command.split(), *more.split(), "--out", out, "--json"]
        self.process = psutil.Popen(
            [Path(sys.executable).with_name("vectwin"), *words],
            cwd=self._home.name,
            env=os.environ | {"FAULT_TRIAL": self.mark},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def wait_for(self, pattern, count=1):
        """Returns the seconds that it took."""
        started = time.monotonic()
        while self.process.poll() is None and len(list(self.out.glob(pattern))) < count:
            time.sleep(0.002)
        return time.monotonic() - started

    def processes(self):
        """All that descend from it, even those whose parent has died."""
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("FAULT_TRIAL") == self.mark]

    def finish(self, limit_s=HANG_S):
        """What went wrong, if anything."""
        try:
            self.errors = self.process.communicate(timeout=limit_s)[1]
            deadline = time.monotonic() + 3
            while self.processes() and time.monotonic() < deadline:
                time.sleep(0.05)
            return [f"orphan: {p.cmdline()}" for p in self.processes()]
        except subprocess.TimeoutExpired:
            self.errors = ""
            return ["hang"]
        finally:
            for process in self.processes():
                process.kill()
            self.process.wait()


def results(out):
    """Whatever claims to be complete: each run's fingerprint, or a training's last weights."""
    found = {}
    for path in (*out.glob("summary.json"), *out.glob("runs/[!.]*/summary.json")):
        if (summary := json.loads(path.read_text()))["status"] == "complete":
            found[str(path.relative_to(out))] = summary["fingerprint"]
    manifest = out / "manifest.json"
    if manifest.exists() and json.loads(manifest.read_text())["status"] == "complete":
        found["tasks"] = len(pl.read_parquet(out / "tasks"))
    if (out / "curve.png").exists():
        found["weights"] = safetensors.numpy.load_file(out / "last.safetensors")[
            "networks"
        ].tobytes()
    return found


def _slow_to_make():
    return {*cache_folder("kernels").rglob("*.nbc"), *cache_folder("tables").glob("*/*")}


@cache
def unharmed(name):
    """A job's results, and the seconds of its start-up and of its work."""
    job = JOBS[name]
    for more in ("--set timeout_s=600" * (name != "sweep"), ""):
        cached = _slow_to_make()
        with tempfile.TemporaryDirectory() as folder:
            command = Command(job, Path(folder, "out"), more)
            spans_s = command.wait_for(job.begun), command.wait_for(job.ending, job.ending_count)
            assert not command.finish(600)
            found = results(command.out)
        if _slow_to_make() == cached:  # or else its times are not those of the trials
            break
    assert command.process.returncode == 0, command.errors
    return found, *spans_s


def _strike(command, fault, rng, disk):
    """Returns whom it hit."""
    if command.process.poll() is not None:
        return "nobody"
    if fault == "full disk" and disk:
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))
        return "disk"
    with suppress(psutil.NoSuchProcess):
        if fault == "full disk":
            command.process.rlimit(resource.RLIMIT_FSIZE, (200, 200))
            return "disk"
        children = command.process.children(recursive=True)
        victim = rng.choice(children) if children and rng.random() < 0.6 else command.process
        victim.send_signal(signal.Signals[fault])
        if victim is not command.process:
            return "child"
        if fault == "SIGSTOP":  # as Ctrl-Z does. A child is left stopped
            time.sleep(1)
            victim.resume()
        return "command"
    return "nobody"


def trial(seed, disk=None, haste=1):
    """Returns what was done, and a list of what went wrong. One that came too late is repeated."""
    rng, kinds = random.Random(seed), list(product(JOBS, FAULTS, PHASES))
    random.Random(0).shuffle(kinds)
    name, fault, phase = kinds[seed % len(kinds)]
    job, (expected, start_up_s, work_s) = JOBS[name], unharmed(name)
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        out = Path(folder, "out")
        command = Command(job, out)
        if phase == "start-up":
            time.sleep(rng.uniform(0, start_up_s) / haste)
        elif phase == "mid-run":
            command.wait_for(job.begun)
            time.sleep(rng.uniform(0, work_s) / haste)
        else:
            command.wait_for(job.ending, job.ending_count)
        victim = _strike(command, fault, rng, disk)
        wrong = command.finish()
        if disk:
            (disk / "filler").unlink(missing_ok=True)
        wrong += _unreadable(out) or _misleading(command, expected)
        if command.process.returncode and job.resume is not None and (out / job.begun).exists():
            again = Command(job, out, job.resume)
            if again.finish() or results(out) != expected:
                wrong.append(f"cannot go on: {again.errors}")
        shutil.rmtree(out, ignore_errors=True)
    if victim == "nobody" and haste < 8 and not wrong:
        return trial(seed, disk, 2 * haste)
    return (name, fault, phase, victim, command.process.returncode), wrong


def _unreadable(out):
    wrong = []
    for path in out.rglob("*.*"):
        if "/." not in f"/{path.relative_to(out)}":
            try:
                READERS[path.suffix](path)
            except Exception as error:
                wrong.append(f"unreadable: {path.relative_to(out)}: {error!r}")
    return wrong


def _misleading(command, expected):
    found, status = results(command.out), command.process.returncode
    if not found.items() <= expected.items() or (status == 0 and found != expected):
        return ["a partial result is marked complete"]
    if status > 0 and "Traceback" in command.errors and "KeyboardInterrupt" not in command.errors:
        return [f"traceback: {command.errors}"]
    return []


def main(trials, disk=None):
    statuses, faults = Counter(), 0
    first, _, last = trials.rpartition("..")
    for seed in range(int(first or 0), int(last)):
        done, wrong = trial(seed, disk and Path(disk))
        statuses[done[-2:]] += 1
        faults += bool(wrong)
        print(seed, *done, *wrong, sep=", ", flush=True)
    print(f"{faults} went wrong. By victim and exit status: {dict(statuses)}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*sys.argv[1:])
