"""Results of short runs that are worth keeping, until any code behind them changes."""

import hashlib
from pathlib import Path

import msgspec

from vectwin import bridge, controllers, sumo_scenarios
from vectwin.twin.storage import code_cache


def cache_path(kind: str, inputs: object) -> Path:
    packages = (Path(package.__path__[0]) for package in (bridge, controllers, sumo_scenarios))
    return code_cache(kind, *packages) / hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
