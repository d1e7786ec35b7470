"""`vectwin run --live`: starts the live server beside a run, and ends it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from vectwin.bridge.children import Child, Children
from vectwin.tools import display
from vectwin.tools.viewer.announcing import announce
from vectwin.twin.runtime.errors import RunError

LAST_LOOK_S = 1.5
"""Without a terminal, an open page gets this long to learn how the run ended."""


@contextmanager
def watching(folder: Path) -> Iterator[None]:
    with Children() as children:
        address, visited = children.folder / "address", children.folder / "visited"
        arguments = map(str, (folder, address, visited))
        command = [sys.executable, "-P", "-m", "vectwin.tools.viewer.live", *arguments]
        server = children.start("the live view", command, os.environ | {"POLARS_MAX_THREADS": "1"})
        abandoned = Event()
        herald = Thread(target=_announce_when_ready, args=[server, address, abandoned], daemon=True)
        herald.start()
        try:
            yield
        except BaseException:
            abandoned.set()
            raise
        finally:
            with suppress(KeyboardInterrupt):
                herald.join()
                if _is_attended() and not abandoned.is_set():
                    display.log.print("\nThe view stays open. Press Ctrl-C to end it.")
                    # A blocking wait would miss a Ctrl-C that another thread receives.
                    while server.process.poll() is None:
                        time.sleep(0.1)
                elif visited.exists():
                    time.sleep(LAST_LOOK_S)


def _announce_when_ready(server: Child, address: Path, abandoned: Event) -> None:
    """Beside the run, which does not wait for the server to start."""
    try:
        while not address.exists():
            server.check()
            if abandoned.wait(0.02):
                return
        announce(address.read_text(), address.parent)
    except RunError as error:
        display.log.print(f"warning: {error}")


def _is_attended() -> bool:
    return all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
