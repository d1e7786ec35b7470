"""The sites of a user's list that reach a map."""

import dataclasses
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.sizes import MAX_RSUS
from vectwin.sumo_scenarios.rsus.placement import sites_at
from vectwin.sumo_scenarios.rsus.site_fields import check_headings
from vectwin.sumo_scenarios.rsus.site_files import Listing, SiteEntry, read_listing
from vectwin.twin.formats import SITE
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import FIELDS, checked
from vectwin.twin.settings.schema import Rsu

MAX_RADIUS_M: float = get_args(FIELDS["rsu.radius_m"].type)[1].le
MAX_USER_COLUMNS = 500
_TAKEN = {"rsu", "name", "kind", *(SITE.names or ())}
"""Headings of a run's table of sites and of its GeoJSON."""

type UserColumns = dict[str, list[str | None]]


class ListedSites(NamedTuple):
    sites: Rows  # SITE
    names: list[str]  # which may be empty
    columns: UserColumns
    left_out: int
    listing: Listing  # of these sites alone


def read_sites(path: Path, city: Map, rsu: Rsu, most: int = MAX_RSUS) -> ListedSites:
    """`rsu` fills in the equipment that a site leaves out."""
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
    beyond_m = _beyond_m(city, places)
    near = np.flatnonzero(beyond_m <= MAX_RADIUS_M)
    reaching = (i for i in near if beyond_m[i] <= _radius_m(listing, entries[i], rsu))
    kept = list(islice(reaching, most + 1))
    if len(kept) > most:
        raise InputError(
            f"{path} has more than the {most:,} sites that vectwin takes on '{city.info.name}'"
        )
    if in_degrees:
        swapped = _beyond_m(city, city.from_lonlat(points[:, ::-1])) <= rsu.radius_m
        for i in np.setdiff1d(np.flatnonzero(swapped), kept):
            at = _position(points[i], in_degrees)
            raise InputError(f"{_called(entries[i])} has longitude and latitude swapped: {at}")
    if not kept:
        raise InputError(
            f"{_called(entries[0])} at {_position(points[0], in_degrees)} is outside map "
            f"'{city.info.name}', which spans {city.extent(in_degrees=in_degrees)}"
            + ", and so are all the others"
            * (len(entries) > 1)
        )
    return ListedSites(
        np.concatenate([sites_at(places[[i]], _equipped(listing, entries[i], rsu)) for i in kept]),
        [entries[i].name for i in kept],
        _user_columns([entries[i] for i in kept]),
        len(entries) + listing.unplaced - len(kept),
        dataclasses.replace(listing, entries=[entries[i] for i in kept]),
    )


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
    corner = city.corners(in_degrees=True)[0]
    near = [np.abs(points - either).max(axis=1) < 1 for either in (corner, corner[::-1])]
    return listing.axes == "geojson" or bool(np.any(near))


def _to_lonlat(path: Path, crs: str, points: Floats) -> Floats:
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(f"{path} names the unknown coordinate system {crs[:60]!r}") from None
    return np.column_stack(transformer.transform(*points.T.tolist()))


def _beyond_m(city: Map, places: Floats) -> Floats:
    """[N] how far each is from the rectangle around the roads."""
    outside = places - places.clip(*city.corners(in_degrees=False))
    return np.asarray(np.hypot(*outside.T))


def _radius_m(listing: Listing, entry: SiteEntry, rsu: Rsu) -> float:
    with suppress(InputError):  # `_equipped` refuses it, if the site matters
        return max(listing.equipment(entry, ["radius_m"]).get("radius_m", rsu.radius_m), 0)
    return rsu.radius_m


def _equipped(listing: Listing, entry: SiteEntry, rsu: Rsu) -> Rsu:
    check_headings(entry.where, entry.record.headings)
    equipment = listing.equipment(entry)
    try:
        checked({"rsu": equipment})
    except InputError as error:
        raise InputError(f"{entry.where}: {str(error).removeprefix('rsu.')}") from None
    return replace(rsu, **equipment)


def _user_columns(entries: list[SiteEntry]) -> UserColumns:
    rows = [entry.user_columns() for entry in entries]
    given = dict.fromkeys(h for row in rows for h in row if (h, row[h]) != ("kind", "rsu"))
    return {
        heading + "_listed" * (heading in _TAKEN): [row.get(heading) for row in rows]
        for heading in islice(given, MAX_USER_COLUMNS)
    }


def _called(entry: SiteEntry) -> str:
    return f"{entry.where}: " + (f"site {entry.name!r}" if entry.name else "the site")


def _position(point: Floats, in_degrees: bool) -> str:
    across, up = ("longitude", "latitude") if in_degrees else ("x", "y")
    return f"{across} {point[0]:.10g}, {up} {point[1]:.10g}"
