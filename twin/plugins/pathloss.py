"""A path-loss plug-in: the gain from any site to any place, and the gain map that it fills."""

from types import SimpleNamespace

import numpy as np

from vectwin.twin.columns import Columns
from vectwin.twin.plugins.loading import Plugin, shown
from vectwin.twin.radio.gain_map import LARGEST_GAIN_DB, MODELLED, NO_PATH_DB, GainMap, check_cells
from vectwin.twin.radio.line_of_sight import cast_rays, walls_between
from vectwin.twin.radio.pathloss import CAR_HEIGHT_M
from vectwin.twin.runtime.arrays import Floats, Ints, Row, Rows
from vectwin.twin.settings.schema import Radio

COUNTED_WALLS = 16
VERGE_M = 20.0
"""How far beyond the roads' middle lines a vehicle may be."""

POINT = np.dtype([
    ("x", "f8"),
    ("y", "f8"),
    ("ground_m", "f8"),
    ("distance_m", "f8"),  # between the antennas, and at least 1
    ("walls", "i8"),  # on the straight line to the site
    ("blocked", "?"),
])  # fmt: skip


class PathLossFunction:
    """It is asked about the middles of cells only, so a planner sees what a run then does."""

    def __init__(self, plugin: Plugin, radio: Radio, walls: Floats) -> None:
        self._plugin, self._radio, self._walls = plugin, radio, walls
        self.includes_shadowing = bool(getattr(plugin.function, "includes_shadowing", False))
        self.includes_antenna_gain = bool(getattr(plugin.function, "includes_antenna_gain", False))

    def at(self, site: Row, points: Floats) -> tuple[Floats, Ints]:
        middles = (np.floor(points / self._radio.gain_cell_m) + 0.5) * self._radio.gain_cell_m
        return self._gain_db(site, *middles.T), np.full(len(points), MODELLED, np.uint8)

    def filled(self, sites: Rows, reach_m: Floats, bounds_m: Floats) -> GainMap:
        """Out to each SITE's `reach_m`, between the [2, 2] corners of the roads."""
        cell_m, places = self._radio.gain_cell_m, np.column_stack([sites["x"], sites["y"]])
        first = np.floor(np.maximum(places - reach_m[:, None], bounds_m[0] - VERGE_M) / cell_m)
        last = np.floor(np.minimum(places + reach_m[:, None], bounds_m[1] + VERGE_M) / cell_m)
        columns, rows = map(int, (last - first + 1).max(axis=0, initial=1))
        check_cells(len(sites) * rows * columns, "; raise radio.gain_cell_m")
        gain_db = np.full((len(sites), rows, columns), np.nan, np.float32)
        for site, corner, cells, radius_m in zip(sites, first, gain_db, reach_m, strict=True):
            x = (corner[0] + np.arange(columns) + 0.5) * cell_m
            y = (corner[1] + np.arange(rows) + 0.5) * cell_m
            near = np.hypot(x - site["x"], y[:, None] - site["y"]) <= radius_m + cell_m
            row, column = np.nonzero(near)
            cells[near] = self._gain_db(site, x[column], y[row])
        return GainMap(
            sites=np.column_stack([places, sites["height_m"]]),
            corners=first * cell_m,
            gain_db=gain_db,
            cell_m=cell_m,
            carrier_ghz=self._radio.carrier_ghz,
            includes_shadowing=self.includes_shadowing,
            includes_antenna_gain=self.includes_antenna_gain,
        )

    def _gain_db(self, site: Row, x: Floats, y: Floats) -> Floats:
        if not len(x):
            return np.zeros(0, np.float32)
        mast = SimpleNamespace(**{name: float(site[name]) for name in ("x", "y", "height_m")})
        points, dx, dy = np.zeros(len(x), POINT), x - mast.x, y - mast.y
        points["x"], points["y"], points["ground_m"] = x, y, np.hypot(dx, dy)
        points["distance_m"] = np.hypot(points["ground_m"], mast.height_m - CAR_HEIGHT_M).clip(1)
        hits = cast_rays(mast.x, mast.y, self._walls, points["ground_m"].max(), COUNTED_WALLS)
        points["walls"] = walls_between(hits, dx, dy)
        points["blocked"] = points["walls"] > 0
        plugin = self._plugin
        plugin.when = f"for the site at {mast.x:.0f}, {mast.y:.0f}"
        gain_db = plugin.numbers(plugin(mast, Columns(points)), len(x), "point", finite=False)
        if not (fine := gain_db <= LARGEST_GAIN_DB).all():
            wrong = fine.argmin()
            raise plugin.fault(
                f"returned {shown(gain_db[wrong])} for the point at {x[wrong]:g}, {y[wrong]:g}; "
                "a gain in dB is the path loss with a minus sign, or -inf for no path"
            )
        return np.maximum(gain_db.astype(np.float32), np.float32(NO_PATH_DB))
