"""A stretch of a run, with all that the page needs to draw any moment in it."""

from typing import Any

import polars as pl

from vectwin.tools.viewer.recording import Recording
from vectwin.twin.settings.schema import EPOCH_SLOTS, slots_in

PIECE_SLOTS = 200
SECOND_SLOTS = slots_in(1)
RECENT_SLOTS = 5 * SECOND_SLOTS
"""How long a task is still listed after its deadline."""
REROUTE_SLOTS = 30 * SECOND_SLOTS
"""How long a reroute stays on the map."""

_TASK = ("task", "slot", "vehicle", "rsu", "status", "size_bits", "uplink_s", "delay_s", "energy_j")
_MEASURES = pl.selectors.float() - pl.selectors.by_name("slot", require_all=False)
_JOB = ("slot", "matched_slot", "until_slot", "vehicle", "rsu", "status", "cycles")


def piece(run: Recording, number: int) -> dict[str, Any]:
    first, end, every = number * PIECE_SLOTS, (number + 1) * PIECE_SLOTS, run.track_slots
    since = first - RECENT_SLOTS - run.deadline_slots
    first_sample, last_sample = max(since, 0) // every, -(-end // every)
    seconds = (
        run.between("rsus", first, end)
        .group_by((pl.col("slot") // SECOND_SLOTS).alias("second"), "rsu")
        .agg(pl.exclude("slot").cast(pl.Float64).mean())
        .sort("second", "rsu")
    )
    queries = {
        "tracks": run.between("tracks", first_sample * every, last_sample * every + 1)
        .drop("seat", "height_m")
        .sort("slot"),
        "tasks": run.between("tasks", since, end, late=run.deadline_slots)
        .with_columns(slot=run.arrival_slot)
        .select(_TASK)
        .sort("slot", "task"),
        "reroutes": run.between("reroutes", first - REROUTE_SLOTS, end, late=1).filter("accepted"),
        "jobs": _jobs(run, first, end),
        "rsus": seconds,
    }
    tables = dict(zip(queries, pl.collect_all(queries.values()), strict=True))
    named = [name for name, table in tables.items() if "vehicle" in table.columns]
    vehicles = pl.concat(tables[name]["vehicle"] for name in named).unique().sort()
    for name in named:
        tables[name] = tables[name].with_columns(pl.col("vehicle").cast(pl.Enum(vehicles)))
    return {
        "first": first,
        "first_sample": first_sample,
        "samples": last_sample - first_sample + 1,
        "reroute_slots": REROUTE_SLOTS,
        "recent_slots": RECENT_SLOTS + run.deadline_slots,
        "vehicles": vehicles,
        "statuses": tables["tasks"]["status"].dtype.categories,  # type: ignore[attr-defined]
        **{name: table.cast({_MEASURES: pl.Float32}) for name, table in tables.items()},
        "jobs": tables["jobs"].cast({"status": pl.String}).to_dicts(),
        "reroutes": tables["reroutes"].to_dicts(),
    }


def _jobs(run: Recording, first: int, end: int) -> pl.LazyFrame:
    """Those that wait for a lease, or hold one, at some time in [first, end)."""
    jobs = run.settings.jobs
    longest_s = jobs.patience_s + jobs.upload_timeout_s + jobs.max_gcycles / jobs.slice_ghz
    longest = slots_in(longest_s) + 2 * EPOCH_SLOTS  # a job is recorded at the next round
    born = run.between("jobs", first - longest, end, late=longest)
    return born.filter(pl.col("until_slot") >= first).select(_JOB)
