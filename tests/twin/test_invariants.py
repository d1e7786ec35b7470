"""What holds for any settings, traffic, leases and allowed actions."""

from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vectwin.twin.formats import VEHICLE_SAMPLE, JobStatus, Status
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.state import State, Work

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


@pytest.fixture(scope="module")
def run(make_twin):
    """Yields each `Slot` of a case under a random policy."""

    def slots(case, policy_seed=0, frames=None):
        sites = np.random.default_rng(case.seed).uniform(0, SIDE_M, (case.rsus, 2))
        twin = make_twin(case.choices, rsus=sites, walls=WALLS if case.built_up else ())
        rng = np.random.default_rng(policy_seed)
        for frame in frames or traffic(case):
            observation = twin.observe(frame)
            if twin.slot % 10 == 1:
                lease_at_random(twin, rng)
            mask, before = observation["mask"], twin.snapshot()
            actions = (mask * rng.uniform(1, 2, mask.shape)).argmax(axis=1).astype(np.uint8)
            ended = twin.advance(actions)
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


@given(CASES)
def test_every_task_is_in_flight_or_has_ended_once(run, case):
    over = []
    for twin, *_, ended in run(case):
        live = twin.tasks_in_flight()
        assert (ended["status"] >= Status.COMPLETED).all()
        assert (live["status"] < Status.COMPLETED).all()
        over += list(ended["task"])
        assert sorted([*over, *live["task"]]) == list(range(twin.generated))


@given(CASES)
def test_no_task_outlives_its_deadline(run, make_settings, case):
    deadline_s = case.choices["tasks.deadline_s"]
    for twin, _, _, after, ended in run(case):
        sooner = [Status.COMPLETED, Status.DROPPED_VEHICLE_LEFT, Status.DROPPED_RSU_DOWN]
        overdue = ~np.isin(ended["status"], sooner)
        age_s = (twin.slot - after.tasks["slot"]) * 0.1 - after.tasks["offset_s"]
        assert (age_s < deadline_s).all()
        assert (ended["delay_s"] >= -1e-12).all()
        assert (ended["delay_s"] <= deadline_s * ROUNDING).all()
        assert (ended["uplink_s"] <= ended["delay_s"] + 1e-9).all()
        if not make_settings(case.choices).tasks.early_drop:
            assert ended["delay_s"][overdue] == pytest.approx(deadline_s)


@given(CASES)
def test_every_number_is_finite(run, case):
    for _, observation, _, after, ended in run(case):
        for rows in (observation, ended, *after):
            names = set(rows.dtype.names) - {"ready_s"}  # infinite behind another step
            assert [name for name in names if not np.isfinite(rows[name]).all()] == []
        assert (ended["energy_j"] >= 0).all()


def work_left(state):
    """By task, the [cycles, bits] that its steps have left."""
    left = {task: np.zeros(2) for task in state.tasks["task"][state.tasks["steps"] > 0]}
    owners = np.repeat(state.tasks["task"], state.tasks["steps"])
    for task, step in zip(owners, state.steps, strict=True):
        left[task][step["work"]] += step["left"]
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


@given(CASES)
def test_leased_cpu_is_that_of_the_running_leases(run, case):
    for twin, _, _, after, _ in run(case):
        jobs = twin.jobs()
        holding = np.isin(jobs["status"], [JobStatus.UPLOADING, JobStatus.COMPUTING])
        slices = np.bincount(jobs["rsu"][holding], minlength=case.rsus)
        assert after.rsus["leased_hz"] == pytest.approx(5e9 * slices)
        assert (after.rsus["leased_hz"] <= np.minimum(20e9, 0.8 * after.rsus["cpu_hz"])).all()


@given(CASES)
def test_rival_policies_meet_the_same_tasks(run, case):
    assert births(run(case, policy_seed=1)) == births(run(case, policy_seed=2))


@given(CASES, st.integers(0, 3))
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

    assert set(ended["status"]) == {status for status in Status if status >= Status.COMPLETED}
    assert ended["handover"].any()
    assert slots[-1].after.rsus["leased_hz"].any()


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
