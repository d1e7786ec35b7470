"""What a CSV or GeoJSON file of RSU sites says, before any of it is checked against a map."""

import csv
import difflib
import io
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vectwin.sumo_scenarios.maps.sizes import MAX_RSUS
from vectwin.twin.runtime.errors import InputError

MAX_BYTES = 100_000_000
HEADER_WITHIN_ROWS = 20

HEADINGS = {
    "name": ("name", "sitename", "rsuname", "label", "site", "rsu", "siteid", "rsuid", "id"),
    "lon": ("longitude", "lon", "lng", "long"),
    "lat": ("latitude", "lat"),
    "x": ("x", "xcoord", "xcoordinate", "posx", "pointx", "easting"),
    "y": ("y", "ycoord", "ycoordinate", "posy", "pointy", "northing"),
    "cpu_ghz": ("cpu", "cpufrequency", "cpuspeed"),
    "radius_m": ("radius", "range", "coverageradius"),
    "height_m": ("height", "antennaheight", "mastheight"),
}  # fmt: skip
"""Each field's headings, best first, without case, punctuation or unit."""
EQUIPMENT = ("cpu_ghz", "radius_m", "height_m")

_DEGREES, _METRES = "°|deg|degrees|dd|wgs84", "m|metres|meters"
_UNITS = {"name": "", "lon": _DEGREES, "lat": _DEGREES, "cpu_ghz": "ghz"}
_OTHER_UNITS = "km|cm|ft|feet|mi|miles|hz|khz|mhz"
_BLANK = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
_SPELLING = str.maketrans("\N{MINUS SIGN}", "-", "'\N{RIGHT SINGLE QUOTATION MARK}")


class SiteEntry(NamedTuple):
    where: str  # the file, and the line or feature
    name: str  # empty if it has none
    point: tuple[float, float]
    equipment: dict[str, float]  # those of EQUIPMENT that it gives


class Listing(NamedTuple):
    entries: list[SiteEntry]
    axes: Literal["lon/lat", "x/y", "geojson"]
    crs: str = ""  # that a GeoJSON file names, as GIS programs do for projected coordinates


def read_listing(path: Path) -> Listing:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the {MAX_BYTES // 10**6} MB that a site file may be")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"rsu.sites: cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not UTF-8 text; save it as 'CSV UTF-8' or as GeoJSON"
        ) from None
    if not text.strip():
        raise InputError(f"{path} is empty")
    is_json = path.suffix.lower().endswith("json") or text.lstrip().startswith("{")
    listing = (_read_geojson if is_json else _read_csv)(path, text)
    if len(listing.entries) > MAX_RSUS:
        raise _too_many(path)
    return listing


def _read_csv(path: Path, text: str) -> Listing:
    rows, header, columns = _find_header(path, text)
    axes = ("lon", "lat") if {"lon", "lat"} <= columns.keys() else ("x", "y")
    wanted = {field: columns[field] for field in ("name", *axes, *EQUIPMENT) if field in columns}
    records: dict[str, dict[str, Any]] = {}
    for where, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{where}: {len(cells)} values under {len(header)} headings; "
                "put quotes around a value that holds the separator"
            )
        record = {field: cells[i] for field, i in wanted.items() if i < len(cells)}
        if cells != header and (records or not _holds_units(record)):
            records[where] = record
        if len(records) > MAX_RSUS + 1:  # with a total row
            raise _too_many(path)
    return Listing(_without_total(_entries(records, axes)), "lon/lat" if "lon" in axes else "x/y")


def _holds_units(record: dict[str, str]) -> bool:
    """Whether a row only names the units that its columns have anyway."""
    given = {
        field: text.strip("()[]-") for field, text in record.items() if field != "name" and text
    }
    return bool(given) and not any(_digits(text, field) for field, text in given.items())


def _too_many(path: Path) -> InputError:
    return InputError(f"{path} lists more than the {MAX_RSUS:,} sites that a run takes")


def _without_total(entries: list[SiteEntry]) -> list[SiteEntry]:
    """A spreadsheet's total row could land on the map and pass for a site."""
    if len(entries) < 3 or not entries[-1].name.lower().startswith(("total", "sum")):
        return entries
    sums = map(sum, zip(*(entry.point for entry in entries[:-1]), strict=True))
    return entries[:-1] if all(map(math.isclose, sums, entries[-1].point, strict=True)) else entries


