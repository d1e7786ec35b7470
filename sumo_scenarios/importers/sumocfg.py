"""A map from a SUMO configuration or network. The traffic stays exactly as its author made it."""

import math
import os
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from sumolib.miscutils import parseTime

from vectwin.sumo_scenarios.importers import network
from vectwin.sumo_scenarios.importers.network import NO_BUILDINGS, Report, road_km
from vectwin.sumo_scenarios.importers.sumocfg_files import Copier, named_file
from vectwin.sumo_scenarios.maps.buildings import ring_of, solid_polygons
from vectwin.sumo_scenarios.maps.map import (
    NET,
    SIGNALS,
    Projection,
    SumoConfig,
    Terrain,
    link_for_sumo,
)
from vectwin.sumo_scenarios.maps.roads import read_roads
from vectwin.sumo_scenarios.maps.sanitise import INPUT_OPTIONS, SIDE_SECTIONS, sumo_options
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.sumo_scenarios.xml_stream import children, root_of, write_elements
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError, RunError

MAX_CONFIG_BYTES = 1e6
WARN_CORE_SHARE = 0.5
OSM_EDGE = re.compile(r"-?\d{4,}#\d+")  # how netconvert names a piece of an OSM way


def import_scenario(
    source: Path,
    folder: Path,
    work: Path,
    *,
    name: str,
    attribution: str = "",
    terrain: Terrain | None = None,
) -> Report:
    """Fill `folder` from a configuration or a bare network, with `work` for scratch."""
    copier, scenario = Copier(), None
    warnings: list[str] = []
    if root_of(source).tag == "net":
        copier.copy_network(source, folder / NET)
    else:
        settings, warnings = _read_config(source)
        scenario = _copy_scenario(source, settings, folder, copier)
    _try_in_sumo(source, folder, work, scenario)

    roads = read_roads(folder / NET)
    projection = network.read_projection(folder / NET)
    buildings = _outlines(copier.buildings, projection)
    if not attribution and projection and any(map(OSM_EDGE.fullmatch, roads.ids)):
        attribution = network.OSM_AUTHORS  # under which licence depends on the data's age
    info = network.finish_map(
        folder, roads, buildings, name=name, attribution=attribution, terrain=terrain,
        scenario=scenario,
    ).info  # fmt: skip

    core_share = roads.length_m[roads.core].sum() / roads.length_m.sum()
    notes = [
        f"Kept {road_km(roads):.1f} km of road, {network.count_signals(folder / NET)} signals and "
        f"{len(buildings)} buildings. Traffic keeps {'left' if info.lefthand else 'right'}."
    ]
    if scenario and scenario.has_demand:
        notes.append(
            f"Kept its demand, from {scenario.begin_s:g} s in steps of {scenario.step_s:g} s."
        )
    elif core_share < WARN_CORE_SHARE:
        warnings.append(f"a held fleet can use only the {core_share:.0%} of the road that loops")
    if copier.outputs:
        notes.append(f"Cut {copier.outputs} outputs that its files asked for.")
    if not len(buildings):
        warnings.append(NO_BUILDINGS)
    return Report(notes, warnings, copier.sources)


def _read_config(path: Path) -> tuple[dict[str, str], list[str]]:
    """The settings worth keeping, by their main names, and a warning for each doubtful one."""
    settings, warnings = {}, []
    for element in (part for top in children(path, MAX_CONFIG_BYTES) for part in top.iter()):
        value = (element.get("value") or element.get("v") or element.text or "").strip()
        if not value:
            continue
        option = sumo_options().get(element.tag)
        if option is None:
            warnings.append(f"SUMO has no option '{element.tag}'; it is left out")
        elif option.shapes_traffic or option.name in {"net-file", *INPUT_OPTIONS}:
            settings[option.name] = value
        elif option.section not in SIDE_SECTIONS:
            warnings.append(f"the option '{option.name}' is left out")
    if "net-file" not in settings:
        raise InputError(f"{path} names no net-file; is it a configuration for sumo itself?")
    return settings, warnings


def _copy_scenario(
    config: Path, settings: dict[str, str], folder: Path, copier: Copier
) -> SumoConfig:
    def listed(option: str) -> list[Path]:
        names = (name.strip() for name in os.path.expandvars(settings[option]).split(","))
        return [named_file(config, unquote(name)) for name in names if name]

    nets = listed("net-file")
    if len(nets) != 1 or root_of(nets[0]).tag != "net":
        raise InputError(f"{config}: net-file must name one SUMO network")
    copier.copy_network(nets[0], folder / NET)
    files: dict[str, list[str]] = {}
    for option in sorted(settings.keys() & INPUT_OPTIONS):
        for number, source in enumerate(listed(option), start=1):
            copy = f"{option.removesuffix('-files')}-{number}.xml"
            copier.copy(source, folder / copy)
            files.setdefault(option, []).append(copy)
    write_elements(folder / SIGNALS, Element("additional"), copier.signals)

    def seconds(option: str, default: str) -> float:
        text = settings.get(option, default)
        try:
            time_s = float(parseTime(text))
        except TypeError, ValueError:
            time_s = math.nan
        if not math.isfinite(time_s):
            raise InputError(f"{config}: {option} is '{text}', which is not a time in seconds")
        return time_s

    end_s = seconds("end", "-1")
    return SumoConfig(
        begin_s=seconds("begin", "0"),
        end_s=end_s if end_s >= 0 else None,
        step_s=seconds("step-length", "1"),
        has_demand=copier.has_demand,
        options={k: v for k, v in sorted(settings.items()) if sumo_options()[k].shapes_traffic},
        files=files,
    )


def _try_in_sumo(source: Path, folder: Path, work: Path, scenario: SumoConfig | None) -> None:
    """Let SUMO load the copy and take one step, so that a faulty scenario fails now."""
    config = link_for_sumo(folder, scenario, work, demand=True, gui=False)
    end_s = scenario.begin_s + scenario.step_s if scenario else 1
    try:
        run_program("sumo", ["-c", config.name, "--end", str(end_s), "--no-warnings"], work)
    except RunError as error:
        if "system libraries" in str(error):
            raise
        raise InputError(f"{source} does not load: {error}") from error


def _outlines(polygons: list[Element], projection: Projection | None) -> Rows:
    outlines = []
    for polygon in polygons:
        ring = ring_of(polygon)
        if projection and polygon.get("geo", "").lower() in ("1", "true"):
            ring = projection.from_lonlat(ring)
        if len(ring) >= 3:
            outlines.append(shapely.Polygon(ring))
    return solid_polygons(np.array(outlines, dtype=object))
