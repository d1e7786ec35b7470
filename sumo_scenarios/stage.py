"""All that is fixed before a run starts: its settings, its map and its RSUs."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from vectwin.sumo_scenarios.catalog import open_map
from vectwin.sumo_scenarios.maps import Map
from vectwin.sumo_scenarios.planning import plan_sites, with_speed_limits
from vectwin.twin.arrays import Rows
from vectwin.twin.config import Choices, as_choices, resolve
from vectwin.twin.errors import InputError
from vectwin.twin.layouts import SITE
from vectwin.twin.settings import Settings
from vectwin.twin.storage import code_cache, staged


@dataclass(frozen=True, eq=False)
class Stage:
    settings: Settings
    map: Map
    sites: Rows  # SITE
    names: list[str]  # of the sites

    def changed(self, choices: Choices) -> "Stage":
        """The same map and RSUs under other settings."""
        return Stage(resolve(as_choices(self.settings) | choices), self.map, self.sites, self.names)


def set_stage(choices: Choices) -> Stage:
    name = resolve(choices).map  # which also refuses bad settings before any slow work
    city = open_map(name, choices.get("vehicles"))
    has_demand = bool(city.info.scenario and city.info.scenario.has_demand)
    defaults: Choices = {"vehicles": city.info.vehicles}
    if has_demand and "vehicles" not in choices:
        defaults["traffic.demand"] = "scenario"
    if city.info.terrain == "highway":
        defaults["radio.pathloss"] = "tr37885-highway"
    settings = resolve(choices, defaults)
    if settings.traffic.demand == "scenario" and not has_demand:
        raise InputError(
            f"traffic.demand is 'scenario', but map '{name}' has no vehicles of its own"
        )

    sites = with_speed_limits(_planned(city, settings), city.roads)
    names = [f"RSU {number}" for number in range(len(sites))]
    name = name if Path(name).is_absolute() else city.info.name
    return Stage(replace(settings, map=name, rsus=len(sites)), city, sites, names)


def _planned(city: Map, settings: Settings) -> Rows:
    traffic = settings.traffic
    demand = (traffic.demand == "scenario", traffic.hot_spots, traffic.trucks, traffic.buses)
    radio = (settings.rsu, settings.radio, settings.vehicle.transmit_power_w)
    inputs = msgspec.json.encode((city.digest, city.info.vehicles, settings.rsus, demand, radio))
    path = code_cache("sites", Path(__file__).parent) / hashlib.sha256(inputs).hexdigest()
    if not path.exists():
        with staged(path) as unfinished:
            unfinished.write_bytes(plan_sites(city, settings).tobytes())
    return np.fromfile(path, SITE)
