"""Long jobs, and the slices of spare RSU CPU that are leased to them."""

import numpy as np

from vectwin.twin.formats import BID, JOB, NOBODY, OFFER, JobStatus
from vectwin.twin.runtime.arrays import Bools, Floats, Ints, Rows
from vectwin.twin.runtime.draws import Purpose, between, poisson, uniform
from vectwin.twin.runtime.jit import kernel
from vectwin.twin.settings.schema import Settings
from vectwin.twin.state import has_left
from vectwin.twin.workload.arrivals import WINDOW_S


class JobBook:
    """The jobs that have not yet been recorded, in order of arrival."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._terms, self._count = settings, settings.jobs, 0
        self.jobs: Rows = np.zeros(0, JOB)
        self._demand_hz: Floats = np.zeros(0)

    def open_round(self, vehicles: Rows, rsus: Rows, slot: int) -> Rows:
        """Take in the last epoch's jobs, and begin another epoch. Returns each RSU's OFFER."""
        settings, terms = self._settings, self._terms
        new = _arrive(
            vehicles,
            settings.epoch_s / terms.interval_s,
            (terms.min_mbit * 1e6, terms.max_mbit * 1e6),
            (terms.min_gcycles * 1e9, terms.max_gcycles * 1e9),
            round(slot * settings.slot_s / WINDOW_S),
        )
        new["job"], new["slot"] = self._count + np.arange(len(new)), slot
        new["until_slot"] = slot + settings.slots_in(terms.patience_s)
        self.jobs, self._count = np.concatenate([self.jobs, new]), self._count + len(new)

        latest_hz = rsus["demand_cycles"] / settings.epoch_s
        self._demand_hz = (self._demand_hz + latest_hz) / 2 if len(self._demand_hz) else latest_hz
        offers, slice_hz = np.zeros(len(rsus), OFFER), terms.slice_ghz * 1e9
        spare = (terms.max_load * rsus["cpu_hz"] - self._demand_hz) // slice_hz
        unleased = np.minimum(spare, terms.max_slices) - np.rint(rsus["leased_hz"] / slice_hz)
        offers["slices"] = np.maximum(unleased, 0) * ~rsus["down"]
        offers["x"], offers["y"], offers["demand_hz"] = rsus["x"], rsus["y"], self._demand_hz
        offers["unleased_hz"] = rsus["cpu_hz"] - rsus["leased_hz"]
        offers["tasks"], offers["missed"] = rsus["ended"], rsus["missed"]
        rsus["demand_cycles"] = rsus["ended"] = rsus["missed"] = 0
        return offers

    def bids(self, vehicles: Rows, slot: int) -> Rows:
        """A BID, without ways, for the oldest waiting job of each vehicle that uploads none."""
        jobs = self.jobs[_present(self.jobs, vehicles)]  # some may have left in this very slot
        status, seat = jobs["status"], jobs["seat"]
        waits = status == JobStatus.WAITING
        free = np.flatnonzero(waits & ~np.isin(seat, seat[status == JobStatus.UPLOADING]))
        jobs = jobs[free[np.unique(seat[free], return_index=True)[1]]]
        bids = np.zeros(len(jobs), BID)
        for field in ("job", "vehicle", "size_bits", "cycles"):
            bids[field] = jobs[field]
        for field in ("x", "y", "speed_mps"):
            bids[field] = vehicles[field][jobs["seat"]]
        bids["more_jobs"], bids["rsu"] = np.bincount(seat[waits])[jobs["seat"]] - 1, NOBODY
        bids["slack_s"] = (jobs["until_slot"] - slot) * self._settings.slot_s
        return bids

    def lease(self, numbers: Ints, lessors: Ints, vehicles: Rows, rsus: Rows, slot: int) -> None:
        """Give each numbered job a slice of its lessor. Tasks lose that CPU from now on."""
        jobs, chosen = self.jobs, self.jobs["job"].searchsorted(numbers)
        jobs["status"][chosen], jobs["rsu"][chosen] = JobStatus.UPLOADING, lessors
        # A job whose patience ran out since its bid has not fallen back after all.
        jobs["matched_slot"][chosen], jobs["revenue"][chosen] = slot, 0.0
        jobs["until_slot"][chosen] = slot + self._settings.slots_in(self._terms.upload_timeout_s)
        seats = jobs["seat"][chosen]
        vehicles["job_rsu"][seats], vehicles["job_bits"][seats] = lessors, jobs["size_bits"][chosen]
        apart_m = [vehicles[axis][seats] - rsus[axis][lessors] for axis in "xy"]
        jobs["approach_m"][chosen] = np.hypot(*apart_m)
        np.add.at(rsus["leased_hz"], lessors, self._terms.slice_ghz * 1e9)

    def reserve(self, rsus: Rows, cpu_hz: Floats) -> None:
        """Keep this much of each RSU's CPU from tasks, as far as its leases leave room."""
        jobs_hz = rsus["leased_hz"] - rsus["reserved_hz"]
        room_hz = np.maximum(self._terms.max_load * rsus["cpu_hz"] - jobs_hz, 0)
        rsus["reserved_hz"] = np.minimum(cpu_hz, room_hz)
        rsus["leased_hz"] = jobs_hz + rsus["reserved_hz"]

    def advance(self, vehicles: Rows, rsus: Rows, slot: int) -> None:
        """Bring the jobs to the start of `slot`."""
        terms = self._terms
        prices = terms.price_per_gcycle, terms.price_per_gcycle * terms.fallback_share
        slice_hz, slot_s = terms.slice_ghz * 1e9, self._settings.slot_s
        _advance(self.jobs, vehicles, rsus, slice_hz, prices, slot, slot_s)

    def lose_leases(self, vehicles: Rows, rsus: Rows, slot: int) -> None:
        """End the jobs whose lessor is down. They earn nothing, and do not bid again."""
        jobs, down = self.jobs, np.flatnonzero(rsus["down"])
        lost = np.isin(jobs["rsu"], down) & (jobs["status"] < JobStatus.COMPLETED)
        vehicles["job_bits"][jobs["seat"][lost & (jobs["status"] == JobStatus.UPLOADING)]] = 0.0
        jobs["status"][lost], jobs["until_slot"][lost] = JobStatus.RSU_DOWN, slot
        rsus["leased_hz"][down] = rsus["reserved_hz"][down]

    def take_ended(self) -> Rows:
        over = self.jobs["status"] >= JobStatus.COMPLETED
        ended, self.jobs = self.jobs[over], self.jobs[~over]
        return ended


