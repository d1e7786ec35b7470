"""Runs of the twin on a sweep's workers. Each is stored, so that none is ever made twice."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.tools.plan.site_lists import site_table
from vectwin.tools.runs.inputs import changed_reads, input_digests
from vectwin.tools.runs.trials import Trial
from vectwin.tools.sweep.store import SUMMARY
from vectwin.tools.sweep.workers.bundles import install_digest
from vectwin.tools.sweep.workers.cluster import Cluster
from vectwin.tools.sweep.workers.messages import WorkRequest
from vectwin.twin.runtime.arrays import Rows
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.files import staged
from vectwin.twin.settings.parsing import Choices
from vectwin.twin.settings.presets import QUICKEST

type Progress = Callable[[str, int, int], None]
"""Takes what is being done, how many of its runs are done, and how many it has."""


class Run(NamedTuple):
    sites: Rows  # SITE
    seed: int
    changes: Choices = {}  # noqa: RUF012


class Trials:
    def __init__(
        self, scenario: Scenario, choices: Choices, folder: Path, cluster: Cluster,
        progress: Progress,
    ) -> None:  # fmt: skip
        """`choices` are those of the `scenario`, without any that place RSUs."""
        self._city, self._folder, self._cluster = scenario.map, folder.absolute(), cluster
        self._choices, self._progress = choices | QUICKEST | {"plugins.metrics": ""}, progress
        self._inputs = install_digest(), scenario.map.digest, input_digests(scenario.settings)
        self._patience_s = 2 * scenario.settings.timeout_s + 1
        self._known: dict[str, Trial] = {}

    def run(self, title: str, runs: Sequence[Run]) -> list[Trial]:
        requests = list(map(self._request, runs))
        wanted = {request.key: request for request in requests}
        due = [request for key, request in wanted.items() if not self._load(key)]
        self._progress(title, len(wanted) - len(due), len(wanted))
        submitted = ((request.key, self._cluster.submit(request, {})) for request in due)
        for key, (report, results, _) in self._cluster.finish(submitted):
            if not results:
                raise (InputError if report.state == "refused" else RunError)(report.cause)
            trial = msgspec.json.decode(results.files[SUMMARY], type=Trial)
            self._known[key] = replace(trial, reads=report.reads)
            with staged(self._folder / f"{key}.json") as unfinished:
                unfinished.write_bytes(msgspec.json.encode(self._known[key]))
            self._progress(title, len(wanted.keys() & self._known), len(wanted))
        return [self._known[request.key] for request in requests]

    def _request(self, run: Run) -> WorkRequest:
        choices = self._choices | run.changes | {"seed": run.seed}
        placed: Choices = {"rsus": 0, "learn": False}
        listed = site_table(self._city, run.sites).write_csv() if len(run.sites) else ""
        key = _digest(self._inputs, choices, listed)
        if listed:
            path = self._folder / f"{_digest(listed)}.csv"
            with staged(path) as unfinished:
                unfinished.write_text(listed, encoding="utf-8")
            placed = {"rsu.sites": str(path)}
        choices |= placed | {"hosts": 1}  # of which a plan may have too few RSUs for more
        return WorkRequest(
            "trial", key, choices, install_digest(), self._patience_s, home=str(Path.cwd())
        )

    def _load(self, key: str) -> bool:
        if key not in self._known:
            with suppress(FileNotFoundError, msgspec.DecodeError):
                trial = msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=Trial)
                if not changed_reads(trial.reads):
                    self._known[key] = trial
        return key in self._known


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:24]
