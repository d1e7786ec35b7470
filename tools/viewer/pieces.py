"""A stretch of a run, with all that the page needs to draw any moment in it."""

from typing import Any

import polars as pl

from vectwin.tools.stages import STAGE
from vectwin.tools.viewer.recording import TICK_S, Recording
from vectwin.tools.viewer.service import service_maps

PIECE_TICKS = 200
RECENT_S = 5.0
"""How long a task is still listed after its deadline."""
REROUTE_S = 30.0
"""How long a reroute stays on the map."""

_TASK = ("task", "tick", "vehicle", "rsu", "status", "size_bits", "uplink_s", "delay_s", "energy_j")
_DETAILS = ("task_class", "place", "deadline_s", "fraction")
_STEP = ("task", "subtask", "place", "rsu", "lender", "amount", "ready_s", "start_s", "end_s")
_MEASURES = pl.selectors.float() - pl.selectors.by_name("^.*tick$", require_all=False)
_JOB = ("vehicle", "rsu", "status", "cycles")


def piece(run: Recording, number: int) -> dict[str, Any]:
    """Its times are in ticks."""
    settings, every = run.settings, run.track_slots
    first, end = (run.slot_from(edge * PIECE_TICKS) for edge in (number, number + 1))
    recent = settings.slots_in(RECENT_S) + run.deadline_slots
    since, rerouted = first - recent, settings.slots_in(REROUTE_S)
    first_sample, last_sample = max(since, 0) // every, -(-end // every)
    # From the second before, in which the slot that ends a run may have begun.
    first_second = max(round(number * PIECE_TICKS * TICK_S) - 1, 0)
    seconds = (
        run.between("rsus", run.slot_from(first_second / TICK_S), end)
        .group_by(run.second, "rsu")
        .agg(pl.exclude("slot").cast(pl.Float64).mean())
        .with_columns(pl.col("received_bits") / settings.slot_s)
        .rename({"received_bits": "received_bps"})
        .sort("second", "rsu")
    )
    queries = {
        "tracks": run.tracks(first_sample * every, last_sample * every + 1)
        .with_columns(sample=pl.col("slot") // every)
        .drop("slot", "seat", "height_m")
        .sort("sample"),
        "tasks": run.between("tasks", since, end, late=run.deadline_slots)
        .with_columns(tick=run.arrival_tick)
        .select(*_TASK, *_DETAILS * run.has_details)
        .sort("tick", "task"),
        "reroutes": run.between("reroutes", first - rerouted, end, late=1)
        .filter("accepted")
        .with_columns(tick=run.tick_of("slot"))
        .drop("slot"),
        "jobs": _jobs(run, first, end),
        "rsus": seconds,
    }
    if settings.is_tiered:
        queries["steps"] = (
            run.between("steps", since, end, late=run.deadline_slots)
            .select(*_STEP, STAGE, done=pl.col("progress") == "done")
            .drop_nulls("stage")
            .sort("task", maintain_order=True)
        )
    tables = dict(zip(queries, pl.collect_all(queries.values()), strict=True))
    named = [name for name, table in tables.items() if "vehicle" in table.columns]
    vehicles = pl.concat(tables[name]["vehicle"] for name in named).unique().sort()
    for name in named:
        tables[name] = tables[name].with_columns(pl.col("vehicle").cast(pl.Enum(vehicles)))
    lenders = pl.Series(dtype=pl.String)
    if "steps" in tables:
        lenders = tables["steps"]["lender"].drop_nulls().unique().sort()
        tables["steps"] = tables["steps"].cast({"lender": pl.Enum(lenders)})
    return {
        "first_second": first_second,
        "first_sample": first_sample,
        "samples": last_sample - first_sample + 1,
        "reroute_ticks": run.ticks_in(rerouted),
        "recent_ticks": run.ticks_in(recent),
        "vehicles": vehicles,
        "lenders": lenders,
        "statuses": tables["tasks"]["status"].dtype.categories,  # type: ignore[attr-defined]
        **{name: table.cast({_MEASURES: pl.Float32}) for name, table in tables.items()},
        "jobs": tables["jobs"].cast({"status": pl.String}).to_dicts(),
        "reroutes": tables["reroutes"].to_dicts(),
        "service": service_maps(run, first, end),
    }


def _jobs(run: Recording, first: int, end: int) -> pl.LazyFrame:
    """Those that wait for a lease, or hold one, at some time in [first, end)."""
    settings, jobs = run.settings, run.settings.jobs
    longest_s = jobs.patience_s + jobs.upload_timeout_s + jobs.max_gcycles / jobs.slice_ghz
    # A job is recorded at the next round.
    longest = settings.slots_in(longest_s) + 2 * settings.epoch_slots
    born = run.between("jobs", first - longest, end, late=longest)
    ticks = {f"{at}tick": run.tick_of(f"{at}slot") for at in ("", "matched_", "until_")}
    return born.filter(pl.col("until_slot") >= first).select(*_JOB, **ticks)
