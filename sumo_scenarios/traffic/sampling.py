"""Snapshots of where a map's motor vehicles are, from a run of SUMO by itself."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring

import numpy as np
from msgspec.structs import replace

from vectwin.sumo_scenarios.maps.map import Map, link_for_sumo
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.sumo_scenarios.traffic.demand import DEPARTURE, VEHICLE_TYPES, Fleet
from vectwin.sumo_scenarios.traffic.departures import clock_start_s, seconds
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle
from vectwin.sumo_scenarios.xml_stream import children, write_elements
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.files import scratch
from vectwin.twin.settings.schema import Traffic

SEED = 0
"""Not the run's, so that every seed meets the same RSUs."""
TOURS, TURN_S, FLEET_PERIOD_S = 400, 720.0, 6.0
SNAPSHOTS = 100
"""Of a scenario."""


def fleet_positions(city: Map, traffic: Traffic) -> Iterator[Floats]:
    """Of a fleet of the map's default size, so that the RSUs stay put when `vehicles` changes."""
    # A small fleet drives several tours in turn, or its few routes would decide the sites.
    size = city.info.vehicles
    turns = min(max(TOURS // size, 1), 8)
    with scratch() as folder:
        _write_tours(folder / "tours.xml", Fleet(city.roads, traffic, size, SEED), size * turns)
        options = city.sumo_arguments(folder, demand=False, gui=False)
        options += ["--route-files", "tours.xml", "--max-num-vehicles", str(size)]
        yield from _snapshots(folder, options, 0, TURN_S * turns, FLEET_PERIOD_S, {})


def scenario_positions(city: Map, warm_up_s: float, span_s: float) -> Iterator[Floats]:
    """Of the map's own vehicles, in the `span_s` after the warm-up."""
    scenario = city.info.scenario
    assert scenario
    step_s = scenario.step_s
    first_s = clock_start_s(city) + step_s * round(warm_up_s / step_s)
    end_s = min(first_s + max(span_s, step_s), scenario.end_s or math.inf)
    if end_s <= first_s:
        return
    period_s = step_s * math.ceil((end_s - first_s) / SNAPSHOTS / step_s)
    # The author may record only some vehicles, or only for a while.
    kept = {name: value for name, value in scenario.options.items() if "device.fcd." not in name}
    with scratch() as folder:
        everyone = replace(scenario, options=kept)
        options = ["-c", link_for_sumo(city.folder, everyone, folder, demand=True, gui=False).name]
        yield from _snapshots(folder, options, first_s, end_s, period_s, _vehicle_classes(city))


def _snapshots(
    folder: Path,
    options: list[str],
    first_s: float,
    end_s: float,
    period_s: float,
    classes: dict[str, str],
) -> Iterator[Floats]:
    """[N, 2] for each, without the parked. A type that `classes` lacks is known by its name."""
    options = [
        *options,
        "--seed",
        str(SEED),
        "--no-step-log",
        "--no-warnings",
        "--end",
        f"{end_s:.3f}",
    ]
    options += ["--fcd-output", "fcd.xml", "--fcd-output.attributes", "x,y,type"]
    options += ["--device.fcd.begin", f"{first_s:.3f}", "--device.fcd.period", f"{period_s:.3f}"]
    options += ["--stop-output", "stops.xml", "--stop-output.write-unfinished"]
    run_program("sumo", options, folder)
    parked = _parked_spans_s(folder / "stops.xml")
    for step in children(folder / "fcd.xml"):
        time_s, points = seconds(step.attrib["time"]), []
        for vehicle in (element.attrib for element in step.iter("vehicle")):
            kind = vehicle["type"].partition("@")[0]  # a vehicle's private copy is type@vehicle
            is_parked = any(a <= time_s < b for a, b in parked.get(vehicle["id"], ()))
            if is_motor_vehicle(classes.get(kind, kind)) and not is_parked:
                points.append((float(vehicle["x"]), float(vehicle["y"])))
        yield np.reshape(points, (-1, 2))


def _parked_spans_s(stops: Path) -> dict[str, list[tuple[float, float]]]:
    """By vehicle. Floating-car data shows a parked one like any other."""
    spans = defaultdict(list)
    for stop in (element.attrib for element in children(stops)):
        if stop.get("parking") in ("1", "true"):
            started_s, ended_s = seconds(stop["started"]), seconds(stop["ended"])
            spans[stop["id"]].append((started_s, ended_s if ended_s >= 0 else math.inf))
    return spans


def _vehicle_classes(city: Map) -> dict[str, str]:
    """By type. A run connects a vehicle by its class, whatever its type is called."""
    listed = city.info.scenario.files.values() if city.info.scenario else ()
    return {
        kind.get("id", ""): kind.get("vClass", "passenger")
        for names in listed
        for name in names
        for element in children(city.folder / name)
        for kind in element.iter("vType")
        if "vClass" in kind.attrib or not kind.get("id", "").startswith("DEFAULT_")
    }


def _write_tours(path: Path, fleet: Fleet, count: int) -> None:
    elements = list(fromstring(f"<routes>{VEHICLE_TYPES}</routes>"))
    for tour in map(fleet.tour, map(str, range(count))):
        elements.append(Element("vehicle", DEPARTURE, id=tour.name, type=tour.kind, depart="0"))
        SubElement(elements[-1], "route", edges=" ".join(fleet.roads.ids[e] for e in tour.edges))
    write_elements(path, Element("routes"), elements)
