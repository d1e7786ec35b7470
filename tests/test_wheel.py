"""The wheel, built from this tree and used from an environment that has only its dependencies."""

import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from vectwin.twin.runtime.cache import cache_folder

ROOT = Path(__file__).parents[1]
PACKAGES = ("bridge", "controllers", "sumo_scenarios", "tools", "twin")
PIP = (sys.executable, "-m", "pip", "--quiet", "--isolated", "--disable-pip-version-check")


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


def install(folder):
    """Returns the environment's site-packages."""
    source = folder / "source"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("*.pyc*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    offline = "--no-deps", "--no-index"
    subprocess.run(
        [*PIP, "wheel", *offline, "--no-build-isolation", source], cwd=folder, check=True
    )
    venv.create(folder / "venv", symlinks=True)
    (wheel,) = folder.glob("*.whl")
    python = folder / "venv/bin/python"
    subprocess.run([*PIP, "--python", python, "install", *offline, "-I", wheel], check=True)
    (site,) = folder.glob("venv/lib/*/site-packages")
    # A plain path, so the hook of the editable install that lies there stays off.
    (site / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return site


def lend_kernels(site, cache):
    """Spares a minute of compiling. The wheel still has to compile and cache the bridge's own."""

    def numbas_name(folder):
        return f"{folder.name}_{hashlib.sha1(bytes(folder)).hexdigest()}"

    for package in set(PACKAGES) - {"bridge"}:
        for folder in {source.parent for source in (ROOT / package).rglob("*.py")}:
            theirs = numbas_name(site / "vectwin" / folder.relative_to(ROOT))
            for ours in cache_folder("kernels").glob(f"*/{numbas_name(folder)}"):
                lent = cache / "kernels" / ours.parent.name / theirs
                shutil.copytree(ours, lent, ignore=shutil.ignore_patterns("*.tmp.*"))


def test_the_wheel_is_whole_and_works_among_a_users_own_modules(tmp_path):
    site, home = install(tmp_path), tmp_path / "my project"
    for package in PACKAGES:
        assert files(site / "vectwin" / package) == files(ROOT / package)
    installed = files(site)
    (about,) = importlib.metadata.distributions(name="vectwin", path=[str(site)])
    assert about.metadata["License-Expression"] == "MIT AND ODbL-1.0"
    code, maps = (about.read_text(f"licenses/{f}") for f in about.metadata.get_all("License-File"))
    assert "MIT License" in code
    assert "© OpenStreetMap contributors" in maps

    (home / "controllers").mkdir(parents=True)
    for module in ("tools.py", "controllers/__init__.py", "numpy.py"):
        (home / module).write_text("raise SystemExit('the wrong module was imported')")
    shutil.copy(ROOT / "tests/sumo_scenarios/samples/town.osm", home)
    environment = os.environ | {"SUMO_HOME": "/gone", "VECTWIN_CACHE": str(tmp_path / "cache")}
    environment.pop("PYTHONPATH", None)
    lend_kernels(site, tmp_path / "cache")

    def vectwin(*arguments):
        command = [tmp_path / "venv/bin/vectwin", *arguments]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "failed" not in vectwin("doctor")
    assert json.loads(vectwin("map", "import", "town.osm", "--out", "town", "--json"))["edges"]
    brief = "--duration=20", "--vehicles=10"
    summary = json.loads(vectwin("run", "--map", "town", *brief, "--out=run", "--json"))
    assert (summary["status"], summary["slots"]) == ("complete", 200)
    assert summary["tasks"]["offloaded"] > 0
    vectwin("view", "run", "--export", "run.html")
    assert (home / "run.html").stat().st_size > 50_000
    vectwin("report", "run")
    assert files(site) == installed, "a read-only install would not have worked"
