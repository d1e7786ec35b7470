"""One run's figures. Its tables are streamed, so memory does not grow with its length."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.patches import Patch

from vectwin.bridge.recording.run_folder import read_settings
from vectwin.tools.report.document import Document
from vectwin.tools.report.drawing import (
    COLOURS,
    add_legend,
    fill_style,
    line_style,
    name_rows,
)
from vectwin.tools.report.figures import charts
from vectwin.tools.report.intervals import means
from vectwin.tools.report.measures import COMPLETION, delay_percentiles, in_words
from vectwin.twin.monitoring.censoring import is_representative

BINS, WINDOWS = 200, 60
COMPLETED = pl.col("status") == "completed"
ENDED = COMPLETED | pl.col("status").cast(pl.String).str.starts_with("dropped_")


def scan(folder: Path, table: str) -> pl.LazyFrame:
    return pl.scan_parquet(sorted((folder / table).glob("*.parquet")), glob=False)


def collect(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming")


def ended_enough(folder: Path) -> bool:
    """Whether the tasks that ended may stand for all. A killed run has no summary to say so."""
    ended = (pl.col("completed").cast(pl.Int64) + pl.col("dropped")).sum()
    counts = scan(folder, "slots").select(ended, pl.col("in_flight").last().fill_null(0))
    return is_representative(*collect(counts).row(0))


def bars(page: Document, name: str, caption: str, values: dict[str, float], label: str) -> None:
    with page.figure(name, caption, height_in=0.7 + 0.24 * len(values)) as drawn:
        axes = drawn.subplots()
        drawn_bars = axes.barh(range(len(values)), list(values.values()), 0.7, **fill_style(0))
        axes.bar_label(drawn_bars, fmt=lambda v: f"{v:,.0f}" if v >= 100 else f"{v:.3g}", padding=2)
        name_rows(axes, list(values))
        axes.margins(x=0.15)
        axes.set_xlabel(label)


def _over_time(
    page: Document, name: str, caption: str, folder: Path, value: pl.Expr, label: str
) -> None:
    """`value` sums up the slots of one window."""
    slots, settings = scan(folder, "slots"), read_settings(folder)
    slot_s = settings.slot_s
    width = max(settings.slots_in(1), -(-collect(slots.select(pl.len())).item() // WINDOWS))
    windows = slots.group_by(window=pl.col("slot") // width)
    rows = collect(windows.agg(at=(pl.col("slot").mean() + 0.5) * slot_s, value=value)).sort("at")
    with page.figure(name, f"{caption}, in windows of {width * slot_s:g} s.") as drawn:
        axes = drawn.subplots()
        axes.plot(rows["at"], rows["value"], c=COLOURS[0], marker=".")
        axes.set(xlabel="Time (s)", ylabel=label, xlim=(0, None))


def _completion(page: Document, folder: Path) -> None:
    if not ended_enough(folder):
        return
    completed, dropped = (pl.col(name).cast(pl.Int64).sum() for name in ("completed", "dropped"))
    rate = 100 * completed / (completed + dropped)
    caption = "Completed tasks as a share of those that ended"
    _over_time(page, "completion", caption, folder, rate, "Completion rate (%)")


def _traffic(page: Document, folder: Path) -> None:
    vehicles = pl.col("vehicles").cast(pl.Float64)
    speed = (pl.col("mean_speed_mps") * vehicles).sum() / vehicles.sum()
    _over_time(page, "vehicles", "Connected vehicles", folder, vehicles.mean(), "Vehicles")
    _over_time(page, "speed", "Their mean speed", folder, speed, "Mean speed (m/s)")


def _delays(page: Document, folder: Path) -> None:
    if not ended_enough(folder):
        return
    tasks = scan(folder, "tasks").filter(ENDED)
    if not (longest_s := collect(tasks.select(pl.col("delay_s").max())).item()):
        return
    step = (
        pl.when(COMPLETED).then((pl.col("delay_s") / longest_s * BINS).ceil()).otherwise(BINS + 1)
    )
    counts = collect(tasks.group_by(step=step.cast(pl.Int32), sent=pl.col("action") > 0).len())
    kinds = {
        "All": counts,
        "Local": counts.filter(sent=False),
        "Offloaded": counts.filter(sent=True),
    }
    with page.figure("delays", charts.DELAY_CAPTION) as drawn:
        axes, entries = drawn.subplots(), {}
        for number, (kind, rows) in enumerate(kinds.items()):
            if len(rows):
                within = np.bincount(rows["step"], rows["len"], BINS + 2).cumsum()
                curve = np.linspace(0, longest_s, BINS + 1), 100 * within[:-1] / within[-1]
                (entries[kind],) = axes.plot(*curve, markevery=BINS // 8, **line_style(number))
        axes.set(**charts.DELAY_AXES)
        add_legend(drawn, entries)


def summarised_delays(page: Document, run: pl.DataFrame) -> None:
    percentiles = delay_percentiles(run.columns)
    table = means(run, [], [COMPLETION, *(measure.key for measure in percentiles)])
    with page.figure("delays", charts.DELAY_CAPTION) as drawn:
        axes = drawn.subplots()
        charts.plot_delays(axes, table, percentiles, 0)
        axes.set(**charts.DELAY_AXES)


def _fairness(page: Document, folder: Path) -> None:
    tasks = scan(folder, "tasks").filter(ENDED)
    rates = collect(tasks.group_by("vehicle").agg(rate=100 * COMPLETED.mean()))["rate"]
    if ended_enough(folder):
        with page.figure("fairness", "How many vehicles saw each completion rate.") as drawn:
            axes = drawn.subplots()
            axes.hist(rates, np.linspace(0, 100, 41).tolist(), **fill_style(0))
            axes.set(xlabel="A vehicle's completion rate (%)", ylabel="Vehicles")
            axes.locator_params("y", integer=True)


def _rsu_load(page: Document, folder: Path) -> None:
    uses = {"task_share": "Tasks", "leased_share": "Leases"}
    loads = (
        scan(folder, "rsus").group_by("rsu").agg(pl.col(*uses, "vehicles").cast(pl.Float64).mean())
    )
    names = pl.scan_parquet(folder / "sites.parquet", glob=False).select("rsu", "name")
    if (rows := collect(names.join(loads, "rsu")).sort("rsu")).is_empty():
        return
    with page.figure("rsu-load", "Each RSU's CPU over the run.") as drawn:
        axes, bottom = drawn.subplots(), np.zeros(len(rows))
        for number, use in enumerate(uses):
            percent = 100 * rows[use].to_numpy()
            outline: dict[str, Any] = {"linewidth": 0} if len(rows) > 50 else {}
            axes.bar(rows["rsu"], percent, bottom=bottom, **fill_style(number) | outline)
            bottom += percent
        axes.set(xlabel="RSU", ylabel="CPU in use (%)", ylim=(0, 100))
        axes.locator_params("x", integer=True)
        add_legend(drawn, {use: Patch(**fill_style(n)) for n, use in enumerate(uses.values())})
    text = rows.select(
        pl.col("rsu").alias("RSU"),
        pl.col("name").alias("Name"),
        *((100 * pl.col(use)).round(1).alias(f"{name} (% of CPU)") for use, name in uses.items()),
        pl.col("vehicles").round(1).alias("Vehicles in range"),
    )
    page.table("rsus", "Each RSU's means over the run.", text, 2, rows)


def _dispatch(page: Document, folder: Path) -> None:
    jobs = scan(folder, "jobs")
    outcomes = collect(jobs.group_by("status").len().sort("status")).rows()
    if not outcomes:
        return
    counts = {in_words(status): count for status, count in outcomes}
    bars(page, "jobs", "How jobs ended, or where they were at the end.", counts, "Jobs")

    settings = read_settings(folder)
    cost_per_s = settings.jobs.detour_cost_per_s
    earned = jobs.filter(pl.col("revenue") > 0).select(slot="until_slot", cents="revenue")
    taken = scan(folder, "reroutes").filter("accepted")
    spent = taken.select("slot", cents=cost_per_s * pl.col("detour_s"))
    last = collect(scan(folder, "slots").select(pl.len())).item()
    with page.figure(
        "profit", "Revenue and the cost of detours so far. Profit is the gap."
    ) as drawn:
        axes, entries = drawn.subplots(), {}
        for number, (name, events) in enumerate({"Revenue": earned, "Detour cost": spent}.items()):
            step = (pl.col("slot") / max(last, 1) * BINS).ceil().clip(0, BINS).cast(pl.Int32)
            sums = collect(events.group_by(step=step).agg(pl.col("cents").sum()))
            cents = np.bincount(sums["step"], sums["cents"], BINS + 1).cumsum()
            time_s = np.linspace(0, last * settings.slot_s, BINS + 1)
            (entries[name],) = axes.plot(time_s, cents, markevery=BINS // 8, **line_style(number))
        axes.set(xlabel="Time (s)", ylabel="Total so far (cents)", xlim=(0, None))
        add_legend(drawn, entries)


FROM_TABLES: dict[str, Callable[[Document, Path], None]] = {
    "tasks": _completion,
    "delays": _delays,
    "fairness": _fairness,
    "rsu-load": _rsu_load,
    "dispatch": _dispatch,
    "traffic": _traffic,
}
