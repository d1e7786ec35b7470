"""The report of a sweep: what ran, what did not, and the means and differences over its seeds."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import polars as pl

from vectwin.tools.local_paths import short_name, short_names, without_folders
from vectwin.tools.report import caveats
from vectwin.tools.report.document import Document
from vectwin.tools.report.drawing import written
from vectwin.tools.report.figures.sweep import SweepFigures
from vectwin.tools.report.grid import Grid, axis_title, lay_out, selected
from vectwin.tools.report.intervals import means, paired_differences
from vectwin.tools.report.measures import (
    COMPLETION,
    TEXTS,
    TITLES,
    Measure,
    delay_percentiles,
    measured,
)
from vectwin.tools.report.tables import interval_text
from vectwin.tools.sweep import store
from vectwin.twin.settings.open_keys import ROLE_KEYS
from vectwin.twin.settings.parsing import read_toml

COMPARED_TOPICS = ("tasks", "classes", "metrics", "fairness", "dispatch", "trips", "paper-grid")
_LACKS_SEEDS = pl.col("n").is_between(1, pl.col("planned"), closed="left")
_FACTS = ("map", "preset", "duration", "offload", "dispatch")


def report_sweep(
    page: Document, folder: Path, baseline: str | None, x: str | None, where: Sequence[str]
) -> None:
    axes, labels = (plan := store.read_plan(folder)).axes, plan.labels
    listed = selected(store.load_sweep(folder), axes, where)
    listed = listed.with_columns(
        pl.col(name).cast(pl.List(pl.String)).list.join("; ")
        for name, kind in listed.schema.items()
        if kind == pl.List
    )
    # A value that the grid lists twice is the same run, and no second sample.
    listed = listed.unique(axes or None, keep="first", maintain_order=True)
    listed, baseline = _as_shown(listed, axes, baseline, labels)
    runs = listed if "seed" in axes else listed.with_columns(seed=0)
    grid = lay_out(runs, axes, baseline, x)

    complete = runs.filter(status="complete")
    page.facts["runs"] = f"{len(complete):,} of {len(runs):,} complete"
    page.facts |= {axis: _in_short(runs[axis]) for axis in axes}
    caveats.note_unfinished(page, runs, axes)
    if len(complete):
        settings = read_toml(folder / store.RUNS / complete["run"][0] / "config.toml")
        held = [key for key in _FACTS if key in settings and key not in axes]
        page.facts |= {key: short_name(written(settings[key])) for key in held}
        page.facts |= {
            k: labels[settings[k]] for k in ROLE_KEYS if k in held and settings[k] in labels
        }
        dispatchers = complete["dispatch"] if "dispatch" in axes else [settings.get("dispatch")]
        caveats.note_warnings(page, complete, axes)
        caveats.note_few_seeds(page, complete, grid.axes)
        _results(page, *measured(runs, set(dispatchers) != {"none"}), grid)
    page.section("Every run", f"Each is a folder under {store.RUNS}/, with its settings.")
    text = listed.select("run", *axes, "status")
    page.table("runs", "The CSV file has each one's whole summary.", text, text.width, listed)


def _as_shown(
    runs: pl.DataFrame, axes: list[str], baseline: str | None, labels: dict[str, str]
) -> tuple[pl.DataFrame, str | None]:
    """With policies' labels, and without local paths. Also the `baseline` under its new name."""
    for column in runs.select(pl.col(pl.String)):
        texts = column.drop_nulls().unique().to_list()
        if column.name in axes:
            names = short_names(texts)
            names |= {t: labels[t] for t in texts if t in labels and column.name in ROLE_KEYS}
            for text, name in names.items():
                if baseline in (text, f"{column.name}={text}"):
                    baseline = f"{column.name}={name}"
        else:
            names = {text: without_folders(text) for text in texts}
        runs = runs.with_columns(column.replace(names))
    return runs, baseline


def _in_short(column: pl.Series) -> str:
    values = [written(value) for value in column.unique(maintain_order=True)]
    if len(values) <= 12:
        return ", ".join(values)
    return f"{len(values):,} values, from {values[0]} to {values[-1]}"


