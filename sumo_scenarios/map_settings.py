"""The settings that only the map can judge. Each acts, or is refused with the reason."""

from difflib import get_close_matches

import numpy as np
import shapely
from msgspec.structs import replace

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.roads import Roads
from vectwin.sumo_scenarios.traffic.departures import clock_start_s
from vectwin.twin.runtime.arrays import Bools
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.parsing import Choices
from vectwin.twin.settings.schema import Closure, LocalEvent, Settings

PLACE_KEYS = frozenset({"events.closures", "events.surges", "traffic.hot_spots"})
NEARBY_DEGREES = 1.0


def map_defaults(city: Map, choices: Choices) -> Choices:
    defaults: Choices = {"vehicles": city.info.vehicles}
    if city.info.scenario and city.info.scenario.has_demand and "vehicles" not in choices:
        defaults["traffic.demand"] = "scenario"
    if city.info.terrain == "highway":
        defaults["radio.pathloss"] = "tr37885-highway"
    return defaults


def check_demand(city: Map, settings: Settings) -> None:
    """A map's own vehicles must exist, and still drive when each event starts."""
    traffic, scenario, name = settings.traffic, city.info.scenario, city.info.name
    if traffic.demand != "scenario":
        return
    if not (scenario and scenario.has_demand):
        raise InputError(
            f"traffic.demand is 'scenario', but map '{name}' has no vehicles of its own"
        )
    if traffic.trace or not scenario.end_s:
        return
    counted_s = scenario.end_s - clock_start_s(city) - traffic.warm_up_s
    for schedule in settings.events.__struct_fields__:
        for number, event in enumerate(getattr(settings.events, schedule)):
            if event.start_s >= counted_s > 0:
                raise InputError(
                    f"events.{schedule}[{number}] starts at {event.start_s:g} s, but the scenario "
                    f"of map '{name}' ends {counted_s:g} s after the warm-up"
                )


def placed(city: Map, settings: Settings) -> Settings:
    """With each closure, surge and hot spot in the map's metres, and known to touch a road."""

    def circles[E: LocalEvent](key: str, events: tuple[E, ...]) -> tuple[E, ...]:
        centres = (_centre(city, f"{key}[{i}]", e.x, e.y, e.radius_m) for i, e in enumerate(events))
        return tuple(replace(e, x=x, y=y) for e, (x, y) in zip(events, centres, strict=True))

    closures = circles("events.closures", settings.events.closures)
    for closure in closures:
        closed_edges(closure, city.roads)
    surges = circles("events.surges", settings.events.surges)
    hot_spots = tuple(
        (*_centre(city, f"traffic.hot_spots[{number}]", x, y, radius_m), radius_m, share)
        for number, (x, y, radius_m, share) in enumerate(settings.traffic.hot_spots)
    )
    return replace(
        settings,
        events=replace(settings.events, closures=closures, surges=surges),
        traffic=replace(settings.traffic, hot_spots=hot_spots),
    )


def closed_edges(closure: Closure, roads: Roads) -> Bools:
    """[E] the edges that it names, and those that reach into its circle."""
    closed = np.zeros(len(roads.ids), bool)
    if closure.radius_m:
        closed = shapely.dwithin(roads.lines, shapely.Point(closure.x, closure.y), closure.radius_m)
        if not closed.any():
            raise InputError(
                f"events.closures: no road within {closure.radius_m:g} m "
                f"of {closure.x:g}, {closure.y:g}"
            )
    for edge in closure.edges:
        if edge not in roads.index:
            some = get_close_matches(edge, roads.ids, n=1) or [*roads.ids[:3], "..."]
            raise InputError(f"events.closures: {unknown('edge', edge, some)}")
        closed[roads.index[edge]] = True
    return closed


def _centre(city: Map, where: str, x: float, y: float, radius_m: float) -> tuple[float, float]:
    """Of a circle, in metres. Fractions within a degree of the map are longitude and latitude."""
    if not radius_m:
        return x, y
    given, in_degrees = np.array([x, y]), False
    if city.info.projection and np.abs(given).max() <= 180 and (given % 1).any():
        middle = city.corners(in_degrees=True).mean(axis=0)
        in_degrees = bool(np.abs(given - middle).max() < NEARBY_DEGREES)
        if not in_degrees and np.abs(given[::-1] - middle).max() < NEARBY_DEGREES:
            raise InputError(f"{where} has longitude and latitude swapped; write {y}, {x}")
    centre = city.from_lonlat(given[None])[0].round(3) if in_degrees else given
    streets = np.concatenate([city.roads.lines, city.roads.turn_lines])
    if not shapely.dwithin(streets, shapely.Point(centre), radius_m).any():
        raise InputError(
            f"{where}: no road within {radius_m:g} m of {x:.10g}, {y:.10g}; "
            f"map '{city.info.name}' spans {city.extent(in_degrees=in_degrees)}"
        )
    return float(centre[0]), float(centre[1])
