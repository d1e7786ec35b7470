"""The folders of finished runs and trainings, and whether each still holds."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path

import msgspec

from vectwin.controllers.serving.digests import Reads
from vectwin.tools.own_files import OwnFiles, is_as_listed
from vectwin.tools.sweep.store import SUMMARY, read_summary
from vectwin.tools.sweep.workers.bundles import FileBundle
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import PARTIAL, scratch, staged

LEDGER, READS, SUPERSEDED = ".files.json", "reads.json", "superseded"

type Probe = Callable[[str], str]
"""The present digest of something that a policy has read."""


def put(folder: Path, files: dict[str, bytes]) -> None:
    """Replace what we put there before. Until all is in place, the folder has no summary."""
    with (
        nullcontext(folder) if folder.exists() else staged(folder) as place,
        scratch(place.parent, PARTIAL) as aside,
    ):
        FileBundle("", "", files).unpack(aside / "new")
        _clear(place)
        OwnFiles(place, LEDGER).replace(aside / "new", _rename_aside, last=SUMMARY)


def _listed(folder: Path) -> dict[str, list[str]]:
    with suppress(InputError):  # then every file counts as the user's
        listed, inside = OwnFiles(folder, LEDGER).listed(), folder.resolve()
        return {n: d for n, d in listed.items() if (folder / n).resolve().is_relative_to(inside)}
    return {}


def _clear(folder: Path) -> None:
    listed = _listed(folder)
    # The summary goes first, so that the rest counts for nothing.
    for name in sorted(listed, key=SUMMARY.__ne__):
        if is_as_listed(folder / name, listed[name]):
            (folder / name).unlink()
        else:
            _rename_aside(folder / name)
    (folder / LEDGER).unlink(missing_ok=True)
    for inner in {parent for name in listed for parent in Path(name).parents[:-1]}:
        with suppress(OSError):  # the user has a file there
            (folder / inner).rmdir()


def _rename_aside(path: Path) -> None:
    if path.exists(follow_symlinks=False):
        names = (path.with_name(f"{path.name}.kept-{number}") for number in count(1))
        path.rename(next(name for name in names if not name.exists(follow_symlinks=False)))


def read_reads(folder: Path) -> Reads:
    path = folder / READS
    return msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}


def find_valid(folder: Path, probe: Probe, weights: str = "") -> Path | None:
    """The complete result for `folder`, there or superseded, whose policies' inputs are unchanged.

    Of a training, the file of `weights` must be untouched too.
    """

    def is_valid(place: Path) -> bool:
        if read_summary(place).get("status") != "complete":
            return False
        if not (listed := _listed(place)):  # nothing then tells what it depends on
            return False
        vital = [*listed.keys() & {READS}, *filter(None, [weights])]
        if not all(is_as_listed(place / name, listed.get(name, [])) for name in vital):
            return False
        return all(probe(name) == digest for name, digest in read_reads(place).items())

    return folder if is_valid(folder) else next(filter(is_valid, _archive(folder).glob("*")), None)


def intact_files(folder: Path) -> dict[str, bytes]:
    """Those that we put there, unless they have been edited."""
    listed = _listed(folder).items()
    return {n: (folder / n).read_bytes() for n, known in listed if is_as_listed(folder / n, known)}


def settle(folder: Path, valid: Path | None) -> None:
    """Move an outdated result out of `folder`, and the `valid` one back in."""
    if valid == folder:
        return
    if read_summary(folder).get("status") == "complete":
        reads = _listed(folder).get(READS) or ["edited"]
        _move(folder, _archive(folder) / reads[0][:20])
    if valid:
        _move(valid, folder)


def _archive(folder: Path) -> Path:
    return folder.parents[1] / SUPERSEDED / folder.name


def _move(source: Path, target: Path) -> None:
    if ours := intact_files(source):
        put(target, ours)
    _clear(source)
    _rename_aside(source / SUMMARY)  # if the ledger is lost
    with suppress(OSError):
        source.rmdir()
