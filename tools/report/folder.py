"""A report's folder. Only files that are as an earlier report left them are ever replaced."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vectwin.tools.own_files import OwnFiles
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import scratch

LEDGER = ".report.json"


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
        OwnFiles(out, LEDGER).replace(draft, _refuse)


def _refuse(path: Path) -> None:
    raise InputError(
        f"{path} is not as a report left it, and would be lost; move it, or choose another --out"
    )
