"""Long jobs, and the slices of spare RSU CPU that are leased to them."""

from enum import IntEnum

import numpy as np

from vectwin.twin.formats import NOBODY
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, between, poisson, uniform
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.schema import EPOCH_S, SLOT_S, Jobs, slots_in


class JobStatus(IntEnum):
    WAITING = 0
    UPLOADING = 1  # or still approaching the RSU
    COMPUTING = 2
    COMPLETED = 3
    UNMATCHED = 4
    UPLOAD_FAILED = 5
    VEHICLE_LEFT = 6
    FELL_BACK = 7  # to the base station
    RSU_DOWN = 8


JOB = np.dtype([
    ("job", "<i8"),
    ("slot", "<i8"),  # of arrival
    ("matched_slot", "<i8"),  # or NOBODY
    ("until_slot", "<i8"),  # when its status runs out; once it has ended, when it did
    ("size_bits", "<f8"),
    ("cycles", "<f8"),
    ("revenue", "<f8"),  # booked on completion
    ("approach_m", "<f8"),  # from the vehicle to the RSU when they were matched
    ("vehicle", "<i4"),
    ("seat", "<i4"),
    ("rsu", "<i4"),  # that leased it a slice, or NOBODY
    ("status", "u1"),
])  # fmt: skip


class JobBook:
    """The jobs that have not yet been recorded, in order of arrival."""

    def __init__(self, settings: Jobs) -> None:
        self.settings = settings
        self.jobs: Rows = np.zeros(0, JOB)
        self._count = 0
        self.demand_hz: Floats = np.zeros(0)

    def open_round(self, vehicles: Rows, rsus: Rows, slot: int) -> Ints:
        """Take in the last epoch's jobs. Returns how many slices each RSU offers."""
        terms = self.settings
        new = _arrive(
            vehicles,
            EPOCH_S / terms.interval_s,
            (terms.min_mbit * 1e6, terms.max_mbit * 1e6),
            (terms.min_gcycles * 1e9, terms.max_gcycles * 1e9),
            slot,
        )
        new["job"] = self._count + np.arange(len(new))
        new["until_slot"] = slot + slots_in(terms.patience_s)
        self.jobs, self._count = np.concatenate([self.jobs, new]), self._count + len(new)

        latest_hz = rsus["demand_cycles"] / EPOCH_S
        rsus["demand_cycles"] = 0
        self.demand_hz = latest_hz if not len(self.demand_hz) else (self.demand_hz + latest_hz) / 2
        slice_hz = terms.slice_ghz * 1e9
        spare = (terms.max_load * rsus["cpu_hz"] - self.demand_hz) // slice_hz
        unleased = np.minimum(spare, terms.max_slices) - np.rint(rsus["leased_hz"] / slice_hz)
        return np.asarray(np.maximum(unleased, 0) * ~rsus["down"], np.int32)

    def bidders(self) -> Ints:
        """The oldest waiting job of each vehicle that is not already uploading one."""
        status, seat = self.jobs["status"], self.jobs["seat"]
        busy = np.isin(seat, seat[status == JobStatus.UPLOADING])
        waiting = np.flatnonzero((status == JobStatus.WAITING) & ~busy)
        return waiting[np.unique(seat[waiting], return_index=True)[1]]

    def lease(self, chosen: Ints, lessors: Ints, vehicles: Rows, rsus: Rows, slot: int) -> None:
        """Give each `chosen` job a slice of its lessor. Tasks lose that CPU from now on."""
        jobs = self.jobs
        jobs["status"][chosen], jobs["rsu"][chosen] = JobStatus.UPLOADING, lessors
        jobs["matched_slot"][chosen] = slot
        jobs["until_slot"][chosen] = slot + slots_in(self.settings.upload_timeout_s)
        seats = jobs["seat"][chosen]
        vehicles["job_rsu"][seats], vehicles["job_bits"][seats] = lessors, jobs["size_bits"][chosen]
        apart_m = [vehicles[axis][seats] - rsus[axis][lessors] for axis in "xy"]
        jobs["approach_m"][chosen] = np.hypot(*apart_m)
        np.add.at(rsus["leased_hz"], lessors, self.settings.slice_ghz * 1e9)

    def advance(self, vehicles: Rows, rsus: Rows, slot: int) -> None:
        """Bring the jobs to the start of `slot`."""
        terms = self.settings
        prices = terms.price_per_gcycle, terms.price_per_gcycle * terms.fallback_share
        _advance(self.jobs, vehicles, rsus, terms.slice_ghz * 1e9, prices, slot)

    def lose_leases(self, vehicles: Rows, rsus: Rows, slot: int) -> None:
        """End the jobs whose lessor is down. They earn nothing, and do not bid again."""
        jobs, down = self.jobs, np.flatnonzero(rsus["down"])
        lost = np.isin(jobs["rsu"], down) & (jobs["status"] < JobStatus.COMPLETED)
        vehicles["job_bits"][jobs["seat"][lost & (jobs["status"] == JobStatus.UPLOADING)]] = 0.0
        jobs["status"][lost], jobs["until_slot"][lost] = JobStatus.RSU_DOWN, slot
        rsus["leased_hz"][down] = 0.0

    def take_ended(self) -> Rows:
        over = self.jobs["status"] >= JobStatus.COMPLETED
        ended, self.jobs = self.jobs[over], self.jobs[~over]
        return ended


