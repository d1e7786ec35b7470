"""Copies of a scenario's XML files that stand alone: includes put in place, outputs taken out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from vectwin.sumo_scenarios.maps.buildings import OPEN_KINDS
from vectwin.sumo_scenarios.maps.map import max_bytes
from vectwin.sumo_scenarios.maps.sanitise import only_records, silence
from vectwin.sumo_scenarios.xml_stream import children, root_of, write_elements
from vectwin.twin.runtime.errors import InputError

MAX_FILES = 1000
MAX_INCLUDE_DEPTH = 8
MAX_MULTIPLIED = 500_000
"""Elements that includes may repeat, or put inside another element, which is held whole."""

DEMAND = frozenset({"vehicle", "trip", "flow"})
# Actuated signals may name the detectors that they listen to.
SIGNAL_PARTS = frozenset({"tlLogic", "WAUT", "wautJunction"})
DETECTORS = frozenset({"inductionLoop", "e1Detector", "laneAreaDetector", "e2Detector"})
# They only choose whom the author's floating-car output shows, and RSU planning must see everyone.
FCD_PARAMETERS = frozenset({"has.fcd.device", "device.fcd.probability"})
READS_ITS_FILE = frozenset({"variableSpeedSign", "calibrator", "rerouter"})


@dataclass
class Copier:
    """Copies files and collects what it saw in them."""

    sources: list[Path] = field(default_factory=list)
    outputs: int = 0
    multiplied: int = 0
    has_demand: bool = False
    buildings: list[Element] = field(default_factory=list)
    signals: list[Element] = field(default_factory=list)
    _max_bytes: float = 0  # of the file that is being copied

    def copy_network(self, source: Path, target: Path) -> None:
        self._max_bytes = max_bytes(target)
        contents = self._silenced(source)
        write_elements(target, self._root(source), contents)

    def copy(self, source: Path, target: Path) -> None:
        """Buildings are left out of the copy, because a map keeps them in a file of their own."""
        self._max_bytes = max_bytes(target)
        contents = self._without_buildings(self._silenced(source))
        write_elements(target, self._root(source), contents)

    def _root(self, source: Path) -> Element:
        root = root_of(source)
        self.outputs += silence(root)
        return root

    def _without_buildings(self, contents: Iterable[Element]) -> Iterator[Element]:
        for element in contents:
            self.has_demand |= any(part.tag in DEMAND for part in element.iter())
            if element.tag in SIGNAL_PARTS | DETECTORS:
                self.signals.append(element)
            # polyconvert's types are `building` or, with --osm.keep-full-type, `building.roof`.
            key, _, kind = element.get("type", "").lower().partition(".")
            if element.tag == "poly" and key == "building" and kind not in OPEN_KINDS:
                self.buildings.append(element)
            else:
                yield element

    def _silenced(self, source: Path) -> Iterator[Element]:
        for element in self._read(source, depth=0):
            if only_records(element):
                self.outputs += 1
            else:
                self.outputs += silence(element)
                yield element

    def _read(self, path: Path, depth: int, inside: bool = False) -> Iterator[Element]:
        multiplies = inside or any(map(path.samefile, self.sources))
        self.sources.append(path)
        if depth > MAX_INCLUDE_DEPTH:
            raise InputError(f"{path} is included over {MAX_INCLUDE_DEPTH} deep, or by itself")
        if len(self.sources) > MAX_FILES:
            raise InputError(f"the scenario reads more than {MAX_FILES} files")
        for element in children(path, self._max_bytes):
            self.multiplied += sum(1 for _ in element.iter()) if multiplies else 0
            if self.multiplied > MAX_MULTIPLIED:
                raise InputError(f"includes of {path} add over {MAX_MULTIPLIED:,} elements")
            yield from self._expanded(element, path, depth, inside)

    def _expanded(
        self, element: Element, path: Path, depth: int, inside: bool
    ) -> Iterator[Element]:
        if element.tag == "include":
            yield from self._read(named_file(path, element.get("href", "")), depth + 1, inside)
            return
        kept = (old for old in element if old.get("key") not in FCD_PARAMETERS)
        element[:] = [part for old in kept for part in self._expanded(old, path, depth, True)]
        if element.tag in READS_ITS_FILE and (name := element.attrib.pop("file", "")):
            element.extend(list(self._read(named_file(path, name), depth + 1, True)))
        yield element


def named_file(by: Path, name: str) -> Path:
    """The file that `by` names, relative to itself and perhaps with Windows' separators."""
    path = by.parent / name.replace("\\", "/")
    if not path.is_file():
        raise InputError(f"{by} names the file '{name}', which does not exist")
    return path
