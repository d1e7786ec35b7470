"""The dask cluster that a sweep runs on, and the flow of requests through it."""

import logging
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, islice
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, Scheduler, SpecCluster, Worker, as_completed
from distributed.comm import inproc

from vectwin.tools.sweep.workers import worker
from vectwin.tools.sweep.workers.bundles import Source
from vectwin.tools.sweep.workers.messages import WorkReport, WorkRequest
from vectwin.tools.sweep.workers.worker import Outcome
from vectwin.twin.runtime.errors import InputError, RunError

_QUIET = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.admin.large-graph-warning-threshold": "100GB",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.profile.enabled": False,
}


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._numbers, self._token = client, count(), uuid.uuid4().hex
        self._sent: dict[str, Future[Any]] = {}

    def slots(self) -> int:
        """How many requests it carries out at once, just now."""
        return int(sum(self._client.nthreads().values()))

    def submit(self, request: WorkRequest, inputs: dict[str, Source | Future[Any]]) -> Future[Any]:
        """Requests are carried out in about the order in which they come."""
        bundles = [self._send(i) if isinstance(i, Source) else i for i in inputs.values()]
        number = next(self._numbers)
        key = f"{request.kind}-{self._token}{number}"
        future: Future[Any] = self._client.submit(
            worker.perform, request, list(inputs), *bundles, key=key, priority=-number
        )
        return future

    def call(self, function: Callable[[str], str], argument: str) -> str:
        """On any one worker."""
        return str(self._client.submit(function, argument, pure=False).result())

    def _send(self, source: Source) -> Future[Any]:
        # As a task, which the scheduler keeps: scattered data would be lost with its worker.
        if source.digest not in self._sent:
            key = f"input-{self._token}{source.digest}"
            self._sent[source.digest] = self._client.submit(_same, source.pack(), key=key)
        return self._sent[source.digest]

    def finish[Tag](
        self, submitted: Iterable[tuple[Tag, Future[Any]]]
    ) -> Iterator[tuple[Tag, Outcome]]:
        """Outcomes as they come. `submitted` is drawn on only to keep the workers well fed."""
        source, pending = iter(submitted), as_completed(loop=self._client.loop)
        tags: dict[Future[Any], Tag] = {}
        for number in count():
            if number % 100 == 0:
                window = 64 + 8 * self.slots()
            for tag, future in islice(source, max(window - len(tags), 0)):
                tags[future] = tag
                pending.add(future)
            if not tags:
                return
            future = next(pending)
            yield tags.pop(future), _outcome(future)


def _same[Tag](value: Tag) -> Tag:
    return value


def _outcome(future: Future[Any]) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except KilledWorker:
        return Outcome(WorkReport("failed", "one worker after another died with it"), None, 0.0)
    except CancelledError:
        raise RunError("lost the scheduler; the same command goes on from here") from None
    return outcome


@contextmanager
def open_cluster(workers: int | None, scheduler: str | None) -> Iterator[Cluster]:
    """The cluster at `scheduler`, or else one of `workers` inside this process.

    The work is done in child processes either way, so ours needs only threads.
    """
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with dask.config.set(_QUIET), ExitStack() as stack:
        if scheduler:
            try:
                client = Client(scheduler, timeout=20, set_as_default=False)
            except (OSError, RuntimeError, TypeError, ValueError) as error:  # also of TLS
                raise InputError(f"cannot reach a dask scheduler at {scheduler}: {error}") from None
            stack.enter_context(client)
            stack.callback(_dismiss, client)
        else:
            stack.callback(worker.dismiss)
            local = stack.enter_context(_local_cluster(workers or CPU_COUNT))
            client = stack.enter_context(Client(local, set_as_default=False))
        yield Cluster(client)


def _local_cluster(workers: int) -> Any:
    """Its messages stay in memory. dask insists on two web servers, which get no pages."""
    inproc.global_manager._ip = "127.0.0.1"  # or it looks for a route to the internet
    both = {"protocol": "inproc://", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return SpecCluster(
        {"local": {"cls": Worker, "options": both | {"nthreads": workers, "memory_limit": 0}}},
        {"cls": Scheduler, "options": both | {"port": 0}},
    )


def _dismiss(client: Any) -> None:
    if client.status == "running":
        with suppress(OSError):
            client.run(worker.dismiss, on_error="ignore")
