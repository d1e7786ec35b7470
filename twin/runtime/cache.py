"""What takes long to compute and can be rebuilt, kept until its inputs or its code change."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import platformdirs

from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import idle_s, staged

LAYERS = ("twin", "sumo_scenarios", "bridge", "controllers", "tools")
"""vectwin's packages. Each uses only those before it."""
UNUSED_S = 14 * 86400
"""What another version of the code has cached is removed once it has lain idle this long."""


def cache_folder(kind: str = "") -> Path:
    """The cache of one kind of thing, under `VECTWIN_CACHE` or the user's cache folder."""
    root = Path(os.environ.get("VECTWIN_CACHE") or platformdirs.user_cache_dir("vectwin"))
    folder = (root.expanduser() / kind).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write to the cache in {root}: {error.strerror}; "
            "set VECTWIN_CACHE to a folder of your own"
        ) from None
    return folder


@cache
def code_cache(kind: str, *packages: str) -> Path:
    """The cache of what this version of SUMO and of the named `LAYERS` computes."""
    digests = version("eclipse-sumo"), *map(_source_digest, packages)
    folder = cache_folder(f"{kind}/{hashlib.sha256(repr(digests).encode()).hexdigest()[:16]}")
    os.utime(folder)
    for other in folder.parent.glob("[0-9a-f]" * len(folder.name)):
        with suppress(OSError):
            if idle_s(other) > UNUSED_S:
                shutil.rmtree(other)
    return folder


def package_folder(package: str) -> Path:
    """Where one of the `LAYERS` is installed."""
    return Path(import_module(f"vectwin.{package}").__path__[0])


@cache
def _source_digest(package: str) -> str:
    digest = hashlib.sha256()
    for source in sorted(package_folder(package).rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def cached_path(kind: str, inputs: object, layer: str, make: Callable[[Path], object]) -> Path:
    """The file or folder that `make` writes at the path that it is given.

    It must depend on nothing but `inputs` and the source of `layer` and of the layers below.
    """
    name = hashlib.sha256(msgspec.json.encode(inputs, enc_hook=_array_digest)).hexdigest()
    path = code_cache(kind, *LAYERS[: LAYERS.index(layer) + 1]) / name
    if not path.exists():
        from filelock import FileLock  # slow to load, and needed only on a miss

        with FileLock(path.with_suffix(".lock")):  # runs that start together compute it once
            if not path.exists():
                with staged(path) as unfinished:
                    make(unfinished)
    return path


def cached_array(kind: str, inputs: object, compute: Callable[[], Rows]) -> Rows:
    """What `compute` returns, for the twin and the scenarios. See `cached_path`."""

    def save(path: Path) -> None:
        with path.open("wb") as file:
            np.save(file, compute())

    return np.asarray(np.load(cached_path(kind, inputs, "sumo_scenarios", save)))


def _array_digest(array: Rows) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()
