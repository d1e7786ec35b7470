"""Each case runs the real command and its yardstick in turn, each in a fresh process."""

import json
import os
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


def measure(case: Case, map_name: str, pairs: int) -> Result:
    net = open_map(map_name, case.vehicles).net
    scenario = ["--map", map_name, "--vehicles", str(case.vehicles), "--json"]
    if case.agents:
        scenario += ["--rsus", str(case.agents)]
        yardstick = ["learner", "--agents", str(case.agents), "--slots", str(4000 // case.agents)]
    else:
        scenario += ["--duration", str(case.seconds)]
        slots = round(case.seconds / SLOT_S)
        yardstick = ["traffic", str(net), "--vehicles", str(case.vehicles), "--slots", str(slots)]
    with tempfile.TemporaryDirectory() as scratch:
        if case.command == _REPLAY:
            trace = str(Path(scratch, "trace"))
            record = ["--set", f"record.track_every_s={SLOT_S}", "--out", trace]
            _call("vectwin.tools", [*_REPLAY.split(), *scenario, *record])
            scenario += ["--set", f"traffic.trace={trace}"]
        ours, theirs = [], []
        for pair in range(pairs):
            out = ["--out", str(Path(scratch, str(pair)))]
            ours.append(_call("vectwin.tools", [*case.command.split(), *scenario, *out]))
            theirs.append(_call("vectwin.tools.bench.yardstick", yardstick))
    speeds = [run["slots"] / run["loop_wall_s"] for run in ours]
    baselines = [run["slots_per_s"] for run in theirs]
    ratios = [speed / baseline for speed, baseline in zip(speeds, baselines, strict=True)]
    traffic = [] if case.agents else [side[0]["mean_speed_mps"] for side in (ours, theirs)]
    peak_mb = max(run["peak_mb"] for run in ours)
    return Result(
        case.name, median(speeds), median(baselines), median(ratios), ratios, peak_mb, traffic
    )


def _call(module: str, arguments: list[str]) -> dict[str, Any]:
    """The JSON object that a command prints last, with its peak memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, "-P", "-m", module, *arguments]
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RunError(f"'{' '.join(arguments)}' failed: {errors.read().strip()}")
        printed = output.read()
    result: dict[str, Any] = json.loads(printed[printed.index("{") :])
    return result | {"peak_mb": usage.ru_maxrss / 1024}
