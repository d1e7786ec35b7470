"""Real time: slots that keep to the wall clock, and controllers that must keep up with them."""

import logging
import time
from collections import Counter

import numpy as np
from msgspec.structs import replace

from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import Actions, Dispatch, Message, Orders, Slot
from vectwin.twin.formats import BID, NOBODY, OBSERVATION, ORDER
from vectwin.twin.runtime.errors import RunError

MAX_LAG_S = 1.0
_NO_ORDER = np.array((NOBODY, 0), ORDER).tobytes()
_log = logging.getLogger(__name__)


class WallClock:
    def __init__(self, slot_s: float) -> None:
        self._slot_s = slot_s
        self._slot_end: float | None = None
        self._has_lagged = False
        self.missed: Counter[str] = Counter()
        """Decisions that came too late, by their key in the summary, until the loop takes them."""

    def restart(self) -> None:
        self._slot_end = None

    def await_slot(self) -> None:
        """Sleep until the next slot begins. A short lag is caught up, and a long one let go."""
        now = time.monotonic()
        start = now if self._slot_end is None else self._slot_end
        if now - start > MAX_LAG_S:
            if not self._has_lagged:
                _log.warning("the run fell more than %g s behind real time", MAX_LAG_S)
            start, self._has_lagged = now, True
        time.sleep(max(start - now, 0))
        self._slot_end = start + self._slot_s

    def deadline(self) -> float:
        """For a question asked now. The bridge's own lag costs a controller half a slot at most."""
        return max(self._slot_end or 0, time.monotonic() + self._slot_s / 2)


class RealTimeConnection(Connection):
    """Answers for a controller that misses its slot: tasks run locally, and jobs go on waiting."""

    def __init__(self, connection: Connection, clock: WallClock, timeout_s: float) -> None:
        self.name, self._connection, self._clock = connection.name, connection, clock
        self._timeout_s = timeout_s
        self._owed_since: float | None = None
        self._untold = b""  # the outcomes of slots that it was too busy to be asked about

    def send(self, message: Message) -> None:
        self._message, self._deadline = message, self._clock.deadline()
        paced = isinstance(message, Slot | Dispatch)
        if isinstance(message, Slot):
            self._untold += message.outcomes
        self._in_time = False
        if self._owed_since is not None:
            if paced and not self._has_answered():
                if time.monotonic() - self._owed_since > self._timeout_s:
                    raise RunError(f"{self.name} did not answer within {self._timeout_s:g} s")
                return
            self._take()  # too late to be of use
        if isinstance(message, Slot):
            message, self._untold = replace(message, outcomes=self._untold), b""
        self._owed_since = time.monotonic()
        self._connection.send(message)  # in which a controller in this process does all its work
        self._in_time = time.monotonic() <= self._deadline

    def _answer(self) -> Message:
        message = self._message
        if not isinstance(message, Slot | Dispatch) or (self._in_time and self._has_answered()):
            return self._take()
        if isinstance(message, Dispatch):
            self._clock.missed["late_rounds"] += 1
            return Orders(message.slot, _NO_ORDER * (len(message.bids) // BID.itemsize))
        tasks = len(message.observation) // OBSERVATION.itemsize
        self._clock.missed["late"] += tasks
        return Actions(message.slot, bytes(tasks))

    def _has_answered(self) -> bool:
        """Or never will, which `_take` then explains."""
        left_s = max(self._deadline - time.monotonic(), 0)
        return self._connection.answered_within(left_s) or self._connection.is_lost()

    def _take(self) -> Message:
        self._owed_since = None
        return self._connection.receive(Message)

    def close(self) -> None:
        self._connection.close()
