"""SUMO's floating-car data, in each of the formats that it writes: XML, CSV and Parquet."""

import bz2
import csv
import gzip
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from vectwin.sumo_scenarios.xml_stream import children, compression, first_bytes, root_of
from vectwin.twin.runtime.errors import InputError

type Record = Mapping[str, Any]
"""One vehicle at one time, by the names of the XML attributes."""
type Timestep = tuple[str, Iterable[Record]]

NEEDED = ("time", "id", "x", "y", "speed")
_READABLE = "a trace is a run's folder, or SUMO's floating-car data as XML, CSV or Parquet"
_OTHER_FORMATS = {
    b"$node_(": "an ns-2 movement file",
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b'"type"': "JSON",
    b"$GP": "an NMEA log",
}


def timesteps(path: Path) -> Iterator[Timestep]:
    """Each time as the file gives it, and its vehicles, which must be taken before the next."""
    start = first_bytes(path)[:4096]
    if start.startswith(b"PAR1"):
        return _grouped(_parquet_rows(path))
    if b"<" in start[:64] and not start.startswith(b"PK"):
        return _xml_timesteps(path)
    for mark, name in _OTHER_FORMATS.items():
        if mark in start:
            raise InputError(f"{path} is {name}; {_READABLE}")
    header = start.partition(b"\n")[0]
    if not (separator := next((mark for mark in ";,\t" if mark.encode() in header), "")):
        raise InputError(f"{path} is neither XML nor a table; {_READABLE}")
    return _grouped(_csv_rows(path, separator))


def _xml_timesteps(path: Path) -> Iterator[Timestep]:
    if (root := root_of(path).tag) != "fcd-export":
        raise InputError(f"{path} is not SUMO floating-car data: it holds <{root}>")
    for element in children(path):
        if element.tag == "timestep":
            yield element.get("time", ""), (vehicle.attrib for vehicle in element.iter("vehicle"))


def _csv_rows(path: Path, separator: str) -> Iterator[Record]:
    opened: Any = {"gz": gzip.open, "bz2": bz2.open}.get(compression(path), open)
    try:
        with opened(path, "rt", encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file, delimiter=separator, skipinitialspace=True)
            names = _columns(path, "a CSV table", next(rows))
            for row in filter(any, rows):
                if len(row) != len(names):
                    raise csv.Error(f"line {rows.line_num} has {len(row)} of {len(names)} fields")
                yield dict(zip(names, row, strict=True))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; {_READABLE}") from None
    except (csv.Error, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _parquet_rows(path: Path) -> Iterator[Record]:
    import polars as pl  # slow to load

    try:
        table = pl.scan_parquet(path, glob=False)
        names = _columns(path, "a Parquet table", table.collect_schema().names())
        for batch in table.collect_batches():
            for row in batch.iter_rows():
                yield dict(zip(names, row, strict=True))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from None


def _columns(path: Path, kind: str, header: list[str]) -> list[str]:
    """SUMO names them after the XML's tag and attribute, or after the attribute alone."""
    names = [
        name.strip().lower().removeprefix("timestep_").removeprefix("vehicle_") for name in header
    ]
    if missing := [name for name in NEEDED if name not in names]:
        raise InputError(
            f"{path} is {kind} without the column {', '.join(missing)}; {_READABLE}, "
            f"with the columns {', '.join(NEEDED)}"
        )
    return names


def _grouped(rows: Iterator[Record]) -> Iterator[Timestep]:
    """A step without vehicles is a row with a time alone. Persons have rows like vehicles'."""
    has_lanes = False

    def is_vehicle(row: Record) -> bool:
        nonlocal has_lanes
        has_lanes = has_lanes or bool(row.get("lane"))
        # A person has an edge for a lane. So has every vehicle of a mesoscopic simulation.
        return row["id"] not in (None, "") and not (has_lanes and row.get("edge"))

    for time, group in groupby(rows, lambda row: row["time"]):
        yield str(time), filter(is_vehicle, group)
