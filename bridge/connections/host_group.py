"""Several offloading hosts as one controller. Of N hosts, number n has the RSUs n, n + N, ...

With patience, a host that is late or lost is left out: its tasks run locally and it misses
federated rounds, until it answers again.
"""

import logging
import time
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from msgspec.structs import replace

from vectwin.bridge.connections.transport import Connection
from vectwin.bridge.protocol import (
    Actions,
    Checkpoint,
    Done,
    EndEpisode,
    Message,
    Ready,
    Save,
    Slot,
    Start,
    Update,
)
from vectwin.twin.formats import ALLOCATION, OBSERVATION, TASK
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.schema import Settings
from vectwin.twin.workload.allocations import usual_allocations

_log = logging.getLogger(__name__)
_ANSWERS: dict[type[Message], type[Message]] = {
    Start: Ready, Slot: Actions, EndEpisode: Update, Save: Checkpoint,
}  # fmt: skip


class CheckpointShares(Protocol):
    """Between a checkpoint of all the agents and each host's. The controllers know the format."""

    def split(self, content: bytes) -> list[bytes]: ...

    def merge(self, by_host: Mapping[int, bytes]) -> bytes: ...


class HostGroup(Connection):
    name = "the offloading hosts"
    _start: Start

    def __init__(
        self, connections: list[Connection], settings: Settings, shares: CheckpointShares
    ) -> None:
        self._connections, self._shares = connections, shares
        self._patience_s, self._timeout_s = settings.federation.patience_s, settings.timeout_s
        self._settings = settings
        self._away: dict[int, Message] = {}  # with the last Start that each had

    def send(self, message: Message) -> None:
        self._welcome_back()
        self._message, count = message, len(self._connections)
        parts = [message] * count
        match message:
            case Slot(slot, observation, outcomes, details, options):
                share = count, self._start.hosts
                self._slot, self._hosts = slot, _hosts_of(observation, OBSERVATION, *share)
                columns = (
                    _by_host(observation, self._hosts, count),
                    _by_host(outcomes, _hosts_of(outcomes, TASK, *share), count),
                    _by_host(details, self._hosts, count),
                    _by_host(options, self._hosts, count),
                )
                parts = [Slot(slot, *fields) for fields in zip(*columns, strict=True)]
            case Start():
                self._start = message
                parts = [self._start_of(host) for host in range(count)]
            case Checkpoint(content):
                parts = [Checkpoint(share) for share in self._shares.split(content)]
        for host, connection in self._present():
            connection.send(parts[host])
        self._sent_at = time.monotonic()

    def answered_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        if self._patience_s and self._sent_at + self._patience_s <= deadline:
            return True  # by then it goes on without the others
        return all(
            connection.answered_within(deadline - time.monotonic()) or connection.is_lost()
            for _, connection in self._present()
        )

    def _answer(self) -> Message:
        answers: dict[int, Any] = {}
        starting = isinstance(self._message, Start)
        wait_s = self._timeout_s if starting else self._patience_s
        deadline = wait_s + (time.monotonic() if starting else self._sent_at)
        for host, connection in self._present():
            if not self._patience_s or connection.answered_within(deadline - time.monotonic()):
                answers[host] = connection.receive(_ANSWERS.get(type(self._message), Done))
            elif starting and connection.remote and connection.is_lost():
                connection.receive(Ready)  # raises the cause, such as a wrong key
            else:
                self._away[host] = self._start
                _log.warning("%s is late or lost; its tasks run locally for now", connection.name)
        if not answers:
            raise RunError(f"no offloading host answered within {wait_s:g} s")
        match first := next(iter(answers.values())):
            case Actions():
                return self._joined_actions(answers)
            case Ready():  # a host is sent only what all of them want
                options = all(ready.wants_options for ready in answers.values())
                subtasks = all(ready.wants_subtasks for ready in answers.values())
                return replace(first, wants_options=options, wants_subtasks=subtasks)
            case Update():
                return _joined(list(answers.values()))
            case Checkpoint():
                return Checkpoint(self._shares.merge({h: a.content for h, a in answers.items()}))
        assert isinstance(first, Message)
        return first

    def _joined_actions(self, answers: dict[int, Actions]) -> Actions:
        actions = np.zeros(len(self._hosts), np.uint8)
        allocates = any(answer.allocations for answer in answers.values())
        allocations = usual_allocations(len(actions) * allocates, self._settings)
        for host, answer in answers.items():
            own, name = self._hosts == host, self._connections[host].name
            tasks, size = int(np.count_nonzero(own)), len(answer.allocations)
            if (answer.slot, len(answer.actions)) != (self._slot, tasks):
                raise RunError(
                    f"{name} gave {len(answer.actions)} actions "
                    f"of slot {answer.slot} for {tasks} tasks"
                )
            if size not in (0, tasks * ALLOCATION.itemsize):
                raise RunError(f"{name} gave {size} bytes of allocations for {tasks} tasks")
            actions[own] = np.frombuffer(answer.actions, np.uint8)
            if size:
                allocations[own] = np.frombuffer(answer.allocations, ALLOCATION)
        return Actions(self._slot, actions.tobytes(), allocations.tobytes())

    def close(self) -> None:
        pass

    def _present(self) -> list[tuple[int, Connection]]:
        return [
            (host, connection)
            for host, connection in enumerate(self._connections)
            if host not in self._away
        ]

    def _start_of(self, host: int) -> Start:
        """The group may itself be one of several hosts, and then deals out its own RSUs."""
        start, count = self._start, len(self._connections)
        return replace(start, host=start.host + host * start.hosts, hosts=start.hosts * count)

    def _welcome_back(self) -> None:
        for host in [host for host in self._away if self._connections[host].answered_within(0)]:
            connection = self._connections[host]
            connection.receive(Message)  # too late to be of use
            if self._away.pop(host) is not self._start:
                connection.ask(self._start_of(host), Ready)
            _log.warning("%s is back", connection.name)


def _hosts_of(content: bytes, layout: np.dtype[np.void], count: int, stride: int) -> Rows:
    """Each row's host. The first gets the tasks that have no RSU in range."""
    return np.asarray(np.maximum(np.frombuffer(content, layout)["agent"], 0) // stride % count)


def _by_host(content: bytes, hosts: Rows, count: int) -> list[bytes]:
    """Each host's rows."""
    if not content:
        return [b""] * count
    rows = np.frombuffer(content, f"V{len(content) // len(hosts)}")  # far quicker than fields
    return [rows[hosts == host].tobytes() for host in range(count)]


def _joined(updates: list[Update]) -> Update:
    """In order of agent, so that the average does not depend on the number of hosts."""
    shares = []
    for update in updates:
        size = len(update.weights) // max(len(update.agents), 1)
        for i, (agent, samples) in enumerate(zip(update.agents, update.samples, strict=True)):
            shares.append((agent, samples, update.weights[i * size : (i + 1) * size]))
    if len({len(weights) for *_, weights in shares}) > 1:
        raise RunError("the agents' weights differ in length, so they cannot be averaged")
    agents, counts, weights = zip(*sorted(shares), strict=True) if shares else ((), (), ())
    return Update(list(agents), list(counts), b"".join(weights), sum(u.updates for u in updates))
