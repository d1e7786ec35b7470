"""What a report says of each run: the summary's figures, with their names and units."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from vectwin.tools.metric_names import METRIC

_DROPS, _PERCENTILES = "tasks.drops.", "tasks.delay_percentiles_s."
COMPLETION, DROPPED = "tasks.completion_rate", "tasks.drop_rate"
_ENDED, _COMPLETED = "tasks.ended", "tasks.completed"
_CLASS = re.compile(r"(?s)classes\.(.+)\.generated")
PLACES = {"local": "Own vehicle", "rsu": "RSU", "cloud": "Cloud", "vehicle": "Lender"}


class TaskClassName(NamedTuple):
    name: str
    stem: str
    """For files, whatever characters the name has."""


class Measure(NamedTuple):
    key: str
    name: str
    unit: str = ""
    over: str = ""
    """What it is a rate or mean over. Where that is 0, a 0 from release 0.1 is no measurement."""
    task_class: TaskClassName | None = None

    @property
    def overall(self) -> str:
        """Its key, or for a class's measure that of the same over all tasks."""
        return f"tasks.{self.key.rpartition('.')[2]}" if self.task_class else self.key

    @property
    def stem(self) -> str:
        """Of its figures' files."""
        key = self.overall.replace("tasks", self.task_class.stem) if self.task_class else self.key
        return re.sub("[._]", "-", key)

    @property
    def scale(self) -> float:
        """From the summary's unit to `unit`."""
        return 100.0 if self.unit == "%" else 1.0

    def title(self, difference: bool = False) -> str:
        unit = "% points" if difference and self.unit == "%" else self.unit
        return f"{self.name} ({unit})" if unit else self.name


_TOPICS = {
    "tasks": (
        Measure(COMPLETION, "Completion rate", "%", _ENDED),
        Measure("tasks.mean_delay_s", "Mean delay", "s", _COMPLETED),
        Measure("tasks.mean_energy_j", "Energy per task", "J", _ENDED),
        Measure("tasks.mean_cost", "Cost per task", "", _ENDED),
        Measure("tasks.mean_reward", "Reward per task", "", _ENDED),
    ),
    "delays": tuple(
        Measure(f"{_PERCENTILES}p{percent}", f"{percent}th percentile", "s", _COMPLETED)
        for percent in (10, 50, 90, 95, 99)
    ),
    "fairness": (
        Measure("fairness.jain_index", "Jain's index of vehicles", "", _COMPLETED),
        Measure("fairness.p10_completion_rate", "Completion, 10th-percentile vehicle", "%", _ENDED),
        Measure("fairness.median_completion_rate", "Completion, median vehicle", "%", _ENDED),
    ),
    "rsu-load": (
        Measure("rsu_load.mean", "Mean RSU load", "%"),
        Measure("rsu_load.max", "Load of the busiest RSU", "%"),
        Measure("rsu_load.jain_index", "Jain's index of RSUs", "", "rsu_load.max"),
        Measure("rsu_load.mean_leased", "RSU CPU leased", "%"),
    ),
    "dispatch": (
        Measure("dispatch.total_profit", "Net profit", "cents"),
        Measure("dispatch.response_rate", "Response rate", "%", "dispatch.jobs"),
        Measure("dispatch.completed", "Jobs completed"),
        Measure("dispatch.detour_s", "Total detour", "s"),
        Measure("dispatch.mean_approach_m", "Mean approach", "m", "dispatch.matched"),
    ),
    "trips": (
        Measure("trips.missed_per_trip", "Missed tasks per trip"),
        Measure("trips.mean_s", "Trip time", "s"),
        Measure("trips.count", "Trips"),
    ),
    "paper-grid": (
        Measure("grid.overall_profit", "Overall profit"),
        Measure("grid.average_profit", "Average profit", "", "grid.response_rate"),
        Measure("grid.pickup", "Pickup distance", "cells", "grid.response_rate"),
        Measure("grid.response_rate", "Response rate", "%"),
        Measure("grid.driven", "Driven per vehicle", "cells"),
    ),
    "traffic": (
        Measure("mean_vehicles", "Vehicles on the road"),
        Measure("mean_speed_mps", "Mean speed", "m/s", "mean_vehicles"),
        Measure("coverage", "Coverage", "%", "mean_vehicles"),
        Measure("tasks.covered_completion_rate", "Completion in coverage", "%", "coverage"),
    ),
}
OF_A_CLASS = (
    Measure("completion_rate", "Completion rate", "%"),
    Measure("mean_delay_s", "Mean delay", "s"),
    Measure("p95_delay_s", "95th percentile of delay", "s"),
    Measure("mean_energy_j", "Energy per task", "J"),
    Measure("mean_reward", "Reward per task"),
)
TITLES = {
    "tasks": "Tasks",
    "classes": "Classes",
    "places": "Places",
    "metrics": "Your metrics",
    "delays": "Delay distribution",
    "drops": "Drop causes",
    "fairness": "Fairness among vehicles",
    "rsu-load": "RSU load",
    "dispatch": "Dispatch",
    "trips": "Trips",
    "paper-grid": "Dispatch on the paper's grid",
    "traffic": "Traffic",
}
"""The topics, in the order of the page."""
TEXTS = {
    "tasks": "Delay is over the tasks that completed, so a policy can lower it by dropping more. "
    "The rest are over all that ended. Cost is delay and energy, weighted by the battery (eq. 19).",
    "classes": "The same figures, over the tasks of each class alone.",
    "places": "Where tasks were sent to be computed, whether or not they completed. A split task "
    "or a graph counts at the place of its largest part that left the vehicle.",
    "metrics": "What the metrics plug-in returned.",
    "delays": "Percentiles are over the tasks that completed.",
    "drops": "Where tasks were when they were dropped, as shares of all that ended.",
    "fairness": "Each vehicle has its own completion rate. Jain's index of these is 1 if all are "
    "equal, and 1/n if one of n vehicles has all the success.",
    "rsu-load": "Load is the share of an RSU's CPU that tasks used over a run.",
    "dispatch": "Profit is the revenue of finished jobs less the cost of detours. The response "
    "rate is a job's chance of a lease, and the approach is how far its RSU then was.",
    "trips": "Of the connected vehicles that reached their last destination within the run. "
    "Guidance gains by fewer missed tasks, and costs trip time and detours.",
    "paper-grid": "Profit is in the grid's own unit. Pickup distance is per match.",
    "traffic": "Coverage is the share of their time in which vehicles had a usable link.",
}


