"""The service maps of a stretch of a run, for the page's layer."""

from typing import Any

import polars as pl

from vectwin.tools.viewer.recording import Recording


def has_service(run: Recording) -> bool:
    """Runs without RSUs have no service map, nor have those of release 0.1."""
    return run.manifest.format >= 3 and run.settings.rsus > 0


def service_maps(run: Recording, first: int, end: int) -> list[dict[str, Any]]:
    """Those that hold at some time in the slots [first, end). Streets are in the map's order."""
    if not has_service(run):
        return []
    rows = run.between("service", first - run.settings.epoch_slots + 1, end)
    percent = (100 * pl.col("miss_rate")).round().cast(pl.Int32)
    maps = rows.select(tick=run.tick_of("slot"), percent=percent).collect().partition_by("tick")
    return [{"tick": streets["tick"][0], "percent": streets["percent"]} for streets in maps]
