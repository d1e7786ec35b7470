"""Where a run's vehicles spend their time: from its trace, or from a run of SUMO by itself."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import batched
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from vectwin.sumo_scenarios.maps.map import Map, file_digest
from vectwin.sumo_scenarios.traffic.floating_cars import FloatingCars
from vectwin.sumo_scenarios.traffic.sampling import fleet_positions, scenario_positions
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import read_toml
from vectwin.twin.settings.schema import Settings, Traffic

CELL_M = 5.0
USUAL_SPAN_S, LONGEST_SPAN_S = 600.0, 86_400.0
DISTRICT_M, ELSEWHERE = 300.0, 0.25
"""Two samples of traffic differ if this share of it is in other squares of this side."""


def traffic_points(city: Map, settings: Settings) -> tuple[Floats, Floats]:
    """Points [P, 2] and their shares [P] of the time of the vehicles that the run counts."""
    traffic = _as_recorded(settings.traffic)
    if not settings.rsu.replan:  # all kinds drive the same tours, so the mix would only add noise
        traffic = replace(traffic, trucks=0.0, buses=0.0)
    if traffic.trace:
        path = Path(traffic.trace)
        if not path.is_file():
            raise InputError(
                f"traffic.trace: {path} does not exist, and the RSUs are planned for its traffic"
            )
        source = partial(_trace_positions, path, city, traffic.warm_up_s)
        inputs: tuple[object, ...] = (city.digest, file_digest(path), traffic.warm_up_s)
        visits = _counted(source, inputs, settings.duration)
    elif traffic.demand == "scenario" and city.info.scenario:
        source = partial(scenario_positions, city, traffic.warm_up_s)
        visits = _counted(source, (city.digest, traffic.warm_up_s), settings.duration)
    else:
        inputs = (city.digest, city.info.vehicles, traffic.hot_spots, traffic.trucks, traffic.buses)
        visits = cached_array("traffic", inputs, lambda: _visits(fleet_positions(city, traffic)))
    if not len(visits):
        visits = _visits([city.roads.sample(CELL_M)[0]])
    return visits[:, :2].copy(), visits[:, 2] / visits[:, 2].sum()


def _as_recorded(traffic: Traffic) -> Traffic:
    """The replay of a run plans for the traffic that the run planned for, and so keeps its RSUs."""
    seen = set()
    while traffic.trace and (config := Path(traffic.trace, "config.toml")).is_file():
        if config in seen:
            raise InputError(f"{config} is damaged: the run is a replay of itself")
        seen.add(config)
        try:
            traffic = msgspec.convert(read_toml(config).get("traffic", {}), Traffic)
        except msgspec.ValidationError as error:
            raise InputError(f"{config} is damaged: {error}") from None
    if traffic.trace and Path(traffic.trace).is_dir():
        raise InputError(f"traffic.trace: {traffic.trace} is not a run: it has no config.toml")
    return traffic


def _counted(
    positions: Callable[[float], Iterable[Floats]], inputs: object, duration_s: float
) -> Floats:
    """The visits in the usual span, so that runs of any length share their RSUs.

    Only if the traffic of the counted time is elsewhere, those in the counted time.
    """
    usual, counted = (
        cached_array("traffic", (inputs, span_s), partial(lambda s: _visits(positions(s)), span_s))
        for span_s in (USUAL_SPAN_S, min(duration_s, LONGEST_SPAN_S))
    )
    if not (len(usual) and len(counted)):
        return counted if len(counted) else usual
    signed = [usual / (1, 1, usual[:, 2].sum()), counted / (1, 1, -counted[:, 2].sum())]
    moved = np.abs(_merged(np.concatenate(signed), DISTRICT_M)[:, 2]).sum() / 2
    return counted if moved > ELSEWHERE else usual


def _trace_positions(path: Path, city: Map, warm_up_s: float, span_s: float) -> Iterator[Floats]:
    start_ms = None
    for time_ms, _, rows in FloatingCars(path, city).snapshots():
        if start_ms is None:
            start_ms = time_ms + round(1000 * warm_up_s)
        if time_ms > start_ms + 1000 * span_s:
            return
        if time_ms >= start_ms:
            yield rows[:, :2]


def _visits(positions: Iterable[Floats]) -> Floats:
    """[P, 3] the first point in each square of CELL_M that had a vehicle, and how many it had."""
    visits: Floats = np.empty((0, 3))
    for batch in batched(positions, 500, strict=False):
        points = np.concatenate(batch)
        visits = _merged(
            np.vstack([visits, np.column_stack([points, np.ones(len(points))])]), CELL_M
        )
    return visits


def _merged(visits: Floats, side_m: float) -> Floats:
    squares = visits[:, :2] // side_m
    _, first, square = np.unique(squares, axis=0, return_index=True, return_inverse=True)
    return np.column_stack([visits[first, :2], np.bincount(square, visits[:, 2])])
