"""What a car can expect from RSUs on a map, among its buildings and in its tunnels."""

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.twin.radio.coverage import reception
from vectwin.twin.radio.gain_map import Gains
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.settings.schema import Settings


def reception_on(
    city: Map, sites: Rows, points: Floats, settings: Settings, gains: Gains | None = None
) -> Rows:
    """A RECEPTION row for each of `points` [P, 2] in the open and in the range of each SITE."""
    heard = reception(sites, points, city.walls, settings, gains)
    return heard[~city.tunnels.underground(points)[heard["point"]]] if city.tunnels else heard
