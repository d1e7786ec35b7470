"""The `Result` of an earlier run, and a folder for that of a new one."""

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import gettempdir

from vectwin.bridge.recording.run_folder import read_manifest
from vectwin.tools.runs.result import Result
from vectwin.tools.runs.run import output_folder
from vectwin.twin.runtime.files import scratch


def load_run(folder: str | os.PathLike[str]) -> Result:
    """Open the folder of an earlier run. Nothing in it is executed."""
    read_manifest(Path(folder))
    return Result(Path(folder))


@contextmanager
def new_result(out: str | os.PathLike[str] | None) -> Iterator[Result]:
    """In the claimed folder `out`, or in a temporary one that lasts as long as the result."""
    stack = ExitStack()
    folder = (
        Path(out).expanduser()
        if out is not None
        else stack.enter_context(scratch(Path(gettempdir())))
    )
    result = Result(folder)
    weakref.finalize(result, stack.close)
    with output_folder(folder, "run"):
        yield result
