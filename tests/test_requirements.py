"""The versions that the package asks for are those that are installed and tested."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_every_lower_bound_is_the_locked_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    locked = {pin.name: next(iter(pin.specifier)).version for pin in pins}
    extras = project["optional-dependencies"].values()
    for wanted in map(Requirement, sum(extras, project["dependencies"])):
        lowest = [bound.version for bound in wanted.specifier if bound.operator in (">=", "==")]
        assert lowest == [locked[canonicalize_name(wanted.name)]], wanted.name
