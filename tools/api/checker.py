"""Tries a policy against the contract, in short runs of the kinds that expose faults."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from vectwin.bridge.protocol import Role
from vectwin.tools.api.choices import Base, RunRequest
from vectwin.tools.runs.applicability import Use
from vectwin.tools.runs.inert_settings import refuse_inert
from vectwin.tools.runs.run import ROLES, completed, run_scenario
from vectwin.twin.runtime.errors import RunError, unknown
from vectwin.twin.settings.parsing import Choices

_BRIEF: Choices = {"sumo": "libsumo", "traffic.warm_up_s": 20.0, "timeout_s": 20.0}
_AROUND: dict[Role, Choices] = {
    "offload": {"dispatch": "none", "duration": 10.0},
    "dispatch": {"offload": "greedy", "duration": 40.0, "jobs.interval_s": 20.0},
}
_CASES: dict[str, Choices] = {
    "ordinary load": {},
    "overload": {"tasks.load": 10 / 3, "jobs.interval_s": 2.0},
    "one vehicle": {"vehicles": 1, "jobs.interval_s": 2.0},
    "one RSU": {"rsus": 1, "rsu.sites": "", "rsu.coverage": 0.0},
    "an outage": {"events.outages": [{"rsu": 0, "start_s": 2.0}]},
}


class Trial(msgspec.Struct, frozen=True):
    name: str
    verdict: Literal["passed", "warning", "failed"]
    detail: str


def check(policy: object, role: Role = "offload", base: Base = None) -> list[Trial]:
    """The trials up to the first that fails. `base` changes their settings, such as the map."""
    return list(trials(policy, role, base))


def trials(policy: object, role: Role, base: Base) -> Iterator[Trial]:
    if role not in ROLES:
        raise unknown("role", role, ROLES)
    plan = RunRequest(base, {}, strict=False)
    chosen, functions = plan.chosen, {f"plugins.{kind}": it for kind, it in plan.functions.items()}
    common, fingerprints = _BRIEF | _AROUND[role] | chosen | functions, []
    ordinary = RunRequest(common, {role: policy}, strict=False)
    config = Path(base) if isinstance(base, str | os.PathLike) else chosen
    refuse_inert(Use(ordinary.scenario.settings), chosen, config)
    for name, case in _CASES.items():
        summary = _attempt(RunRequest(common, case | {role: policy}, strict=False))
        if summary["status"] == "failed":
            yield Trial(name, "failed", summary["cause"])
            return
        fingerprints.append(summary["fingerprint"])
        yield Trial(name, "passed", _score(summary, role))
    if _attempt(ordinary).get("fingerprint") == fingerprints[0]:
        yield Trial("the same seed again", "passed", "the same fingerprint")
    else:
        advice = "another result; reset and seed the policy in on_start(settings)"
        yield Trial("the same seed again", "warning", advice)


def _attempt(plan: RunRequest) -> dict[str, Any]:
    try:
        return completed(run_scenario(plan.scenario, given=plan.connections()))
    except RunError as error:
        return {"status": "failed", "cause": str(error)}


def _score(summary: dict[str, Any], role: Role) -> str:
    tasks, jobs = summary["tasks"], summary["dispatch"]
    if role == "dispatch":
        return f"{jobs['matched']} of {jobs['jobs']} jobs leased, {jobs['reroutes']} reroutes"
    if tasks["completion_rate"] is None:
        return f"{tasks['completed']} of {tasks['generated']} tasks completed so far"
    return f"{tasks['completion_rate']:.1%} completed, mean reward {tasks['mean_reward']:.2f}"
