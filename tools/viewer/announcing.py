"""Tells the user where the page is."""

import sys
from threading import Thread

import typer

from vectwin.tools.cli import display


def announce(address: str, browser: bool = True) -> None:
    display.log.print(f"Watch at {address}")
    if browser and sys.stderr.isatty():
        Thread(target=typer.launch, args=[address], daemon=True).start()
