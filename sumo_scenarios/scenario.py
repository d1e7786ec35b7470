"""All that is fixed before a run starts: its settings, its map and its RSUs."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vectwin.sumo_scenarios.map_settings import PLACE_KEYS, check_demand, map_defaults, placed
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.rsus.gains import gain_map_of, gain_settings, open_gains
from vectwin.sumo_scenarios.rsus.placement import (
    TOLERANCE,
    covered_share,
    plan_sites,
    planning_settings,
    with_speed_limits,
)
from vectwin.sumo_scenarios.rsus.sites import UserColumns, read_sites
from vectwin.twin.plugins.loading import Kind, Plugin
from vectwin.twin.radio.gain_map import GainMap, Gains
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices, anchored, as_choices, resolve
from vectwin.twin.settings.schema import Settings

type Functions = Mapping[Kind, Callable[..., Any]]
"""The plug-ins that a caller has given as objects, and not by name."""


@dataclasses.dataclass(frozen=True, eq=False)
class Scenario:
    settings: Settings
    map: Map
    sites: Rows  # SITE
    names: list[str]  # of the sites
    site_columns: UserColumns = dataclasses.field(default_factory=dict)  # the rest of a site file
    warnings: tuple[str, ...] = ()
    gain_map: GainMap | None = None
    functions: Functions = dataclasses.field(default_factory=dict)

    @property
    def gain_digest(self) -> str:
        """For the key of whatever is cached and depends on the radio."""
        return self.gain_map.digest if self.gain_map else ""

    def plugin(self, kind: Kind) -> Plugin | None:
        """Loaded afresh, so that no run inherits another's state."""
        if not getattr(self.settings.plugins, kind):
            return None
        return Plugin(kind, self.settings, self.functions.get(kind))

    def changed(self, choices: Choices) -> Scenario:
        """The same map and RSUs under other settings."""
        settings = resolve(as_choices(self.settings) | choices)
        if not PLACE_KEYS.isdisjoint(choices):
            settings = placed(self.map, settings)
        gain_map = self.gain_map
        if gain_settings(settings) != gain_settings(self.settings):
            gains = open_gains(self.map, settings, self.functions.get("pathloss"))
            gain_map, _ = gain_map_of(gains, self.map, self.sites, settings)
        return dataclasses.replace(self, settings=settings, gain_map=gain_map)


def build_scenario(choices: Choices, functions: Functions | None = None) -> Scenario:
    choices = anchored(choices, Path.cwd())  # so that the settings hold in any folder
    name = resolve(choices).map  # which also refuses bad settings before any slow work
    city = open_map(name, choices.get("vehicles"))
    settings = resolve(choices, map_defaults(city, choices))
    settings = replace(settings, map=name if Path(name).is_absolute() else city.info.name)
    check_demand(city, settings)
    settings = placed(city, settings)

    functions = functions or {}
    gains = open_gains(city, settings, functions.get("pathloss"))
    if settings.rsu.sites:
        scenario = _with_listed_sites(city, settings)
    else:
        scenario = _with_planned_sites(city, settings, gains)
    sites = scenario.sites
    if choices.get("rsus", len(sites)) != len(sites):
        source = settings.rsu.sites or f"rsu.coverage={settings.rsu.coverage:g}"
        raise InputError(
            f"rsus is {settings.rsus}, but {source} gives {len(sites)} RSUs; "
            f"leave rsus out, or set it to {len(sites)}"
        )
    gain_map, warnings = gain_map_of(gains, city, sites, settings)
    return dataclasses.replace(
        scenario,
        settings=replace(settings, rsus=len(sites)),
        sites=cached_array(
            "limits", (city.digest, sites), lambda: with_speed_limits(sites, city.roads)
        ),
        names=[given or f"RSU {number}" for number, given in enumerate(scenario.names)],
        warnings=scenario.warnings + warnings,
        gain_map=gain_map,
        functions=functions,
    )


def _with_listed_sites(city: Map, settings: Settings) -> Scenario:
    if settings.rsu.coverage:
        raise InputError("rsu.sites fixes the RSUs and rsu.coverage plans them; set only one")
    path = Path(settings.rsu.sites)
    sites, names, columns, left_out, _ = read_sites(path, city, settings.rsu)
    warning = (
        f"{len(sites):,} of the {len(sites) + left_out:,} sites in {path.name} reach the map; "
        f"{left_out:,} left out"
    )
    return Scenario(settings, city, sites, names, columns, (warning,) if left_out else ())


def _with_planned_sites(city: Map, settings: Settings, gains: Gains | None) -> Scenario:
    sites, target, warnings = plan_sites(city, settings, gains), settings.rsu.coverage, []
    if target and (gains or planning_settings(city, settings) != settings):
        covered = covered_share(sites, city, settings, gains)
        if covered < target - TOLERANCE:
            warnings.append(
                f"the RSUs meet rsu.coverage={target:g} with the default radio, and cover "
                f"{covered:.2f} with this one; set rsu.replan=true to plan for it"
            )
    return Scenario(settings, city, sites, [""] * len(sites), warnings=tuple(warnings))
