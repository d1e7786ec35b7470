"""Dispatch as episodes. A step is a round, and a row is a bid, for the RSU that it meets first."""

from typing import Any

import numpy as np

from vectwin.bridge.recording.recorder import Recorder
from vectwin.bridge.session import Session
from vectwin.bridge.traffic.rerouting import Reroute
from vectwin.controllers.interface import DISPATCH_ACTIONS, Bids
from vectwin.tools.envs.episodes import Episodes
from vectwin.tools.envs.padding import sum_by_owner
from vectwin.twin.formats import NOBODY, WAYS
from vectwin.twin.runtime.arrays import Floats, Ints, Rows

BID_FEATURES = ("present", "revenue", "slack", "budget", "more jobs")
WAY_FEATURES = ("present", "slices", "load", "approach", "dwell", "upload", "detour", "reroute")
MINUTE_S = 60.0


class ProfitRecorder(Recorder):
    """Also books each job's revenue and each detour to the agent that decided on it."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._job_owners: dict[int, int] = {}
        self._vehicle_owners: dict[str, int] = {}
        self._revenues: list[tuple[float, int]] = []
        self._detours_s: list[tuple[float, int]] = []

    def note(self, bids: Rows, owners: Ints) -> None:
        self._job_owners |= zip(bids["job"].tolist(), owners.tolist(), strict=True)
        names = (self._traffic.names[number] for number in bids["vehicle"])
        self._vehicle_owners |= zip(names, owners.tolist(), strict=True)

    def add_jobs(self, jobs: Rows) -> None:
        super().add_jobs(jobs)
        for job, revenue in jobs[["job", "revenue"]].tolist():
            self._revenues.append((revenue, self._job_owners.pop(job, NOBODY)))

    def add_reroutes(self, reroutes: list[Reroute]) -> None:
        super().add_reroutes(reroutes)
        taken = (reroute for reroute in reroutes if reroute.accepted)
        self._detours_s += [(it.detour_s, self._vehicle_owners[it.vehicle]) for it in taken]

    def take(self, cost_per_s: float, agents: int) -> Floats:
        """The profit since the last time: in all, then for each agent."""
        entries = self._revenues + [(-cost_per_s * s, owner) for s, owner in self._detours_s]
        self._revenues, self._detours_s = [], []
        cents, owners = np.reshape(entries, (-1, 2)).T
        return sum_by_owner(cents.astype(float), owners.astype(np.int32), agents)


class DispatchEpisodes(Episodes):
    role, features = "dispatch", len(BID_FEATURES) + WAYS * len(WAY_FEATURES)
    actions, counters, recorder = DISPATCH_ACTIONS, ("masked_bids", "overflow_bids"), ProfitRecorder

    def _enough_rows(self, vehicles: int) -> int:
        return max(vehicles, 1)

    def _describe(self, question: Bids) -> tuple[Floats, Ints]:
        bids, offers, terms = question.rows, question.offers.rows, self.settings.jobs
        own = np.column_stack([
            np.ones(len(bids)),
            bids["cycles"] / 1e9 / terms.max_gcycles,
            bids["slack_s"] / terms.patience_s,
            bids["budget_s"] / MINUTE_S,
            bids["more_jobs"],
        ])  # fmt: skip
        rsu, present = bids["rsu"], bids["rsu"] != NOBODY
        load = offers["demand_hz"] / offers["unleased_hz"]
        minutes = (bids[f"{name}_s"] / MINUTE_S for name in WAY_FEATURES[3:7])
        ways = np.stack([present, offers["slices"][rsu], load[rsu], *minutes, bids["reroute"]], 2)
        ways = np.where(present[..., None], ways, 0).reshape(len(bids), WAYS * len(WAY_FEATURES))
        return np.column_stack([own, ways]).astype(np.float32), rsu[:, 0].copy()

    def _feasible(self, question: Bids, chosen: Ints) -> Ints:
        return question.within_offers(chosen)

    def _advance(self, session: Session, chosen: Ints) -> Floats:
        recorder, bids = session.loop.recorder, self.question.rows
        assert isinstance(recorder, ProfitRecorder)
        recorder.note(bids, bids["rsu"][:, 0])
        self._connection.answer(self.question.answer(chosen))
        self._reach_question(session)
        return recorder.take(self.settings.jobs.detour_cost_per_s, self.settings.rsus)
