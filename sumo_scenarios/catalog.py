"""Maps by name."""

from pathlib import Path

from vectwin.sumo_scenarios.maps import Map, read_map
from vectwin.twin.errors import unknown

BUNDLED = Path(__file__).parent / "bundled"
SHIPPED = ("helsinki", "kotka")


def open_map(name: str, vehicles: int | None = None) -> Map:
    """A bundled map, or the map in a folder."""
    if name in SHIPPED:
        return read_map(BUNDLED / name)
    if Path(name).is_dir():
        return read_map(Path(name))
    raise unknown("map", name, SHIPPED)
