"""SUMO's own programs, always from the installed wheel whatever `SUMO_HOME` says."""

import os
import subprocess
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path

from vectwin.twin.runtime.errors import RunError
from vectwin.twin.runtime.processes import is_stopped, spawn

# Not `import sumo`, which would put its own PROJ database in the way of pyproj's.
HOME = Path(str(distribution("eclipse-sumo").locate_file("sumo")))
INSTALL_LIBRARIES = "sudo apt-get install libatomic1 libexpat1 libgl1 libx11-6 libxext6 libxrender1"
PAUSED_S = 10
"""A program that a signal has paused for this long is given up."""


def program(name: str) -> str:
    """The real executable. The one on PATH is a wrapper, and ending that leaves SUMO alive."""
    return str(HOME / "bin" / name)


def environment() -> dict[str, str]:
    proj = str(HOME / "data" / "proj")
    return {**os.environ, "SUMO_HOME": str(HOME), "PROJ_DATA": proj, "PROJ_LIB": proj}


def complaint(output: str) -> str:
    """The part of a SUMO program's output that says why it stopped, or nothing."""
    if "cannot open shared object file" in output:
        return f"{output.strip()}\nInstall SUMO's system libraries with: {INSTALL_LIBRARIES}"
    _, found, rest = output.partition("Error: ")
    return " ".join(rest.split()).removesuffix(" Quitting (on error).")[:600] if found else ""


def run_program(name: str, arguments: Sequence[str], folder: Path) -> str:
    """Run a program to its end in `folder`, and return what it printed.

    Name files relative to `folder`: SUMO splits a path at commas and reads a colon as a port.
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with spawn([program(name), *arguments], cwd=folder, env=environment(), **pipes) as process:
        try:
            printed = _printed(name, process).decode(errors="replace")
        finally:
            process.kill()
    if process.returncode:
        raise RunError(f"{name} failed: {complaint(printed) or f'status {process.returncode}'}")
    return printed


def _printed(name: str, process: subprocess.Popen[bytes]) -> bytes:
    paused_s = 0
    while paused_s < PAUSED_S:
        try:
            return process.communicate(timeout=1)[0]
        except subprocess.TimeoutExpired:
            paused_s = paused_s + 1 if is_stopped(process) else 0
    raise RunError(f"{name} was stopped by a signal, and did not go on within {PAUSED_S} s")