@kernel
def _present(jobs: Rows, vehicles: Rows) -> Bools:
    present = np.empty(len(jobs), np.bool_)
    for index in range(len(jobs)):
        present[index] = not has_left(vehicles, jobs[index].seat, jobs[index].vehicle)
    return present


@kernel
def _arrive(
    vehicles: Rows, mean: float, bits: tuple[float, float], cycles: tuple[float, float], window: int
) -> Rows:
    """Drawn for the `window` of time, as tasks are, and so alike for every `slot_s`."""
    counts = np.zeros(len(vehicles), np.int64)
    for seat in range(len(vehicles)):
        if vehicles[seat].key:
            counts[seat] = poisson(mean, uniform(vehicles[seat].key, Purpose.JOB_COUNT, window, 0))
    jobs, at = np.zeros(counts.sum(), JOB), 0
    for seat in range(len(vehicles)):
        for index in range(counts[seat]):
            job, key = jobs[at], vehicles[seat].key
            job.vehicle, job.seat = vehicles[seat].vehicle, seat
            job.matched_slot, job.rsu = NOBODY, NOBODY
            job.size_bits = between(bits[0], bits[1], key, Purpose.JOB_BITS, window, index)
            job.cycles = between(cycles[0], cycles[1], key, Purpose.JOB_CYCLES, window, index)
            at += 1
    return jobs


@kernel
def _advance(
    jobs: Rows, vehicles: Rows, rsus: Rows,
    slice_hz: float, prices: tuple[float, float], slot: int, slot_s: float,
) -> None:  # fmt: skip
    """`prices` per Gcycle are an RSU's and the base station's."""
    for job in jobs:
        if job.status >= JobStatus.COMPLETED.value:
            continue
        owner = vehicles[job.seat]
        uploading = job.status == JobStatus.UPLOADING.value
        if has_left(vehicles, job.seat, job.vehicle):
            job.status = JobStatus.VEHICLE_LEFT.value
        elif uploading and owner.job_bits <= 0:
            job.status = JobStatus.COMPUTING.value
            job.until_slot = slot + int(np.ceil(job.cycles / slice_hz / slot_s))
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
