"""A sweep's folder: its plan, a run's folder for each key, and the trainings that fed them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
import polars as pl

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import read_versioned

FORMAT = 1
PLAN, RUNS, TRAININGS, SUMMARY = "sweep.json", "runs", "trainings", "summary.json"

Key = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]+\Z")]
Label = int | float | str


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    run: Key
    point: list[Label]  # its value on each axis
    trainings: list[Key] = []  # whose weights it runs


class Plan(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int
    axes: list[str]
    runs: list[Entry]
    labels: dict[str, str] = {}  # of the named policies that have one


def is_sweep(folder: Path) -> bool:
    return (folder / PLAN).is_file()


def read_plan(folder: Path) -> Plan:
    plan = read_versioned(folder / PLAN, Plan, FORMAT, "a sweep")
    if any(len(entry.point) != len(plan.axes) for entry in plan.runs):
        raise InputError(f"{folder / PLAN} is damaged: a run does not have a value on each axis")
    return plan


def read_summary(folder: Path) -> dict[str, Any]:
    """Of a run or a training. One that a power cut has torn is as good as missing."""
    try:
        return msgspec.json.decode((folder / SUMMARY).read_bytes(), type=dict[str, Any])
    except FileNotFoundError, msgspec.DecodeError:
        return {"status": "missing"}


def load_sweep(folder: str | Path) -> pl.DataFrame:
    """A row for each planned run: its key, its value on each axis, and its summary.

    The summary's nested keys are joined with dots. Only a complete run has figures.
    """
    folder = Path(folder)
    plan = read_plan(folder)
    columns = {"run": pl.Series([entry.run for entry in plan.runs], dtype=pl.String)}
    for number, axis in enumerate(plan.axes):
        columns[axis] = pl.Series([entry.point[number] for entry in plan.runs], strict=False)
    rows = [_row(read_summary(folder / RUNS / entry.run)) for entry in plan.runs]
    figures = pl.DataFrame(rows, schema_overrides={"cause": pl.String}, infer_schema_length=None)
    figures = figures.cast({pl.Null: pl.Float64})  # a figure that no run could measure
    return pl.DataFrame(columns).hstack(figures.drop(plan.axes, strict=False))


def _row(summary: dict[str, Any]) -> dict[str, Any]:
    head = {"status": summary.get("status"), "cause": summary.get("cause")}
    return head | dict(flattened(summary)) if head["status"] == "complete" else head


def flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds anything but a sweep that this version can go on with."""
    if is_sweep(folder):
        read_plan(folder)
    elif folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} already exists and is not a sweep; choose another --out")
