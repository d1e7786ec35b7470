"""Settings in a `Start`, in a form that controllers of other releases can read.

The host of release 0.1 refuses any key or value in `Start.settings` that it does not know. So what
was added since travels beside them, and among them only where an older controller must refuse.
"""

from contextlib import suppress
from typing import Any, TypedDict

import msgspec

from vectwin.bridge.protocol import Start
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.open_keys import PLUGIN_KEYS, ROLE_KEYS
from vectwin.twin.settings.parsing import FIELDS, as_choices, checked, nested
from vectwin.twin.settings.schema import Settings

NEWER_KEYS: dict[str, bool] = {
    **dict.fromkeys(PLUGIN_KEYS, False),
    **{key: False for key in FIELDS if key.startswith(("backhaul.", "cloud.", "v2v."))},
    **{key: False for key in FIELDS if key.startswith(("lyapunov.", "assign."))},
    "learner.rate_decay": True,
    "learner.team_share": False,
    "radio.downlink_efficiency": False,
    "radio.downlink_share": False,
    "radio.gain_cell_m": False,
    "radio.gain_map": False,
    "radio.max_sinr_db": False,
    "radio.profile": False,
    "radio.uplink_efficiency": False,
    "radio.uplink_share": True,
    "rsu.replan": False,
    "rsu.scheduler": False,
    "rsu.transmit_power_w": False,
    "slot_s": True,
    "tasks.arrivals": False,
    "tasks.classes": True,
    "tasks.divisible": False,
    "tasks.early_drop": False,
    "tasks.graph": False,
    "tasks.load": False,
    "tasks.result_mbit": False,
    "traffic.cruising": False,
    "training.random_systems": False,
    "training.varied_episodes": False,
    "training.worlds": False,
}
"""Each setting added since release 0.1, and whether a controller must know it.

It must if it would decide wrongly by taking the default, which therefore keeps 0.1's behaviour.
"""
NEWER_VALUES: dict[tuple[str, str], str] = {
    ("preset", "mixed"): "urban",
    ("sumo", "process"): "traci",
}
"""Each choice added to one of 0.1's settings, and an older one that may stand in for it."""


class WireSettings(TypedDict):
    """Fields of `Start`."""

    settings: dict[str, Any]
    newer_settings: dict[str, Any]
    required: list[str]


def to_wire(settings: Settings) -> WireSettings:
    """A named policy travels as its source. Arguments stay here, as no host takes any."""
    known = {key: value for key, value in as_choices(settings).items() if key in FIELDS}
    known |= {role: settings.source_of(role) for role in ROLE_KEYS}
    newer = {key: known.pop(key) for key in NEWER_KEYS}
    required = [key for key in newer if NEWER_KEYS[key] and newer[key] != FIELDS[key].default]
    if all(kind.deadline_s == settings.tasks.deadline_s for kind in settings.task_classes):
        required = [key for key in required if key != "tasks.classes"]  # a row says all the rest
    known |= {key: newer[key] for key in required}
    for (key, value), older in NEWER_VALUES.items():
        if known[key] == value:
            known[key], newer[key] = older, value
    return WireSettings(
        settings=msgspec.to_builtins(nested(known)),
        newer_settings=msgspec.to_builtins(newer),
        required=required,
    )


def from_wire(start: Start) -> Settings:
    """Ignores what a later release has added, unless the run requires it."""
    if unknown := [key for key in start.required if key not in FIELDS]:
        raise InputError(
            f"the run needs {', '.join(unknown)}, which this release of vectwin does not know; "
            "upgrade it here, or leave that at its default"
        )
    choices = as_choices(_settings_in(start.settings))
    choices = {key: value for key, value in choices.items() if key in FIELDS}
    for key in start.newer_settings.keys() & FIELDS.keys():
        with suppress(InputError):  # a later release's value, for which `settings` has a stand-in
            choices |= checked({key: start.newer_settings[key]})
    return _settings_in(msgspec.to_builtins(nested(choices)))


def _settings_in(tables: dict[str, Any]) -> Settings:
    """Graphs come whole. One that is a file's name is refused, and never opened."""
    try:
        return msgspec.convert(tables, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"the run's settings are not valid here: {error}") from None