@kernel
def _arrive(
    vehicles: Rows, mean: float, bits: tuple[float, float], cycles: tuple[float, float], slot: int
) -> Rows:
    counts = np.zeros(len(vehicles), np.int64)
    for seat in range(len(vehicles)):
        if vehicles[seat].key:
            counts[seat] = poisson(mean, uniform(vehicles[seat].key, Purpose.JOB_COUNT, slot, 0))
    jobs, at = np.zeros(counts.sum(), JOB), 0
    for seat in range(len(vehicles)):
        for index in range(counts[seat]):
            job, key = jobs[at], vehicles[seat].key
            job.slot, job.vehicle, job.seat = slot, vehicles[seat].vehicle, seat
            job.matched_slot, job.rsu = NOBODY, NOBODY
            job.size_bits = between(bits[0], bits[1], key, Purpose.JOB_BITS, slot, index)
            job.cycles = between(cycles[0], cycles[1], key, Purpose.JOB_CYCLES, slot, index)
            at += 1
    return jobs


@kernel
def _advance(
    jobs: Rows, vehicles: Rows, rsus: Rows, slice_hz: float, prices: tuple[float, float], slot: int
) -> None:
    """`prices` per Gcycle are an RSU's and the base station's."""
    for job in jobs:
        if job.status >= JobStatus.COMPLETED.value:
            continue
        owner = vehicles[job.seat]
        uploading = job.status == JobStatus.UPLOADING.value
        if not owner.key or owner.vehicle != job.vehicle:
            job.status = JobStatus.VEHICLE_LEFT.value
        elif uploading and owner.job_bits <= 0:
            job.status = JobStatus.COMPUTING.value
            job.until_slot = slot + int(np.ceil(job.cycles / slice_hz / SLOT_S))
        elif slot < job.until_slot:
            continue
        elif uploading:
            job.status, owner.job_bits = JobStatus.UPLOAD_FAILED.value, 0.0
        elif job.status == JobStatus.COMPUTING.value:
            job.status, job.revenue = JobStatus.COMPLETED.value, prices[0] * job.cycles / 1e9
        elif prices[1]:
            job.status, job.revenue = JobStatus.FELL_BACK.value, prices[1] * job.cycles / 1e9
        else:
            job.status = JobStatus.UNMATCHED.value
        if job.status >= JobStatus.COMPLETED.value:
            job.until_slot = slot
            if job.rsu != NOBODY:
                rsus[job.rsu].leased_hz -= slice_hz
