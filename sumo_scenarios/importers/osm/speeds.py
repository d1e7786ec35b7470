"""A street's speed limit, from the several tags in which OpenStreetMap may imply it."""

import re

from vectwin.sumo_scenarios.importers.osm.reader import Tags

LIMIT_KEYS = ("maxspeed", "maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic")
"""The first that says anything holds, so a signed limit wins over the rule for its kind of road."""
IN_MILES = ("GB", "UK", "US")

_SIGNED = re.compile(r"\d.*|none|walk")
_ZONE = re.compile(r"([A-Z]{2})[A-Z-]*:(?:zone:?)?(\d+)")  # DE:zone30, DE:zone:30 or DE:30
_RULE = re.compile(r"[A-Z]{2}[A-Z-]*:[a-z_]+")

# netconvert knows the rules of some twenty countries. These are common ones that it lacks.
_MORE_RULES = {
    "30 mph": "GB:nsl_restricted UK:nsl_restricted",
    "60": "BY:urban ZA:urban",
    "70": "SE:rural",
    "80": "CH:rural FI:rural NL:rural",
    "90": "BG:rural BY:rural ES:rural HR:rural LV:rural PL:rural SI:rural SK:rural UA:rural",
    "100": "CH:trunk NL:trunk ZA:rural",
    "110": "BY:motorway",
    "120": "CH:motorway ES:motorway PL:expressway",
    "130": "HR:motorway SI:motorway SK:motorway UA:motorway",
    "140": "BG:motorway PL:motorway",
}
_LIMIT_OF_RULE = {rule: limit for limit, rules in _MORE_RULES.items() for rule in rules.split()}


def speed_limit(tags: Tags) -> Tags:
    """The `maxspeed` tag in a form that netconvert reads, or no tag."""
    for value in (tags.get(key, "") for key in LIMIT_KEYS):
        if zone := _ZONE.fullmatch(value):
            return {"maxspeed": zone[2] + " mph" * (zone[1] in IN_MILES)}
        if _RULE.fullmatch(value):
            return {"maxspeed": _LIMIT_OF_RULE.get(value, value)}
        if value == tags.get("maxspeed") and _SIGNED.fullmatch(value):
            return {"maxspeed": value}
    return {}
