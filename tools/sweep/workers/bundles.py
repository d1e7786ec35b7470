"""Files as values, so that they reach a worker and come back without a shared disk."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from vectwin.sumo_scenarios.maps.map import file_digest
from vectwin.twin.runtime.cache import LAYERS, package_folder
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.files import staged

MAX_BYTES = 2 * 2**30
_LIBRARIES = ("eclipse-sumo", "numba", "numpy", "scipy", "torch")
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
    files: dict[str, bytes]  # the digest of each, by its name

    @classmethod
    def of(
        cls, root: Path, files: Iterable[Path], entry: str = "", unsent: Iterable[Path] = ()
    ) -> Source:
        """The contents of the `unsent` files count in its digest too."""
        names = sorted({file.relative_to(root).as_posix() for file in files})
        if sum((root / name).stat().st_size for name in names) > MAX_BYTES:
            raise InputError(f"{root / entry} is above the {MAX_BYTES >> 30} GB that can be sent")
        digests = {name: file_digest(root / name) for name in names}
        deciding = repr((entry, digests, list(map(file_digest, unsent)))).encode()
        return cls(hashlib.sha256(deciding).hexdigest()[:24], entry, root, digests)

    @classmethod
    def at(cls, path: Path) -> Source:
        """A file, or a folder with all that is in it."""
        if path.is_dir():
            return cls.of(path, filter(Path.is_file, path.rglob("*")))
        return cls.of(path.parent, [path], path.name)

    def pack(self) -> FileBundle:
        files = {name: (self.root / name).read_bytes() for name in self.files}
        for name, content in files.items():
            if hashlib.sha256(content).digest() != self.files[name]:  # so it fits no key
                raise RunError(f"{self.root / name} has just changed; repeat the command")
        return FileBundle(self.digest, self.entry, files)


@cache
def install_digest() -> str:
    """Of all in this installation that can change a result: code, maps, weights, libraries."""
    versions = [version(name).partition("+")[0] for name in _LIBRARIES]  # whatever torch's build
    digest = hashlib.sha256(repr(versions).encode())
    for folder in map(package_folder, LAYERS):
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            if _NO_RESULTS.isdisjoint(file.relative_to(folder).parts[:-1]):
                digest.update(file_digest(file))
    return digest.hexdigest()[:24]
