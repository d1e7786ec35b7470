"""The bound of each scenario and seed, worked out once, by the same workers as the runs."""

from itertools import product

import msgspec

from vectwin.bridge.recording.run_folder import write_json
from vectwin.tools import display
from vectwin.tools.compare.cache import shared_folder
from vectwin.tools.compare.suite import SUITE
from vectwin.tools.compare.sweep_file import Size, choices_of
from vectwin.tools.sweep.store import SUMMARY, read_summary
from vectwin.tools.sweep.workers.bundles import install_digest
from vectwin.tools.sweep.workers.cluster import open_cluster
from vectwin.tools.sweep.workers.messages import WorkRequest
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.presets import QUICKEST

_PATIENCE_S = 600.0


def find_bounds(size: Size, workers: int | None, scheduler: str | None) -> dict[str, list[float]]:
    """By scenario and seed."""
    folders = {
        (scenario, seed): shared_folder() / "bounds" / f"{scenario}-{size.duration_s:g}-{seed}"
        for scenario, seed in product(SUITE, size.seeds)
    }
    due = {
        (scenario, seed): WorkRequest(
            "bound", folder.name, choices_of(scenario, size) | QUICKEST | {"seed": seed},
            install_digest(), _PATIENCE_S,
        )
        for (scenario, seed), folder in folders.items()
        if "drop_rate" not in read_summary(folder)
    }  # fmt: skip
    if due:
        with open_cluster(workers, scheduler) as cluster, display.progress_bar() as bar:
            row = bar.add_task("Working out the bounds", total=len(due))
            submitted = ((case, cluster.submit(request, {})) for case, request in due.items())
            for case, outcome in cluster.finish(submitted):
                if not outcome.results:
                    raise RunError(f"the bound of {case[0]} failed: {outcome.report.cause}")
                summary = msgspec.json.decode(outcome.results.files[SUMMARY])
                write_json(folders[case] / SUMMARY, summary)
                bar.advance(row)
    return {
        scenario: [read_summary(folders[scenario, seed])["drop_rate"] for seed in size.seeds]
        for scenario in SUITE
    }
