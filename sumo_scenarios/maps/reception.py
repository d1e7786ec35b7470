"""What a car can expect from RSUs on a map, among its buildings and in its tunnels."""

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.twin.radio.coverage import reception
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.settings.schema import Settings


def reception_on(city: Map, sites: Rows, points: Floats, settings: Settings) -> Rows:
    """A RECEPTION row for each of `points` [P, 2] in the open and in the range of each SITE."""
    heard = reception(sites, points, city.walls, settings)
    return heard[~city.tunnels.underground(points)[heard["point"]]] if city.tunnels else heard
