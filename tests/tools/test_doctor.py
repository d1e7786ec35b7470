import json
import os

from vectwin.sumo_scenarios import sumo_binaries
from vectwin.tools.cli.commands.doctor import CHECKS, examine

BY_NAME = {check.name: check for check in CHECKS}


def test_each_fault_is_named_with_its_fix_and_the_rest_is_still_checked(command, tmp_path):
    (tmp_path / "old" / "traci").mkdir(parents=True)
    (tmp_path / "old" / "traci" / "__init__.py").touch()
    (tmp_path / "file").touch()
    paths = f"{tmp_path / 'old'}:{os.environ.get('PYTHONPATH', '')}".rstrip(":")
    broken = {"PYTHONPATH": paths, "VECTWIN_CACHE": "file", "DISPLAY": "", "SUMO_HOME": "/gone"}
    done = command("doctor", "--json", env=os.environ | broken)
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["ok"]) == (1, False)
    faults = {found["check"]: found for found in answer["checks"] if found["status"] != "ok"}
    assert {name: found["status"] for name, found in faults.items()} == {
        "SUMO packages": "failed",
        "libsumo": "failed",
        "SUMO process": "failed",
        "sumo-gui": "warning",
        "cache": "failed",
    }
    assert faults["SUMO packages"]["fix"] == f"take {tmp_path / 'old'} out of PYTHONPATH"
    assert "VECTWIN_CACHE" in faults["cache"]["fix"]


def test_a_missing_system_library_is_named_with_the_command_that_installs_it(tmp_path, monkeypatch):
    program = (sumo_binaries.HOME / "bin" / "netconvert").read_bytes()
    (tmp_path / "bin").mkdir()
    # Away from the libraries that come with it, the real program cannot be loaded.
    (tmp_path / "bin" / "netconvert").write_bytes(program)
    (tmp_path / "bin" / "netconvert").chmod(0o755)
    monkeypatch.setattr(sumo_binaries, "HOME", tmp_path)
    finding = examine(BY_NAME["netconvert"])
    assert (finding.status, finding.fix) == ("failed", sumo_binaries.INSTALL_LIBRARIES)
    assert ".so" in finding.found
