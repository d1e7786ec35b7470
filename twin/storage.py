"""Where vectwin keeps what it can rebuild, and how it writes so that no reader sees half."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs

from vectwin.twin.errors import InputError

Stored = TypeVar("Stored")


def cache_folder(kind: str) -> Path:
    """The cache of one kind of thing, under `VECTWIN_CACHE` or the user's cache folder."""
    root = os.environ.get("VECTWIN_CACHE") or platformdirs.user_cache_dir("vectwin")
    folder = Path(root, kind).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def code_cache(kind: str, *packages: Path) -> Path:
    """The cache of what this version of the twin, of `packages` and of SUMO computes."""
    digest = hashlib.sha256(version("eclipse-sumo").encode())
    for package in (Path(__file__).parent, *packages):
        for source in sorted(package.glob("*.py")):
            digest.update(source.read_bytes())
    return cache_folder(f"{kind}/{digest.hexdigest()[:16]}")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; on success it becomes `target` at once."""
    target.parent.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(dir=target.parent, prefix=".partial-"))
    try:
        yield stage / target.name
        (stage / target.name).replace(target)
    finally:
        shutil.rmtree(stage)


def check_format(path: Path, found: int, newest: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found > newest:
        raise InputError(
            f"{path} has format version {found} and this vectwin reads up to {newest}; "
            "upgrade vectwin"
        )


def read_versioned(path: Path, kind: type[Stored], newest: int, what: str) -> Stored:
    """The JSON file with a `format` that makes its folder `what` it is, such as "a run"."""
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        check_format(path, msgspec.convert(stored.get("format"), int), newest)
        return msgspec.convert(stored, kind)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path.parent} is not {what}: it has no {path.name}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
