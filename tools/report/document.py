"""A report as it is put together: sections of figures and tables, in files and on one page."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
import polars as pl
from matplotlib.figure import Figure

from vectwin.tools.report import drawing
from vectwin.tools.report.tables import write_csv, write_latex

PAGE = "index.html"
SHOWN_ROWS = 200
LATEX_CHARACTERS, PAGE_CHARACTERS = 120, 1000
"""Of a long cell only so many are shown: the last, where a traceback names its cause."""


class Picture(NamedTuple):
    stem: str
    caption: str
    width_in: float


class Table(NamedTuple):
    stem: str
    caption: str
    shown: pl.DataFrame
    rows: int
    left: int


class Section(NamedTuple):
    title: str
    text: str
    pictures: list[Picture]
    tables: list[Table]


class Document:
    def __init__(self, folder: Path, title: str) -> None:
        self._folder, self._title = folder, title
        self.facts: dict[str, str] = {}
        self.warnings: list[str] = []
        self._sections: list[Section] = []

    def section(self, title: str, text: str = "") -> None:
        self._sections.append(Section(title, text, [], []))

    @contextmanager
    def figure(
        self,
        name: str,
        caption: str,
        width_in: float = drawing.COLUMN_IN,
        height_in: float = drawing.HEIGHT_IN,
    ) -> Iterator[Figure]:
        with drawing.figure(self._folder / "figures" / name, width_in, height_in) as drawn:
            yield drawn
        self._sections[-1].pictures.append(Picture(f"figures/{name}", caption, width_in))

    def table(
        self,
        name: str,
        caption: str,
        text: pl.DataFrame,
        left: int,
        numbers: pl.DataFrame | None = None,
    ) -> None:
        """`text` begins with `left` columns of names. For CSV, `numbers` take its place."""
        stem = f"tables/{name}"
        write_csv(text if numbers is None else numbers, self._folder / f"{stem}.csv")
        write_latex(_clipped(text, LATEX_CHARACTERS), self._folder / f"{stem}.tex", left, caption)
        shown = _clipped(text.head(SHOWN_ROWS), PAGE_CHARACTERS)
        self._sections[-1].tables.append(Table(stem, caption, shown, len(text), left))

    def write_page(self) -> None:
        source = (Path(__file__).parent / "page" / PAGE).read_text("utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        pieces = template.generate(
            title=self._title,
            facts=self.facts,
            warnings=self.warnings,
            sections=[section for section in self._sections if section.pictures or section.tables],
            png=lambda stem: base64.b64encode((self._folder / f"{stem}.png").read_bytes()).decode(),
            version=version("vectwin"),
        )
        with (self._folder / PAGE).open("w", encoding="utf-8", errors="replace") as page:
            page.writelines(pieces)


def _clipped(text: pl.DataFrame, length: int) -> pl.DataFrame:
    def clip(cells: pl.Series) -> pl.Series:
        return cells.zip_with(cells.str.len_chars() <= length, "…" + cells.str.tail(length))

    return pl.DataFrame([clip(cells.cast(pl.String).fill_null("")) for cells in text])
