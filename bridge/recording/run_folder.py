"""A run's folder: its settings, its manifest and its summary, beside the tables."""

import io
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import polars as pl
from filelock import FileLock, Timeout
from msgspec.structs import replace

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import read_versioned, staged
from vectwin.twin.settings.parsing import read_toml, to_toml
from vectwin.twin.settings.schema import Settings

if TYPE_CHECKING:  # reading a run loads neither the model nor the maps
    from vectwin.sumo_scenarios.scenario import Scenario

FORMAT = 3
"""In format 2, tasks have no class, place or allocation, and in format 1 no `arrival_s` either."""
LOCK = ".lock"
_PACKAGES = ("vectwin", "eclipse-sumo", "numba", "numpy", "scipy", "torch")

Outcome = Literal["running", "complete", "failed", "interrupted"]


class Manifest(msgspec.Struct, frozen=True):
    format: int
    status: Outcome
    map_digest: str
    map_attribution: str
    weights: dict[str, str]  # a hash for each learner, each file of the user's code, and the gains
    versions: dict[str, str]
    map_name: str


def claim(out: Path | None, label: str) -> Path:
    """An empty folder that is ours alone: `out`, or a new one under `runs/`."""
    if out is None:
        stem = f"runs/{label}-{datetime.now():%Y%m%d-%H%M%S}"
        paths = (Path(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
        return next(path for path in paths if _claimed(path))
    if not _claimed(out):
        raise InputError(f"{out} already exists and is not an empty folder; choose another --out")
    return out


def _claimed(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            return False
        (folder / "config.toml").touch(exist_ok=False)  # of two racing runs, one gets here first
    except FileExistsError:
        return False
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return True


@contextmanager
def held(folder: Path, what: str) -> Iterator[None]:
    """Keep any other sweep or training, as `what` says, out of the folder."""
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another {what} is running in {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    with lock:
        yield


def write_json(path: Path, value: Any) -> None:
    with staged(path) as unfinished:
        unfinished.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def write_settings(folder: Path, settings: Settings) -> None:
    with staged(folder / "config.toml") as unfinished:
        unfinished.write_text(to_toml(settings), encoding="utf-8")


def read_settings(folder: Path) -> Settings:
    path = folder / "config.toml"
    try:
        return msgspec.convert(upgraded(read_toml(path), folder), Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def upgraded(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The tables of a config.toml that vectwin saved in `folder`, as they have to be read today.

    Release 0.1 had fewer settings, and behaved as other values of them do than the defaults.
    """
    tasks, radio, rsu = (saved.get(name) for name in ("tasks", "radio", "rsu"))
    older = {}
    if isinstance(tasks, dict) and isinstance(radio, dict) and "early_drop" not in tasks:
        older["tasks"] = {"early_drop": False} | tasks
        if radio.get("rate") == "attenuated":
            older["radio"] = {"uplink_efficiency": 0.6, "max_sinr_db": 37.13} | radio
    if isinstance(rsu, dict):
        older["rsu"] = {"replan": not rsu.get("sites")} | rsu
    return _with_moved_trainings(saved | older, folder)


def _with_moved_trainings(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The settings of a sweep's run name the sweep's trainings, wherever the sweep now lies."""

    def found(places: Any, *keys: str) -> Any:
        for key in places.keys() & keys if isinstance(places, dict) else ():
            named = Path(str(places[key]))
            moved = folder.resolve().parent.parent / "trainings" / named.name
            is_in_a_sweep = (named.parent.name, folder.resolve().parent.name) == (
                "trainings",
                "runs",
            )
            if is_in_a_sweep and moved.is_dir():
                places = places | {key: str(moved)}
        return places

    if isinstance(policies := table.get("policy"), dict):
        table = table | {
            "policy": {n: found(p, "source", "checkpoint") for n, p in policies.items()}
        }
    return dict(found(table, "offload", "dispatch"))


def write_parquet(frame: pl.DataFrame, path: Path) -> None:
    content = io.BytesIO()  # polars would not tell why a write to the disk failed
    frame.write_parquet(content, compression="lz4")
    path.write_bytes(content.getbuffer())


def begin(folder: Path, scenario: Scenario, weights: dict[str, str], tables: bool = True) -> None:
    """A run with `tables` also keeps its map's shapes, so that it can be viewed anywhere."""
    from vectwin.bridge.recording.map_tables import map_tables

    write_settings(folder, scenario.settings)
    sites = pl.DataFrame(
        {field: scenario.sites[field].copy() for field in scenario.sites.dtype.names or ()}
    )
    sites = sites.insert_column(0, pl.Series("name", scenario.names, pl.String)).with_row_index(
        "rsu"
    )
    listed = [pl.Series(name, values, pl.String) for name, values in scenario.site_columns.items()]
    sites = sites.cast({"rsu": pl.Int32}).hstack(listed)
    frames = {"sites": sites} | (map_tables(scenario) if tables else {})
    for name, frame in frames.items():
        with staged(folder / f"{name}.parquet") as unfinished:
            write_parquet(frame, unfinished)
    digest, info, versions = scenario.map.digest, scenario.map.info, _versions()
    manifest = Manifest(FORMAT, "running", digest, info.attribution, weights, versions, info.name)
    write_json(folder / "manifest.json", manifest)


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def end(folder: Path, summary: dict[str, Any]) -> None:
    write_json(folder / "summary.json", summary)
    write_json(folder / "manifest.json", replace(read_manifest(folder), status=summary["status"]))


def read_manifest(folder: Path) -> Manifest:
    return read_versioned(folder / "manifest.json", Manifest, FORMAT, "a run")
