"""A map as a picture: roads, signals, buildings, a scale and the credit."""

import math
import warnings
from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore[import-untyped]

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.maps.roads import LANE_M

BUILDING, ROAD, STRANDED, SIGNAL, INK = "#d9d0c9", "#3d4a5c", "#e0a458", "#d1495b", "#222222"
LONG_SIDE_IN = 9.0
MARGIN = 0.05
MIN_ASPECT = 0.3  # a single road still gets a frame that a scale fits in


def frame_m(shown: Map) -> tuple[float, float, float, float]:
    """West, south, east and north of a view that holds the roads."""
    west, south, east, north = shown.info.bounds_m
    longest = max(*shown.info.size_m, 1.0)
    pad_x, pad_y = (
        max(MARGIN * longest, (MIN_ASPECT * longest - side) / 2) for side in shown.info.size_m
    )
    return west - pad_x, south - pad_y, east + pad_x, north + pad_y


def draw_map(axes: Axes, shown: Map, signals: bool = True) -> None:
    """Draw in the map's own x and y. Anything added with a `zorder` above 3 lies on top."""
    west, south, east, north = frame_m(shown)
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
    axes.set_axis_off()

    # A courtyard is left unfilled only if it winds against its outer wall.
    walls = (shapely.get_rings(building) for building in shapely.orient_polygons(shown.buildings))
    outlines = [
        Outline.make_compound_path(*(Outline(ring.coords, closed=True) for ring in rings))
        for rings in walls
    ]
    patches = [PathPatch(outline) for outline in outlines]
    axes.add_collection(PatchCollection(patches, fc=BUILDING, ec="#b8ada4", lw=0.3, zorder=1))

    roads = shown.roads
    points_per_m = 72 * axes.bbox.width / axes.figure.dpi / (east - west)
    axes.add_collection(
        LineCollection(
            [shapely.get_coordinates(line) for line in roads.lines],
            colors=np.where(roads.core, ROAD, STRANDED).tolist(),
            linewidths=np.maximum(LANE_M * roads.lanes * points_per_m, 0.5).tolist(),
            capstyle="round",
            zorder=2,
        )
    )
    # Edges stop short of their junctions; the turns close the gaps.
    turns = shapely.get_coordinates(roads.turn_lines).reshape(-1, 2, 2)
    lane_pt = max(LANE_M * points_per_m, 0.5)
    axes.add_collection(LineCollection(list(turns), colors=ROAD, linewidths=lane_pt, zorder=1.5))
    x, y = shapely.get_coordinates(shapely.get_point(roads.lines[roads.signalled & signals], -1)).T
    axes.scatter(x, y, s=(1.5 * lane_pt + 1) ** 2, c=SIGNAL, lw=0, zorder=3)

    scale_m = _round_length((east - west) / 5)
    label = f"{scale_m / 1000:g} km" if scale_m >= 1000 else f"{scale_m:g} m"
    axes.add_artist(AnchoredSizeBar(axes.transData, scale_m, label, "lower left", frameon=False))
    credit = {"ha": "right", "va": "top", "size": 7, "color": INK, "parse_math": False}
    axes.text(1, 0, shown.info.attribution, transform=axes.transAxes, **credit)  # type: ignore[arg-type]


def _round_length(most_m: float) -> float:
    decade = 10.0 ** math.floor(math.log10(most_m))
    return max(step * decade for step in (1, 2, 5) if step * decade <= most_m)


def save_preview(shown: Map, path: Path) -> None:
    west, south, east, north = frame_m(shown)
    inches_per_m = LONG_SIDE_IN / max(east - west, north - south)
    figure = Figure(((east - west) * inches_per_m, (north - south) * inches_per_m), dpi=150)
    axes = figure.add_axes((0, 0, 1, 1))
    draw_map(axes, shown)
    side = "left" if shown.info.lefthand else "right"
    title = f"{shown.info.name}: traffic keeps {side}"
    if shown.roads.signalled.any():
        title += ", signals in red"
    if not shown.roads.core.all():
        title += ", roads on no loop in amber"
    axes.set_title(title, size=10, parse_math=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        figure.savefig(path, bbox_inches="tight")
