"""A reproduction's folder: a sweep file, its sweep, the figures and the table of claims."""

from pathlib import Path

import msgspec
import polars as pl
import tomli_w

from vectwin.tools.report.tables import interval_text, write_csv, write_latex
from vectwin.tools.reproduce import dispatch, offloading
from vectwin.tools.reproduce.claims import Claim
from vectwin.tools.sweep import results
from vectwin.tools.sweep.run import run_sweep
from vectwin.tools.sweep.store import load_sweep
from vectwin.tools.sweep.workers.bundles import Source
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.runtime.files import PARTIAL, scratch, staged

PAPERS = {"offloading": offloading, "dispatch": dispatch}


def reproduce_paper(
    paper: str, quick: bool, out: Path, workers: int | None, scheduler: str | None
) -> list[Claim]:
    file = out / "sweep.toml"
    content = f"# vectwin reproduce {paper}{' --quick' * quick}\n"
    content += tomli_w.dumps(PAPERS[paper].sweep(quick))
    is_ours = file.is_file() and file.read_bytes() == content.encode()
    if not is_ours and (out.is_file() or any(out.glob("[!.]*"))):
        raise InputError(f"{out} already exists and is not this reproduction; choose another --out")
    with staged(file) as unfinished:
        unfinished.write_text(content, encoding="utf-8")
    if failed := run_sweep(file, out / "sweep", workers, scheduler)["failed"]:
        raise RunError(f"{failed:,} of the runs failed; the same command tries again")
    return conclude(paper, out)


def conclude(paper: str, out: Path) -> list[Claim]:
    runs = load_sweep(out / "sweep")
    claims: list[Claim] = list(PAPERS[paper].claims(runs))
    bounds = pl.col("ci95").list.to_struct(fields=["low", "high"]).struct.unnest()
    table = pl.DataFrame(msgspec.json.decode(msgspec.json.encode(claims)), infer_schema_length=None)
    with scratch(out, PARTIAL) as draft:
        PAPERS[paper].draw(runs, out / "sweep", draft / "figures")
        write_csv(table.select(pl.exclude("ci95"), bounds), draft / "claims.csv")
        write_latex(as_text(claims), draft / "claims.tex", left=2)
        results.put(out, Source.at(draft).pack().files)  # which spares what the user has edited
    return claims


def as_text(claims: list[Claim]) -> pl.DataFrame:
    rows = [
        (
            claim.case,
            claim.claim,
            "above 0" if claim.paper is None else f"{claim.paper:g}",
            interval_text(claim.measured, claim.ci95[1] - claim.measured),
            claim.verdict,
        )
        for claim in claims
    ]
    return pl.DataFrame(rows, ["case", "claim", "paper, %", "ours, %", "verdict"], orient="row")
