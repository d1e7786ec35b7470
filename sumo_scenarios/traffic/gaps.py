"""Where the vehicles of a trace are between their reports, which need not come together."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vectwin.twin.runtime.arrays import Floats

FASTEST_MPS = 100.0
"""A vehicle that covers more ground than this was teleported."""
PATIENCE = 3
SHORTEST_GAP_MS, LONGEST_GAP_MS = 10_000, 120_000
"""A vehicle has left once it is silent for `PATIENCE` times its last interval, within these."""
MOVING_MPS = 1.0


class Snapshot(NamedTuple):
    time_ms: int
    kinds: dict[str, str]  # each vehicle's type by its name, in the order of `rows`
    rows: Floats  # [N, 3] x, y and speed


class _Fix(NamedTuple):
    time_ms: int
    row: list[float]


class _Stay:
    """A vehicle's time in the traffic without a break, as far as the trace has been read."""

    def __init__(self, kind: str, fix: _Fix) -> None:
        self.kind, self.fixes = kind, deque([fix])
        self.heard_ms, self.interval_ms = fix.time_ms, 0
        self.silent_ms: float = fix.time_ms + LONGEST_GAP_MS  # after which it has left
        self.parked_ms = math.inf

    def add(self, fix: _Fix) -> None:
        self.heard_ms, self.interval_ms = fix.time_ms, fix.time_ms - self.heard_ms
        patience_ms = min(max(PATIENCE * self.interval_ms, SHORTEST_GAP_MS), LONGEST_GAP_MS)
        self.silent_ms = fix.time_ms + patience_ms
        # A mesoscopic simulation repeats the start of a segment for as long as it takes to drive.
        last = self.fixes[-1]
        repeats = fix.row[2] >= MOVING_MPS and fix.row[:2] == last.row[:2]
        if not repeats or fix.time_ms - last.time_ms > LONGEST_GAP_MS:
            self.fixes.append(fix)

    def row_at(self, time_ms: int) -> list[float] | None:
        """After its last report, it stands there until the next was due."""
        while len(self.fixes) > 1 and self.fixes[1].time_ms <= time_ms:
            self.fixes.popleft()
        start_ms, before = self.fixes[0]
        if start_ms == time_ms:
            return before
        if len(self.fixes) == 1:
            due_ms = min(self.heard_ms + self.interval_ms, self.parked_ms)
            return before if time_ms < due_ms else None
        end_ms, after = self.fixes[1]
        if math.dist(before[:2], after[:2]) > FASTEST_MPS * (end_ms - start_ms) / 1000:
            return before
        share = (time_ms - start_ms) / (end_ms - start_ms)
        return [a + share * (b - a) for a, b in zip(before, after, strict=True)]


class _Reader:
    """Reads only as far ahead as it takes to know where each vehicle is next."""

    def __init__(self, reports: Iterator[tuple[Snapshot, set[str]]]) -> None:
        self._reports, self._read_ms = reports, -math.inf
        self._latest: dict[str, _Stay] = {}
        self.coming: deque[tuple[int, dict[str, _Stay]]] = deque()
        """The times that have been read and not taken, each with the stays that begin then."""

    def read(self) -> bool:
        if (report := next(self._reports, None)) is None:
            return False
        (time_ms, kinds, rows), parked = report
        begun = {}
        for (name, kind), row in zip(kinds.items(), rows.tolist(), strict=True):
            stay = self._latest.get(name)
            if name in parked:
                if stay:
                    stay.parked_ms, stay.silent_ms = time_ms, -math.inf
                    del self._latest[name]
            elif stay and (time_ms <= stay.silent_ms or stay.heard_ms == self._read_ms):
                stay.add(_Fix(time_ms, row))
            else:
                self._latest[name] = begun[name] = _Stay(kind, _Fix(time_ms, row))
        self._read_ms = time_ms
        self.coming.append((time_ms, begun))
        return True

    def row_of(self, name: str, stay: _Stay, time_ms: int) -> list[float] | None:
        while stay.fixes[-1].time_ms < time_ms and self._read_ms < stay.silent_ms and self.read():
            pass
        if (row := stay.row_at(time_ms)) is None and self._latest.get(name) is stay:
            del self._latest[name]
        return row


def fill_gaps(reports: Iterator[tuple[Snapshot, set[str]]]) -> Iterator[Snapshot]:
    """From each time's reports, and the names of those that are parked, which are left out."""
    reader, stays = _Reader(reports), dict[str, _Stay]()
    while reader.coming or reader.read():
        time_ms, begun = reader.coming.popleft()
        found = {name: reader.row_of(name, stay, time_ms) for name, stay in (stays | begun).items()}
        rows = {name: row for name, row in found.items() if row}
        stays = {name: begun.get(name) or stays[name] for name in rows}
        kinds = {name: stay.kind for name, stay in stays.items()}
        yield Snapshot(time_ms, kinds, np.array(list(rows.values())).reshape(-1, 3))
        # A file may skip the times at which the roads are empty.
        if stays and (reader.coming or reader.read()):
            due_ms = max(stay.heard_ms + stay.interval_ms for stay in stays.values())
            if (due_ms := max(due_ms, time_ms + 1)) < reader.coming[0][0]:
                reader.coming.appendleft((due_ms, {}))