def _results(
    page: Document, runs: pl.DataFrame, topics: dict[str, list[Measure]], grid: Grid
) -> None:
    drawings = SweepFigures(page, runs, grid)
    for topic, measures in topics.items():
        page.section(TITLES[topic], TEXTS[topic])
        table = _averaged(runs, grid, [measure.key for measure in measures], paired=False)
        drawings.measures(table, measures, paired=False)
        if topic == "delays":
            percentiles = delay_percentiles(runs.columns)
            keys = [COMPLETION, *(measure.key for measure in percentiles)]
            drawings.delays(_averaged(runs, grid, keys, paired=False), percentiles)
        if topic == "drops" and (causes := measures[1:]):
            drawings.drops(table, causes)
        if topic == "places":
            drawings.places(table, measures)
        _tabulate(page, topic, table, measures, grid, paired=False)
    if not grid.compared:
        return
    page.facts["baseline"] = f"{grid.compared} = {written(grid.baseline)}"
    page.section(
        "Paired differences",
        f"Each run less the one with {page.facts['baseline']} that has the same seed and other "
        "settings. Pairing takes out what a seed's traffic does to both. Where an interval holds "
        "0, the runs cannot tell the two apart. No interval is widened for multiple comparisons.",
    )
    for topic in (topic for topic in COMPARED_TOPICS if topic in topics):
        table = _averaged(runs, grid, [measure.key for measure in topics[topic]], paired=True)
        if table.is_empty():
            page.warnings.append(f"No run has a partner with {page.facts['baseline']}.")
            return
        drawings.measures(table, topics[topic], paired=True)
        _tabulate(page, topic, table, topics[topic], grid, paired=True)


def _averaged(runs: pl.DataFrame, grid: Grid, keys: list[str], paired: bool) -> pl.DataFrame:
    """With the number of seeds or pairs `planned` for each row, which a union of grids varies."""
    runs, keys = runs.with_columns(planned=0), ["planned", *keys]
    if paired and grid.compared:
        table = paired_differences(runs, grid.axes, keys, grid.compared, grid.baseline)
    else:
        table = means(runs, grid.axes, keys)
    planned = pl.col("n").first().over(grid.axes or pl.lit(0))
    return table.with_columns(planned=planned).filter(
        pl.col("planned") > 0, pl.col("metric") != "planned"
    )


def _tabulate(
    page: Document, topic: str, table: pl.DataFrame, measures: list[Measure],
    grid: Grid, paired: bool,
) -> None:  # fmt: skip
    """One table for the topic, or one for each class of task."""
    for kind, group in groupby(measures, lambda measure: measure.task_class):
        name, title = (kind.stem, f"Class {kind.name}") if kind else (topic, TITLES[topic])
        own = list(group)
        rows = table.filter(pl.col("metric").is_in([measure.key for measure in own]))
        _add_table(page, name + "-differences" * paired, title, rows, own, grid, paired)


def _add_table(
    page: Document, name: str, title: str, table: pl.DataFrame, measures: list[Measure],
    grid: Grid, paired: bool,
) -> None:  # fmt: skip
    """A row for each combination of settings, and a column for each measure."""
    parts = table.partition_by("metric")
    numbers = [parts[0][axis] for axis in grid.axes]
    text = [pl.Series(axis_title(c.name), [written(value) for value in c]) for c in numbers]
    counts = map(max, zip(*(part["n"] for part in parts), strict=True))
    seeds = zip(counts, parts[0]["planned"], strict=True)
    text.append(pl.Series("Seeds", [f"{n} of {due}" if n < due else str(n) for n, due in seeds]))
    for measure, part in zip(measures, parts, strict=True):
        endings = {"mean": "", "margin": ".ci95", "n": ".n"}
        numbers += [part[column].alias(measure.key + end) for column, end in endings.items()]
        rows = part.select(pl.col("mean", "margin") * measure.scale, _LACKS_SEEDS).rows()
        cells = [interval_text(mean, margin, paired) + " †" * lacks for mean, margin, lacks in rows]
        text.append(pl.Series(measure.title(paired), cells))

    what = f"difference from {page.facts['baseline']}" if paired else "mean"
    several = (table["n"] > 1).any()
    how = " ± the half-width of its 95% interval over seeds" if several else " in one seed"
    caption = f"{title}: {what}{how}."
    if table.select(_LACKS_SEEDS.any()).item():
        caption += " † lacks a seed whose run is not complete or has nothing to measure."
    page.table(name, caption, pl.DataFrame(text), len(grid.axes), pl.DataFrame(numbers))
