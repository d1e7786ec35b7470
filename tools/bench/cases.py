"""Each case runs the real command and its yardstick in turn, each in a fresh process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import msgspec

from vectwin.sumo_scenarios.catalog import open_map
from vectwin.twin.errors import RunError, unknown
from vectwin.twin.settings import SLOT_S


class Case(NamedTuple):
    name: str
    command: str
    vehicles: int = 50
    seconds: int = 300
    agents: int = 0  # for a training


_REPLAY = "run --offload greedy --dispatch none --in-process"
_MATCH, _MATCH_RSUS = "match", 125
# A city slowly jams with 500 vehicles, so only their first minute is timed.
CASES = (
    Case("libsumo-50", "run --sumo libsumo"),
    Case("traci-50", "run --sumo traci"),
    Case("trace-50", _REPLAY),
    Case("libsumo-500", "run --sumo libsumo", 500, 60),
    Case("traci-500", "run --sumo traci", 500, 60),
    Case("trace-500", _REPLAY, 500, 60),
    Case("train-8", "train offload --episodes 50", agents=8),
    Case("train-64", "train offload --episodes 10", agents=64),
    Case("match-2000", _MATCH, 2000),
)


class Result(msgspec.Struct, frozen=True):
    """Medians over the pairs."""

    case: str
    slots_per_s: float
    yardstick_slots_per_s: float
    ratio: float
    ratios: list[float]
    peak_mb: float  # of our largest process
    mean_speeds_mps: list[float]  # of our vehicles and of the yardstick's

    def row(self) -> tuple[str, ...]:
        return (
            self.case,
            f"{self.slots_per_s:,.0f}",
            f"{self.yardstick_slots_per_s:,.0f}",
            f"{self.ratio:.2f}",
            f"{min(self.ratios):.2f}-{max(self.ratios):.2f}",
            f"{self.peak_mb:,.0f}",
            ", ".join(f"{speed:.1f}" for speed in self.mean_speeds_mps),
        )


def chosen(names: list[str] | None) -> list[Case]:
    cases = {case.name: case for case in CASES}
    for name in names or ():
        if name not in cases:
            raise unknown("case", name, cases)
    return [cases[name] for name in names or cases]


def _arguments(case: Case, map_name: str, scratch: Path) -> tuple[list[str], list[str]]:
    """Ours and the yardstick's."""
    if case.command == _MATCH:  # rounds a second, against bare SUMO's steps a second
        net, fleet = str(open_map("grid", case.vehicles).net), str(case.vehicles)
        ours = ["vectwin.tools.bench.matching", "grid", fleet, str(_MATCH_RSUS)]
        return ours, ["traffic", net, "--vehicles", fleet, "--slots", "200", "--libsumo"]
    ours = ["vectwin.tools", *case.command.split(), "--map", map_name, "--json"]
    ours += ["--vehicles", str(case.vehicles)]
    if case.agents:
        ours += ["--rsus", str(case.agents)]
        theirs = ["learner", "--agents", str(case.agents), "--slots", str(4000 // case.agents)]
    else:
        ours += ["--duration", str(case.seconds)]
        theirs = ["traffic", str(open_map(map_name, case.vehicles).net)]
        theirs += ["--vehicles", str(case.vehicles), "--slots", str(round(case.seconds / SLOT_S))]
    if case.command == _REPLAY:
        _call([*ours, "--set", f"record.track_every_s={SLOT_S}", "--out", str(scratch / "trace")])
        ours += ["--set", f"traffic.trace={scratch / 'trace'}"]
    return [*ours, "--out", str(scratch / "out")], theirs


def measure(case: Case, map_name: str, pairs: int) -> Result:
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        command, yardstick = _arguments(case, map_name, Path(scratch))
        for _ in range(pairs):
            ours.append(_call(command))
            theirs.append(_call(["vectwin.tools.bench.yardstick", *yardstick]))
            shutil.rmtree(Path(scratch, "out"), ignore_errors=True)
    speeds = [run["slots"] / run["loop_wall_s"] for run in ours]
    baselines = [run["slots_per_s"] for run in theirs]
    ratios = [speed / baseline for speed, baseline in zip(speeds, baselines, strict=True)]
    traffic = [side[0]["mean_speed_mps"] for side in (ours, theirs) if "mean_speed_mps" in ours[0]]
    peak_mb = max(run["peak_mb"] for run in ours)
    return Result(
        case.name, median(speeds), median(baselines), median(ratios), ratios, peak_mb, traffic
    )


def _call(arguments: list[str]) -> dict[str, Any]:
    """The JSON object that a module prints, with its peak memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, "-P", "-m", *arguments]
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RunError(f"'{' '.join(arguments)}' failed: {errors.read().strip()}")
        printed = output.read()
    result: dict[str, Any] = json.loads(printed[printed.index("{") :])
    return result | {"peak_mb": usage.ru_maxrss / 1024}
