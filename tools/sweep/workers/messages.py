"""What a sweep asks of a worker, and what it hears back."""

from typing import Literal

import msgspec

from vectwin.bridge.protocol import Role
from vectwin.twin.settings.parsing import Choices


class WorkRequest(msgspec.Struct, frozen=True):
    kind: Literal["check", "trace", "run", "train", "bound", "trial"]
    key: str
    choices: Choices  # with the paths of the machine that started the sweep
    product: str  # the digest of its installation
    patience_s: float  # for a run that has stopped making progress
    tables: bool = False
    role: Role | None = None  # that is trained
    episodes: int | None = None
    inputs: dict[str, str] = {}  # where the worker has put the files of each setting
    out: str = ""  # and the folder that it wants the results in
    home: str = ""  # the folder to work in, for a request whose files stay where they are


class WorkReport(msgspec.Struct, frozen=True):
    state: Literal["running", "done", "failed", "refused"]
    cause: str = ""
    reads: dict[str, str] = {}  # of the user's policies
