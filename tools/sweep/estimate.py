"""How long a sweep will take."""

import random
from typing import Any

import msgspec
from distributed import Future

from vectwin.tools import paper_grid
from vectwin.tools.sweep.execution import Due, by_traffic, request_for, submit_trace
from vectwin.tools.sweep.planning import WorkItem
from vectwin.tools.sweep.store import SUMMARY
from vectwin.tools.sweep.workers.cluster import Cluster
from vectwin.tools.sweep.workers.worker import Outcome

SAMPLES, SAMPLE_S, SAMPLE_EPISODES = 4, 10.0, 3


def efforts(due: Due) -> dict[WorkItem, float]:
    """The rough cost of each run and training, in seconds. Only the ratios count."""
    runs = {run: _run_s(run, len(group)) for group in by_traffic(due.runs) for run in group}
    return runs | {training: _training_s(training) for training in due.trainings}


def _run_s(run: WorkItem, sharers: int) -> float:
    values = run.values
    if values["map"] == paper_grid.NAME:
        return 1.0
    fleet, duration_s = values["vehicles"] + 20, values["duration"]
    sumo_s = (
        2.5e-5 * (fleet + values["traffic.background"]) * (duration_s + values["traffic.warm_up_s"])
    )
    return float(0.01 + 1e-5 * fleet * duration_s + sumo_s / sharers)


def _training_s(training: WorkItem) -> float:
    assert training.spec
    if training.spec.role == "offload":
        return float(0.01 * training.values["rsus"] * _episodes(training))
    return (0.025 if training.values["map"] == paper_grid.NAME else 1.0) * _episodes(training)


def _episodes(training: WorkItem) -> int:
    from vectwin.tools.training.trainer import job_for

    assert training.spec
    default = job_for(training.spec.role, training.choices).default_episodes
    return training.spec.episodes or default


def estimate_s(due: Due, cluster: Cluster) -> float:
    """Of wall time: the rough costs, scaled by timing a few items that are cut short."""
    effort, rng, total_s = efforts(due), random.Random(0), 0.0
    groups = {run: group for group in by_traffic(due.runs) for run in group}
    for items in filter(None, (due.runs, due.trainings)):
        sample = rng.sample(items, min(SAMPLES, len(items)))
        timed_s = sum(_timed_s(item, groups.get(item, []), cluster) for item in sample)
        all_s = timed_s * sum(map(effort.__getitem__, items)) / sum(map(effort.__getitem__, sample))
        total_s += all_s / min(max(cluster.slots(), 1), len(items))
    return total_s


def _timed_s(item: WorkItem, group: list[WorkItem], cluster: Cluster) -> float:
    inputs: dict[str, Any] = {**item.sources}
    if item.spec:
        choices = item.choices | {"training.lap_episodes": SAMPLE_EPISODES}
        request = request_for(item, "train", choices=choices, episodes=SAMPLE_EPISODES)
        request = msgspec.structs.replace(request, key=f"{item.key}-sample")
        outcome = _finished(cluster, cluster.submit(request, inputs))
        return _loop_s(outcome) * _episodes(item) / SAMPLE_EPISODES
    duration_s = min(SAMPLE_S, item.values["duration"])
    more, trace_s = item.values["duration"] / duration_s - 1, 0.0
    request = request_for(item, "run", choices=item.choices | {"duration": duration_s})
    for _ in range(2):  # the first time also loads the kernels
        if group[1:]:
            inputs["traffic.trace"] = submit_trace(group, cluster, duration_s)
            trace = _finished(cluster, inputs["traffic.trace"])
            trace_s = (trace.wall_s + more * _loop_s(trace)) / len(group)
        outcome = _finished(cluster, cluster.submit(request, inputs))
    return float(trace_s + outcome.wall_s + more * _loop_s(outcome))


def _finished(cluster: Cluster, future: Future[Any]) -> Outcome:
    return next(cluster.finish([(None, future)]))[1]


def _loop_s(outcome: Outcome) -> float:
    summary = msgspec.json.decode(outcome.results.files[SUMMARY]) if outcome.results else {}
    return float(summary.get("loop_wall_s", 0.0))
