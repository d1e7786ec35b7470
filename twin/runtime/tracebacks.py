"""Tracebacks of users' code, without the frames of ours that called it."""

import traceback
from types import FrameType

_OURS = ("vectwin.", "importlib", "_frozen_importlib", "threading")


def users_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack = users_frames(list(traceback.walk_tb(error.__traceback__)))
    return "".join(report.format()).rstrip()


def users_frames(frames: list[tuple[FrameType, int]]) -> traceback.StackSummary:
    def module(frame: FrameType) -> str:
        return str(getattr(frame.f_globals.get("__spec__"), "name", ""))

    return traceback.StackSummary.extract(f for f in frames if not module(f[0]).startswith(_OURS))
