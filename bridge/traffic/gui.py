"""What sumo-gui shows beside the traffic: each RSU, its range and the streets that it covers."""

from pathlib import Path
from typing import Any

import numpy as np

from vectwin.sumo_scenarios.maps.reception import reception_on
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.radio.links import COVERED_BPS

_VIEW = """<viewsettings>
    <scheme name="real world">
        <background backgroundColor="white"/>
        <vehicles vehicle_minSize="0" vehicle_exaggeration="4"/>
        <pois poiText_show="1" poiText_size="60" poiText_color="black" poiTextParam="name"/>
    </scheme>
    <delay value="100"/>
</viewsettings>"""
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = (
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
    (153, 153, 153),
)


def options(folder: Path) -> list[str]:
    (folder / "view.xml").write_text(_VIEW)
    window = ["--window-size", "1100,850", "--window-pos", "20,20", "--start", "--quit-on-end"]
    return ["--gui-settings-file", str(folder / "view.xml"), *window]


def draw_rsus(api: Any, scenario: Scenario) -> None:
    """A mast and a ring for each RSU, and dots in its colour where it is the best cover."""
    turn = np.linspace(0, 2 * np.pi, 73)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    for number, site in enumerate(scenario.sites):
        colour, centre = _COLOURS[number % len(_COLOURS)], np.array([site["x"], site["y"]])
        ring, mast = (centre + site["radius_m"] * circle).tolist(), (centre + 12 * circle).tolist()
        api.polygon.add(f"vectwin.range.{number}", ring, colour, layer=20, lineWidth=2)
        api.polygon.add(f"vectwin.mast.{number}", mast, colour, fill=True, layer=21)
        api.poi.add(f"vectwin.rsu.{number}", *centre, colour, layer=22)
        api.poi.setParameter(f"vectwin.rsu.{number}", "name", scenario.names[number])

    points, _ = scenario.map.roads.sample(spacing_m=20.0)
    heard = reception_on(scenario.map, scenario.sites, points, scenario.settings, scenario.gain_map)
    heard = np.sort(heard[heard["rate_bps"] >= COVERED_BPS], order="gain_db")[::-1]
    for row in heard[np.unique(heard["point"], return_index=True)[1]]:
        dot = (points[row["point"]] + 5 * circle[::12]).tolist()
        colour = _COLOURS[row["site"] % len(_COLOURS)]
        api.polygon.add(f"vectwin.cover.{row['point']}", dot, colour, fill=True, layer=5)
