"""A run's folder as the viewer reads it: part by part, while the run may still be writing.

Nothing here loads the model, a map or a policy.
"""

import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import accumulate, count, takewhile
from pathlib import Path

import polars as pl

from vectwin.bridge.recording.run_folder import read_manifest, read_settings
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings

QUIET_S = 20.0
"""A run that has written nothing for this long was probably killed."""
BATCH_SLOTS = 1000
TICK_S = 0.1
"""The page counts in ticks and their fractions, so that runs with any slots share one clock."""

_parquet = partial(pl.scan_parquet, glob=False, hive_partitioning=False)


class Recording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        if not (folder / "map.parquet").exists():
            raise InputError(
                f"{folder} has no tables to view; record them with "
                f"'vectwin run {folder / 'config.toml'}', or give its sweep --tables"
            )
        self._ends: list[int] = []  # by part, the first slot that it does not hold
        last = max((folder / "slots").glob("[0-9]" * 6 + ".parquet"), default=None)
        self.refresh()
        if last and self.parts <= int(last.stem):
            raise InputError(f"{self._path('slots', self.parts)} is missing")

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.folder)

    @property
    def parts(self) -> int:
        return len(self._ends)

    @property
    def slots(self) -> int:
        return self._ends[-1] if self._ends else 0

    @property
    def ticks(self) -> float:
        return self.ticks_in(self.slots)

    def ticks_in(self, slots: int) -> float:
        return round(slots * (self.settings.slot_s / TICK_S), 6)

    def tick_of(self, column: str) -> pl.Expr:
        """When the slots in a column begin."""
        return (pl.col(column) * (self.settings.slot_s / TICK_S)).round(6)

    def slot_from(self, tick: float) -> int:
        """The first that begins at `tick` or later."""
        return math.ceil(round(tick * (TICK_S / self.settings.slot_s), 6))

    @property
    def second(self) -> pl.Expr:
        """That in which a row's slot begins."""
        return (self.tick_of("slot") // round(1 / TICK_S)).cast(pl.Int64).alias("second")

    @property
    def track_slots(self) -> int:
        """Between the track points that are shown, of which there is at most one a tick."""
        recorded = self.settings.track_slots
        return recorded * math.ceil(self.slot_from(1) / recorded)

    @property
    def deadline_slots(self) -> int:
        return int(self.settings.longest_deadline_s / self.settings.slot_s) + 2

    @property
    def arrival_tick(self) -> pl.Expr:
        """When a task arrived. In format 1, at its slot's start."""
        return self.tick_of("slot") if self.manifest.format == 1 else pl.col("arrival_s") / TICK_S

    @property
    def has_details(self) -> bool:
        """Whether its tasks differ in more than those of a plain run do."""
        is_varied = self.settings.needs_options or bool(self.settings.plugins.workload)
        return is_varied and self.manifest.format >= 3

    @property
    def status(self) -> str:
        """The manifest's, or `unfinished` for a run that says `running` but has gone quiet."""
        quiet_s = time.time() - self.folder.stat().st_mtime
        is_stale = self.manifest.status == "running" and quiet_s > QUIET_S
        return "unfinished" if is_stale else self.manifest.status

    def refresh(self) -> None:
        """Take in the parts that have appeared."""
        self.manifest = read_manifest(self.folder)  # first, so that `complete` means every part
        paths = (self._path("slots", part) for part in count(self.parts))
        if new := list(takewhile(Path.exists, paths)):
            files = _parquet(new, include_file_paths="path").group_by("path").len().collect()
            lengths = {Path(path).name: slots for path, slots in files.iter_rows()}
            ends = accumulate(lengths.get(path.name, 0) for path in new)
            self._ends += [self.slots + end for end in ends]

    def span(self, parts: range) -> tuple[int, int]:
        """Their first slot, and the slot after their last."""
        return self._ends[parts.start - 1] if parts.start else 0, self._ends[parts.stop - 1]

    def batches(self, first: int) -> Iterator[range]:
        """The parts from `first` on, with short ones together. A paced run has thousands."""
        while first < self.parts:
            start, _ = self.span(range(first, first + 1))
            end = max(bisect_right(self._ends, start + BATCH_SLOTS), first + 1)
            yield range(first, end)
            first = end

    def file(self, name: str) -> pl.DataFrame:
        return _parquet(self.folder / f"{name}.parquet").collect()

    def read(self, table: str, parts: range, columns: list[str]) -> pl.DataFrame:
        return self._scan(table, parts).select(columns).collect()

    def between(self, table: str, first: int, end: int, late: int = 0) -> pl.LazyFrame:
        """The rows whose slot is in [first, end), if they were written at most `late` slots on."""
        low, high = bisect_left(self._ends, first), bisect_right(self._ends, end + late)
        rows = self._scan(table, range(low, min(high + 1, self.parts)))
        return rows.filter(pl.col("slot").is_between(first, end, closed="left"))

    def tracks(self, first: int, end: int) -> pl.LazyFrame:
        """The track points that are shown in the slots [first, end)."""
        return self.between("tracks", first, end).filter(pl.col("slot") % self.track_slots == 0)

    def _scan(self, table: str, parts: range) -> pl.LazyFrame:
        # A table has a part only where it has rows, but always the first.
        paths = [path for part in parts if (path := self._path(table, part)).exists()]
        rows = _parquet(paths or [self._path(table, 0)])
        return rows if paths else rows.head(0)

    def _path(self, table: str, part: int) -> Path:
        return self.folder / table / f"{part:06}.parquet"


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Blame what goes wrong with the tables on the files."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"the tables in {folder} are damaged: {cause}") from None
