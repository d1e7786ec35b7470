"""A user's own RSU sites, put on a map."""

from pathlib import Path
from unicodedata import category

import numpy as np
from msgspec.structs import replace

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.rsus.placement import sites_at
from vectwin.sumo_scenarios.rsus.site_files import Listing, SiteEntry, read_listing
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked
from vectwin.twin.settings.schema import Rsu

MAX_NAME = 80


def read_sites(path: Path, city: Map, rsu: Rsu) -> tuple[Rows, list[str]]:
    """SITE rows and their names, which may be empty. `rsu` fills in what a site leaves out."""
    listing = read_listing(path)
    entries = listing.entries
    if not entries:
        raise InputError(f"{path} lists no sites: it needs a row or a Point feature for each")
    points = np.array([entry.point for entry in entries])
    in_degrees = bool(listing.crs) or _in_degrees(listing, points, city)
    if in_degrees and not city.info.projection:
        raise InputError(
            f"{path} gives longitudes and latitudes, but map '{city.info.name}' has none; "
            "give x and y in metres"
        )
    if listing.crs:
        points = _to_lonlat(path, listing.crs, points)
    # To the millimetre, so that the projection's last digits cannot change a result.
    places = np.round(city.from_lonlat(points), 3) if in_degrees else points
    equipment = [_equipped(entry, rsu) for entry in entries]
    for entry, point, place, own in zip(entries, points, places, equipment, strict=True):
        if not _reaches(city, place, own.radius_m):
            raise InputError(_why_outside(entry, point, in_degrees, city, own.radius_m))
    sites = [sites_at(place[None], own) for place, own in zip(places, equipment, strict=True)]
    return np.concatenate(sites), [entry.name for entry in entries]


def _in_degrees(listing: Listing, points: Floats, city: Map) -> bool:
    """GIS programs also call degrees X and Y, and GeoJSON may hold the map's own metres."""
    if listing.axes == "lon/lat":
        return True
    if np.abs(points).max() > 180:
        return False
    if 0 < np.ptp(points, axis=0).max() < 1:  # nobody puts all their RSUs within a metre
        return True
    if not city.info.projection:
        return False
    corner = _corners(city, in_degrees=True)[0]
    near = [np.abs(points - either).max(axis=1) < 1 for either in (corner, corner[::-1])]
    return listing.axes == "geojson" or bool(np.any(near))


def _to_lonlat(path: Path, crs: str, points: Floats) -> Floats:
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(f"{path} names the unknown coordinate system {crs[:60]!r}") from None
    return np.column_stack(transformer.transform(*points.T.tolist()))


def _equipped(entry: SiteEntry, rsu: Rsu) -> Rsu:
    if len(entry.name) > MAX_NAME or any(category(c) in ("Cc", "Cs") for c in entry.name):
        raise InputError(f"{entry.where}: a name is up to {MAX_NAME} characters, no control codes")
    try:
        checked({"rsu": entry.equipment})
    except InputError as error:
        raise InputError(f"{entry.where}: {str(error).removeprefix('rsu.')}") from None
    return replace(rsu, **entry.equipment)


def _corners(city: Map, *, in_degrees: bool) -> Floats:
    """[2, 2] the south-west and north-east corners of the roads."""
    corners = np.reshape(city.info.bounds_m, (2, 2))
    return city.to_lonlat(corners) if in_degrees else corners


def _reaches(city: Map, place: Floats, radius_m: float) -> bool:
    low, high = _corners(city, in_degrees=False)
    return bool(np.hypot(*(place - place.clip(low, high))) <= radius_m)


def _why_outside(
    entry: SiteEntry, point: Floats, in_degrees: bool, city: Map, radius_m: float
) -> str:
    site = f"{entry.where}: " + (f"site {entry.name!r}" if entry.name else "the site")
    across, up, digits = ("longitude", "latitude", 5) if in_degrees else ("x", "y", 0)
    at = f"{across} {point[0]:.10g}, {up} {point[1]:.10g}"
    if in_degrees and _reaches(city, city.from_lonlat(point[None, ::-1])[0], radius_m):
        return f"{site} has longitude and latitude swapped: it says {at}"
    (west, south), (east, north) = _corners(city, in_degrees=in_degrees).round(digits) + 0.0
    return (
        f"{site} at {at} is outside map '{city.info.name}', which spans "
        f"{across} {west:.10g} to {east:.10g} and {up} {south:.10g} to {north:.10g}"
    )
