"""Someone else's scenario must not make SUMO write a file or open a socket.

Importing strips whatever would. Opening a map folder from elsewhere checks that none is back.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from vectwin.sumo_scenarios.maps.map import Map, max_bytes
from vectwin.sumo_scenarios.sumo_binaries import HOME, run_program
from vectwin.sumo_scenarios.xml_stream import elements
from vectwin.twin.runtime.arrays import Bools
from vectwin.twin.runtime.cache import cached_array
from vectwin.twin.runtime.errors import InputError

INPUT_OPTIONS = frozenset(
    {"route-files", "additional-files", "weight-files", "load-state", "device.fcd-replay.files"}
)
# Sections of SUMO's options that leave the traffic as it is.
SIDE_SECTIONS = frozenset(
    {"configuration", "output", "report", "ssm_device", "traci_server", "gui_only"}
)
RECORDERS = frozenset({"edgeData", "laneData", "timedEvent", "vTypeProbe"})
OUTPUT_ATTRIBUTES = ("file", "dest", "output")
# The SSM device writes into the working directory even when it is given no file name.
OUTPUT_KEY = re.compile(r"(^|\.)(file|output|ssm)(\.|$)")
NOWHERE = "NUL"  # SUMO's name for the null device, on every system


class Option(NamedTuple):
    name: str
    section: str
    names_file: bool

    @property
    def shapes_traffic(self) -> bool:
        """Whether it is a plain value that a scenario keeps. `random` would undo the seed."""
        aside = self.section in SIDE_SECTIONS or self.name == "random"
        return not (aside or self.names_file or OUTPUT_KEY.search(self.name))


@cache
def sumo_options() -> dict[str, Option]:
    """The installed SUMO's options, by name and by synonym."""
    template = fromstring(run_program("sumo", ["--save-template", "stdout"], HOME))
    return {
        alias: Option(option.tag, section.tag, option.get("type") == "FILE")
        for section in template
        for option in section
        for alias in (option.tag, *option.get("synonymes", "").split())
    }


def silence(element: Element) -> int:
    """Send the outputs of an element and all below it nowhere, and say how many there were.

    Detectors stay, because signals and calibrators read them.
    """
    found = 0
    for part in list(element.iter()):
        for attribute in OUTPUT_ATTRIBUTES:
            if part.get(attribute, NOWHERE) != NOWHERE:
                part.set(attribute, NOWHERE)
                found += 1
        for parameter in part.findall("param"):
            if _is_output_parameter(parameter):
                part.remove(parameter)
                found += 1
    return found


def only_records(element: Element) -> bool:
    return element.tag in RECORDERS or _is_output_parameter(element)


def _is_output_parameter(element: Element) -> bool:
    return element.tag == "param" and bool(OUTPUT_KEY.search(element.get("key", "")))


def check_confined(foreign: Map) -> None:
    """A map that has passed is known by its contents, and not read again."""
    cached_array("confined", foreign.digest, lambda: _passed(foreign))


def _passed(foreign: Map) -> Bools:
    if scenario := foreign.info.scenario:
        allowed = {option.name for option in sumo_options().values() if option.shapes_traffic}
        for name in (scenario.options.keys() - allowed) | (scenario.files.keys() - INPUT_OPTIONS):
            raise InputError(f"the map in {foreign.folder} sets SUMO's '{name}', which no map may")
    for path in foreign.files:
        _check_file(path)
    return np.array(True)


def _check_file(path: Path) -> None:
    for element in elements(path, max_bytes(path)):
        if only_records(element) or silence(element) or any(True for _ in element.iter("include")):
            raise InputError(
                f"{path}: a <{element.tag}> names an output or another file, which no map may; "
                "'vectwin map import' makes a clean map from a scenario"
            )
