"""The page's questions about one run, and their answers."""

import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vectwin.tools.viewer.overview import Misses, Seconds
from vectwin.tools.viewer.packing import pack
from vectwin.tools.viewer.pieces import piece
from vectwin.tools.viewer.recording import Recording, reading
from vectwin.tools.viewer.scene import scene
from vectwin.twin.runtime.errors import InputError

QUESTION = re.compile(r"state|scene|seconds|misses|piece/[0-9]{1,9}")


class Feed:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with reading(folder):
            self.run = Recording(folder)
        self._sums: dict[str, Callable[[], Any]] = {
            "seconds": Seconds(self.run),
            "misses": Misses(self.run),
        }
        # One for each, so that a long sum keeps no piece waiting.
        self._locks = {question: threading.Lock() for question in ("state", *self._sums)}

    def answer(self, question: str) -> bytes:
        """To a QUESTION."""
        with reading(self.folder):
            return pack(self._answer(question))

    def _answer(self, question: str) -> Any:
        run = self.run
        if question == "scene":
            return scene(run)
        if question.startswith("piece/"):
            return piece(run, int(question.removeprefix("piece/")))
        with self._locks[question]:
            if question in self._sums:
                return self._sums[question]()
            run.refresh()
            return {"status": run.status, "ticks": run.ticks, "parts": run.parts}


def opened(folder: Path) -> Feed:
    """The feed of a run that someone has asked to see, with what is wrong with it found now."""
    feed = Feed(folder)
    feed.answer("scene")
    if not feed.run.slots and feed.run.status != "running":
        raise InputError(f"{folder} ended before it had recorded a slot")
    return feed
