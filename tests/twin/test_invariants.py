"""What holds for any settings, traffic, leases and allowed actions."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vectwin.twin.formats import VEHICLE_SAMPLE, JobStatus, Place, Progress, Status, Work
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.state import State
from vectwin.twin.workload.allocations import usual_allocations

SLOTS, SIDE_M = 30, 700
WALLS = [(300, 300, 400, 300), (400, 300, 400, 400), (400, 400, 300, 400), (300, 400, 300, 300)]
ROUNDING = 1 + 1e-9
OUTAGES = [{"rsu": 0, "start_s": 0.6, "end_s": 1.5}, {"rsu": 1, "start_s": 1.4, "end_s": 2}]

CHOICES = st.fixed_dictionaries(
    {
        "preset": st.sampled_from(["urban", "rush", "paper"]),
        "tasks.deadline_s": st.sampled_from([1, 0.04, 0.25, 2]),
        "jobs.interval_s": st.just(5),
        "jobs.upload_timeout_s": st.just(1),
    },
    optional={
        "tasks.rate_per_s": st.floats(0, 10),
        "tasks.cycles_per_bit": st.floats(1, 3000),
        "tasks.skew": st.floats(0, 1),
        "tasks.early_drop": st.booleans(),
        "rsu.cpu_ghz": st.floats(1, 100),
        "rsu.radius_m": st.floats(50, 600),
        "radio.pathloss": st.sampled_from(
            ["tr37885-urban", "tr37885-highway", "tr38901-umi", "tr38901-uma", "macro", "walls"]
        ),
        "radio.band_mhz": st.floats(1, 400),
        "radio.shared_band": st.booleans(),
        "radio.reuse": st.integers(1, 3),
        "radio.interference": st.booleans(),
        "radio.fading": st.sampled_from(["averaged", "per-slot", "none"]),
        "radio.rate": st.sampled_from(["attenuated", "shannon"]),
        "model.whole_slots": st.booleans(),
        "model.density_speedup": st.booleans(),
        "model.split_rsu_power": st.booleans(),
        "imperfect.observation_age_s": st.sampled_from([0.1, 1]),
        "imperfect.observation_noise": st.floats(0, 10),
        "imperfect.decision_delay_s": st.sampled_from([0.1, 0.2]),
        "imperfect.decision_loss": st.floats(0, 1),
        "events.outages": st.just(OUTAGES),
    },
).filter(lambda chosen: chosen.get("imperfect.decision_delay_s", 0) < chosen["tasks.deadline_s"])

DIAMOND = {
    "subtasks": [
        {"name": "a", "gcycles": 0.05, "input_mbit": 1},
        {"name": "b", "gcycles": 0.3},
        {"name": "c", "gcycles": 0.2, "input_mbit": 0.5, "result_mbit": 0.1},
        {"name": "d", "gcycles": 0.05, "result_mbit": 0.5},
    ],
    "edges": [
        {"from": a, "to": b, "mbit": mbit}
        for a, b, mbit in [("a", "b", 1), ("a", "c", 0), ("b", "d", 0.3), ("c", "d", 2)]
    ],
}
CLASSES = [
    {"name": "beat", "arrivals": "periodic", "max_mbit": 2, "result_mbit": 0.1, "priority": 2},
    {"name": "split", "rate_per_s": 1, "divisible": True, "result_mbit": 3},
    {"name": "graph", "rate_per_s": 1, "graph": DIAMOND, "priority": 1},
    {"name": "plain", "rate_per_s": 1},
]
PLACES = {
    "backhaul.enabled": st.booleans(),
    "cloud.enabled": st.booleans(),
    "v2v.enabled": st.booleans(),
}
FEATURES = st.fixed_dictionaries(
    {
        "model.whole_slots": st.just(False),
        "rsu.scheduler": st.sampled_from(["fair", "fifo", "priority", "edf", "srpt"]),
        "tasks.classes": st.lists(st.sampled_from(CLASSES), min_size=1, unique_by=str),
        **PLACES,
    },
    optional={
        "backhaul.rate_mbps": st.floats(1, 1000),
        "cloud.rtt_ms": st.floats(0, 300),
        "v2v.range_m": st.floats(50, 500),
        "v2v.lender_share": st.floats(0, 1),
    },
)


class Case(NamedTuple):
    choices: dict
    rsus: int
    seats: int
    built_up: bool
    seed: int


CASES = st.builds(
    Case,
    CHOICES,
    st.sampled_from([3, 1, 6, 0]),
    st.sampled_from([12, 30, 1]),
    st.booleans(),
    st.integers(0, 1000),
)
TIERED_CASES = st.builds(
    lambda case, features: case._replace(choices=case.choices | features), CASES, FEATURES
)
ALL_CASES = CASES | TIERED_CASES


def traffic(case):
    """Frames in which vehicles join, leave, stand, and jump far enough to change cells."""
    rng, frame, joined = np.random.default_rng(case.seed), np.zeros(case.seats, VEHICLE_SAMPLE), 0
    for slot in range(SLOTS):
        frame["key"][rng.random(case.seats) < 0.03] = 0
        for seat in np.flatnonzero((frame["key"] == 0) & (rng.random(case.seats) < 0.6)):
            x, y = rng.uniform(0, SIDE_M, 2)
            frame[seat] = (
                key_of(case.seed, str(joined)),
                x,
                y,
                0,
                rng.choice([1.6, 3]),
                joined,
                False,
            )
            joined += 1
        frame["speed_mps"] = rng.choice([0, 8, 14], case.seats)
        frame["underground"] = rng.random(case.seats) < 0.02
        for axis in "xy":
            frame[axis] += frame["speed_mps"] * rng.normal(0, 4, case.seats)
        yield frame[: 1 + 3 * slot].copy()


def lease_at_random(twin, rng):
    slices, jobs = twin.open_round()["slices"], twin.bids()["job"]
    lessors = rng.permutation(np.repeat(np.arange(len(slices)), slices))[: len(jobs)]
    twin.lease(jobs[: len(lessors)], lessors)


class Slot(NamedTuple):
    twin: object
    observation: np.ndarray
    before: State  # with the new tasks, which have no steps yet
    after: State
    ended: np.ndarray


def allocate_at_random(requests, settings, rng):
    count = len(requests.details)
    allocations = usual_allocations(count, settings)
    allocations["fraction"] -= requests.details["divisible"] * rng.choice([0, 0.3, 1], count)
    allocations["cpu_weight"] += (settings.rsu.scheduler == "fair") * rng.choice([0, 2], count)
    allocations["power_w"] *= rng.choice([1, 0.2], count)
    return allocations


@pytest.fixture(scope="module")
def run(make_twin, make_settings):
    """Yields each `Slot` of a case under a random policy."""

    def slots(case, policy_seed=0, frames=None):
        settings, rng = make_settings(case.choices), np.random.default_rng(case.seed)
        sites, parked = rng.uniform(0, SIDE_M, (case.rsus, 2)), rng.uniform(0, SIDE_M, (9, 2))
        walls, parked = WALLS * case.built_up, parked[: 9 * settings.v2v.enabled]
        twin = make_twin(case.choices, rsus=sites, walls=walls, parked=parked)
        twin.lists_subtasks, rng = True, np.random.default_rng(policy_seed)
        for frame in frames or traffic(case):
            observation = twin.observe(frame)
            if twin.slot % 10 == 1:
                lease_at_random(twin, rng)
            mask = (twin.requests.options if twin.lists_options else observation)["mask"]
            actions = (mask * rng.uniform(1, 2, mask.shape)).argmax(axis=1).astype(np.uint8)
            before = twin.snapshot()
            ended = twin.advance(actions, allocate_at_random(twin.requests, settings, rng))
            yield Slot(twin, observation, before, twin.snapshot(), ended)

    return slots


def births(slots, vehicle=None):
    """All that is drawn for each task, of one vehicle or of all."""
    fields = ["vehicle", "slot", "offset_s", "size_bits", "cycles", "battery"]
    return [
        task
        for slot in slots
        for task in slot.before.tasks[slot.before.tasks["steps"] == 0][fields].tolist()
        if vehicle in (None, task[0])
    ]


@given(ALL_CASES)
def test_every_task_is_in_flight_or_has_ended_once(run, case):
    over = []
    for twin, *_, ended in run(case):
        live = twin.tasks_in_flight()
        assert (ended["status"] >= Status.COMPLETED).all()
        assert (live["status"] < Status.COMPLETED).all()
        over += list(ended["task"])
        assert sorted([*over, *live["task"]]) == list(range(twin.generated))


@given(ALL_CASES)
def test_no_task_outlives_its_deadline(run, make_settings, case):
    deadline_s = case.choices["tasks.deadline_s"]
    for twin, _, _, after, ended in run(case):
        sooner = [Status.COMPLETED, Status.DROPPED_VEHICLE_LEFT, Status.DROPPED_RSU_DOWN]
        sooner.append(Status.DROPPED_LENDER_LEFT)
        overdue = ~np.isin(ended["status"], sooner)
        age_s = (twin.slot - after.tasks["slot"]) * 0.1 - after.tasks["offset_s"]
        assert (age_s < deadline_s).all()
        assert (ended["delay_s"] >= -1e-12).all()
        assert (ended["delay_s"] <= deadline_s * ROUNDING).all()
        assert (ended["uplink_s"] <= ended["delay_s"] + 1e-9).all()
        if not make_settings(case.choices).tasks.early_drop:
            assert ended["delay_s"][overdue] == pytest.approx(deadline_s)


@given(ALL_CASES)
def test_every_number_is_finite(run, case):
    for _, observation, _, after, ended in run(case):
        for rows in (observation, ended, *after):
            names = set(rows.dtype.names) - {"ready_s", "start_s", "after_s"}  # not yet known
            assert [name for name in names if not np.isfinite(rows[name]).all()] == []
        assert (ended["energy_j"] >= 0).all()


def work_left(state):
    """By task, the [cycles, bits] that its steps have left."""
    left = {task: np.zeros(2) for task in state.tasks["task"][state.tasks["steps"] > 0]}
    owners = np.repeat(state.tasks["task"], state.tasks["steps"])
    for task, step in zip(owners, state.steps, strict=True):
        left[task][int(step["work"])] += step["left"]
    return left


def progress(slot):
    """Each task that lived on or completed in a slot: its seat, RSU, cycles done and bits sent."""
    seats = dict(slot.before.tasks[["task", "seat"]].tolist())
    before, after = work_left(slot.before), work_left(slot.after)
    for task in (*slot.after.tasks, *slot.ended[slot.ended["status"] == Status.COMPLETED]):
        whole = np.array([task["cycles"], task["size_bits"] * (task["rsu"] >= 0)])
        cycles, bits = before.get(task["task"], whole) - after.get(task["task"], 0)
        yield seats[task["task"]], task["rsu"], cycles, bits


def capacities(slot, settings):
    """The cycles that each vehicle's and each RSU's CPU can do in the slot."""
    vehicles, rsus = slot.before.vehicles, slot.before.rsus
    speedup = np.maximum(rsus["density"] * settings.model.density_speedup, 1)
    rsu_hz = (rsus["cpu_hz"] - rsus["leased_hz"]) * speedup
    return 0.1 * vehicles["cpu_hz"] * vehicles["speedup"], 0.1 * rsu_hz


@given(CASES)
def test_no_cpu_does_more_than_it_can(run, make_settings, case):
    for slot in run(case):
        most_local, most_remote = capacities(slot, make_settings(case.choices))
        local, remote = np.zeros_like(most_local), np.zeros_like(most_remote)
        for seat, rsu, cycles, _ in progress(slot):
            assert cycles >= -1e-3
            if rsu < 0:
                local[seat] += cycles
            else:
                remote[rsu] += cycles
        assert (local <= most_local * ROUNDING).all()
        assert (remote <= most_remote * ROUNDING).all()
        assert (slot.after.rsus["busy_share"] <= ROUNDING).all()


@given(CASES)
def test_work_is_conserved(run, make_settings, case):
    """What an RSU reports is what its tasks got, and a CPU rests only when nothing waits for it."""
    case = case._replace(choices=case.choices | {"model.whole_slots": False})
    for slot in run(case):
        most = np.concatenate(capacities(slot, make_settings(case.choices))[::-1])  # by node
        done, rsus = np.zeros_like(most), slot.before.rsus
        for seat, rsu, cycles, _ in progress(slot):
            done[rsu if rsu >= 0 else case.rsus + seat] += cycles
        unknown = np.zeros(len(most), bool)  # since a dropped task does not tell how far it got
        seats = dict(slot.before.tasks[["task", "seat"]].tolist())
        for task in slot.ended[slot.ended["status"] != Status.COMPLETED]:
            unknown[task["rsu"] if task["rsu"] >= 0 else case.rsus + seats[task["task"]]] = True
        share = slot.after.rsus["busy_share"] / (1 - rsus["leased_hz"] / rsus["cpu_hz"])
        known = np.flatnonzero(~unknown[: case.rsus])
        assert done[known] == pytest.approx(share[known] * most[known], abs=1)
        steps = slot.after.steps
        waited = (steps["work"] == Work.COMPUTE) & (steps["ready_s"] <= -0.1)  # all of this slot
        busy = steps["node"][waited & ~unknown[steps["node"]]]
        assert done[busy] == pytest.approx(most[busy])


@given(CASES)
def test_a_completed_task_has_paid_for_all_of_its_local_work(run, make_settings, case):
    case = case._replace(choices=case.choices | {"model.density_speedup": False})
    power_w = make_settings(case.choices).vehicle.cpu_power_w
    for slot in run(case):
        cpu_hz = dict(
            slot.before.vehicles[["vehicle", "cpu_hz"]][slot.before.vehicles["key"] != 0].tolist()
        )
        for task in slot.ended[
            (slot.ended["status"] == Status.COMPLETED) & (slot.ended["rsu"] < 0)
        ]:
            work_s = task["cycles"] / cpu_hz[task["vehicle"]]
            assert task["energy_j"] == pytest.approx(power_w * work_s, abs=1e-8)


@given(CASES)
def test_no_link_or_band_carries_more_than_shannon_allows(run, make_settings, case):
    settings = make_settings(case.choices)
    radio = settings.radio
    band_hz = radio.band_mhz * 1e6 / radio.reuse
    noise_w = band_hz * 10 ** (radio.noise_dbm_per_hz / 10) / 1000

    def capacity_bits(gain):
        snr = settings.vehicle.transmit_power_w * gain / noise_w
        return 0.1 * band_hz * np.log2(1 + snr) * 1.001 + 1e-3  # the rate table interpolates

    for slot in run(case):
        after, links = slot.after, slot.after.links
        in_use = np.arange(links.shape[1]) < after.vehicles["links"][:, None]
        gain = np.where(in_use & links["in_range"], links["gain"], 0)
        sent = np.zeros(len(links))
        for seat, _, _, bits in progress(slot):
            sent[seat] += bits
        assert (sent <= capacity_bits(gain.max(axis=1, initial=0))).all()
        assert sent.sum() <= after.rsus["received_bits"].sum() * ROUNDING + 1e-3
        if radio.shared_band:  # the sum capacity of a multiple-access channel
            heard = [gain[links["rsu"] == rsu].sum() for rsu in range(case.rsus)]
            assert (after.rsus["received_bits"] <= capacity_bits(np.array(heard))).all()


@given(ALL_CASES)
def test_leased_cpu_is_that_of_the_running_leases(run, case):
    for twin, _, _, after, _ in run(case):
        jobs = twin.jobs()
        holding = np.isin(jobs["status"], [JobStatus.UPLOADING, JobStatus.COMPUTING])
        slices = np.bincount(jobs["rsu"][holding], minlength=case.rsus)
        assert after.rsus["leased_hz"] == pytest.approx(5e9 * slices)
        assert (after.rsus["leased_hz"] <= np.minimum(20e9, 0.8 * after.rsus["cpu_hz"])).all()


@given(ALL_CASES)
def test_rival_policies_meet_the_same_tasks(run, case):
    assert births(run(case, policy_seed=1)) == births(run(case, policy_seed=2))


@given(ALL_CASES, st.integers(0, 3))
def test_a_vehicles_draws_depend_on_neither_the_others_nor_its_seat(run, case, vehicle):
    alone = [np.zeros(1, VEHICLE_SAMPLE) for _ in range(SLOTS)]
    for own, frame in zip(alone, traffic(case), strict=True):
        for seat in frame[(frame["vehicle"] == vehicle) & (frame["key"] != 0)]:
            own[0] = seat

    assert births(run(case, frames=alone)) == births(run(case), vehicle)


def test_the_random_traffic_reaches_every_ending(run):
    """The properties above would be hollow if it did not."""
    choices = {"preset": "rush", "rsu.cpu_ghz": 10, "tasks.max_mbit": 30, "jobs.interval_s": 5}
    choices |= {"events.outages": OUTAGES, "tasks.early_drop": False}
    slots = list(run(Case(choices, rsus=3, seats=30, built_up=True, seed=0)))
    ended = np.concatenate([slot.ended for slot in slots])

    assert set(ended["status"]) == set(range(Status.COMPLETED, Status.DROPPED_RSU_DOWN + 1))
    assert ended["handover"].any()
    assert slots[-1].after.rsus["leased_hz"].any()


@given(TIERED_CASES, st.fixed_dictionaries(PLACES))
def test_switching_a_place_changes_no_arrival(run, case, places):
    assert births(run(case._replace(choices=case.choices | places))) == births(run(case))


def ended_with_steps(slots):
    """Each task that ended, with its STEP_RECORD rows."""
    for twin, *_, ended in slots:
        for task in ended:
            yield task, twin.ended_steps[twin.ended_steps["task"] == task["task"]]


def with_results(case):
    return case._replace(choices=case.choices | {"tasks.result_mbit": 0.2})


@given(TIERED_CASES)
def test_a_tasks_steps_add_up_to_it(run, case):
    for task, steps in ended_with_steps(run(with_results(case))):
        assert steps["energy_j"].sum() == pytest.approx(task["energy_j"], rel=1e-5, abs=1e-8)
        assert (steps["end_s"] <= task["delay_s"] + 1e-6).all()
        if task["status"] == Status.COMPLETED:
            computed = steps["amount"][steps["work"] == Work.COMPUTE]
            assert (steps["progress"] == Progress.DONE).all()
            assert computed.sum() == pytest.approx(task["cycles"], rel=1e-5)
            assert steps["end_s"].max() == pytest.approx(task["delay_s"], abs=1e-6)


@given(TIERED_CASES)
def test_no_subtask_starts_before_those_that_it_waits_for_are_done(run, case):
    case = case._replace(choices=case.choices | {"tasks.classes": [CLASSES[2]]})
    for _, steps in ended_with_steps(run(case)):
        work = {"abcd"[step["subtask"]]: step for step in steps[steps["work"] == Work.COMPUTE]}
        for edge in DIAMOND["edges"]:
            if edge["to"] in work and work[edge["to"]]["progress"] == Progress.DONE:
                assert work[edge["to"]]["start_s"] >= work[edge["from"]]["end_s"] - 1e-6


@given(TIERED_CASES)
def test_no_rsu_or_lender_computes_faster_than_it_can(run, make_settings, case):
    """The steps that ran on a CPU between any two moments fit into that time."""
    case = with_results(case._replace(choices=case.choices | {"model.density_speedup": False}))
    settings, spans = make_settings(case.choices), defaultdict(list)
    for task, steps in ended_with_steps(run(case)):
        for step in steps[(steps["work"] == Work.COMPUTE) & (steps["progress"] == Progress.DONE)]:
            car = task["vehicle"] if step["place"] == Place.LOCAL else step["lender"]
            times_s = task["arrival_s"] + np.array([step["start_s"], step["end_s"]], float)
            if step["place"] != Place.CLOUD:
                spans[step["rsu"], car].append((*times_s, step["amount"]))
    for (rsu, _), steps in spans.items():
        start_s, end_s, cycles = np.transpose(steps)
        hz = 1e9 * (settings.rsu.cpu_ghz if rsu >= 0 else settings.vehicle.max_cpu_ghz)
        within = (start_s >= start_s[:, None]) * cycles @ (end_s[:, None] <= end_s)
        assert (within <= hz * (np.maximum(end_s - start_s[:, None], 0) + 1e-5)).all()


def test_the_random_tiers_reach_every_ending_and_place(run):
    choices = {"tasks.classes": CLASSES, "tasks.early_drop": False, "tasks.deadline_s": 0.3}
    choices |= dict.fromkeys(PLACES, True) | {"backhaul.rate_mbps": 20, "events.outages": OUTAGES}
    choices |= {"rsu.cpu_ghz": 10, "cloud.cpu_ghz": 5}
    case = Case(choices, rsus=6, seats=30, built_up=True, seed=0)
    ended = np.concatenate([slot.ended for slot in run(case)])

    assert set(ended["status"]) == {status for status in Status if status >= Status.COMPLETED}
    assert set(ended["place"][ended["status"] == Status.COMPLETED]) == set(Place)


@pytest.mark.parametrize("rsus", [0, 2])
def test_an_empty_road_has_no_tasks(run, rsus):
    slots = list(run(Case({}, rsus, seats=0, built_up=True, seed=0)))

    assert (slots[-1].twin.slot, slots[-1].twin.generated) == (SLOTS, 0)


def test_without_rsus_every_task_runs_locally(run):
    slots = list(run(Case({}, rsus=0, seats=10, built_up=False, seed=0)))
    ended = np.concatenate([slot.ended for slot in slots])

    assert not any(len(slot.observation) for slot in slots)
    assert set(ended["action"]) == {0}
    assert Status.COMPLETED in ended["status"]
