"""The command `vectwin doctor`. Little else may work, so each check imports what it needs."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import typer

from vectwin.tools.cli import flags
from vectwin.twin.runtime.errors import RunError

SUMO_PACKAGES = ("eclipse-sumo", "libsumo", "sumo-data", "sumolib", "traci")
REINSTALL = "install vectwin again, in a new virtual environment"
IMPORT_S, SOCKET_S = 120, 10
ROAD = """<net version="1.20">
    <edge id="ab" from="a" to="b">
        <lane id="ab_0" index="0" speed="9" length="9" shape="0,0 9,0"/>
    </edge>
    <junction id="a" type="dead_end" x="0" y="0" incLanes="" intLanes=""/>
    <junction id="b" type="dead_end" x="9" y="0" incLanes="ab_0" intLanes=""/>
</net>"""


class Check(NamedTuple):
    name: str
    test: Callable[[], str]  # says what it found, or raises
    fix: str
    needed: bool = True  # by a default run


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    found: str
    fix: str = ""


class FaultError(Exception):
    """A fault whose fix is not its check's usual one."""

    def __init__(self, found: str, fix: str) -> None:
        super().__init__(found)
        self.fix = fix


def doctor(as_json: flags.Json = False) -> None:
    """Check SUMO, its system libraries, sockets and folders, and name the fix for each fault."""
    from vectwin.tools import display

    findings = []
    for finding in map(examine, CHECKS):
        findings.append(finding)
        if not as_json:
            display.out.print(f"{finding.status:<8} {finding.check:<16} {finding.found}")
            if finding.fix:
                display.out.print(f"{'':<25} Fix: {finding.fix}")
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        display.print_json({"ok": healthy, "checks": [finding._asdict() for finding in findings]})
    if not healthy:
        raise typer.Exit(1)


def examine(check: Check) -> Finding:
    try:
        return Finding(check.name, "ok", check.test())
    except Exception as error:
        found = str(error).partition("\n")[0] or repr(error)
        fix = error.fix if isinstance(error, FaultError) else check.fix
        found = found.removesuffix(f"; {fix}")
        return Finding(check.name, "failed" if check.needed else "warning", found, fix)


def _python(code: str) -> str:
    """What `code` prints in a process of its own, where a broken library can only crash itself."""
    command = [sys.executable, "-P", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=IMPORT_S)
    if done.returncode:
        raise RunError(done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}")
    return done.stdout.strip().rpartition("\n")[2]


def _sumo_packages() -> str:
    from importlib.metadata import distribution, requires, version
    from importlib.util import find_spec

    pins = [pin for pin in requires("vectwin") or () if pin.partition("==")[0] in SUMO_PACKAGES]
    found = [f"{name}=={version(name)}" for name in SUMO_PACKAGES]
    if wrong := sorted(set(found) - set(pins)):
        raise FaultError(f"{', '.join(wrong)} is installed", f"pip install {' '.join(pins)}")
    for name in ("libsumo", "sumolib", "traci"):
        spec, ours = find_spec(name), Path(str(distribution(name).locate_file(name)))
        if spec and spec.origin and not (folder := Path(spec.origin).parent).samefile(ours):
            raise FaultError(
                f"another {name}, in {folder}, hides the installed one",
                f"take {folder.parent} out of PYTHONPATH",
            )
    unused = "; SUMO_HOME is set, and not used" if os.environ.get("SUMO_HOME") else ""
    return f"all five at {version('eclipse-sumo')}{unused}"


def _sumo(name: str) -> str:
    """The version of one of SUMO's programs, or of its library."""
    from vectwin.sumo_scenarios.sumo_binaries import HOME, INSTALL_LIBRARIES, complaint, run_program

    try:
        if name == "libsumo":
            return _python("import libsumo; print(libsumo.getVersion()[1])")
        return run_program(name, ["--version"], HOME).partition("\n")[0]
    except RunError as error:
        if INSTALL_LIBRARIES in complaint(str(error)):
            raise FaultError(str(error), INSTALL_LIBRARIES) from None
        raise


def _sumo_process() -> str:
    """The default connection, on a network of one road."""
    from vectwin.bridge.children import Children
    from vectwin.bridge.sumo.process import ProcessConnection

    with Children() as children:
        (net := children.folder / "road.net.xml").write_text(ROAD)
        options = ["--net-file", str(net), "--xml-validation", "never"]
        connection = ProcessConnection(options, children.folder / "sumo.log", children, IMPORT_S)
        with connection.explained():
            connection.api.simulation.step()
    return "steps, and answers over pipes"


def _gui() -> str:
    found = _sumo("sumo-gui")
    if not os.environ.get("DISPLAY"):
        raise FaultError(
            "there is no display, so --gui cannot open a window",
            "use 'vectwin view' or 'ssh -X'; nothing else needs one",
        )
    return found


def _projections() -> str:
    _python("import pyproj; pyproj.Transformer.from_crs('EPSG:3067', 'OGC:CRS84')")
    return "the database opens"


def _cache() -> str:
    from vectwin.twin.runtime.cache import cache_folder

    return _with_room(cache_folder())


def _temporary_folder() -> str:
    from vectwin.twin.runtime.files import scratch

    with scratch() as folder:
        return _with_room(folder.parent)


def _with_room(folder: Path) -> str:
    from shutil import disk_usage

    free = disk_usage(folder).free
    if free < 100e6:
        raise FaultError(f"{folder} has {free / 1e6:.0f} MB free", "make room on that disk")
    return f"{folder}, {free / 1e9:.1f} GB free"


def _loopback() -> str:
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname(), SOCKET_S),
    ):
        return "connects on 127.0.0.1"


def _zeromq() -> str:
    import zmq

    from vectwin.bridge.connections.sockets import open_socket
    from vectwin.twin.runtime.files import scratch

    with (
        scratch() as folder,
        open_socket(f"ipc://{folder}/doctor", "", listen=True) as host,
        open_socket(f"ipc://{folder}/doctor", "", listen=False) as bridge,
    ):
        bridge.send(b"")
        if not host.poll(1000 * SOCKET_S):
            raise TimeoutError("a message did not arrive")
    return f"{zmq.zmq_version()} delivers over ipc"


CHECKS = (
    Check("SUMO packages", _sumo_packages, REINSTALL),
    Check("sumo", lambda: _sumo("sumo"), REINSTALL),
    Check("netconvert", lambda: _sumo("netconvert"), REINSTALL),
    Check("libsumo", lambda: _sumo("libsumo"), REINSTALL),
    Check("SUMO process", _sumo_process, REINSTALL),
    Check("sumo-gui", _gui, REINSTALL, needed=False),
    Check("projections", _projections, "unset PROJ_DATA and PROJ_LIB", needed=False),
    Check("numba", lambda: _python("import numba; print(numba.__version__)"), REINSTALL),
    Check("torch", lambda: _python("import torch; print(torch.__version__)"), REINSTALL),
    Check("cache", _cache, "set VECTWIN_CACHE to a folder of your own"),
    Check("temporary files", _temporary_folder, "make /tmp writable"),
    Check("TCP", _loopback, "allow 127.0.0.1 for --sumo traci, --gui and the viewer", needed=False),
    Check("ZeroMQ", _zeromq, "allow Unix sockets in /tmp, or run with --in-process"),
)
