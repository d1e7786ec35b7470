"""Runs what a sweep still lacks, and stores each result the moment that it arrives."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from distributed import Future

from vectwin.controllers.catalog import BEST, weights_key
from vectwin.tools.sweep import results, store
from vectwin.tools.sweep.planning import Work, WorkItem
from vectwin.tools.sweep.workers.bundles import Source, install_digest
from vectwin.tools.sweep.workers.cluster import Cluster
from vectwin.tools.sweep.workers.messages import WorkReport, WorkRequest
from vectwin.tools.sweep.workers.worker import Outcome
from vectwin.twin.runtime.errors import InputError

_SCENARIO = (
    *("map", "preset", "rsus", "hosts", "rsu.", "radio.", "traffic.", "vehicle.transmit"),
    "plugins.pathloss",
)
"""Settings that can be impossible together although each is possible."""


class Due(NamedTuple):
    runs: list[WorkItem]
    trainings: list[WorkItem]


def find_results(work: Work, out: Path, probe: results.Probe) -> dict[WorkItem, Path | None]:
    """Where each run and training has a complete result that still holds."""
    return {
        item: results.find_valid(folder_of(item, out), probe, BEST if item.spec else "")
        for item in (*work.trainings, *work.runs)
    }


def still_due(work: Work, found: dict[WorkItem, Path | None], tables: bool) -> Due:
    """What is missing, has failed or is out of date."""

    def lacks(run: WorkItem) -> bool:
        if not (folder := found.get(run)):
            return True
        return tables and "tasks" in store.read_summary(folder) and not (folder / "tasks").exists()

    return Due(list(filter(lacks, work.runs)), [t for t in work.trainings if not found.get(t)])


def folder_of(item: WorkItem, out: Path) -> Path:
    return out / (store.TRAININGS if item.spec else store.RUNS) / item.key


def request_for(item: WorkItem, kind: Any, **more: Any) -> WorkRequest:
    # Twice the run's own time-out, which names the cause better if it fires.
    patience_s = 2 * item.values["timeout_s"] + 1
    if item.spec:
        more = {"role": item.spec.role, "episodes": item.spec.episodes} | more
    return WorkRequest(
        kind, item.key, more.pop("choices", item.choices), install_digest(), patience_s, **more
    )


def rehearse(due: Due, cluster: Cluster, tick: Callable[[], None]) -> None:
    """Set up each scenario once, and each value once, and refuse the sweep if one is impossible."""
    seen: set[object] = set()

    def is_new(item: WorkItem) -> bool:
        traits = {(key, value) for key, value in item.choices.items() if key != "seed"}
        traits.add(
            ("scenario", frozenset(trait for trait in traits if trait[0].startswith(_SCENARIO)))
        )
        new = not traits <= seen
        seen.update(traits)
        return new

    items = list(filter(is_new, [*due.trainings, *due.runs]))
    # Workers that would stand idle check one too, and so load their libraries meanwhile.
    items += due.runs[: max(cluster.slots() - len(items), 0)]
    checks = (
        (item, cluster.submit(request_for(item, "check"), {**item.sources})) for item in items
    )
    for item, outcome in cluster.finish(checks):
        if outcome.report.state == "refused":
            raise InputError(": ".join(filter(None, [item.title, outcome.report.cause])))
        tick()


def by_traffic(runs: list[WorkItem]) -> list[list[WorkItem]]:
    """Each list of more than one shares a trace."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.traffic or run.key].append(run)
    return list(groups.values())


def submit_trace(group: list[WorkItem], cluster: Cluster, duration_s: float) -> Future[Any]:
    first = group[0]
    kept = ("map", "vehicles", "seed", "slot_s", "sumo", "timeout_s", "traffic.")
    choices = {key: value for key, value in first.choices.items() if key.startswith(kept)}
    request = request_for(first, "trace", choices=choices | {"duration": duration_s})
    return cluster.submit(request, {k: s for k, s in first.sources.items() if k == "map"})


def execute(due: Due, cluster: Cluster, out: Path, tables: bool) -> Iterator[tuple[WorkItem, str]]:
    """Yields each training and run once it is stored, with the cause if it has failed."""
    trainings = ((t, cluster.submit(request_for(t, "train"), {**t.sources})) for t in due.trainings)
    for training, outcome in cluster.finish(trainings):
        yield training, _store(training, outcome, out)

    weights: dict[WorkItem, Source] = {}
    causes: dict[WorkItem, str] = {}
    for training in {training for run in due.runs for training in run.trainings.values()}:
        summary = store.read_summary(folder_of(training, out))
        if summary["status"] == "complete":
            weights[training] = Source.at(folder_of(training, out).absolute() / BEST)
        else:
            causes[training] = f"{training.title} failed: {summary.get('cause')}"
    fed = []
    for run in due.runs:
        if cause := next(filter(None, map(causes.get, run.trainings.values())), ""):
            yield run, _store(run, Outcome(WorkReport("failed", cause), None, 0.0), out)
        else:
            fed.append(run)

    def submitted() -> Iterator[tuple[WorkItem, Future[Any]]]:
        for group in by_traffic(fed):
            longest_s = max(run.values["duration"] for run in group)
            trace = {"traffic.trace": submit_trace(group, cluster, longest_s)} if group[1:] else {}
            for run in group:
                trained = {
                    weights_key(run.choices, r): weights[t] for r, t in run.trainings.items()
                }
                choices = run.choices | {key: str(s.root) for key, s in trained.items()}
                request = request_for(run, "run", choices=choices, tables=tables)
                yield run, cluster.submit(request, {**run.sources, **trained, **trace})

    for run, outcome in cluster.finish(submitted()):
        yield run, _store(run, outcome, out)


def _store(item: WorkItem, outcome: Outcome, out: Path) -> str:
    """Returns the cause if the item has failed."""
    folder = folder_of(item, out)
    failure = {"status": "failed", "cause": outcome.report.cause}
    files = (
        outcome.results.files if outcome.results else {store.SUMMARY: msgspec.json.encode(failure)}
    )
    summary = msgspec.json.decode(files[store.SUMMARY])
    cause = "" if summary["status"] == "complete" else summary.get("cause") or summary["status"]
    if cause and store.read_summary(folder).get("status") == "complete":
        return cause  # it was only to gain its tables
    reads = outcome.report.reads
    for training in item.trainings.values():  # whose weights depend on what it read
        reads = results.read_reads(folder_of(training, out)) | reads
    if reads:
        files = files | {
            results.READS: msgspec.json.format(msgspec.json.encode(reads, order="sorted"))
        }
    results.put(folder, files)
    return cause
