"""What never changes in a run: its names, its map, its RSUs and the streets that they cover."""

from typing import Any

import polars as pl
from msgspec.structs import asdict

from vectwin.tools.local_paths import short_name
from vectwin.tools.stages import STAGES
from vectwin.tools.viewer.pieces import PIECE_TICKS
from vectwin.tools.viewer.recording import TICK_S, Recording
from vectwin.tools.viewer.service import has_service
from vectwin.twin.formats import Place
from vectwin.twin.monitoring.censoring import MAX_UNDECIDED
from vectwin.twin.settings.schema import Settings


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
        "classes": [
            {
                "name": kind.name,
                "subtasks": [s.name for s in kind.graph.subtasks] if kind.graph else [],
            }
            for kind in settings.task_classes
        ],
        "places": [place.name.lower() for place in Place],
        "stages": STAGES,
        "possible_stages": _possible_stages(settings),
        "parked": run.file("parked").to_dicts() if _has_parked(settings) else [],
        "has_service": has_service(run),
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


def _has_parked(settings: Settings) -> bool:
    return settings.v2v.enabled and settings.v2v.parked > 0


def _possible_stages(settings: Settings) -> list[str]:
    cloud, v2v = settings.cloud, settings.v2v
    switches = {
        "backhaul": settings.backhaul.enabled,
        "downlink": settings.returns_results,
        "macro": cloud.enabled and cloud.macro,
        "cloud": cloud.enabled,
        "sidelink": v2v.enabled,
        "vehicle": v2v.enabled,
    }
    return [stage for stage in STAGES if switches.get(stage, True)]


def _lines(shapes: pl.DataFrame) -> dict[str, pl.Series]:
    """Every line's corners in a row, and where in that row each line ends."""
    corners = shapes.select("x", "y").explode("x", "y", empty_as_null=False)
    return {"x": corners["x"], "y": corners["y"], "end": shapes["x"].list.len().cum_sum()}
