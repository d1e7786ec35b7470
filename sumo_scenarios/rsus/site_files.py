"""What a CSV or GeoJSON file of RSU sites says, before any of it is checked against a map.

A published list covers a whole city. So only positions are read at first, and the rest of a row
only once it is known to matter.
"""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vectwin.sumo_scenarios.maps.sizes import MAX_RSUS
from vectwin.sumo_scenarios.rsus.site_fields import (
    EQUIPMENT,
    MAY_BE_THOUSANDS,
    bare_number,
    check_headings,
    columns_of,
    field_of,
    is_blank,
    printable,
    read_number,
)
from vectwin.twin.runtime.errors import InputError

MAX_BYTES, MAX_LISTED = 100_000_000, 500_000
HEADER_WITHIN_ROWS = 20

MAX_NAME = 80

type Axes = Literal["lon/lat", "x/y", "geojson"]


class _Record(NamedTuple):
    """A row, or a feature's properties."""

    where: str  # the file, and the line or feature
    point: Sequence[Any]
    headings: tuple[str, ...]
    values: Sequence[Any]

    def get(self, field: str) -> Any:
        places = columns_of(self.headings).get(field)
        return self.values[places[0]] if places and places[0] < len(self.values) else ""


class SiteEntry(NamedTuple):
    point: tuple[float, float]
    record: _Record

    @property
    def where(self) -> str:
        return self.record.where

    @property
    def name(self) -> str:
        """Empty if it has none."""
        return printable(self.record.get("name"))[:MAX_NAME]

    def user_columns(self) -> dict[str, str]:
        """The values, as text, under the headings that mean nothing to vectwin."""
        _, _, headings, values = self.record
        known = {places[0] for places in columns_of(headings).values()}
        pairs = (p for i, p in enumerate(zip(headings, values, strict=False)) if i not in known)
        texts = ((printable(heading), printable(value)) for heading, value in pairs)
        return {heading: text for heading, text in texts if heading and text}


@dataclass(frozen=True)
class Listing:
    entries: list[SiteEntry]
    unplaced: int  # rows that have no position at all
    decimal_marks: set[str]  # those that the file's unambiguous numbers use
    axes: Axes
    crs: str  # that a GeoJSON file names, as GIS programs do for projected coordinates

    def equipment(self, entry: SiteEntry, fields: Sequence[str] = EQUIPMENT) -> dict[str, float]:
        """Those of `fields` that it gives."""
        given = {field: entry.record.get(field) for field in fields}
        return {
            field: read_number(entry.where, field, value, self.decimal_marks)
            for field, value in given.items()
            if not is_blank(value)
        }


def read_listing(path: Path) -> Listing:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the {MAX_BYTES // 10**6} MB that a site file may be")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not UTF-8 text; save it as 'CSV UTF-8' or as GeoJSON"
        ) from None
    if not text.strip():
        raise InputError(f"{path} is empty")
    is_json = path.suffix.lower().endswith("json") or text.lstrip().startswith("{")
    return (_read_geojson if is_json else _read_csv)(path, text)


def _read_csv(path: Path, text: str) -> Listing:
    rows, header = _find_header(path, text)
    headings = tuple(header)
    records: list[_Record] = []
    columns = columns_of(headings)
    axes = ("lon", "lat") if {"lon", "lat"} <= columns.keys() else ("x", "y")
    (across, *_), (up, *_) = columns[axes[0]], columns[axes[1]]
    for where, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{where}: {len(cells)} values under {len(header)} headings; "
                "put quotes around a value that holds the separator"
            )
        cells.extend([""] * (max(across, up) + 1 - len(cells)))
        record = _Record(where, (cells[across], cells[up]), headings, cells)
        if cells != header and (records or not _holds_units(record, axes)):
            records.append(record)
            _check_count(path, records)
    listing = _listing(records, "lon/lat" if "lon" in axes else "x/y")
    return replace(listing, entries=_without_total(listing.entries))


def _holds_units(record: _Record, axes: tuple[str, str]) -> bool:
    """Whether a row only names the units that its columns have anyway."""
    given = {f: text.strip("()[]-") for f in (*axes, *EQUIPMENT) if (text := record.get(f))}
    return bool(given) and not any(bare_number(text, field) for field, text in given.items())


def _check_count(path: Path, records: list[_Record]) -> None:
    if len(records) > MAX_LISTED:
        raise InputError(
            f"{path} has over {MAX_LISTED:,} rows, and a run takes {MAX_RSUS:,} sites; "
            "cut the list down to the map's district"
        )


