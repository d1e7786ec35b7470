"""Runs every example script, shortened, and the code in the README and the docs.

Each script and each page gets an empty folder with a link to `examples`.

- A script's docstring has one or more commands that end in `# short`.
- A page's Python blocks run as one script, after its other steps. `runs/greedy` is there.
- A block whose first line is `# NAME.py` or `# NAME.toml` is saved as that file instead.
- `<!-- test: COMMAND -->` runs a command, and `<!-- test -->` runs the `sh` block below it.
"""

import ast
import os
import re
import runpy
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs.run import run_scenario

pytestmark = pytest.mark.filterwarnings("ignore")  # mostly that the runs are too short to measure

ROOT = Path(__file__).parents[1]
STEP = re.compile(
    r"<!-- test: (?P<command>.+?) -->"
    r"|(?P<marked><!-- test -->\s*)?^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```",
    re.DOTALL | re.MULTILINE,
)
FEWER_PROCESSES = {"run": ("--in-process", "--sumo", "libsumo"), "sweep": ("--workers", 1)}
"""Flags that change no result, as the tests of those commands show."""
PLAIN = re.compile(r"(vectwin|python)( +([\w./:=-]+|'[^']*'))+ *( #.*)?")


def steps(page):
    """A page's files and its commands."""
    files, commands, script = {}, [], ""
    for step in STEP.finditer(page.read_text()):
        code = textwrap.dedent(step["code"] or "")
        if name := re.match(r"# (\w+\.(py|toml))\n", code):
            files[name[1]] = code
            commands += [f"python {name[1]}"] * (name[2] == "py")
        elif step["command"] or step["marked"]:
            commands.append(step["command"] or code)
        elif step["language"] in ("python", "py"):
            script += code
    if script:
        return files | {"page.py": script}, [*commands, "python page.py"]
    return files, commands


@pytest.fixture
def execute(call, tmp_path, monkeypatch):
    """Plain commands and scripts run in this process, which spares each some seconds of imports."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def in_a_shell(command):
        done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True, timeout=500)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"

    def plain(line):
        program, first, *rest = shlex.split(line, comments=True)
        if program == "vectwin":
            done = call(first, *FEWER_PROCESSES.get(first, ()), *rest)
            assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
        elif "multiprocessing" in Path(first).read_text():  # whose workers import the script
            in_a_shell(line)
        else:
            monkeypatch.setattr(sys, "argv", [first, *rest])
            try:
                runpy.run_path(first, run_name="__main__")
            except SystemExit as ending:
                if ending.code:
                    raise

    def run(commands):
        for command in commands:
            lines = command.strip().splitlines()
            if all(map(PLAIN.fullmatch, lines)):
                for line in lines:
                    plain(line)
            else:
                in_a_shell(command)

    return run


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if steps(page)[1]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs(page, execute, tmp_path, helsinki):
    files, commands = steps(page)
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    if "runs/greedy" in "".join(files.values()) and "--out runs/greedy" not in "".join(commands):
        run_scenario(helsinki, claim(tmp_path / "runs/greedy", ""))
    execute(commands)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(script, execute):
    usage = ast.get_docstring(ast.parse(script.read_text())) or ""
    commands = re.findall(r"^(.+)# short$", usage.replace("\\\n", " "), re.MULTILINE)
    assert script.name in "".join(commands), "its docstring needs a command that ends in '# short'"
    execute(commands)


def test_the_settings_reference_is_what_the_code_prints(call):
    assert call("settings", "--markdown").stdout == (ROOT / "docs/settings.md").read_text()


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), f"{page.name}: {file}"
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text()) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{page.name}: {file}#{anchor}"
