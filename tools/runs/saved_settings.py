"""A run's own config.toml, which spells out every default, as a base for other flags."""

from contextlib import suppress

from vectwin.controllers.catalog import LEARNING_DEFAULTS, find_policy
from vectwin.sumo_scenarios.map_settings import map_defaults
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.open_keys import source_in
from vectwin.twin.settings.parsing import Choices, as_choices, resolve


def essential(saved: Choices) -> Choices:
    """Without the values that merely follow from other settings, such as its map or its preset.

    Left in, they would undo a flag that changes one of those.
    """
    defaults: Choices = {}
    with suppress(InputError):  # what is being replaced may no longer exist
        defaults |= LEARNING_DEFAULTS.get(
            find_policy("offload", source_in(saved, "offload")).algorithm, {}
        )
    with suppress(InputError):
        defaults |= map_defaults(open_map(saved["map"]), {})
    causes = {key: saved[key] for key in saved.keys() & {"preset", "radio.profile"}}
    if resolve(causes, defaults).radio.pathloss != saved["radio.pathloss"]:
        causes["radio.pathloss"] = saved["radio.pathloss"]
    implied = as_choices(resolve(causes, defaults))
    with suppress(InputError):  # a flag may yet mend the range
        sizes = {key: saved[key] for key in saved.keys() & {"tasks.min_mbit", "tasks.max_mbit"}}
        implied["tasks.step_mbit"] = resolve(sizes).tasks.step_mbit
    return {key: value for key, value in saved.items() if value != implied.get(key)} | causes