def _without_total(entries: list[SiteEntry]) -> list[SiteEntry]:
    """A spreadsheet's total row could land on the map and pass for a site."""
    if len(entries) < 3 or not entries[-1].name.lower().startswith(("total", "sum")):
        return entries
    sums = map(sum, zip(*(entry.point for entry in entries[:-1]), strict=True))
    return entries[:-1] if all(map(math.isclose, sums, entries[-1].point, strict=True)) else entries


def _find_header(path: Path, text: str) -> tuple[Iterator[tuple[str, list[str]]], list[str]]:
    """The rows below the header, and its cells. It also settles the separator."""
    for separator in ",;\t|":
        rows = _rows(path, text, separator)
        for where, cells in islice(rows, HEADER_WITHIN_ROWS):
            fields = {match[0] for match in map(field_of, cells) if match}
            if {"lon", "lat"} <= fields or {"x", "y"} <= fields:
                filled = ((at, row) for at, row in rows if any(row) and not row[0].startswith("# "))
                check_headings(where, tuple(cells))
                return filled, cells
    raise InputError(
        f"{path}: none of the first {HEADER_WITHIN_ROWS} lines is a header with the columns lon "
        f"and lat, or x and y; the file begins {text.lstrip()[:60].splitlines()[0]!r}"
    )


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line, quotes_pair_up = 1, text.count('"') % 2 == 0
    try:
        for cells in reader:
            if reader.line_num > line and not quotes_pair_up:
                raise csv.Error("a quote is never closed")
            yield f"{path}, line {line}", [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def _read_geojson(path: Path, text: str) -> Listing:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is not GeoJSON: {error}") from None
    match document:
        case {"features": [*features]} | [*features]:
            pass
        case {"geometry": _}:
            features = [document]
        case {"coordinates": _}:
            features = [{"geometry": document}]
        case _:
            raise InputError(f"{path} is JSON, but not GeoJSON: it has no list of 'features'")
    records = []
    for number, feature in enumerate(features, 1):
        where = f"{path}, feature {number}"
        points = _points(where, feature)
        properties = _properties(where, feature) if points else {}
        headings, values = tuple(properties), list(properties.values())
        for part, point in enumerate(points, 1):
            at = f"{where}, point {part}" if len(points) > 1 else where
            records.append(_Record(at, point, headings, values))
            _check_count(path, records)
    match document:
        case {"crs": {"properties": {"name": str(crs)}}}:
            return _listing(records, "geojson", crs)
    return _listing(records, "geojson")


def _points(where: str, feature: Any) -> list[list[Any]]:
    """Lines and polygons have none, so that a file may also hold roads and buildings."""
    match feature:
        case {"geometry": None}:
            return [["", ""]]
        case {"geometry": {"type": str(kind), **geometry}}:
            if kind.lower() not in ("point", "multipoint"):
                return []
            given = geometry.get("coordinates")
            many = kind.lower() == "multipoint" and isinstance(given, list)
            points: Any = given if many else [given]
            if all(isinstance(point, list) and len(point) >= 2 for point in points):
                return [point[:2] for point in points]
            raise InputError(f"{where}: a point needs two coordinates, not {str(given)[:60]}")
    raise InputError(f"{where} has no geometry")


def _properties(where: str, feature: dict[str, Any]) -> dict[str, Any]:
    properties = feature.get("properties") or {}
    if not isinstance(properties, dict):
        raise InputError(f"{where}: its properties are not a JSON object")
    return {key: value for key, value in properties.items() if value is not None}


def _listing(records: list[_Record], axes: Axes, crs: str = "") -> Listing:
    across, up = ("lon", "lat") if axes == "lon/lat" else ("x", "y")
    placed = [record for record in records if not all(map(is_blank, record.point))]
    texts = (
        bare_number(value, field)
        for record in placed[:MAX_RSUS]
        for field, value in zip(
            (across, up, *EQUIPMENT), (*record.point, *map(record.get, EQUIPMENT)), strict=True
        )
        if isinstance(value, str)
    )
    sure = (text for text in texts if not MAY_BE_THOUSANDS.fullmatch(text))
    marks = {mark for text in sure for mark in re.findall("[.,]", text)[-1:]}
    entries = []
    for record in placed:
        where, (x, y) = record.where, record.point
        if is_blank(x) or is_blank(y):
            raise InputError(f"{where}: {across if is_blank(x) else up} is missing")
        point = read_number(where, across, x, marks), read_number(where, up, y, marks)
        entries.append(SiteEntry(point, record))
    return Listing(entries, len(records) - len(placed), marks, axes, crs)
