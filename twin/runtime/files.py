"""Temporary folders, files that no reader sees half written, and format versions."""

import fcntl
import hashlib
import os
import platform
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from vectwin.twin.runtime.errors import InputError

# Not TMPDIR: an ipc path ends at 107 characters, and SUMO splits one at commas.
SHORT_TEMP = Path("/tmp")
PARTIAL = ".partial-"
_UNLOCKED_S = 5
"""The most that may pass between making a scratch folder and locking it."""
_MACHINE = hashlib.sha256(os.fsencode(platform.node())).hexdigest()[:6]


@contextmanager
def scratch(parent: Path = SHORT_TEMP, prefix: str = "vectwin-") -> Iterator[Path]:
    """A private folder, removed afterwards or, if we are killed, by the next process to make one.

    A lock shows that it is in use. Its name shows whose lock to ask, on a shared disk.
    """
    prefix = f"{prefix}{_MACHINE}-"
    _remove_abandoned(parent, prefix)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=prefix))
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(OSError):  # where a disk has no locks, nobody removes it either
            stack.enter_context(_locked(folder, fcntl.LOCK_SH))
        yield folder


@lru_cache(maxsize=256)  # so that filling a folder does not list it for each file
def _remove_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # it is in use, gone or someone else's
            if idle_s(folder) > _UNLOCKED_S:
                with _locked(folder, fcntl.LOCK_EX):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, kind: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def idle_s(path: Path) -> float:
    return time.time() - path.lstat().st_mtime


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; on success it becomes `target` at once."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch(target.parent, PARTIAL) as aside:
        yield aside / target.name
        (aside / target.name).replace(target)


def check_format(path: Path, found: int, newest: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found > newest:
        raise InputError(
            f"{path} has format version {found} and this vectwin reads up to {newest}; "
            "upgrade vectwin"
        )


def read_versioned[Stored](path: Path, kind: type[Stored], newest: int, what: str) -> Stored:
    """The JSON file with a `format` that makes its folder `what` it is, such as "a run"."""
    try:
        stored = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, Any])
        check_format(path, msgspec.convert(stored.get("format"), int), newest)
        return msgspec.convert(stored, kind)
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{path.parent} is not {what}: it has no {path.name}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
