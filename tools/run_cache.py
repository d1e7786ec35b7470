"""Results of short runs that are worth keeping, until any code behind them changes."""

import hashlib
from pathlib import Path

import msgspec

from vectwin import bridge, controllers, sumo_scenarios, tools
from vectwin.twin.storage import code_cache


def cache_path(kind: str, inputs: object) -> Path:
    packages = (Path(p.__path__[0]) for p in (bridge, controllers, sumo_scenarios, tools))
    return code_cache(kind, *packages) / hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
