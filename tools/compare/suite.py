"""The scenarios that policies are compared on, and their counterparts for training and tuning.

Any change that moves a result makes a new VERSION. Only the paper's five learners have met
a test map in training, which is Helsinki, and no shipped policy has met a test seed's traffic.
"""

from typing import Any, NamedTuple

from vectwin.twin.settings.parsing import Choices, checked

VERSION = 1
DURATION_S = 120.0
TEST_SEEDS = range(1, 6)
TUNING_SEEDS = range(1_000_000, 1_000_003)


class Case(NamedTuple):
    about: str
    system: dict[str, Any]
    test_map: dict[str, Any]
    training_map: dict[str, Any]

    def choices(self, *, training: bool = False) -> Choices:
        common = {"duration": DURATION_S, "dispatch": "none"}
        return checked(common | self.system | (self.training_map if training else self.test_map))


_HELSINKI, _KOTKA = {"map": "helsinki"}, {"map": "kotka"}
_GRID, _BERLIN = {"map": "grid"}, {"map": "berlin"}
_OUTAGES = [{"rsu": 0, "start_s": 20, "end_s": 70}, {"rsu": 1, "start_s": 50, "end_s": 100}]

SUITE = {
    "city": Case("A dense city centre", {}, _HELSINKI, _GRID),
    "suburb": Case("A suburb that its RSUs cover in part", {}, _KOTKA, _BERLIN),
    "motorway": Case(
        "A motorway junction",
        {"rsus": 4},
        {"map": "a10", "traffic.penetration": 0.15},
        {"map": "road:3000"},
    ),
    "outages": Case(
        "The rush hour, in which two RSUs fail",
        {"preset": "rush", "events.outages": _OUTAGES},
        _HELSINKI,
        _GRID,
    ),
    "mixed": Case("Three classes on every tier", {"preset": "mixed"}, _HELSINKI, _GRID),
    "sparse": Case(
        "Three RSUs, and vehicles that lend their CPUs",
        {"rsus": 3, "v2v.enabled": True, "v2v.parked": 300},
        _KOTKA,
        _BERLIN,
    ),
}
