"""What a SUMO vehicle class, or the name of a vehicle type, says about a vehicle."""

import re
from functools import lru_cache

_TALL = {"bus", "coach", "lorry", "trailer", "truck"}
_NO_RADIO = {"bicycle", "bike", "biketype", "pedestrian", "rail", "railtype", "ship", "subway"}
_NO_RADIO |= {"containertype", "pedtype", "train", "tram"}


def is_tall(kind: str) -> bool:
    return not _TALL.isdisjoint(_words(kind))


def is_motor_vehicle(kind: str) -> bool:
    """Whether it is one of the road vehicles that can be connected."""
    return _NO_RADIO.isdisjoint(_words(kind))


@lru_cache(maxsize=1024)
def _words(kind: str) -> tuple[str, ...]:
    return tuple(re.findall("[a-z]+", kind.lower()))
