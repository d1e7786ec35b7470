"""Tables as CSV and LaTeX. Whatever a cell's text is, it stays text."""

import math
import re
import textwrap
from pathlib import Path

import polars as pl

PAGE_ROWS = 45
"""A LaTeX table with more is a `longtable`, which breaks over pages."""

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or the \\ before would take them
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "\N{MINUS SIGN}": "$-$",
        "†": r"\dag{}",
        "…": r"\ldots{}",
    }
)


def interval_text(mean: float | None, margin: float | None, signed: bool = False) -> str:
    """Such as 0.412 ± 0.013: to the margin's second digit, or to four digits without one."""
    if mean is None or not math.isfinite(mean):
        return "n/a"
    size, digits = (margin, 2) if margin and margin > 1e-9 * abs(mean) else (abs(mean), 4)
    decimals = min(max(digits - 1 - math.floor(math.log10(size)), 0), 6) if size else 0
    if not margin and mean == round(mean):
        decimals = 0
    text = f"{mean:{'+' * (signed and mean != 0)}z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")
    return text if margin is None else f"{text} ± {margin:,.{decimals}f}"


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Numbers keep every digit. Text that a spreadsheet would run gets a leading apostrophe."""
    path.parent.mkdir(parents=True, exist_ok=True)
    guarded = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
    guarded.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv(path)


def write_latex(table: pl.DataFrame, path: Path, left: int = 1, caption: str = "") -> None:
    """A booktabs table to `\\input`. The first `left` columns are set left, the others right."""
    kind = "longtable" if len(table) > PAGE_ROWS else "tabular"
    packages = "booktabs,longtable" if kind == "longtable" else "booktabs"
    sides = ("l" * left).ljust(table.width, "r")[: table.width]
    head = " & ".join(map(_heading, table.columns, sides, strict=True)) + r" \\"
    rows = (
        " & ".join(_latex("" if cell is None else str(cell)) for cell in row) + r" \\"
        for row in table.iter_rows()
    )
    lines = [
        *([f"% {_latex(caption)}"] if caption else []),
        f"% Needs \\usepackage{{{packages}}}",
        f"\\begin{{{kind}}}{{{sides}}}",
        r"\toprule",
        head,
        r"\midrule" + r"\endhead" * (kind == "longtable"),
        *rows,
        r"\bottomrule",
        f"\\end{{{kind}}}",
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _heading(text: str, side: str) -> str:
    """In short lines, so that a table is no wider than its numbers make it."""
    lines = textwrap.wrap(text, 12, break_long_words=False, break_on_hyphens=False)
    if len(lines) < 2:
        return _latex(text)
    stacked = r"\\".join(map(_latex, lines))
    return f"\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\\end{{tabular}}"


def _latex(text: str) -> str:
    one_line = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)
    return re.sub("-(?=-)", "-{}", one_line.translate(_LATEX))
