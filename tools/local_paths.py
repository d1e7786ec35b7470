"""Keeps the user's folders out of what is made to be sent on, such as reports and exports."""

import re
from collections import Counter
from collections.abc import Iterable

_ROOT = r"(?:~?/|[A-Za-z]:[/\\]|\\\\)"
# A folder's name may have spaces, so in a sentence a path is taken to end only at one of our kinds
# of file, a colon, a unit such as m/s, or the start of another path.
_END = r"\.(?:py|xml|csv|json|toml|parquet|safetensors|sumocfg)[\s,;)']| \w+/[sh]\b"
_FOLDER = rf"""(?!\s)(?:(?!{_END})[^/\\\n":])*[^/\\\s"':(=][/\\]+"""
_FOLDERS_IN_TEXT = re.compile(rf"""(?:(?<![^\s"'(\[=,])|(?<=ipc://)){_ROOT}(?:{_FOLDER})+""")
_PATH = re.compile(rf"(?:ipc://)?{_ROOT}")


def without_folders(text: str) -> str:
    """Text such as a traceback, with each absolute path in it cut to its file's name."""
    return _FOLDERS_IN_TEXT.sub("", text)


def short_names(values: Iterable[str]) -> dict[str, str]:
    """A name for each value. Of a path, that is as much of its end as tells it from the others."""
    names = {value: value if _PATH.match(value) else without_folders(value) for value in values}
    paths = {value: re.findall(r"[^/\\]+", value) for value in names if _PATH.match(value)}
    kept = 0
    while paths:
        kept += 1
        names |= {value: "/".join(parts[-kept:]) for value, parts in paths.items()}
        counts = Counter(names.values())
        paths = {v: parts for v, parts in paths.items() if counts[names[v]] > 1 and parts[kept:]}
    return names


def short_name(value: str) -> str:
    return short_names([value])[value]