def in_words(name: str) -> str:
    """Such as "RSU queue" for rsu_queue."""
    words = " ".join(
        word.upper() if word in ("rsu", "v2v", "rtt") else word for word in name.split("_")
    )
    return words[:1].upper() + words[1:]


def delay_percentiles(columns: Iterable[str]) -> list[Measure]:
    """Each is named by its percent."""
    keys = [key for key in columns if key.startswith(_PERCENTILES)]
    return [Measure(key, key.removeprefix(f"{_PERCENTILES}p"), "s", _COMPLETED) for key in keys]


def measured(runs: pl.DataFrame, dispatched: bool) -> tuple[pl.DataFrame, dict[str, list[Measure]]]:
    """Flattened summaries made fit to average, and the measures that they have, by topic."""
    runs = runs.cast({pl.Null: pl.Float64})
    runs, drops = _with_drop_rates(runs) if _COMPLETED in runs.columns else (runs, ())
    own = tuple(Measure(key, name[1]) for key in runs.columns if (name := METRIC.fullmatch(key)))
    runs, places = _with_place_shares(runs)
    found = _TOPICS | {"drops": drops, "metrics": own} | ({} if dispatched else {"dispatch": ()})
    found |= {"classes": _class_measures(runs.columns), "places": places}
    if "trips.count" not in runs or not runs["trips.count"].sum():
        found["trips"] = ()
    topics = {topic: [m for m in found[topic] if m.key in runs.columns] for topic in TITLES}
    every = [*delay_percentiles(runs.columns), *(m for topic in topics.values() for m in topic)]
    defined = {m.key: pl.when(pl.col(m.over) > 0).then(m.key) for m in every if m.over}
    return runs.with_columns(**defined), {topic: own for topic, own in topics.items() if own}


def _with_drop_rates(runs: pl.DataFrame) -> tuple[pl.DataFrame, tuple[Measure, ...]]:
    """The rate of all drops, and then that of each cause that occurred."""
    drops = {"tasks.dropped": Measure(DROPPED, "All causes", "%", _ENDED)}
    for count in (key for key in runs.columns if key.startswith(_DROPS) and runs[key].sum()):
        cause = count.removeprefix(_DROPS)
        drops[count] = Measure(f"tasks.drop_rates.{cause}", in_words(cause), "%", _ENDED)
    # A run that withholds its completion rate has no rate of drops either.
    ended = pl.when(pl.col(COMPLETION).is_not_null()).then(
        pl.col(_COMPLETED) + pl.col("tasks.dropped")
    )
    rates = ((pl.col(count).fill_null(0) / ended).alias(m.key) for count, m in drops.items())
    return runs.with_columns(ended.alias(_ENDED), *rates), tuple(drops.values())


def _class_measures(columns: list[str]) -> tuple[Measure, ...]:
    """None for a lone class, whose figures are those of all tasks."""
    names = [found[1] for key in columns if (found := _CLASS.fullmatch(key))]
    words = ("-".join(re.findall("[a-z0-9]+", name.lower())) for name in names)
    stems = [f"class-{number}-{word}".rstrip("-") for number, word in enumerate(words, 1)]
    return tuple(
        measure._replace(key=f"classes.{kind.name}.{measure.key}", task_class=kind)
        for kind in map(TaskClassName, names, stems, strict=True)
        for measure in OF_A_CLASS
        if len(names) > 1
    )


def _with_place_shares(runs: pl.DataFrame) -> tuple[pl.DataFrame, tuple[Measure, ...]]:
    """The share of the tasks at each place, if any went beyond their vehicle and the RSUs."""
    used = [place for place in PLACES if (key := f"places.{place}") in runs and runs[key].sum()]
    if set(used) <= {"local", "rsu"}:
        return runs, ()
    counts = {place: pl.col(f"places.{place}") for place in used}
    total = pl.sum_horizontal(counts.values()).replace(0, None)
    shares = {f"place_shares.{place}": count / total for place, count in counts.items()}
    measures = (Measure(key, PLACES[place], "%") for key, place in zip(shares, used, strict=True))
    return runs.with_columns(**shares), tuple(measures)
