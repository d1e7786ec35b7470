"""The report of one run, however far it got."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from vectwin.bridge.recording.run_folder import read_manifest
from vectwin.tools.local_paths import short_name, without_folders
from vectwin.tools.report.document import Document
from vectwin.tools.report.drawing import written
from vectwin.tools.report.figures import charts, guidance, tiers
from vectwin.tools.report.figures.run import FROM_TABLES, bars, summarised_delays
from vectwin.tools.report.measures import TEXTS, TITLES, measured
from vectwin.tools.report.tables import interval_text
from vectwin.tools.sweep.store import flattened, read_summary
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.open_keys import ROLE_KEYS
from vectwin.twin.settings.parsing import read_toml
from vectwin.twin.settings.schema import Settings

_FACTS = ("map", "preset", "vehicles", "rsus", "seed", "offload", "dispatch")


def report_run(page: Document, folder: Path) -> None:
    # A sweep's run has no manifest on the paper's grid, and only a summary if it never began.
    summary, config = read_summary(folder), folder / "config.toml"
    credit = (folder / "manifest.json").exists() and read_manifest(folder).map_attribution
    settings = dict(flattened(_by_class_name(read_toml(config)))) if config.exists() else {}
    settings = {key: _shortened(value) for key, value in settings.items()}
    page.facts |= {key: str(settings[key]) for key in _FACTS if key in settings}
    for role in ROLE_KEYS:
        if label := settings.get(f"policy.{page.facts.get(role, '').lower()}.label"):
            page.facts[role] = str(label)
    if "slots" in summary:
        slot_s = settings.get("slot_s", Settings().slot_s)
        page.facts["simulated"] = f"{summary['slots'] * slot_s:,.1f} s"
        page.facts["fingerprint"] = summary["fingerprint"]
    if credit:
        page.facts["map data"] = credit
    page.warnings += map(without_folders, _warnings(summary))

    dispatched = settings.get("dispatch") != "none"
    run, topics = measured(pl.DataFrame([dict(flattened(summary))]), dispatched)
    has_tables = any(folder.glob("slots/*.parquet"))
    if "tasks" in topics and not has_tables:
        page.warnings.append("This run kept no tables, so only its summary is drawn.")
    for topic, title in TITLES.items():
        if topic == "delays" and has_tables and (folder / "steps").is_dir():
            page.section("Steps and energy", tiers.STEPS_TEXT)
            with _reading(folder):
                tiers.steps(page, folder)
        if topic == "trips" and has_tables and (folder / "service").is_dir():
            page.section("Service and guidance", guidance.TEXT)
            with _reading(folder):
                guidance.service_map(page, folder)
                guidance.reroutes(page, folder)
        page.section(title, TEXTS[topic])
        if has_tables and topic in FROM_TABLES and (dispatched or topic != "dispatch"):
            with _reading(folder):
                FROM_TABLES[topic](page, folder)
        if not (measures := topics.get(topic)):
            continue
        if topic == "classes":
            tiers.classes(page, summary["classes"])
            continue
        if topic == "places" and has_tables:
            with _reading(folder):
                tiers.places(page, folder, summary["tasks"]["completion_rate"] is not None)
        values = run.select(pl.col(m.key).cast(pl.Float64) * m.scale for m in measures).row(0)
        if topic == "delays" and not has_tables and values[0] is not None:
            summarised_delays(page, run)
        if topic == "drops" and values[0]:
            shares = {m.name: value for m, value in zip(measures, values, strict=True)}
            bars(page, "drops", charts.DROPS_CAPTION, shares, charts.DROPS_LABEL)
        text = {m.title(): [interval_text(v, None)] for m, v in zip(measures, values, strict=True)}
        numbers = run.select(m.key for m in measures)
        page.table(topic, f"{title} in one run.", pl.DataFrame(text), 0, numbers)
    if settings:
        _settings(page, settings)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise InputError(f"a table in {folder} is damaged: {error}") from None


def _by_class_name(config: dict[str, Any]) -> dict[str, Any]:
    """With the keys `tasks.classes.NAME.key` in place of the list."""
    if classes := config.get("tasks", {}).get("classes"):
        config["tasks"]["classes"] = {own.pop("name", ""): own for own in classes}
    return config


def _shortened(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_shortened, value))
    return short_name(value) if isinstance(value, str) else value


def _settings(page: Document, settings: dict[str, Any]) -> None:
    page.section("Settings")
    table = pl.DataFrame(
        {"setting": list(settings), "value": list(map(written, settings.values()))}
    )
    page.table("settings", "As in the run's config.toml, without folders.", table, 2)


def _warnings(summary: dict[str, Any]) -> list[str]:
    ending = {
        "complete": [],
        "missing": ["This run has no summary: it is still going, or was killed."],
        "interrupted": ["This run was interrupted, and its figures are of the slots until then."],
    }.get(summary.get("status", ""), [f"This run failed: {summary.get('cause')}"])
    return [
        *ending,
        *summary.get("warnings", ()),
        "One run is one seed: it gives no interval, and another seed gives other figures. "
        "To compare policies, sweep over five seeds or more.",
    ]
