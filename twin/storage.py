"""Where vectwin keeps what it can rebuild, and how it writes so that no reader sees half."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from vectwin.twin.errors import InputError


def cache_folder(kind: str) -> Path:
    """The cache of one kind of thing, under `VECTWIN_CACHE` or the user's cache folder."""
    root = os.environ.get("VECTWIN_CACHE") or platformdirs.user_cache_dir("vectwin")
    folder = Path(root, kind).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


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
