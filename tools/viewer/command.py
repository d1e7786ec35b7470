"""The command `vectwin view`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path


def watched(folder: Path, live: bool) -> AbstractContextManager[None]:
    """If `live`, show the run that is being recorded into `folder`."""
    return nullcontext()


def view() -> None:
    """Replay a run in the browser."""
    raise NotImplementedError
