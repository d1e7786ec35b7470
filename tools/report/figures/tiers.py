"""One run's figures of its classes, its places and its tasks' steps."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vectwin.tools.report.document import Document
from vectwin.tools.report.drawing import MAX_SERIES, add_legend, labels, line_style
from vectwin.tools.report.figures import charts
from vectwin.tools.report.figures.run import COMPLETED, ENDED, bars, collect, scan
from vectwin.tools.report.measures import OF_A_CLASS, PLACES, Measure, in_words
from vectwin.tools.report.tables import interval_text
from vectwin.tools.stages import STAGE, STAGES

STEPS_TEXT = (
    "Each computation and transfer of the tasks that ended, also of those that were dropped. "
    "A step waits from when it is ready until it is first served. The latency of the backhaul "
    "and the cloud's round trip lie between steps."
)
_TASKS = Measure("tasks", "Tasks")
_OF_A_PLACE = (_TASKS, *(m for m in OF_A_CLASS if m.key.startswith(("completion", "mean"))))
_OF_A_STAGE = (
    Measure("steps", "Steps"),
    Measure("mean_wait_s", "Mean wait", "s"),
    Measure("mean_service_s", "Mean service", "s"),
    Measure("energy_j", "Energy", "J"),
    Measure("dropped", "Tasks dropped in it"),
)


def classes(page: Document, summaries: dict[str, dict[str, Any]]) -> None:
    """From the summary's `classes`."""
    rows = [{"class": name, "tasks": own["generated"]} | own for name, own in summaries.items()]
    _table(page, "classes", "Each class in one run.", pl.DataFrame(rows), (_TASKS, *OF_A_CLASS))
    rated = {name: own for name, own in summaries.items() if own["completion_rate"] is not None}
    named = dict(zip(labels(list(rated)), rated.values(), strict=True))
    if timed := [(name, own) for name, own in named.items() if own["completed"]]:
        _class_delays(page, dict(timed[:MAX_SERIES]))
    causes = [cause for cause in rows[0]["drops"] if any(c["drops"][cause] for c in named.values())]
    if causes:
        ended = np.array([own["completed"] + own["dropped"] for own in named.values()])
        parts = {in_words(c): [own["drops"][c] for own in named.values()] / ended for c in causes}
        caption = "Why each class's tasks were dropped."
        _stacks(page, "class-drops", caption, list(named), parts, charts.DROPS_LABEL)


def _class_delays(page: Document, summaries: dict[str, dict[str, Any]]) -> None:
    with page.figure("class-delays", charts.DELAY_CAPTION) as drawn:
        axes, entries = drawn.subplots(), {}
        for number, (name, own) in enumerate(summaries.items()):
            delays_s = own["delay_percentiles_s"]
            percent = [own["completion_rate"] * float(key[1:]) for key in delays_s]
            (entries[name],) = axes.plot(list(delays_s.values()), percent, **line_style(number))
        axes.set(**charts.DELAY_AXES)
        add_legend(drawn, entries)


def places(page: Document, folder: Path, has_rates: bool) -> None:
    tasks = scan(folder, "tasks").with_columns(pl.col("place").cast(pl.String))
    counts = collect(tasks.group_by("task_class", "place").len().sort("task_class"))
    counts = counts.pivot("place", index="task_class", values="len").fill_null(0)
    total, used = counts.drop("task_class").sum_horizontal(), [p for p in PLACES if p in counts]
    parts = {PLACES[place]: (counts[place] / total).to_numpy() for place in used}
    names = labels(counts["task_class"].to_list()) if len(counts) > 1 else [""]
    _stacks(page, "places", charts.PLACES_CAPTION, names, parts, charts.PLACES_LABEL)
    if not has_rates:
        return
    outcomes = (
        tasks.filter(ENDED)
        .group_by(pl.col("place").cast(pl.Enum(list(PLACES))))
        .agg(
            tasks=pl.len(),
            completion_rate=COMPLETED.mean(),
            mean_delay_s=pl.when(COMPLETED).then("delay_s").mean(),
            mean_energy_j=pl.col("energy_j").mean(),
            mean_reward=pl.col("reward").mean(),
        )
    )
    caption = "The tasks that ended, by where they were sent."
    _table(page, "place-outcomes", caption, collect(outcomes).sort("place"), _OF_A_PLACE, PLACES)


def steps(page: Document, folder: Path) -> None:
    ready, start, end, energy = (
        pl.col(name).cast(pl.Float64) for name in ("ready_s", "start_s", "end_s", "energy_j")
    )
    stages = (
        scan(folder, "steps")
        .group_by(STAGE)
        .agg(
            steps=pl.len(),
            mean_wait_s=(start - ready).mean(),
            mean_service_s=(end - start).mean(),
            energy_j=energy.sum(),
            dropped=(pl.col("progress") == "dropped").sum(),
        )
    )
    if (rows := collect(stages).drop_nulls("stage").sort("stage")).is_empty():
        return
    names = {stage: in_words(text) for stage, text in STAGES.items()}
    joules = {names[stage]: energy_j for stage, energy_j in rows["stage", "energy_j"].rows()}
    bars(page, "energy", "Where the tasks' energy went.", joules, "Energy (J)")
    _table(page, "steps", "Steps in one run.", rows, _OF_A_STAGE, names)


def _stacks(
    page: Document, name: str, caption: str, names: list[str], shares: dict[str, Any], label: str
) -> None:
    with page.figure(name, caption, height_in=0.7 + 0.24 * len(names)) as drawn:
        axes = drawn.subplots()
        entries = charts.plot_stacks(axes, names, {part: 100 * it for part, it in shares.items()})
        axes.set(xlabel=label, xlim=(0, None))
        add_legend(drawn, entries)


def _table(
    page: Document, name: str, caption: str, rows: pl.DataFrame, measures: tuple[Measure, ...],
    words: dict[str, str] | None = None,
) -> None:  # fmt: skip
    """The first column names the `rows`, and `words` put those names for the page."""
    names = rows.to_series().cast(pl.String)
    text = {in_words(names.name): names.replace(words or {}).to_list()}
    for measure in measures:
        values = rows[measure.key].cast(pl.Float64) * measure.scale
        text[measure.title()] = [interval_text(value, None) for value in values]
    numbers = rows.select(names, *(measure.key for measure in measures))
    page.table(name, caption, pl.DataFrame(text), 1, numbers)
