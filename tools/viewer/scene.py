"""What never changes in a run: its names, its map, its RSUs and the streets that they cover."""

from typing import Any

import polars as pl
from msgspec.structs import asdict

from vectwin.tools.local_paths import short_name
from vectwin.tools.viewer.pieces import PIECE_TICKS
from vectwin.tools.viewer.recording import TICK_S, Recording
from vectwin.twin.monitoring.censoring import MAX_UNDECIDED


def scene(run: Recording) -> dict[str, Any]:
    settings, shapes = run.settings, run.file("map")
    streets = shapes.filter(pl.col("kind") != "building")
    return {
        "name": run.folder.resolve().name,
        "map": run.manifest.map_name,
        "map_digest": run.manifest.map_digest,
        "credit": run.manifest.map_attribution,
        "preset": settings.preset,
        "seed": settings.seed,
        "offload": short_name(settings.label_of("offload")),
        "dispatch": short_name(settings.label_of("dispatch")),
        "planned_ticks": run.ticks_in(settings.slots),
        "deadline_s": settings.longest_deadline_s,
        "max_undecided": MAX_UNDECIDED,
        "slot_ticks": run.ticks_in(1),
        "track_ticks": run.track_slots * (settings.slot_s / TICK_S),
        "piece_ticks": PIECE_TICKS,
        "outages": [asdict(outage) for outage in settings.events.outages],
        "surges": [asdict(surge) for surge in settings.events.surges],
        "closures": run.file("closures").to_dicts(),
        "sites": run.file("sites").to_dicts(),
        "streets": _lines(streets) | {"lanes": streets["lanes"], "edge": streets["edge"]},
        "buildings": _lines(shapes.filter(kind="building")),
        "coverage": run.file("coverage").drop("odds"),
    }


def _lines(shapes: pl.DataFrame) -> dict[str, pl.Series]:
    """Every line's corners in a row, and where in that row each line ends."""
    corners = shapes.select("x", "y").explode("x", "y", empty_as_null=False)
    return {"x": corners["x"], "y": corners["y"], "end": shapes["x"].list.len().cum_sum()}
