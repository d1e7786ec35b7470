"""Where a map's roads run underground, out of the reach of every RSU.

Traffic gives only x and y, and a street may pass over a tunnel. So a vehicle goes underground where
there is nothing but the tunnel, and stays there until it leaves the tunnel's footprint.
"""

import numpy as np
import shapely

from vectwin.sumo_scenarios.maps.roads import LANE_M, Roads
from vectwin.twin.runtime.arrays import Bools, Floats

ROAD_MARGIN_M, TURN_MARGIN_M = 2.0, 4.0
"""Beside the lanes. A turn is drawn straight, and driven in a curve."""


class Tunnels:
    def __init__(self, roads: Roads) -> None:
        lines = np.concatenate([roads.lines, roads.turn_lines])
        half_m = roads.lanes * LANE_M / 2
        turn_m = half_m[roads.turns].max(axis=1) + TURN_MARGIN_M
        areas = shapely.buffer(lines, np.append(half_m + ROAD_MARGIN_M, turn_m), cap_style="flat")
        below = np.append(roads.tunnel, roads.tunnel[roads.turns].all(axis=1))
        self._footprint = shapely.union_all(areas[below])
        shapely.prepare(self._footprint)
        above = areas[~below & shapely.intersects(self._footprint, areas)]
        self._tunnel_only = self._footprint.difference(shapely.union_all(above))
        shapely.prepare(self._tunnel_only)

    def underground(self, points: Floats, before: Bools | None = None) -> Bools:
        """[N] of `points` [N, 2]. `before` [N] says which vehicles were so a moment ago."""
        inside = shapely.intersects_xy(self._tunnel_only, points)
        if before is not None:
            inside[before] = shapely.intersects_xy(self._footprint, points[before])
        return np.asarray(inside)
