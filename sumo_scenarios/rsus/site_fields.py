"""What the headings and the values of a list of sites mean, however people have spelt them."""

import difflib
import json
import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

from vectwin.twin.runtime.errors import InputError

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
MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
_SPELLING = str.maketrans("\N{MINUS SIGN}", "-", "'\N{RIGHT SINGLE QUOTATION MARK}")


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


@lru_cache(maxsize=4096)
def field_of(heading: str) -> tuple[str, int] | None:
    """The field that a heading names, and the heading's rank among that field's."""
    plain = plain_heading(heading)
    for field, stems in HEADINGS.items():
        for rank, stem in enumerate(stems):
            if re.fullmatch(f"{stem}((in)?({_UNITS.get(field, _METRES)}))?", plain):
                return field, rank
    return None


@lru_cache(maxsize=256)
def columns_of(headings: tuple[str, ...]) -> dict[str, list[int]]:
    """The places of each field's headings, the best first."""
    found: dict[str, list[int]] = {}
    matches = ((match, place) for place, h in enumerate(headings) if (match := field_of(h)))
    for (field, _), place in sorted(matches):
        found.setdefault(field, []).append(place)
    return found


def check_headings(where: str, headings: tuple[str, ...]) -> None:
    """Refuse those that look meant for vectwin, but that would not be used."""
    found = columns_of(headings)
    for field, places in found.items():
        if len(places) > 1 and field != "name":
            first, second = (headings[place] for place in places[:2])
            raise InputError(f"{where}: both {first!r} and {second!r} give {field}; remove one")
    for field in (field for field in EQUIPMENT if field not in found):
        for heading in headings:
            if _resembles(plain_heading(heading), field):
                raise InputError(
                    f"{where}: {heading!r} is not understood; call it {field} and use that unit"
                )


def _resembles(plain: str, field: str) -> bool:
    """Whether a heading is one of a field's in another unit, or misspelt."""
    stems = HEADINGS[field]
    spellings = [word for word in (stems[0], plain_heading(field)) if word[0] == plain[:1]]
    in_other_unit = re.fullmatch(f"({'|'.join(stems)})(in)?({_OTHER_UNITS})", plain)
    return bool(in_other_unit or difflib.get_close_matches(plain, spellings, cutoff=0.8))


def is_blank(value: Any) -> bool:
    return str(value).strip().lower() in _BLANK


def printable(value: Any) -> str:
    """On one line, and without the control codes that would act on a terminal."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    kept = (c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cs"))
    return unicodedata.normalize("NFC", "".join(kept))


def bare_number(text: str, field: str) -> str:
    """A number's text without its spaces and its unit."""
    bare = "".join(unicodedata.normalize("NFKC", text).lower().split()).translate(_SPELLING)
    return re.sub(f"({_UNITS.get(field, _METRES)})$", "", bare)


def read_number(where: str, field: str, value: Any, decimal_marks: set[str]) -> float:
    """`decimal_marks` are those that the file's unambiguous numbers use."""
    text = bare_number(str(value), field)
    if isinstance(value, str) and field not in ("lon", "lat") and MAY_BE_THOUSANDS.fullmatch(text):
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
