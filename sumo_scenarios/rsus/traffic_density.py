"""Where a map's vehicles spend their time, from a short run of SUMO by itself."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring

import numpy as np

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.sumo_binaries import run_program
from vectwin.sumo_scenarios.traffic.demand import DEPARTURE, VEHICLE_TYPES, Fleet
from vectwin.sumo_scenarios.traffic.vehicle_kinds import is_motor_vehicle
from vectwin.sumo_scenarios.xml_stream import children, write_elements
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.files import scratch
from vectwin.twin.settings.schema import Traffic

SEED = 0
"""Not the run's, so that every seed meets the same RSUs."""
TOURS = 400
SPAN_S = 720.0
CELL_M = 5.0


def traffic_points(city: Map, traffic: Traffic) -> tuple[Floats, Floats]:
    """Points [P, 2] and their shares [P] of all vehicle time.

    A fleet has the map's default size, so that the RSUs stay put when `vehicles` changes.
    """
    table = cached_array("traffic", deciding(city, traffic), lambda: _count_visits(city, traffic))
    return table[:, :2].copy(), table[:, 2].copy()


def deciding(city: Map, traffic: Traffic) -> tuple[object, ...]:
    """All that `traffic_points` depends on."""
    fleet = (city.info.vehicles, traffic.hot_spots, traffic.trucks, traffic.buses)
    return city.digest, None if traffic.demand == "scenario" else fleet


def _count_visits(city: Map, traffic: Traffic) -> Floats:
    """[P, 3] x, y and share of one point in each square of CELL_M that had a vehicle."""
    with scratch() as folder:
        run_program("sumo", _prepare(folder, city, traffic), folder)
        seen = [
            (float(vehicle.attrib["x"]), float(vehicle.attrib["y"]))
            for step in children(folder / "fcd.xml")
            for vehicle in step.iter("vehicle")
            if is_motor_vehicle(vehicle.attrib["type"])
        ]
    points = np.array(seen) if seen else city.roads.sample(CELL_M)[0]
    _, first, visits = np.unique(points // CELL_M, axis=0, return_index=True, return_counts=True)
    return np.column_stack([points[first], visits / visits.sum()])


def _prepare(folder: Path, city: Map, traffic: Traffic) -> list[str]:
    """Write what SUMO needs into `folder`, and return its options."""
    scenario = city.info.scenario if traffic.demand == "scenario" else None
    options = city.sumo_arguments(folder, demand=bool(scenario), gui=False)
    options += ["--seed", str(SEED), "--no-step-log", "--no-warnings", "--fcd-output", "fcd.xml"]
    options += ["--fcd-output.attributes", "x,y,type", "--device.fcd.period", "6"]
    if scenario:
        return [*options, "--end", str(min(scenario.begin_s + SPAN_S, scenario.end_s or np.inf))]
    # A small fleet drives several tours in turn, or its few routes would decide the sites.
    size = city.info.vehicles
    turns = min(max(TOURS // size, 1), 8)
    _write_tours(folder / "tours.xml", Fleet(city.roads, traffic, size, SEED), size * turns)
    options += ["--route-files", "tours.xml", "--max-num-vehicles", str(size)]
    return [*options, "--end", str(SPAN_S * turns)]


def _write_tours(path: Path, fleet: Fleet, count: int) -> None:
    elements = list(fromstring(f"<routes>{VEHICLE_TYPES}</routes>"))
    for tour in map(fleet.tour, map(str, range(count))):
        elements.append(Element("vehicle", DEPARTURE, id=tour.name, type=tour.kind, depart="0"))
        SubElement(elements[-1], "route", edges=" ".join(fleet.roads.ids[e] for e in tour.edges))
    write_elements(path, Element("routes"), elements)
