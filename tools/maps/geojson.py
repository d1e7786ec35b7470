"""A map and its RSUs as GeoJSON, for GIS programs and for `rsu.sites`."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import shapely

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.runtime.arrays import Rows

DEGREE_DECIMALS = 9
"""They resolve a tenth of a millimetre."""


def site_facts(scenario: Scenario) -> list[dict[str, Any]]:
    """Each site's name, equipment and listed columns, under the headings of a site file."""
    return [
        {
            "name": name,
            "cpu_ghz": float(site["cpu_hz"] / 1e9),
            "radius_m": float(site["radius_m"]),
            "height_m": float(site["height_m"]),
        }
        | {heading: values[number] for heading, values in scenario.site_columns.items()}
        for number, (site, name) in enumerate(zip(scenario.sites, scenario.names, strict=True))
    ]


def to_geojson(scenario: Scenario) -> bytes:
    """In longitude and latitude, or in x and y for a map that has none. One feature to a line."""
    city, roads = scenario.map, scenario.map.roads
    road_facts = (
        {"edge": edge, "lanes": int(lanes), "limit_mps": float(limit_mps)}
        for edge, lanes, limit_mps in zip(roads.ids, roads.lanes, roads.limit_mps, strict=True)
    )
    outlines = shapely.orient_polygons(city.buildings)  # as RFC 7946 asks
    return _collection(
        city,
        *_site_features(scenario, site_facts(scenario)),
        *_features(city, "road", roads.lines, road_facts),
        *_features(city, "building", outlines, [{}] * len(outlines)),
    )


def sites_as_geojson(scenario: Scenario, facts: Iterable[dict[str, Any]]) -> bytes:
    return _collection(scenario.map, *_site_features(scenario, facts))


def _site_features(scenario: Scenario, facts: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    points = shapely.points(scenario.sites["x"], scenario.sites["y"])
    return _features(scenario.map, "rsu", points, facts)


def _collection(city: Map, *features: bytes) -> bytes:
    opening = b'{"type":"FeatureCollection","attribution":%b,"features":[\n'
    return opening % msgspec.json.encode(city.info.attribution) + b",\n".join(features) + b"\n]}\n"


def _features(
    city: Map, kind: str, shapes: Rows, facts: Iterable[dict[str, Any]]
) -> Iterator[bytes]:
    if city.info.projection:
        shapes = shapely.transform(shapes, lambda xy: city.to_lonlat(xy).round(DEGREE_DECIMALS))
    for geometry, fields in zip(shapely.to_geojson(shapes), facts, strict=True):
        properties = {"kind": kind, **fields}
        yield msgspec.json.encode(
            {"type": "Feature", "properties": properties, "geometry": msgspec.Raw(geometry)}
        )
