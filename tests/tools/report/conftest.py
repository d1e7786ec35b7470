import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure


@pytest.fixture
def make_sweep(tmp_path):
    """Writes a sweep of made-up summaries, with few figures so that few are drawn.

    `changed(point, summary)` may give another summary for a run, or None for a missing one.
    """

    def make(grid, changed=lambda _, summary: summary, dispatch="none"):
        folder, rng, plan = tmp_path / "sweep", np.random.default_rng(0), []
        for number, point in enumerate(itertools.product(*grid.values())):
            plan.append({"run": f"{number:x}", "point": point})
            dropped = int(rng.integers(10, 30))
            tasks = {
                "completed": 100 - dropped,
                "dropped": dropped,
                "completion_rate": 1 - dropped / 100,
                "drops": {"uplink": dropped - 4, "some_new_cause": 4, "coverage": 0},
                "delay_percentiles_s": {"p0": 0.1, "p50": rng.uniform(0.2, 0.4), "p100": 1.0},
            }
            jobs = {"jobs": 9, "completed": int(rng.integers(9))}
            summary = {"status": "complete", "tasks": tasks, "dispatch": jobs, "warnings": []}
            run = folder / "runs" / f"{number:x}"
            run.mkdir(parents=True, exist_ok=True)
            (run / "config.toml").write_text(f"dispatch = '{dispatch}'")
            if summary := changed(dict(zip(grid, point, strict=True)), summary):
                (run / "summary.json").write_text(json.dumps(summary))
        (folder / "sweep.json").write_text(json.dumps({"format": 1, "axes": [*grid], "runs": plan}))
        return folder

    return make


@pytest.fixture
def read_table():
    def read(folder, name):
        with (folder / "report/tables" / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def drawn(monkeypatch):
    """Each figure's axes, by its name. Its files are left empty, which saves most of the time."""
    found = {}

    def note(figure, path, **_):
        found[Path(path).stem] = figure.axes
        Path(path).touch()

    monkeypatch.setattr(Figure, "savefig", note)
    return found
