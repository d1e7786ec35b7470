"""All that is fixed before a run starts: its settings, its map and its RSUs."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.sumo_scenarios.maps.map import Map
from vectwin.sumo_scenarios.rsus.placement import plan_sites, with_speed_limits
from vectwin.sumo_scenarios.rsus.sites import read_sites
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices, anchored, as_choices, resolve
from vectwin.twin.settings.schema import Settings


@dataclass(frozen=True, eq=False)
class Scenario:
    settings: Settings
    map: Map
    sites: Rows  # SITE
    names: list[str]  # of the sites

    def changed(self, choices: Choices) -> Scenario:
        """The same map and RSUs under other settings."""
        return Scenario(
            resolve(as_choices(self.settings) | choices), self.map, self.sites, self.names
        )


def map_defaults(city: Map, choices: Choices) -> Choices:
    defaults: Choices = {"vehicles": city.info.vehicles}
    if city.info.scenario and city.info.scenario.has_demand and "vehicles" not in choices:
        defaults["traffic.demand"] = "scenario"
    if city.info.terrain == "highway":
        defaults["radio.pathloss"] = "tr37885-highway"
    return defaults


def build_scenario(choices: Choices) -> Scenario:
    choices = anchored(choices, Path.cwd())  # so that the settings hold in any folder
    name = resolve(choices).map  # which also refuses bad settings before any slow work
    city = open_map(name, choices.get("vehicles"))
    settings = resolve(choices, map_defaults(city, choices))
    if settings.traffic.demand == "scenario" and "traffic.demand" not in map_defaults(city, {}):
        raise InputError(
            f"traffic.demand is 'scenario', but map '{name}' has no vehicles of its own"
        )

    sites, given = _sites(city, settings)
    if choices.get("rsus", len(sites)) != len(sites):
        source = settings.rsu.sites or f"rsu.coverage={settings.rsu.coverage:g}"
        raise InputError(
            f"rsus is {settings.rsus}, but {source} gives {len(sites)} RSUs; "
            f"leave rsus out, or set it to {len(sites)}"
        )
    names = [own or f"RSU {number}" for number, own in enumerate(given)]
    name = name if Path(name).is_absolute() else city.info.name
    settings = replace(settings, map=name, rsus=len(sites))
    completed = cached_array(
        "limits", (city.digest, sites), lambda: with_speed_limits(sites, city.roads)
    )
    return Scenario(settings, city, completed, names)


def _sites(city: Map, settings: Settings) -> tuple[Rows, list[str]]:
    """SITE rows, and the names that the user gave them."""
    rsu = settings.rsu
    if rsu.sites and rsu.coverage:
        raise InputError("rsu.sites fixes the RSUs and rsu.coverage plans them; set only one")
    if rsu.sites:
        return read_sites(Path(rsu.sites), city, rsu)
    sites = plan_sites(city, settings)
    return sites, [""] * len(sites)
