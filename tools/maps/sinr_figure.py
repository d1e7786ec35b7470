"""A map with its RSUs and the SINR along its streets, as a figure for a paper."""

import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from vectwin.sumo_scenarios.maps.roads import LANE_M
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.sumo_scenarios.street_sinr import street_pieces, uplink_signal
from vectwin.tools.maps.figure import INK, draw_map, frame_m

LONG_SIDE_IN = 7.0
SINR_DB, SNR_DB = (-20.0, 30.0), (-20.0, 70.0)
"""The ends of the colour bar: fixed, so that figures compare."""
UNREACHED = "#b4b4b4"
MOST_NAMES = 40
PIECE_M, MOST_PIECES_ACROSS = 4.0, 600


def save_figure(scenario: Scenario, path: Path, dpi: int) -> None:
    west, south, east, north = frame_m(scenario.map)
    inches_per_m = LONG_SIDE_IN / max(east - west, north - south)
    width_in, height_in = (east - west) * inches_per_m, (north - south) * inches_per_m
    figure = Figure((width_in, height_in))
    axes = figure.add_axes((0, 0, 1, 1))
    draw_map(axes, scenario.map)
    for layer in axes.collections:
        layer.set_visible(layer.zorder <= 1)  # the buildings stay; the streets are drawn anew
    streets = _draw_streets(axes, scenario, max(3 * LANE_M * 72 * inches_per_m, 1.0))
    _draw_rsus(axes, scenario)

    radio, count = scenario.settings.radio, len(scenario.sites)
    title = f"{scenario.map.info.name}: {count} RSU{'s' * (count != 1)}"
    title += f", {radio.pathloss} at {radio.carrier_ghz:g} GHz"
    axes.set_title(title, size=10, loc="left", parse_math=False)
    bar = axes.inset_axes((0.1, -0.62 / height_in, 0.8, 0.11 / height_in))
    figure.colorbar(streets, bar, orientation="horizontal", extend="both")
    bar.set_xlabel(caption(scenario), size=8)
    bar.tick_params(labelsize=8)
    _draw_key(axes, -0.14 / height_in)
    # Journals refuse the Type 3 fonts that matplotlib would embed.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        figure.savefig(path, dpi=dpi, bbox_inches="tight")


def caption(scenario: Scenario) -> str:
    if not scenario.settings.radio.interference:
        return "Uplink SNR at the strongest RSU in range (dB),\nwithout interference or shadowing"
    return (
        "Uplink SINR at the strongest RSU in range (dB), without shadowing,\n"
        "with one sender in every other cell on the same channel"
    )


def _draw_streets(axes: Axes, scenario: Scenario, width_pt: float) -> LineCollection:
    length_m = max(PIECE_M, max(scenario.map.info.size_m) / MOST_PIECES_ACROSS)
    pieces = street_pieces(scenario.map.roads, length_m)
    sinr_db = uplink_signal(scenario, pieces.mean(axis=1)).sinr_db
    order = np.argsort(np.isfinite(sinr_db), kind="stable")
    streets = LineCollection(
        list(pieces[order]),
        array=sinr_db[order],
        cmap=matplotlib.colormaps["viridis"].with_extremes(bad=UNREACHED),
        norm=Normalize(*(SINR_DB if scenario.settings.radio.interference else SNR_DB)),
        linewidths=min(width_pt, 4.0),
        capstyle="round",
        zorder=4,
    )
    axes.add_collection(streets, autolim=False)
    return streets


def _draw_rsus(axes: Axes, scenario: Scenario) -> None:
    sites, named = scenario.sites, len(scenario.sites) <= MOST_NAMES
    halo = [withStroke(linewidth=2.5, foreground="white")]
    axes.scatter(
        sites["x"], sites["y"], 70 if named else 40, INK, marker="^", ec="white", lw=0.8, zorder=6
    )
    # The map's frame holds the roads. A site beside them must still be in the picture.
    axes.set_xlim(
        min([*axes.get_xlim(), *sites["x"] - 20]), max([*axes.get_xlim(), *sites["x"] + 20])
    )
    axes.set_ylim(
        min([*axes.get_ylim(), *sites["y"] - 20]), max([*axes.get_ylim(), *sites["y"] + 20])
    )
    for site, name in zip(sites, scenario.names, strict=True):
        at = site["x"], site["y"]
        reach = Circle(at, site["radius_m"], fill=False, ec=INK, ls=(0, (4, 3)), lw=0.5, zorder=5)
        axes.add_artist(reach).set_alpha(0.6 if named else 0.25)
        if named:
            axes.annotate(
                name, at, (0, 7), textcoords="offset points", ha="center", size=8, weight="bold",
                color=INK, path_effects=halo, parse_math=False, zorder=7,
            )  # fmt: skip


def _draw_key(axes: Axes, top: float) -> None:
    handles = [
        Line2D([], [], ls="", marker="^", color=INK, label="RSU"),
        Line2D([], [], ls=(0, (4, 3)), lw=0.7, color=INK, label="its range"),
        Line2D([], [], lw=2.5, color=UNREACHED, label="street out of range"),
    ]
    axes.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, top),
        ncols=len(handles),
        fontsize=8,
        frameon=False,
    )
