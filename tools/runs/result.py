"""A run's folder as data frames."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from vectwin.bridge.recording.run_folder import read_manifest, read_settings
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings


class _Table:
    """A table of a `Result`, which is read when it is first used."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result, owner: type) -> pl.DataFrame:
        if result is None:
            return self
        folder = result.folder / self._name
        parts = sorted(folder.glob("*.parquet")) or sorted(
            result.folder.glob(f"{self._name}.parquet")
        )
        if not parts:
            raise InputError(f"{result.folder} was recorded without the table '{self._name}'")
        table = vars(result)[self._name] = pl.read_parquet(parts, glob=False)
        return table


class Result:
    """A recorded run. docs/runs.md describes the summary and the tables."""

    tasks, jobs, reroutes, trips = _Table(), _Table(), _Table(), _Table()
    steps, parked = _Table(), _Table()
    slots, rsus, tracks, sites = _Table(), _Table(), _Table(), _Table()
    service = _Table()

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    @cached_property
    def summary(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode((self.folder / "summary.json").read_bytes(), type=dict)
        except OSError, msgspec.DecodeError:
            status = read_manifest(self.folder).status
            raise InputError(f"{self.folder} has no summary; its status is '{status}'") from None

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.folder)

    def __repr__(self) -> str:
        return f"<Result of {self.settings.offload} and {self.settings.dispatch} in {self.folder}>"
