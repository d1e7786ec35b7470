"""The bound, against brute force through the twin and against what policies complete."""

import itertools

import numpy as np
import pytest

from vectwin.bridge.loop import open_twin
from vectwin.controllers.catalog import OFFLOAD_HEURISTICS
from vectwin.controllers.offloading.controller import open_rule
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.bound.foresight import foresee
from vectwin.tools.bound.relaxation import least_drop_rate, most_completed
from vectwin.tools.bound.ways import list_ways, resources_of
from vectwin.tools.runs.frames import frames_of
from vectwin.twin.formats import ARRIVAL, SITE, VEHICLE_SAMPLE, Place, Route, Status
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked, resolve
from vectwin.twin.workload.allocations import usual_allocations
from vectwin.twin.world import Twin

DEADLINE_S, SLOTS, TASKS = 0.3, 5, 4
TINY = {"dispatch": "none", "rsu.radius_m": 200, "rsu.cpu_ghz": 5, "radio.band_mhz": 20}
EVERY_TIER = {
    "backhaul.enabled": True, "cloud.enabled": True, "cloud.macro_band_mhz": 3,
    "v2v.enabled": True, "v2v.band_mhz": 8, "tasks.result_mbit": 0.2,
}  # fmt: skip


class Tiny:
    """Four tasks of cars that race between two RSUs. One RSU may fail, and one car may leave."""

    def __init__(self, seed, cars, choices, tasks=TASKS):
        rng = np.random.default_rng(seed)
        outage = {"events.outages": [{"rsu": 0, "start_s": 0.3}]} if seed % 3 == 1 else {}
        self.settings = resolve(checked(TINY | outage | choices))
        self.sites = np.array([(x, 0, 5, 200, 5e9, 10) for x in (0, 350)], SITE)
        frame = np.zeros(cars, VEHICLE_SAMPLE)
        frame["key"] = [key_of(seed, f"car {number}") for number in range(cars)]
        frame["vehicle"], frame["height_m"] = range(cars), 1.6
        frame["x"], step_m = rng.uniform(60, 210, cars), rng.uniform(-10, 25, cars)
        self.frames = [frame.copy() for _ in range(SLOTS)]
        for slot, moved in enumerate(self.frames):
            moved["x"] += slot * step_m
            moved["key"][-1] *= not (seed % 4 == 2 and slot >= 3)
        rows, slots = np.zeros(tasks, ARRIVAL), rng.integers(2, size=tasks)
        rows["seat"], rows["offset_s"] = rng.integers(cars, size=tasks), rng.uniform(0, 0.1, tasks)
        rows["size_bits"], rows["deadline_s"] = rng.uniform(1e6, 4e6, tasks), DEADLINE_S
        rows["cycles"] = 250 * rows["size_bits"]
        rows["result_bits"] = 1e6 * self.settings.tasks.result_mbit
        self.arrivals = [
            np.sort(rows[slots == s], order=["seat", "offset_s"]) for s in range(SLOTS)
        ]

    def twin(self):
        twin = Twin(self.settings, self.sites, np.zeros((0, 4)))
        twin.lists_options = True
        return twin

    def bound(self):
        rate = least_drop_rate(self.twin(), self.settings, self.frames, self.arrivals)
        return round(rate * sum(map(len, self.arrivals)))

    def fewest_drops(self):
        masks = foresee(self.twin(), self.settings, self.frames, self.arrivals)[0].options["mask"]
        return min(map(self._drops, itertools.product(*map(np.flatnonzero, masks))))

    def _drops(self, actions):
        twin, left, drops = self.twin(), iter(actions), 0
        for frame, arrivals in zip(self.frames, self.arrivals, strict=True):
            own = np.array([next(left) for _ in twin.observe(frame, arrivals)], np.uint8)
            drops += np.sum(twin.advance(own)["status"] != Status.COMPLETED)
        return drops


@pytest.mark.parametrize(
    ("cars", "choices", "tasks"),
    [(1, {}, 4), (3, {}, 4), (2, {"tasks.early_drop": False}, 4), (2, EVERY_TIER, 3)],
    ids=["one car", "three cars", "no early drop", "every tier"],
)
def test_no_choice_of_places_beats_the_bound_and_some_meet_it(cars, choices, tasks):
    cases = [Tiny(seed, cars, choices, tasks) for seed in range(6)]
    bounds, fewest = np.array([(case.bound(), case.fewest_drops()) for case in cases]).T
    assert (bounds <= fewest).all()
    assert ((bounds == fewest) & (bounds > 0)).any()