def _find_header(
    path: Path, text: str
) -> tuple[Iterator[tuple[str, list[str]]], list[str], dict[str, int]]:
    """The rows below the header, its cells and its fields. It also settles the separator."""
    for separator in ",;\t|":
        rows = _rows(path, text, separator)
        for where, cells in islice(rows, HEADER_WITHIN_ROWS):
            fields = {match[0] for match in map(_field_of, cells) if match}
            if {"lon", "lat"} <= fields or {"x", "y"} <= fields:
                filled = ((at, row) for at, row in rows if any(row) and not row[0].startswith("# "))
                return filled, cells, _columns(where, cells)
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


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _field_of(heading: str) -> tuple[str, int] | None:
    """The field that a heading names, and the heading's rank among that field's."""
    plain = _plain(heading)
    for field, stems in HEADINGS.items():
        for rank, stem in enumerate(stems):
            if re.fullmatch(f"{stem}((in)?({_UNITS.get(field, _METRES)}))?", plain):
                return field, rank
    return None


def _columns(where: str, headings: Sequence[str]) -> dict[str, int]:
    """Each field's place. Other columns are the user's own, unless they look meant for us."""
    found: dict[str, list[tuple[int, int]]] = {}
    for place, heading in enumerate(headings):
        if match := _field_of(heading):
            found.setdefault(match[0], []).append((match[1], place))
    for field, places in found.items():
        if len(places) > 1 and field != "name":
            first, second = (headings[place] for _, place in places[:2])
            raise InputError(f"{where}: both {first!r} and {second!r} give {field}; remove one")
    for field in (field for field in EQUIPMENT if field not in found):
        for heading in headings:
            if _resembles(_plain(heading), field):
                raise InputError(
                    f"{where}: {heading!r} is not understood; call it {field} and use that unit"
                )
    return {field: min(places)[1] for field, places in found.items()}


def _resembles(plain: str, field: str) -> bool:
    """Whether a heading is one of a field's in another unit, or misspelt."""
    stems = HEADINGS[field]
    spellings = [word for word in (stems[0], _plain(field)) if word[0] == plain[:1]]
    in_other_unit = re.fullmatch(f"({'|'.join(stems)})(in)?({_OTHER_UNITS})", plain)
    return bool(in_other_unit or difflib.get_close_matches(plain, spellings, cutoff=0.8))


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
    records: dict[str, dict[str, Any]] = {}
    for number, feature in enumerate(features, 1):
        where = f"{path}, feature {number}"
        points = _points(where, feature)
        for part, (x, y) in enumerate(points, 1):
            at = f"{where}, point {part}" if len(points) > 1 else where
            records[at] = _properties(where, feature) | {"x": x, "y": y}
            if len(records) > MAX_RSUS:
                raise _too_many(path)
    match document:
        case {"crs": {"properties": {"name": str(crs)}}}:
            return Listing(_entries(records, ("x", "y")), "geojson", crs)
    return Listing(_entries(records, ("x", "y")), "geojson")


def _points(where: str, feature: Any) -> list[list[Any]]:
    """Lines and polygons have none, so that a file may also hold roads and buildings."""
    match feature:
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
    given = {key: value for key, value in properties.items() if value is not None}
    values = list(given.values())
    return {field: values[place] for field, place in _columns(where, list(given)).items()}


def _entries(records: dict[str, dict[str, Any]], axes: tuple[str, str]) -> list[SiteEntry]:
    numeric = (*axes, *EQUIPMENT)
    texts = (
        _digits(record[field], field)
        for record in records.values()
        for field in numeric
        if isinstance(record.get(field), str)
    )
    sure = (text for text in texts if not _MAY_BE_THOUSANDS.fullmatch(text))
    decimal_marks = {mark for text in sure for mark in re.findall("[.,]", text)[-1:]}
    entries = []
    for where, record in records.items():
        numbers = {
            field: _number(where, field, record[field], decimal_marks)
            for field in numeric
            if str(record.get(field)).strip().lower() not in _BLANK
        }
        for axis in axes:
            if axis not in numbers:
                raise InputError(f"{where}: {axis} is missing")
        point = numbers.pop(axes[0]), numbers.pop(axes[1])
        name = unicodedata.normalize("NFC", " ".join(str(record.get("name", "")).split()))
        entries.append(SiteEntry(where, name, point, numbers))
    return entries


def _digits(text: str, field: str) -> str:
    """A number's text without its spaces and its unit."""
    bare = "".join(unicodedata.normalize("NFKC", text).lower().split()).translate(_SPELLING)
    return re.sub(f"({_UNITS.get(field, _METRES)})$", "", bare)


def _number(where: str, field: str, value: Any, decimal_marks: set[str]) -> float:
    """`decimal_marks` are those that the file's unambiguous numbers use."""
    text = _digits(str(value), field)
    if isinstance(value, str) and field not in ("lon", "lat") and _MAY_BE_THOUSANDS.fullmatch(text):
        mark = text[-4]
        if mark not in (decimal_marks or {"."}):
            raise InputError(
                f"{where}: the '{mark}' in {field} {value!r} may mark decimals or thousands; "
                f"write {text.replace(mark, '')} or {text}0"
            )
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise InputError(f"{where}: {field} must be a decimal number, not {str(value)[:60]!r}")
    return float(text)
