"""Files as values, so that they reach a worker and come back without a shared disk."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vectwin.sumo_scenarios.maps.map import file_digest
from vectwin.twin.runtime.cache import LAYERS, package_folder
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.files import staged

MAX_BYTES = 2 * 2**30
_NO_RESULTS = {"__pycache__", "bench", "cli", "report", "viewer"}
"""Folders whose files show results, and decide none."""


class FileBundle(NamedTuple):
    digest: str
    entry: str  # what a setting names, from the bundle's root
    files: dict[str, bytes]

    def unpack(self, target: Path) -> None:
        """Make the folder `target`, whole or not at all."""
        with staged(target) as folder:
            folder.mkdir()
            for name, content in self.files.items():
                if not (folder / name).resolve().is_relative_to(folder.resolve()):
                    raise RunError(f"a worker sent '{name}', which lies outside {target}")
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)


class Source(NamedTuple):
    """A bundle that is still on the disk."""

    digest: str
    entry: str
    root: Path
    names: tuple[str, ...]

    @classmethod
    def of(cls, root: Path, files: Iterable[Path], entry: str = "") -> Source:
        names, digest = tuple(sorted({str(f.relative_to(root)) for f in files})), hashlib.sha256()
        if sum((root / name).stat().st_size for name in names) > MAX_BYTES:
            raise InputError(f"{root / entry} is above the {MAX_BYTES >> 30} GB that can be sent")
        for name in names:
            digest.update(repr((entry, name)).encode() + file_digest(root / name))
        return cls(digest.hexdigest()[:24], entry, root, names)

    @classmethod
    def at(cls, path: Path) -> Source:
        """A file, or a folder with all that is in it."""
        if path.is_dir():
            return cls.of(path, filter(Path.is_file, path.rglob("*")))
        return cls.of(path.parent, [path], path.name)

    def pack(self) -> FileBundle:
        files = {name: (self.root / name).read_bytes() for name in self.names}
        return FileBundle(self.digest, self.entry, files)


@cache
def install_digest() -> str:
    """Of all in this installation that can change a result: code, maps and weights."""
    digest = hashlib.sha256()
    for folder in map(package_folder, LAYERS):
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            if _NO_RESULTS.isdisjoint(file.relative_to(folder).parts[:-1]):
                digest.update(file_digest(file))
    return digest.hexdigest()[:24]
