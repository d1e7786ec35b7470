"""When a scenario's own vehicles set off."""

import math
from contextlib import suppress
from xml.etree.ElementTree import Element

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.xml_stream import children, root_of

FLOW_S = 86_400.0
"""How long SUMO runs a flow that has no end."""


def seconds(time: str) -> float:
    """From seconds, or from SUMO's [days:]hours:minutes:seconds."""
    parts = reversed(time.split(":"))
    return sum(
        unit_s * float(part) for unit_s, part in zip((1, 60, 3600, 86400), parts, strict=False)
    )


def clock_start_s(city: Map) -> float:
    """SUMO's clock starts at the scenario's begin, or else at the time of its saved state."""
    scenario = city.info.scenario
    if scenario and "begin" not in scenario.options:
        for name in scenario.files.get("load-state", ()):
            return seconds(root_of(city.folder / name).get("time", "0"))
    return scenario.begin_s if scenario else 0.0


def departure_span_s(city: Map) -> tuple[float, float] | None:
    """The first and the last departure that its files name, on SUMO's clock."""
    scenario, first_s, last_s = city.info.scenario, math.inf, -math.inf
    if not scenario:
        return None
    for option in ("route-files", "additional-files"):
        for name in scenario.files.get(option, ()):
            for element in children(city.folder / name):
                for part in element.iter():
                    with suppress(ValueError):  # a word, such as "triggered"
                        for time_s in _departures_s(part, element, scenario.begin_s):
                            first_s, last_s = min(first_s, time_s), max(last_s, time_s)
    return (first_s, last_s) if first_s <= last_s else None


def _departures_s(element: Element, parent: Element, begin_s: float) -> tuple[float, ...]:
    if element.tag in ("vehicle", "trip"):
        return (seconds(element.get("depart", "")),)
    if element.tag != "flow":
        return ()
    times = parent.attrib | element.attrib  # an <interval> gives its flows their times
    first_s = seconds(times.get("begin", str(begin_s)))
    if "end" in times:
        return first_s, seconds(times["end"])
    if "number" in times and "period" in times and not times["period"].startswith("exp"):
        return first_s, first_s + (int(times["number"]) - 1) * seconds(times["period"])
    return first_s, first_s + FLOW_S
