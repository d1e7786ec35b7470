"""All that is fixed before a run starts: its settings, its map and its RSUs."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from vectwin.sumo_scenarios.map_settings import PLACE_KEYS, check_demand, map_defaults, placed
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.rsus.placement import (
    TOLERANCE,
    covered_share,
    plan_sites,
    planning_settings,
    with_speed_limits,
)
from vectwin.sumo_scenarios.rsus.sites import UserColumns, read_sites
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices, anchored, as_choices, resolve
from vectwin.twin.settings.schema import Settings


@dataclasses.dataclass(frozen=True, eq=False)
class Scenario:
    settings: Settings
    map: Map
    sites: Rows  # SITE
    names: list[str]  # of the sites
    site_columns: UserColumns = dataclasses.field(default_factory=dict)  # the rest of a site file
    warnings: tuple[str, ...] = ()

    def changed(self, choices: Choices) -> Scenario:
        """The same map and RSUs under other settings."""
        settings = resolve(as_choices(self.settings) | choices)
        if not PLACE_KEYS.isdisjoint(choices):
            settings = placed(self.map, settings)
        return dataclasses.replace(self, settings=settings)


def build_scenario(choices: Choices) -> Scenario:
    choices = anchored(choices, Path.cwd())  # so that the settings hold in any folder
    name = resolve(choices).map  # which also refuses bad settings before any slow work
    city = open_map(name, choices.get("vehicles"))
    settings = resolve(choices, map_defaults(city, choices))
    settings = replace(settings, map=name if Path(name).is_absolute() else city.info.name)
    check_demand(city, settings)
    settings = placed(city, settings)

    scenario = (_with_listed_sites if settings.rsu.sites else _with_planned_sites)(city, settings)
    sites = scenario.sites
    if choices.get("rsus", len(sites)) != len(sites):
        source = settings.rsu.sites or f"rsu.coverage={settings.rsu.coverage:g}"
        raise InputError(
            f"rsus is {settings.rsus}, but {source} gives {len(sites)} RSUs; "
            f"leave rsus out, or set it to {len(sites)}"
        )
    return dataclasses.replace(
        scenario,
        settings=replace(settings, rsus=len(sites)),
        sites=cached_array(
            "limits", (city.digest, sites), lambda: with_speed_limits(sites, city.roads)
        ),
        names=[given or f"RSU {number}" for number, given in enumerate(scenario.names)],
    )


def _with_listed_sites(city: Map, settings: Settings) -> Scenario:
    if settings.rsu.coverage:
        raise InputError("rsu.sites fixes the RSUs and rsu.coverage plans them; set only one")
    path = Path(settings.rsu.sites)
    sites, names, columns, left_out = read_sites(path, city, settings.rsu)
    warning = (
        f"{len(sites):,} of the {len(sites) + left_out:,} sites in {path.name} reach the map; "
        f"{left_out:,} left out"
    )
    return Scenario(settings, city, sites, names, columns, (warning,) if left_out else ())


def _with_planned_sites(city: Map, settings: Settings) -> Scenario:
    sites, target, warnings = plan_sites(city, settings), settings.rsu.coverage, []
    if target and planning_settings(city, settings) != settings:
        covered = covered_share(sites, city, settings)
        if covered < target - TOLERANCE:
            warnings.append(
                f"the RSUs meet rsu.coverage={target:g} with the default radio, and cover "
                f"{covered:.2f} with this one; set rsu.replan=true to plan for it"
            )
    return Scenario(settings, city, sites, [""] * len(sites), warnings=tuple(warnings))
