"""Tells the user where the page is."""

import sys
from pathlib import Path
from threading import Thread

import typer

from vectwin.tools import display


def announce(address: str, private: Path, browser: bool = True) -> None:
    """`private` is a folder that only this user can read, and that lasts as long as the server."""
    display.log.print(f"Watch at {address}")
    if browser and sys.stderr.isatty():
        # The address holds the token, and anyone can read the browser's command line.
        opener = private / "open.html"
        opener.write_text(
            f'<meta http-equiv="refresh" content="0; url={address}">\n'
            f'<a href="{address}">Open the viewer</a>\n'
        )
        Thread(target=typer.launch, args=[str(opener)], daemon=True).start()
