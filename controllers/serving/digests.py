"""Names for the things that a policy can read, and the digest that each has now."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

type Reads = dict[str, str]
"""A digest for each of these names:

- "file PATH": the contents of a file, or the names in a folder
- "presence PATH": only whether there is a file or a folder
- "package NAME": the source of an installed package
- "module NAME": where any other module is found, as its files count singly
- "variable NAME": the value of an environment variable
"""

ABSENT = "absent"


def name_for(kind: str, path: Path) -> str:
    return f"{kind} {quote(bytes(path), safe='/ ')}"  # a path need not be valid text


def path_in(name: str) -> Path | None:
    kind, _, which = name.partition(" ")
    return Path(os.fsdecode(unquote_to_bytes(which))) if kind in ("file", "presence") else None


def current_digest(name: str) -> str:
    """Of one of the names in `Reads`, as things are now."""
    kind, _, which = name.partition(" ")
    if path := path_in(name):
        return _path_digest(path) if kind == "file" else _presence(path)
    return text_digest(os.environ.get(which)) if kind == "variable" else _package_digest(which)


def _presence(path: Path) -> str:
    return "folder" if path.is_dir() else "file" if path.exists() else ABSENT


def text_digest(text: str | None) -> str:
    return ABSENT if text is None else hashlib.sha256(os.fsencode(text)).hexdigest()


def _path_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_dir():
            return text_digest(repr(sorted(entry.name for entry in path.iterdir())))
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ABSENT


def _package_digest(name: str) -> str:
    """Of an installed package's source. Of any other module, just its place."""
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    if not spec:
        return ABSENT
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if not all(map(is_installed, places)):
        return text_digest(repr(places))
    files = [f for p in places for f in (sorted(p.rglob("*.py")) if p.is_dir() else [p])]
    return text_digest("".join(map(_path_digest, files)))


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
