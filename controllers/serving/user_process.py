"""A user's class as a process, which takes ROOT ROLE POLICY JOURNAL... ADDRESS.

POLICY is a `NamedPolicy` in JSON. What to load is thus never taken from a message.
"""

import faulthandler
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import cast

import msgspec

from vectwin.bridge import protocol
from vectwin.controllers.serving import reads
from vectwin.controllers.serving.server import serve
from vectwin.controllers.serving.user_learner import UserHost
from vectwin.twin.settings.schema import NamedPolicy


class _InAProcess(UserHost):
    """Shows where it is if compiled code hangs without letting Python's other threads run."""

    def _call[Result](self, what: str, function: Callable[[], Result]) -> Result:
        signal.setitimer(signal.ITIMER_REAL, self.limit_s + 1)
        try:
            return super()._call(what, function)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def answer(self, message: protocol.Message) -> protocol.Message:
        answer = super().answer(message)
        reads.send_reports()
        return answer


if __name__ == "__main__":
    root, side, table, *journals, address = sys.argv[1:]
    policy = msgspec.json.decode(table, type=NamedPolicy)
    sys.path.append(root)
    faulthandler.enable()
    faulthandler.register(signal.SIGALRM)
    with ExitStack() as stack:
        for journal in journals:
            stack.enter_context(reads.recording((policy.source,), Path(journal)))
        serve(_InAProcess.of(cast(protocol.Role, side), policy), address)
