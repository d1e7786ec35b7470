"""Runs as one HTML file that needs no server."""

import math
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from vectwin.tools.viewer.document import render
from vectwin.tools.viewer.feed import Feed
from vectwin.tools.viewer.packing import pack
from vectwin.tools.viewer.pieces import PIECE_TICKS
from vectwin.tools.viewer.recording import TICK_S, reading
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import staged

MOST_ROWS = 10_000_000
"""Of tasks, steps and tracks. They make about 300 MB, and browsers give up soon after."""


def export(feeds: list[Feed], path: Path, between_s: tuple[float, float] | None) -> None:
    if path.exists():
        raise InputError(f"{path} already exists; choose another file")
    first, end = _window(max(feed.run.ticks for feed in feeds), between_s)
    if (rows := sum(_rows(feed, first, end) for feed in feeds)) > MOST_ROWS:
        raise InputError(
            f"{rows:,} tasks, steps and track points are too many for one page, which holds "
            f"{MOST_ROWS:,}; export a part with --between START END"
        )
    with staged(path) as unfinished, unfinished.open("w", encoding="utf-8") as file:
        file.writelines(render(len(feeds), _packets(feeds, first, end)))


def _window(ticks: float, between_s: tuple[float, float] | None) -> tuple[int, float]:
    """Its first tick and its end, in a recording of this many."""
    start_s, end_s = between_s or (0, math.inf)
    if not 0 <= start_s < min(end_s, ticks * TICK_S):
        raise InputError(
            f"there is nothing between {start_s:g} and {end_s:g} s: "
            f"{ticks * TICK_S:g} s were recorded"
        )
    first, end = int(start_s / TICK_S), round(min(end_s / TICK_S, ticks + 1))
    return first, min(max(end, first + 1), ticks)


def _rows(feed: Feed, first: int, end: float) -> int:
    with reading(feed.folder):
        slots = feed.run.slot_from(first), feed.run.slot_from(end)
        tables = [feed.run.between("tasks", *slots), feed.run.tracks(*slots)]
        if feed.run.settings.is_tiered:
            tables.append(feed.run.between("steps", *slots))
        return sum(int(table.select(pl.len()).collect().item()) for table in tables)


def _packets(feeds: list[Feed], first: int, end: float) -> Iterator[tuple[str, bytes]]:
    for number, feed in enumerate(feeds):
        run = feed.run
        status = "unfinished" if run.status == "running" else run.status
        state = {"status": status, "ticks": run.ticks, "parts": run.parts, "window": (first, end)}
        yield f"{number}/state", pack(state)
        pieces = range(first // PIECE_TICKS, math.ceil(min(end, run.ticks) / PIECE_TICKS))
        for question in ("scene", "seconds", "misses", *(f"piece/{piece}" for piece in pieces)):
            yield f"{number}/{question}", feed.answer(question)
