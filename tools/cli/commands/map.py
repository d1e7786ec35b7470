"""`vectwin map ...`. Each command loads what it needs when it runs, so that --help is instant."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vectwin.tools.cli.flags import Json
from vectwin.twin.runtime.errors import InputError

if TYPE_CHECKING:
    from vectwin.sumo_scenarios.importers.network import Report

app = typer.Typer(help="List, import and fetch maps.", no_args_is_help=True)

PREVIEW = "preview.png"
NOMINATIM_URL = "https://nominatim.openstreetmap.org/search"
OVERPASS_URL = "https://overpass-api.de/api/interpreter"
MIN_SIDE_M = 200


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


Out = Annotated[Path, typer.Option(help="A new or empty folder for the map.", metavar="DIR")]
Bbox = Annotated[str | None, typer.Option(help="The area, in degrees.", metavar="W,S,E,N")]
DriveOn = Annotated[Side | None, typer.Option(help="Override the side that the location implies.")]
Name = Annotated[str | None, typer.Option(help="What to call the map.")]


@app.command("list")
def list_maps(as_json: Json = False) -> None:
    """List the bundled maps, building any that are not yet cached."""
    from vectwin.sumo_scenarios.maps.catalog import BUNDLED, open_map

    maps = {name: open_map(name) for name in BUNDLED}
    if as_json:
        rows = [
            {"name": name, "net": str(m.net), "size_m": m.info.size_m, "vehicles": m.info.vehicles}
            for name, m in maps.items()
        ]
        typer.echo(json.dumps(rows))
        return
    for name, found in maps.items():
        width_km, height_km = (side / 1000 for side in found.info.size_m)
        size = f"{width_km:.1f} x {height_km:.1f} km"
        typer.echo(f"{name:<9} {size}  {found.info.vehicles:>3} vehicles  {BUNDLED[name]}")


@app.command("import")
def import_map(
    file: Annotated[Path, typer.Argument(help="OSM data, a .sumocfg or a .net.xml.")],
    out: Out,
    bbox: Bbox = None,
    drive_on: DriveOn = None,
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Make a map from an OpenStreetMap export or a SUMO scenario."""
    from vectwin.sumo_scenarios.importers.box import parse_box
    from vectwin.sumo_scenarios.importers.files import import_file, new_map

    box = None if bbox is None else parse_box(bbox)
    with new_map(out) as (folder, work):
        report = import_file(file, folder, work, name=name, box=box, lefthand=_lefthand(drive_on))
        facts = _preview(folder)
    _announce(out, facts, report, as_json)


@app.command()
def fetch(
    out: Out,
    place: Annotated[str | None, typer.Argument(help='Such as "Kallio, Helsinki".')] = None,
    bbox: Bbox = None,
    size: Annotated[float, typer.Option(help="Side of the square around PLACE, in metres.")] = 1500,
    drive_on: DriveOn = None,
    name: Name = None,
    nominatim_url: Annotated[str, typer.Option(envvar="VECTWIN_NOMINATIM_URL")] = NOMINATIM_URL,
    overpass_url: Annotated[str, typer.Option(envvar="VECTWIN_OVERPASS_URL")] = OVERPASS_URL,
    as_json: Json = False,
) -> None:
    """Download a place or a box from OpenStreetMap and make a map of it."""
    from vectwin.sumo_scenarios.importers.box import parse_box
    from vectwin.sumo_scenarios.importers.files import import_file, new_map
    from vectwin.sumo_scenarios.importers.osm.fetch import MAX_FETCH_SIDE_M, Client

    if bool(place) == bool(bbox):
        raise InputError("give either a place or --bbox")
    if not MIN_SIDE_M <= size <= MAX_FETCH_SIDE_M:
        raise InputError(f"--size is {size:g}; it must be {MIN_SIDE_M} to {MAX_FETCH_SIDE_M:g} m")
    client = Client(nominatim_url, overpass_url, tell=lambda news: typer.echo(news, err=True))
    with new_map(out) as (folder, work):
        box = client.locate(place, size, work) if place else parse_box(bbox or "")
        download = work / "download.osm"
        client.download(box, download)
        name = name or place or out.resolve().name
        report = import_file(
            download, folder, work, name=name, box=box, lefthand=_lefthand(drive_on)
        )
        facts = _preview(folder)
    _announce(out, facts, report, as_json)


def _lefthand(side: Side | None) -> bool | None:
    return None if side is None else side is Side.LEFT


def _preview(folder: Path) -> dict[str, object]:
    """Draw the map in `folder`, and return what --json says about it."""
    from vectwin.sumo_scenarios.maps.map import read_map
    from vectwin.tools.maps.figure import save_preview

    made = read_map(folder)
    save_preview(made, folder / PREVIEW)
    return {
        "name": made.info.name,
        "edges": len(made.roads.ids),
        "buildings": len(made.buildings),
        "lefthand": made.info.lefthand,
        "size_m": made.info.size_m,
        "vehicles": made.info.vehicles,
    }


def _announce(out: Path, facts: dict[str, object], report: Report, as_json: bool) -> None:
    from vectwin.sumo_scenarios.maps.map import NET

    for line in [*report.notes, f"See {out / PREVIEW}"]:
        typer.echo(line, err=as_json)
    for warning in report.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    if as_json:
        paths = {"net": str(out.resolve() / NET), "preview": str(out.resolve() / PREVIEW)}
        typer.echo(json.dumps({**paths, **facts, "warnings": report.warnings}))
