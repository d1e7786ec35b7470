"""Builders of twins with hand-made traffic."""

import math

import numpy as np
import pytest

from vectwin.twin.formats import ARRIVAL, SITE, TASK_RECORD, VEHICLE_SAMPLE, parked_number
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.settings import parsing
from vectwin.twin.workload.allocations import usual_allocations
from vectwin.twin.world import Twin

LIMIT_MPS = 10.0

BENCH = {
    "tasks": {"min_mbit": 3.7, "max_mbit": 3.7, "cycles_per_bit": 100, "early_drop": False},
    "vehicle": {"min_cpu_ghz": 1.48, "max_cpu_ghz": 1.48},
    "rsu": {"cpu_ghz": 3.7, "height_m": 1.6},
    "radio": {
        "pathloss": "walls",
        "band_mhz": 10,
        "antenna_gain_db": 50,
        "uplink_efficiency": 0.74,
        "downlink_efficiency": 0.74,
        "max_sinr_db": 10 * math.log10(2**10 - 1),
        "shadowing": False,
        "fading": "none",
        "interference": False,
    },
}
"""Round numbers. Every link runs at its cap, 74 Mbit/s, so a task that has things to itself takes
0.25 s in its vehicle, or 0.05 s to upload and 0.1 s in an RSU."""


def _settings(*layers):
    choices = {}
    for layer in layers:
        choices |= parsing.checked(layer)
    return parsing.resolve(choices)


def _sites(settings, points):
    sites = np.zeros(len(points), SITE)
    sites["x"], sites["y"] = np.reshape(points, (-1, 2)).T
    sites["height_m"], sites["radius_m"] = settings.rsu.height_m, settings.rsu.radius_m
    sites["cpu_hz"], sites["limit_mps"] = settings.rsu.cpu_ghz * 1e9, LIMIT_MPS
    return sites


def _twin(*layers, rsus=((0, 0),), walls=(), parked=()):
    settings, cars = _settings(*layers), _frame(parked, seed=0)
    cars["vehicle"] = parked_number(cars["vehicle"])
    walls = np.array(walls, float).reshape(-1, 4)
    twin = Twin(settings, _sites(settings, rsus), walls, parked=cars)
    twin.lists_options = settings.needs_options
    return twin


def _frame(points, seed=1):
    frame = np.zeros(len(points), VEHICLE_SAMPLE)
    frame["x"], frame["y"] = np.reshape(points, (-1, 2)).T
    frame["vehicle"], frame["height_m"], frame["speed_mps"] = np.arange(len(points)), 1.6, LIMIT_MPS
    frame["key"] = [key_of(seed, f"car {number}") for number in range(len(points))]
    return frame


def _play(twin, frame, slots, action=0):
    ended = [
        twin.advance(np.full(len(twin.observe(frame)), action, np.uint8)).tobytes()
        for _ in range(slots)
    ]
    return np.frombuffer(b"".join(ended), TASK_RECORD)


class Scene:
    """A twin whose tasks follow a script: each of `cars` is (x, y, its tasks in each slot...).

    A slot's entry is how many tasks arrive at its start, or a list of seconds from its start. All
    have the smallest size. A test moves the cars by editing `frame` between calls to `play`.
    """

    def __init__(self, cars, *layers, **surroundings):
        self.twin, self.settings = _twin(*layers, **surroundings), _settings(*layers)
        self.frame, self._cars = _frame([car[:2] for car in cars]), cars
        self.ended = np.zeros(0, TASK_RECORD)

    def _arrivals(self, slot):
        tasks, bits = self.settings.tasks, self.settings.tasks.min_mbit * 1e6
        result_bits = tasks.result_mbit * 1e6
        entries = [script[slot] if slot < len(script) else 0 for _, _, *script in self._cars]
        return np.array(
            [
                (
                    seat,
                    offset_s,
                    bits,
                    bits * tasks.cycles_per_bit,
                    tasks.deadline_s,
                    result_bits,
                    0,
                )
                for seat, entry in enumerate(entries)
                for offset_s in (entry if isinstance(entry, list) else [0] * entry)
            ],
            ARRIVAL,
        )

    def play(self, slots=1, action=1, **allocation):
        """Take `action`, or one for each vehicle, and likewise the fields of an ALLOCATION.

        Returns all ended tasks, in order of arrival.
        """
        twin, actions = self.twin, np.broadcast_to(np.uint8(action), len(self.frame))
        allocations = usual_allocations(len(self.frame), self.settings)
        for field, value in allocation.items():
            allocations[field] = value
        for _ in range(slots):
            self.observation = twin.observe(self.frame, self._arrivals(twin.slot))
            cars = self.observation["vehicle"]
            ended = twin.advance(actions[cars], allocations[cars if allocation else []])
            self.ended = np.sort(np.concatenate([self.ended, ended]), order="task")
        return self.ended


@pytest.fixture(scope="session")
def make_settings():
    """Settings from dictionaries of choices, of which the later win."""
    return _settings


@pytest.fixture(scope="session")
def make_sites():
    return _sites


@pytest.fixture(scope="session")
def make_twin():
    """A twin with such choices, among `rsus` (by default one at 0, 0), `walls` and `parked`."""
    return _twin


@pytest.fixture(scope="session")
def make_frame():
    """Cars at the given points, at the speed limit of 10 m/s."""
    return _frame


@pytest.fixture(scope="session")
def play():
    """Hold one frame for some slots, with one action for every task. Returns the ended tasks."""
    return _play


@pytest.fixture(scope="session")
def make_scene():
    return Scene


@pytest.fixture(scope="session")
def bench():
    return BENCH


@pytest.fixture(scope="session")
def on_bench():
    """A `Scene` with the round numbers of `BENCH`, and any further choices."""
    return lambda cars, *layers, **surroundings: Scene(cars, BENCH, *layers, **surroundings)
