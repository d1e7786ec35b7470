"""What a reader must know before trusting a sweep's means."""

import polars as pl

from vectwin.tools.report.document import Document
from vectwin.tools.report.intervals import student_factor

ENOUGH_SEEDS = 5


def note_unfinished(page: Document, runs: pl.DataFrame, axes: list[str]) -> None:
    runs = runs.filter(pl.col("status") != "complete").select(
        "run", *axes, "status", pl.col("cause").fill_null("it has not been run to its end")
    )
    if runs.is_empty():
        return
    counts = runs["status"].value_counts().sort("status").iter_rows()
    page.warnings.append(
        f"Not every run is complete: {', '.join(f'{n:,} {status}' for status, n in counts)}. They "
        "are left out, and each mean or difference that lacks one is marked with † or drawn "
        "hollow. If the hard cases are the ones that failed, such a figure is too good."
    )
    page.section("Runs that are not complete", "Repeat the sweep's command to run them again.")
    causes = runs.group_by("status", "cause", maintain_order=True).agg(runs=pl.len())
    page.table("causes", "By cause.", causes.sort("runs", descending=True, maintain_order=True), 2)
    page.table("unfinished", "By run.", runs, runs.width)


def note_warnings(page: Document, complete: pl.DataFrame, axes: list[str]) -> None:
    if "warnings" not in complete.columns:
        return
    if len(runs := complete.select("run", *axes, "warnings").filter(pl.col("warnings") != "")):
        page.warnings.append(
            f"{len(runs):,} of the complete runs gave a warning, and count all the same. "
            f"The first: {runs['warnings'][0]}."
        )
        page.section("Runs with warnings")
        page.table("warnings", "They count in every mean.", runs, runs.width)


def note_few_seeds(page: Document, complete: pl.DataFrame, axes: list[str]) -> None:
    """`axes` are without the seed."""
    counts = complete.group_by("status", *axes).len()["len"].to_numpy()
    if not len(few := counts[counts < ENOUGH_SEEDS]):
        return
    least, most = int(few.min()), int(few.max())
    which = (
        "Every mean"
        if len(few) == len(counts)
        else f"In {len(few):,} of {len(counts):,} rows, a mean"
    )
    seeds = f"{least} to {most} seeds" if least < most else f"{least} seed{'s' * (least > 1)}"
    effect = "One seed gives no interval, and cannot tell a difference from chance."
    if least > 1:
        effect = (
            f"With {least}, an interval reaches {student_factor(least):.1f} standard errors to "
            "each side where many seeds give 2, and its width is itself uncertain."
        )
    page.warnings.append(
        f"Too few seeds. {which} rests on {seeds}. {effect} "
        f"List {ENOUGH_SEEDS} or more as seed in the sweep's [grid]."
    )
