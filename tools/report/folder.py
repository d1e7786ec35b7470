"""A report's folder. Only files that are as an earlier report left them are ever replaced."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import read_versioned, scratch

FORMAT, CHECKSUMS = 1, ".report.json"
_PLACES = ("[!.]*", "figures/*", "tables/*")


class Checksums(msgspec.Struct, frozen=True):
    format: int
    digests: dict[str, list[str]]  # by file; two while it is being replaced


@contextmanager
def published(out: Path) -> Iterator[Path]:
    """Yield an empty folder to write in. On success its files replace the last report in `out`."""
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            draft = stack.enter_context(scratch(out, ".partial-"))
        except OSError as error:
            raise InputError(
                f"cannot write to {out}: {error.strerror}; choose another --out"
            ) from None
        yield draft
        _move(draft, out)


def _move(draft: Path, out: Path) -> None:
    stored = out / CHECKSUMS
    known = read_versioned(stored, Checksums, FORMAT, "a report").digests if stored.exists() else {}
    old = {
        name: [digest]
        for name in _files(out)
        if name in known and (digest := _digest(out / name)) in known[name]
    }
    new = {name: [_digest(draft / name)] for name in _files(draft)}
    for name in sorted(new.keys() - old.keys()):
        if (out / name).exists() or (out / name).is_symlink():
            raise InputError(
                f"{out / name} is not as a report left it, and would be lost; "
                "move it, or choose another --out"
            )

    def note(digests: dict[str, list[str]]) -> None:
        (draft / CHECKSUMS).write_bytes(msgspec.json.encode(Checksums(FORMAT, digests)))
        (draft / CHECKSUMS).replace(stored)

    note({name: old.get(name, []) + new.get(name, []) for name in old | new})
    for name in new:
        (out / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(out / name)
    for name in old.keys() - new.keys():
        (out / name).unlink()
    note(new)


def _files(folder: Path) -> list[str]:
    paths = (path for place in _PLACES for path in folder.glob(place))
    return [str(p.relative_to(folder)) for p in paths if p.is_file() and not p.is_symlink()]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