SMALL = {
    "map": "grid:3x3", "vehicles": 20, "rsus": 2, "duration": 5, "dispatch": "none",
    "sumo": "libsumo", "traffic": {"warm_up_s": 30, "step_s": 1}, "rsu.radius_m": 150,
    "events.outages": [{"rsu": 0, "start_s": 2, "end_s": 3}],
}  # fmt: skip
VARIANTS = {
    "few CPUs": {"rsu.cpu_ghz": 8, "rsu.scheduler": "srpt"},
    "a narrow band": {"radio.band_mhz": 8, "radio.interference": False, "radio.fading": "none"},
    "fading": {"radio.fading": "per-slot", "tasks.early_drop": False},
    "lenders": {"v2v.enabled": True, "v2v.parked": 30, "v2v.band_mhz": 10, "rsu.radius_m": 50},
    "mixed": {"preset": "mixed", "rsu.cpu_ghz": 10},
}


def completed_under(policy, scenario, frames):
    """Whether each task completed, and its place. `random` also draws weights and powers."""
    settings, twin, ended = scenario.settings, open_twin(scenario), []
    rule, rng, twin.lists_options = open_rule(policy, settings), np.random.default_rng(1), True
    for frame in frames:
        allocations = usual_allocations(count := len(twin.observe(frame)), settings)
        if policy == "random" and settings.rsu.scheduler == "fair":
            allocations["cpu_weight"] = rng.lognormal(0, 2, count)
            allocations["power_w"] *= rng.uniform(0.1, 1, count)
        ended.append(twin.advance(rule.act(twin.requests)[0], allocations))
    tasks = np.concatenate(ended)
    return tasks[tasks["status"] == Status.COMPLETED], len(tasks)


@pytest.mark.parametrize("choices", VARIANTS.values(), ids=VARIANTS)
def test_all_that_a_policy_completes_fits_into_the_relaxation(choices):
    """Which is far stricter than that its drop rate lies above the bound."""
    scenario = build_scenario(checked(SMALL | choices))
    settings, frames = scenario.settings, frames_of(scenario)
    seen, tiers = foresee(open_twin(scenario), settings, frames)
    resources = resources_of(seen)
    ways, bound = (
        list_ways(seen, resources, tiers),
        least_drop_rate(open_twin(scenario), settings, frames),
    )
    assert bound > 0
    for policy in OFFLOAD_HEURISTICS:
        done, ended = completed_under(policy, scenario, frames)
        assert bound <= 1 - len(done) / ended
        done = done[done["arrival_s"] + done["deadline_s"] <= settings.duration]
        places, rsus = np.full((2, len(seen.tasks)), -1)
        places[done["task"]], rsus[done["task"]] = done["place"], done["rsu"]
        place, cpu = places[ways["task"]], ways["cpu"]
        taken = np.select(
            [place == each for each in Place],
            [ways["route"] == Route.NONE, cpu == resources.cpus + rsus[ways["task"]], cpu < 0,
             ways["route"] == Route.SIDELINK],
            False,
        )  # fmt: skip
        most = most_completed(seen, ways[taken], resources.end, settings.duration)
        assert most == pytest.approx(len(done))


def test_prices_make_the_bound_see_an_overloaded_rsu():
    """With sizes all equal and no local CPU to speak of, the RSUs' cycles are the only limit."""
    tasks = {"tasks.min_mbit": 1, "tasks.max_mbit": 1, "tasks.deadline_s": 0.5, "duration": 10}
    cpus = {"rsu.cpu_ghz": 3, "vehicle.min_cpu_ghz": 0.01, "vehicle.max_cpu_ghz": 0.01}
    scenario = build_scenario(checked(SMALL | tasks | cpus | {"events.outages": []}))
    twin = open_twin(scenario)
    bound = least_drop_rate(twin, scenario.settings, frames_of(scenario))
    undecided = 0.5 / 10
    assert 1 - bound == pytest.approx(2 * 3e9 * 10 / 0.3e9 / twin.generated + undecided, abs=0.03)


def test_what_the_bound_does_not_cover_is_refused():
    with pytest.raises(InputError, match="does not hold with divisible tasks"):
        Tiny(0, 1, {"tasks.divisible": True}).bound()
