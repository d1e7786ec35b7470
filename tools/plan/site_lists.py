"""A plan as the files that `vectwin run` and a GIS read."""

import dataclasses
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import tomli_w

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.maps.geojson import DEGREE_DECIMALS, site_facts, sites_as_geojson
from vectwin.tools.plan.candidates import PLAN_COST, Candidates, Plan
from vectwin.tools.report.tables import write_csv
from vectwin.tools.runs.saved_settings import essential
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.settings.parsing import as_choices, nested

CONFIG, SITES, GEOJSON = "config.toml", "sites.csv", "sites.geojson"
_ALWAYS_WRITTEN = ("map", "duration", "offload", "dispatch")
_HEAD = "# Written by vectwin plan. Its figures hold for these settings, with any seed.\n"


def site_table(city: Map, sites: Rows) -> pl.DataFrame:
    """Positions and equipment, which read back to the millimetre."""
    points, axes = np.column_stack([sites["x"], sites["y"]]), ("x", "y")
    if city.info.projection:
        points, axes = city.to_lonlat(points).round(DEGREE_DECIMALS), ("lon", "lat")
    equipment = {"cpu_ghz": sites["cpu_hz"] / 1e9}
    equipment |= {field: sites[field].copy() for field in ("radius_m", "height_m")}
    return pl.DataFrame(dict(zip(axes, points.T.copy(), strict=True)) | equipment)


def write_plan(folder: Path, scenario: Scenario, candidates: Candidates, plan: Plan) -> None:
    """`scenario` has no RSUs of its own."""
    used, costs = candidates.equipped(plan)[0], candidates.costs_of(plan).tolist()
    sites, names = candidates.sites_of(plan), candidates.names_of(plan)
    columns = {heading: [texts[at] for at in used] for heading, texts in candidates.columns.items()}
    columns.pop(PLAN_COST, None)
    # A name cannot come first, where one such as "# 5" would make its row a comment.
    table = site_table(scenario.map, sites).insert_column(2, pl.Series("name", names, pl.String))
    listed = [pl.Series(heading, texts, pl.String) for heading, texts in columns.items()]
    write_csv(table.hstack([*listed, pl.Series(PLAN_COST, costs, pl.Float64)]), folder / SITES)
    chosen = dataclasses.replace(scenario, sites=sites, names=names, site_columns=columns)
    facts = (each | {PLAN_COST: cost} for each, cost in zip(site_facts(chosen), costs, strict=True))
    (folder / GEOJSON).write_bytes(sites_as_geojson(chosen, facts))

    settings = as_choices(scenario.settings)
    choices = {key: settings[key] for key in _ALWAYS_WRITTEN} | essential(settings)
    if len(sites):
        del choices["rsus"]
        choices["rsu.sites"] = SITES
    config = _HEAD + tomli_w.dumps(msgspec.to_builtins(nested(choices)))
    (folder / CONFIG).write_text(config, encoding="utf-8")
