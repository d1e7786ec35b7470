"""What holds for any settings, traffic, leases and allowed actions."""

from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vectwin.twin.formats import VEHICLE_SAMPLE, Status
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.workload.jobs import JobStatus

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
            frame[seat] = key_of(case.seed, str(joined)), x, y, 0, rng.choice([1.6, 3]), joined
            joined += 1
        frame["speed_mps"] = rng.choice([0, 8, 14], case.seats)
        for axis in "xy":
            frame[axis] += frame["speed_mps"] * rng.normal(0, 4, case.seats)
        yield frame[: 1 + 3 * slot].copy()


def lease_at_random(twin, rng):
    book = twin.book
    offers = book.open_round(twin.vehicles, twin.rsus, twin.slot)
    lessors = rng.permutation(np.repeat(np.arange(len(offers)), offers))[: len(book.bidders())]
    book.lease(book.bidders()[: len(lessors)], lessors, twin.vehicles, twin.rsus, twin.slot)


class Slot(NamedTuple):
    twin: object  # after the slot
    observation: np.ndarray
    before: np.ndarray  # the live tasks at its start, new ones included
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
            mask, before = observation["mask"], twin.tasks.copy()
            actions = (mask * rng.uniform(1, 2, mask.shape)).argmax(axis=1).astype(np.uint8)
            yield Slot(twin, observation, before, twin.advance(actions))

    return slots


def births(slots, vehicle=None):
    """All that is drawn for each task, of one vehicle or of all."""
    fields = ["vehicle", "slot", "size_bits", "cycles", "battery", "agent", "covered"]
    return [
        task
        for twin, _, before, _ in slots
        for task in before[before["slot"] == twin.slot - 1][fields].tolist()
        if vehicle in (None, task[0])
    ]


@given(CASES)
def test_every_task_is_in_flight_or_has_ended_once(run, case):
    over = []
    for twin, _, _, ended in run(case):
        assert (ended["status"] >= Status.COMPLETED).all()
        assert (twin.tasks["status"] < Status.COMPLETED).all()
        over += list(ended["task"])
        assert sorted([*over, *twin.tasks["task"]]) == list(range(twin.generated))


@given(CASES)
def test_no_task_outlives_its_deadline(run, case):
    deadline_s = case.choices["tasks.deadline_s"]
    for twin, _, _, ended in run(case):
        sooner = [Status.COMPLETED, Status.DROPPED_VEHICLE_LEFT, Status.DROPPED_RSU_DOWN]
        overdue = ~np.isin(ended["status"], sooner)
        assert ((twin.slot - twin.tasks["slot"]) * 0.1 < deadline_s).all()
        assert (ended["delay_s"] > 0).all()
        assert (ended["delay_s"] <= deadline_s * ROUNDING).all()
        assert (ended["uplink_s"] <= ended["delay_s"] * ROUNDING).all()
        assert ended["delay_s"][overdue] == pytest.approx(deadline_s)


@given(CASES)
def test_every_number_is_finite(run, case):
    for twin, observation, _, ended in run(case):
        for rows in (observation, ended, twin.tasks, twin.vehicles, twin.links, twin.rsus):
            names = set(rows.dtype.names) - {"ready_s"}  # infinite while a decision is awaited
            assert [name for name in names if not np.isfinite(rows[name]).all()] == []
        assert (ended["energy_j"] >= 0).all()


def progress(slot):
    """Each task that lived on or completed in a slot: its seat, RSU, cycles done and bits sent."""
    before = {task["task"]: task for task in slot.before}
    completed = slot.ended[slot.ended["status"] == Status.COMPLETED]
    left = [(task, task["cycles_left"], task["bits_left"]) for task in slot.twin.tasks]
    for task, cycles_left, bits_left in left + [(task, 0, 0) for task in completed]:
        was = before[task["task"]]
        bits = was["size_bits"] if was["slot"] == slot.twin.slot - 1 else was["bits_left"]
        sent = bits - bits_left if task["action"] else 0
        yield was["seat"], task["rsu"], was["cycles_left"] - cycles_left, sent


@given(CASES)
def test_no_cpu_does_more_than_it_can(run, case):
    for slot in run(case):
        vehicles, rsus, params = slot.twin.vehicles, slot.twin.rsus, slot.twin.params
        local, remote = np.zeros(len(vehicles)), np.zeros(len(rsus))
        for seat, rsu, cycles, _ in progress(slot):
            assert cycles >= 0
            if rsu < 0:
                local[seat] += cycles
            else:
                remote[rsu] += cycles
        speedup = np.maximum(rsus["density"] * params.density_speedup, 1)
        assert (local <= 0.1 * vehicles["cpu_hz"] * speedup.max(initial=1) * ROUNDING).all()
        assert (remote <= 0.1 * (rsus["cpu_hz"] - rsus["leased_hz"]) * speedup * ROUNDING).all()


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
        twin, links = slot.twin, slot.twin.links
        in_use = np.arange(links.shape[1]) < twin.vehicles["links"][:, None]
        gain = np.where(in_use & links["in_range"], links["gain"], 0)
        sent = np.zeros(len(links))
        for seat, _, _, bits in progress(slot):
            sent[seat] += bits
        assert (sent <= capacity_bits(gain.max(axis=1, initial=0))).all()
        assert sent.sum() <= twin.rsus["received_bits"].sum() * ROUNDING + 1e-3
        if radio.shared_band:  # the sum capacity of a multiple-access channel
            heard = [gain[links["rsu"] == rsu].sum() for rsu in range(case.rsus)]
            assert (twin.rsus["received_bits"] <= capacity_bits(np.array(heard))).all()


@given(CASES)
def test_leased_cpu_is_that_of_the_running_leases(run, case):
    for twin, *_ in run(case):
        jobs = twin.book.jobs
        holding = np.isin(jobs["status"], [JobStatus.UPLOADING, JobStatus.COMPUTING])
        slices = np.bincount(jobs["rsu"][holding], minlength=case.rsus)
        assert twin.rsus["leased_hz"] == pytest.approx(5e9 * slices)
        assert (twin.rsus["leased_hz"] <= np.minimum(20e9, 0.8 * twin.rsus["cpu_hz"])).all()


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
    choices = {"preset": "rush", "rsu.cpu_ghz": 10, "radio.band_mhz": 40, "jobs.interval_s": 5}
    choices["events.outages"] = OUTAGES
    slots = list(run(Case(choices, rsus=3, seats=30, built_up=True, seed=0)))
    ended = np.concatenate([slot.ended for slot in slots])

    assert set(ended["status"]) == {status for status in Status if status >= Status.COMPLETED}
    assert ended["handover"].any()
    assert slots[-1].twin.rsus["leased_hz"].any()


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
