"""`vectwin map show`: where a run's RSUs would stand, and what they would reach."""

import re
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vectwin.tools.cli import flags
from vectwin.twin.runtime.errors import InputError

if TYPE_CHECKING:
    from vectwin.sumo_scenarios.scenario import Scenario

FORMATS = (".png", ".pdf", ".svg")
LISTED_SITES = 40

MapName = Annotated[
    str | None,
    Argument(metavar="[MAP]", help="A bundled map (helsinki), a folder or a file to import."),
]
Config = Annotated[Path | None, Option(metavar="FILE", help="A run's settings. Flags win.")]
Picture = Annotated[
    Path | None, Option(metavar="FILE", help="A .png, .pdf or .svg file (a new MAP.png).")
]
GeoJson = Annotated[Path | None, Option(metavar="FILE", help="Export RSUs, roads and buildings.")]
Dpi = Annotated[int, Option(min=30, max=1200, metavar="N", help="Dots per inch of a PNG.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]


def show(
    map: MapName = None,
    config: Config = None,
    preset: flags.Preset = None,
    vehicles: flags.Vehicles = None,
    rsus: flags.Rsus = None,
    assignments: flags.Set = None,
    out: Picture = None,
    geojson: GeoJson = None,
    dpi: Dpi = 200,
    force: Force = False,
    as_json: flags.Json = False,
) -> None:
    """Draw a map with its RSUs and the SINR along its streets."""
    if map and map.lower().endswith(".toml") and not config:
        config, map = Path(map), None
    choices = flags.gather(
        config, assignments, map=map, preset=preset, vehicles=vehicles, rsus=rsus
    )
    if out and out.suffix.lower() not in FORMATS:
        raise InputError(f"--out must end in {', '.join(FORMATS)}; {out} does not")
    if out and geojson and out.resolve() == geojson.resolve():
        raise InputError("--out and --geojson name the same file")
    for path in filter(None, (out, geojson)):
        _check_free(path, force)
    from vectwin.sumo_scenarios.rsus.placement import covered_share
    from vectwin.sumo_scenarios.scenario import build_scenario
    from vectwin.tools import display
    from vectwin.tools.maps.geojson import to_geojson
    from vectwin.tools.maps.sinr_figure import save_figure
    from vectwin.twin.runtime.files import staged

    # Nothing runs, so a trace is no conflict.
    scenario = build_scenario(choices | {"dispatch": "none"})
    for warning in scenario.warnings:
        display.log.print(f"warning: {warning}")
    out = out or _new_name(scenario.map.info.name)
    with staged(out) as unfinished:
        save_figure(scenario, unfinished, dpi)
    if geojson:
        with staged(geojson) as unfinished:
            unfinished.write_bytes(to_geojson(scenario))

    sites = _site_rows(scenario)
    covered = covered_share(scenario.sites, scenario.map, scenario.settings, scenario.gain_map)
    if as_json:
        files = {"picture": str(out), "geojson": str(geojson) if geojson else None}
        display.print_json(
            {"map": scenario.map.info.name, "coverage": covered, "sites": sites}
            | files
            | {"warnings": scenario.warnings}
        )
        return
    if sites:
        axes = ("lon", "lat") if "lon" in sites[0] else ("x", "y")
        columns = ("name", *axes, "cpu_ghz", "radius_m", "height_m")
        rows = ([_cell(key, site[key]) for key in columns] for site in sites[:LISTED_SITES])
        display.print_table(columns, rows)
    if len(sites) > LISTED_SITES:
        display.out.print(f"and {len(sites) - LISTED_SITES} more, which --json lists")
    display.out.print(f"Expected coverage: {covered:.1%} of the time that vehicles spend here")
    display.out.print(f"Wrote {out}" + (f" and {geojson}" if geojson else ""))


def _check_free(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.exists() and not force:
        raise InputError(f"{path} already exists; choose another name, or add --force")


def _new_name(map_name: str) -> Path:
    stem = re.sub(r"\W+", "-", map_name).strip("-")[:50] or "map"
    paths = (Path(f"{stem}-{number}.png" if number > 1 else f"{stem}.png") for number in count(1))
    return next(path for path in paths if not path.exists())


def _site_rows(scenario: Scenario) -> list[dict[str, Any]]:
    import numpy as np

    from vectwin.tools.maps.geojson import site_facts

    points = np.column_stack([scenario.sites["x"], scenario.sites["y"]])
    if scenario.map.info.projection:
        points = np.hstack([points, scenario.map.to_lonlat(points)])
    return [
        {"name": facts["name"]} | dict(zip(("x", "y", "lon", "lat"), point, strict=False)) | facts
        for facts, point in zip(site_facts(scenario), points.tolist(), strict=True)
    ]


def _cell(column: str, value: Any) -> str:
    formats = {"name": "", "x": ".0f", "y": ".0f", "lon": ".5f", "lat": ".5f"}
    return format(value, formats.get(column, "g"))
