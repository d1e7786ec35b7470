"""Times a command and its baseline in turn, each in a fresh process."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median
from typing import Any, Literal, NamedTuple

import msgspec
import psutil

from vectwin.twin.runtime.errors import RunError

type Figures = dict[str, Any]
type Unit = Literal["slots/s", "s", "µs", "MB", "%"]
_WATCH_S = 0.25


class Pair(NamedTuple):
    """Each side gives its figure as `value`."""

    ours: Callable[[], Figures]
    baseline: Callable[[], Figures]
    against: str
    unit: Unit = "s"


class Timing(msgspec.Struct, frozen=True):
    """Medians over the pairs. A ratio above 1 is better than the baseline."""

    case: str
    against: str
    unit: Unit
    ours: float
    baseline: float
    ratio: float
    ratios: list[float]
    peak_mb: float  # of all our processes together
    mean_speeds_mps: list[float]  # of our vehicles and of the baseline's

    def row(self) -> tuple[str, ...]:
        figures = (f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in (self.ours, self.baseline))
        ratios = f"{self.ratio:.2f}", f"{min(self.ratios):.2f}-{max(self.ratios):.2f}"
        speeds = ", ".join(f"{speed:.1f}" for speed in self.mean_speeds_mps)
        return self.case, self.against, self.unit, *figures, *ratios, f"{self.peak_mb:,.0f}", speeds


HEADINGS = ("case", "against", "unit", "ours", "baseline", "ratio", "range", "peak MB", "m/s")


def measure(case: str, pair: Pair, times: int) -> Timing:
    ours, theirs = zip(*((pair.ours(), pair.baseline()) for _ in range(times)), strict=True)
    power = 1 if pair.unit == "slots/s" else -1
    ratios = [(a["value"] / b["value"]) ** power for a, b in zip(ours, theirs, strict=True)]
    values = (median(figures["value"] for figures in side) for side in (ours, theirs))
    speeds = [side[0]["mean_speed_mps"] for side in (ours, theirs) if "mean_speed_mps" in side[0]]
    peak_mb = max(figures["peak_mb"] for figures in ours)
    return Timing(
        case, pair.against, pair.unit, next(values), next(values), median(ratios), ratios, peak_mb,
        speeds if len(speeds) == 2 else [],
    )  # fmt: skip


def python(*arguments: object) -> Figures:
    return call([sys.executable, "-P", *map(str, arguments)])


def vectwin(*arguments: object) -> Figures:
    return python("-m", "vectwin.tools", *arguments)


def speed(figures: Figures) -> Figures:
    """With slots a second as the value."""
    rate = figures.get("slots_per_s") or figures["slots"] / figures["loop_wall_s"]
    return figures | {"value": rate}


def call(command: list[str], environment: dict[str, str] | None = None) -> Figures:
    """The JSON object that a command prints, if any, with its memory and its time as `value`."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, ended, sizes = time.perf_counter(), threading.Event(), [0]
        process = psutil.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment
        )
        threading.Thread(target=_watch, args=(process, ended, sizes)).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        wall_s = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status:
            raise RunError(f"'{' '.join(command)}' failed: {errors.read().strip()}")
        printed = output.read().rstrip()
    figures = json.loads(printed[printed.index("{") :]) if printed.endswith("}") else {}
    return {"value": wall_s, "peak_mb": max(usage.ru_maxrss / 2**10, max(sizes) / 2**20)} | figures


def _watch(process: psutil.Process, ended: threading.Event, sizes: list[int]) -> None:
    while not ended.wait(_WATCH_S):
        with suppress(psutil.Error):
            sizes.append(sum(p.memory_info().rss for p in (process, *process.children(True))))
