"""What commands show in a terminal. Users' own names and paths are never read as markup."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
log = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)
_reserved: TextIO | None = None


def reserve_stdout() -> None:
    """From now on only `print_json` reaches standard output, whatever a user's policy prints."""
    global _reserved
    sys.stdout.flush()
    _reserved = _reserved or os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)


def print_json(value: Any) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode(), file=_reserved, flush=True)


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=log,
        transient=True,
        refresh_per_second=4,
        disable=not log.is_terminal,
    )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    if not out.is_terminal:
        out.width = 200  # a file or a pipe has no edge to fold at
    out.print(table, soft_wrap=False)


def _counts(counts: dict[str, int]) -> list[str]:
    return [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]


def _traffic_rows(summary: dict[str, Any]) -> dict[str, str]:
    if not summary["mean_vehicles"]:
        return {"vehicles": "none"}
    return {
        "vehicles": f"{summary['mean_vehicles']:.1f} at {3.6 * summary['mean_speed_mps']:.0f} "
        f"km/h, {summary['teleports']} teleports",
        "covered": f"{summary['coverage']:.1%} of the time",
    }


def _task_rows(tasks: dict[str, Any]) -> dict[str, str]:
    if not tasks["generated"]:
        return {"generated": "none"}
    completed, dropped = f"{tasks['completed']:,} so far", ", ".join(_counts(tasks["drops"]))
    if tasks["completion_rate"] is None:
        dropped = f"{dropped or 0} so far"
    else:
        completed = f"{tasks['completion_rate']:.1%}"
    if tasks["covered_completion_rate"] is not None:
        completed += f", and {tasks['covered_completion_rate']:.1%} of those born in coverage"
    delay = "n/a"
    if tasks["mean_delay_s"] is not None:
        delay = f"mean {tasks['mean_delay_s']:.3f} s, 95% within {tasks['p95_delay_s']:.3f} s"
    return {
        "generated": f"{tasks['generated']:,}, {tasks['in_flight']:,} still in flight",
        "offloaded": f"{tasks['offloaded']:,}, {tasks['handovers']:,} with a handover",
        "completed": completed,
        "dropped": dropped or "none",
        "delay": delay,
        "energy": f"{tasks['energy_j']:,.0f} J",
        "mean reward": "n/a" if tasks["mean_reward"] is None else f"{tasks['mean_reward']:.3f}",
    }


def _class_rows(classes: dict[str, Any]) -> dict[str, str]:
    """None for a lone class, whose figures are those of all tasks."""
    rows = {}
    for name, tasks in classes.items() if len(classes) > 1 else ():
        rows[name] = f"{tasks['generated']:,} tasks"
        if tasks["completion_rate"] is not None:
            rows[name] += f", {tasks['completion_rate']:.1%} completed"
        means = {"{:.3f} s": tasks["mean_delay_s"], "{:.3g} J": tasks["mean_energy_j"]}
        if known := [form.format(mean) for form, mean in means.items() if mean is not None]:
            rows[name] += f"; mean {', '.join(known)}"
    return rows


def _place_rows(places: dict[str, int]) -> dict[str, str]:
    if not (places["cloud"] or places["vehicle"]):
        return {}
    words = {"local": "local", "rsu": "in RSUs", "cloud": "in the cloud", "vehicle": "in lenders"}
    return {"places": ", ".join(f"{places[place]:,} {words[place]}" for place in words)}


def _job_rows(jobs: dict[str, Any]) -> dict[str, str]:
    if not jobs["jobs"]:
        return {"generated": "none"}
    states = {state: jobs[state] for state in ("completed", "in_flight")}
    return {
        "generated": f"{jobs['jobs']:,}, {jobs['waiting']:,} still waiting",
        "matched": ", ".join([f"{jobs['matched']:,}", *_counts(states)]),
        "net profit": f"{jobs['total_profit']:,.0f} cents",
    }


def _route_rows(summary: dict[str, Any]) -> dict[str, str]:
    jobs, trips, rows = summary["dispatch"], summary["trips"], {}
    if jobs["reroutes"]:
        rows["reroutes"] = f"{jobs['reroutes']:,}, with {jobs['detour_s']:,.0f} s of detours"
    if trips["count"]:
        rows["trips"] = (
            f"{trips['count']:,} ended, in {trips['mean_s']:,.0f} s and with "
            f"{trips['missed_per_trip']:,.0f} missed tasks on average"
        )
    return rows


def print_summary(summary: dict[str, Any], slot_s: float) -> None:
    missed = _counts(summary["decisions"])
    simulated_s, wall_s = summary["slots"] * slot_s, summary["loop_wall_s"]
    sections = {
        "Traffic": _traffic_rows(summary),
        "Tasks": _task_rows(summary["tasks"]) | _place_rows(summary["places"]),
        "Classes": _class_rows(summary["classes"]),
        "Jobs": _job_rows(summary["dispatch"]),
        "Routes": _route_rows(summary),
        "Metrics": {
            name: "n/a" if value is None else f"{value:.6g}"
            for name, value in summary.get("metrics", {}).items()
        },
        "Decisions": {"not carried out": ", ".join(missed)} if missed else {},
        "Run": {
            "speed": f"{simulated_s:g} s simulated in {wall_s:.2f} s",
            "fingerprint": summary["fingerprint"],
        },
    }
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    table.add_column(style="dim")
    for title, rows in sections.items():
        for number, (label, value) in enumerate(rows.items()):
            table.add_row("" if number else title, label, value)
    out.print(table, soft_wrap=False)
