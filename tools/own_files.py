"""The files that vectwin put into a folder in which users may keep files too.

A ledger in the folder holds their checksums. A file is ours only while it is as we left it.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from vectwin.bridge.recording.run_folder import write_json
from vectwin.twin.runtime.files import read_versioned

FORMAT = 1


class _Ledger(msgspec.Struct, frozen=True):
    format: int
    digests: dict[str, list[str]]  # by file; two while it is being replaced


class OwnFiles(NamedTuple):
    folder: Path
    ledger: str  # the name of its file

    def listed(self) -> dict[str, list[str]]:
        if not (path := self.folder / self.ledger).exists():
            return {}
        digests = read_versioned(path, _Ledger, FORMAT, "a result").digests
        return {n: d for n, d in digests.items() if not (Path(n).anchor or ".." in Path(n).parts)}

    def replace(self, draft: Path, in_the_way: Callable[[Path], None], last: str = "") -> None:
        """Move the files of `draft` in, and delete our others. The one named `last` comes last.

        First, `in_the_way` gets each user's file that would be lost, to move it or to raise.
        """
        old = {n: d for n, d in self.listed().items() if is_as_listed(self.folder / n, d)}
        files = filter(Path.is_file, draft.rglob("*"))
        new = {file.relative_to(draft).as_posix(): [_digest(file)] for file in files}
        for name in sorted(new.keys() - old.keys()):
            if (self.folder / name).exists(follow_symlinks=False):
                in_the_way(self.folder / name)
        self._note({name: old.get(name, []) + new.get(name, []) for name in sorted(old | new)})
        for name in old.keys() - new.keys():
            (self.folder / name).unlink()
        for name in sorted(new, key=last.__eq__):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(self.folder / name)
        if old:
            self._note(new)

    def _note(self, digests: dict[str, list[str]]) -> None:
        write_json(self.folder / self.ledger, _Ledger(FORMAT, digests))


def is_as_listed(path: Path, digests: list[str]) -> bool:
    return path.is_file(follow_symlinks=False) and _digest(path) in digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
