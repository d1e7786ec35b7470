"""The process that serves a run in progress. It only reads the folder, so it cannot stall the run.

Its arguments are the run's folder, a file in which to leave its address, and one to make once a
page has come.
"""

import os
import sys
import threading
from pathlib import Path

from vectwin.tools.viewer.feed import Feed
from vectwin.tools.viewer.packing import pack
from vectwin.tools.viewer.server import Server
from vectwin.twin.runtime.files import staged


def main(folder: Path, address: Path, visited: Path) -> None:
    feed, opening = None, threading.Lock()

    def answer(question: str) -> bytes:
        nonlocal feed
        with opening:
            visited.touch()
            if not feed and (folder / "manifest.json").exists():
                feed = Feed(folder)
        return feed.answer(question) if feed else pack({"status": "preparing", "ticks": 0})

    server = Server([answer], port=0)
    with staged(address) as unfinished:
        unfinished.write_text(server.address)
    os.nice(10)
    server.serve_forever()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
