"""Every task's outcome in short runs on recorded Helsinki traffic, against the stored outcomes.

A change to the model that is meant to move them stores them anew, and says so in the changelog:

    python tests/twin/test_references.py
"""

from pathlib import Path

import numpy as np
import pytest

from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.twin.settings.parsing import checked, resolve
from vectwin.twin.world import Twin

FOLDER = Path(__file__).parent / "references"
OUTAGES = [{"rsu": 1, "start_s": 1, "end_s": 3}, {"rsu": 0, "start_s": 2.5, "end_s": 4}]
CASES = {
    "urban": {},
    "rush": {"preset": "rush"},
    "paper": {"preset": "paper"},
    "outages": {"events.outages": OUTAGES, "events.surges": {"factor": 2, "end_s": 2}},
    "delays": {
        "imperfect": {"decision_delay_s": 0.2, "decision_loss": 0.1, "observation_age_s": 0.3}
    },
    "leases": {"jobs": {"interval_s": 5, "min_gcycles": 1, "max_gcycles": 9, "max_mbit": 40}},
}
EXACT = ("task", "slot", "vehicle", "agent", "rsu", "action", "status", "covered", "handover")
CLOSE = ("size_bits", "uplink_s", "delay_s", "energy_j", "reward", "cpu_harm_s", "radio_harm_s")


def lease_all_that_fit(twin):
    slices, jobs = twin.open_round()["slices"], twin.bids()["job"]
    lessors = np.repeat(np.arange(len(slices)), slices)[: len(jobs)]
    twin.lease(jobs[: len(lessors)], lessors)


def outcomes(case):
    """The columns of the ended tasks, and the mean of each observed field."""
    traffic = np.load(FOLDER / "traffic.npz")
    twin = Twin(resolve(checked(CASES[case])), traffic["sites"], open_map("helsinki").walls)
    seen, ended = [], []
    for slot, frame in enumerate(traffic["frames"]):
        seen.append(rows := twin.observe(frame))
        if case == "leases" and slot % 10 == 1:
            lease_all_that_fit(twin)
        # By the task's number alone, so that one difference does not cause all the later ones.
        wished = np.array([1, 0, 1, 2, 1, 3, 1], np.uint8)[rows["task"] % 7]
        ended.append(twin.advance(wished * rows["mask"][np.arange(len(rows)), wished]))
    seen, ended = np.concatenate(seen), np.sort(np.concatenate(ended), order="task")
    observed = [seen[field].mean(dtype=float) for field in seen.dtype.names]
    return {field: ended[field] for field in EXACT + CLOSE} | {"observed": np.array(observed)}


@pytest.mark.parametrize("case", CASES)
def test_every_task_ends_as_it_did(case):
    found, stored = outcomes(case), np.load(FOLDER / f"{case}.npz")
    for field in EXACT:
        np.testing.assert_array_equal(found[field], stored[field], field)
    for field in CLOSE:
        np.testing.assert_allclose(found[field], stored[field], 1e-9, 1e-9, err_msg=field)
    np.testing.assert_allclose(found["observed"], stored["observed"], 1e-6)


if __name__ == "__main__":
    for name in CASES:
        np.savez_compressed(FOLDER / f"{name}.npz", **outcomes(name))
