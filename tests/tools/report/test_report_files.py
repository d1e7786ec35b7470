"""What a report writes: users' text stays text, and users' files stay theirs."""

import json
import shutil
import subprocess

import matplotlib
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from vectwin.tools.report import drawing
from vectwin.tools.report.tables import interval_text, write_csv, write_latex
from vectwin.tools.report.writing import write_report
from vectwin.twin.runtime.errors import InputError

NAMES = ["=SUM(1)", "<b>x</b>&amp;", r"_$\frac{$ 5%#^~", r"[1] \input{none}"]
CAUSE = "Traceback:\n\n  </td><script>document.title = 'run'</script>"


@pytest.fixture
def awkward(make_sweep):
    failed = {"status": "failed", "cause": CAUSE}
    grid = {"offload": NAMES, "seed": [1, 2, 3]}
    return make_sweep(grid, lambda point, summary: failed if point["seed"] == 3 else summary)


def test_the_page_stands_alone_and_shows_text_as_text(awkward, tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):  # a user's matplotlibrc has no say
        written = write_report(awkward)
    alone = shutil.copy(written["page"], tmp_path)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"file://{alone}")
        assert set(page.locator("td").all_text_contents()) >= {*NAMES, CAUSE}
        assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == [1050] * 4
        links = page.evaluate(
            "[...document.querySelectorAll('figure a')].map(a => a.getAttribute('href'))"
        )
    assert requests == [f"file://{alone}"]
    assert {str(awkward / "report" / link) for link in links} == {
        *written["figures"],
        *written["tables"],
    }
    pdf = (awkward / "report/figures/drops.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs a TeX")
def test_the_tables_compile(awkward, drawn, tmp_path):
    write_latex(pl.DataFrame({"* a long [heading]": NAMES * 30}), long := tmp_path / "long.tex")
    tables = [long, *(name for name in write_report(awkward)["tables"] if name.endswith(".tex"))]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        + "".join(f"\\input{{{table}}}\n\n" for table in tables)
        + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1000:]


def test_latex_cells_are_escaped(tmp_path):
    write_latex(pl.DataFrame({"a_b": ["[x] 5%\n\\end--&"]}), tmp_path / "t.tex")

    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert lines[3:6] == [r"a\_b \\", r"\midrule", r"{[}x{]} 5\% \textbackslash{}end-{}-\& \\"]


def test_csv_holds_no_formula_and_keeps_negative_numbers(tmp_path):
    write_csv(pl.DataFrame({"@a": ["=1", " +1", "-x", "a=b"], "n": -0.5}), tmp_path / "t.csv")

    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'@a,n", "'=1,-0.5", "' +1,-0.5", "'-x,-0.5", "a=b,-0.5"]


def test_a_mean_is_rounded_to_its_margin():
    assert interval_text(0.41234, 0.0131) == "0.412 ± 0.013"
    assert interval_text(12345.6, 210, signed=True) == "+12,346 ± 210"
    assert interval_text(-0.001, 3) == "0.0 ± 3.0"
    assert interval_text(84.849, None) == "84.85"


def test_series_are_told_apart_without_colour_and_by_their_labels():
    styles = [drawing.line_style(number) for number in range(drawing.MAX_SERIES)]
    assert len({style["marker"] for style in styles}) == len(styles)
    paths = [f"/{user}/trainings/a-long-name/best.safetensors" for user in "ab"]
    assert len(set(drawing.labels(paths))) == 2


@pytest.mark.usefixtures("drawn")
class TestReportingAgain:
    def test_replaces_the_last_report_and_keeps_other_files(self, make_sweep, read_table):
        grid = {"seed": [1, 2]}
        write_report(folder := make_sweep(grid, lambda point, s: s if point["seed"] == 1 else None))
        (notes := folder / "report/tables/notes.csv").write_text("mine")

        write_report(make_sweep(grid))

        assert read_table(folder, "tasks")[0]["tasks.completion_rate.n"] == "2"
        assert not (folder / "report/tables/unfinished.csv").exists()
        assert notes.read_text() == "mine"

    def test_refuses_to_replace_a_file_that_was_edited(self, make_sweep, read_table):
        write_report(folder := make_sweep({"seed": [1]}))
        (edited := folder / "report/tables/tasks.tex").write_text("mine")

        with pytest.raises(InputError, match=r"tasks\.tex is not as a report left it"):
            write_report(make_sweep({"seed": [1, 2]}))

        assert edited.read_text() == "mine"
        assert len(read_table(folder, "runs")) == 1
        edited.rename(edited.with_stem("paper"))
        write_report(folder)
        assert len(read_table(folder, "runs")) == 2

    def test_refuses_to_replace_a_page_that_is_not_a_report(self, make_sweep, tmp_path):
        (tmp_path / "index.html").write_text("mine")

        with pytest.raises(InputError, match="choose another --out"):
            write_report(make_sweep({}), tmp_path)

        assert sorted(path.name for path in tmp_path.iterdir()) == ["index.html", "sweep"]


def test_the_command(call, make_sweep, tmp_path):
    folder = make_sweep({"seed": [1]}, lambda *_: None)

    done = call("report", folder, "--out", "paper", "--json")

    assert (tmp_path / json.loads(done.stdout)["page"]).is_file()
    assert "warning: Not every run is complete: 1 missing" in done.stderr
    refused = call("report", "paper")
    assert (refused.returncode, "is no run or sweep" in refused.stderr) == (2, True)
