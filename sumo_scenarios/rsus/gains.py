"""A scenario's gain map: a stored one that fits its RSUs, or one that a plug-in fills for them."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vectwin.sumo_scenarios.maps.map import Map
from vectwin.twin.formats import NOBODY
from vectwin.twin.plugins.loading import Plugin
from vectwin.twin.plugins.pathloss import PathLossFunction
from vectwin.twin.radio.gain_map import SAME_PLACE_M, GainMap
from vectwin.twin.radio.links import heard_within_m
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.schema import Settings

CARRIER_TOLERANCE = 0.05
"""It is worth 0.4 dB in free space, and lets any channel of a band stand for the others."""


def gain_settings(settings: Settings) -> object:
    """Those that a gain map follows from."""
    return settings.radio, settings.plugins.pathloss, settings.plugins.args.get("pathloss")


def open_gains(
    city: Map, settings: Settings, function: Callable[..., Any] | None
) -> GainMap | PathLossFunction | None:
    """`function` is the path-loss plug-in, if that came as an object."""
    radio = settings.radio
    if radio.gain_map and settings.plugins.pathloss:
        raise InputError("radio.gain_map and plugins.pathloss both give the gains; set only one")
    if settings.plugins.pathloss:
        return PathLossFunction(Plugin("pathloss", settings, function), radio, city.walls)
    if not radio.gain_map:
        return None
    stored = GainMap.load(radio.gain_map)
    if not math.isclose(stored.carrier_ghz, radio.carrier_ghz, rel_tol=CARRIER_TOLERANCE):
        raise InputError(
            f"{radio.gain_map} holds gains at {stored.carrier_ghz:g} GHz, "
            f"but radio.carrier_ghz is {radio.carrier_ghz:g}"
        )
    return stored


def gain_map_of(
    gains: GainMap | PathLossFunction | None, city: Map, sites: Rows, settings: Settings
) -> tuple[GainMap | None, tuple[str, ...]]:
    """With a warning if a stored one lacks some of the `sites`."""
    if not (gains and len(sites)):
        return None, ()
    if isinstance(gains, PathLossFunction):
        reach_m = heard_within_m(sites, settings.radio.interference)
        return gains.filled(sites, reach_m, city.corners(in_degrees=False)), ()
    path, layers = Path(settings.radio.gain_map), [gains.layer_of(site) for site in sites]
    if (lacking := layers.count(NOBODY)) == len(sites):
        raise InputError(
            f"none of the run's RSUs stands at a site of {path}; list its sites in rsu.sites, "
            "or set rsu.replan=true to choose among them"
        )
    for number, (layer, height_m) in enumerate(zip(layers, sites["height_m"], strict=True)):
        if layer != NOBODY and abs(gains.sites[layer, 2] - height_m) > SAME_PLACE_M:
            raise InputError(
                f"{path} holds the gains of RSU {number} at a height of "
                f"{gains.sites[layer, 2]:g} m, but its antenna is at {height_m:g} m"
            )
    warning = (
        f"{path.name} lacks {lacking:,} of the {len(sites):,} RSUs, "
        f"whose gains are those of the model {settings.radio.pathloss}"
    )
    return gains, (warning,) if lacking else ()
