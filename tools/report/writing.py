"""From a run's or a sweep's folder to its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vectwin.tools.report.document import PAGE, Document
from vectwin.tools.report.folder import published
from vectwin.tools.report.run_report import report_run
from vectwin.tools.report.sweep_report import report_sweep
from vectwin.tools.sweep.store import SUMMARY, is_sweep
from vectwin.twin.runtime.errors import InputError


def write_report(
    folder: Path,
    out: Path | None = None,
    baseline: str | None = None,
    x: str | None = None,
    where: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns the paths of the `page`, `figures` and `tables`, and the page's `warnings`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give the --out of a run or a sweep")
    sweep = is_sweep(folder)
    if not sweep and not any((folder / name).is_file() for name in ("manifest.json", SUMMARY)):
        raise InputError(f"{folder} is no run or sweep: it has no manifest.json or sweep.json")
    if not sweep and (baseline or x or where):
        raise InputError(f"--baseline, --x and --where are for a sweep, and {folder} is one run")
    out = out or folder / "report"
    with published(out) as draft:
        page = Document(draft, f"{'Sweep' if sweep else 'Run'}: {folder.resolve().name}")
        if sweep:
            report_sweep(page, folder, baseline, x, where)
        else:
            report_run(page, folder)
        page.write_page()
        files = {
            kind: [str(out / kind / path.name) for path in sorted(draft.glob(f"{kind}/*"))]
            for kind in ("figures", "tables")
        }
    return {"page": str(out / PAGE), **files, "warnings": page.warnings}
