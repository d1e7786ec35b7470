"""docs/protocol.md against the code, and a controller that was written from it."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np
import pytest

from vectwin.bridge import protocol
from vectwin.bridge.connections.sockets import write_key
from vectwin.tools.runs.run import run_scenario
from vectwin.twin import formats
from vectwin.twin.runtime.errors import RunError

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
EXAMPLE = ROOT / "examples/javascript"


def tables(heading):
    """The rows of each table that begins so."""
    for body in re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE):
        yield [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in body.splitlines()]


def test_the_page_has_every_layout_to_the_byte():
    sizes = re.findall(r"`([A-Z]+)` has (\d+) bytes", PAGE)
    on_the_wire = {"OBSERVATION", "TASK", "SITE", "BID", "OFFER", "WHEREABOUTS", "ORDER"}
    on_the_wire |= {"DETAIL", "OPTION", "ALLOCATION", "STREET", "CELL", "ITINERARY"}
    assert {name for name, _ in sizes} == on_the_wire
    for (name, size), rows in zip(sizes, tables("Offset"), strict=True):
        offsets, names, types, _ = zip(*rows, strict=True)
        fields = [
            (np.dtype(base).newbyteorder("<"), tuple(map(int, shape)))
            for base, *shape in (re.findall(r"\w+", written) for written in types)
        ]
        described = {"names": names, "formats": fields, "offsets": list(map(int, offsets))}
        assert np.dtype(described | {"itemsize": int(size)}) == getattr(formats, name)


def default_of(field):
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def test_the_page_has_every_message_with_its_fields():
    types = {"int": int, "bool": bool, "str": str, "bin": bytes}
    types |= {"map": dict[str, Any], "array of int": list[int], "array of str": list[str]}
    defaults = {"": msgspec.NODEFAULT, "0": 0, "1": 1, "false": False, "empty": b""}
    defaults |= {"{}": {}, "[]": []}
    described = {}
    for rows in tables("Message"):
        for message, field, kind, default, _ in rows:
            if message:
                fields = described[message] = []
            fields += [(field, types[kind], defaults[default])] if field else []
    assert described == {
        kind.__name__.lower(): [
            (f.name, f.type, default_of(f)) for f in msgspec.structs.fields(kind)
        ]
        for kind in get_args(protocol.AnyMessage.__value__)
    }


def test_the_pages_constants_and_sample_are_the_codes():
    ended = [
        [str(s.value), s.name.lower()] for s in formats.Status if s >= formats.Status.COMPLETED
    ]
    assert list(tables("`status`")) == [ended]
    assert f"specifies version {protocol.VERSION} " in PAGE
    assert f"at most {protocol.MAX_BYTES >> 20} MiB" in PAGE
    sample = bytes.fromhex(re.search(r"```text\n([0-9a-f \n]+)```", PAGE)[1])
    assert protocol.decode(sample) == protocol.Actions(7, bytes([0, 2, 1]))


@pytest.mark.skipif(
    not (EXAMPLE / "node_modules").exists() and not os.environ.get("CI"),
    reason="needs 'npm install --prefix examples/javascript'",
)
def test_the_javascript_controller_gives_its_python_counterparts_fingerprint(
    helsinki, address, tmp_path
):
    for name in ("right", "wrong"):
        write_key(tmp_path / name)
    rush = helsinki.changed({"tasks.rate_per_s": 5.0, "duration": 60.0})
    remote = rush.changed({"offload": address, "federation.key": str(tmp_path / "right")})
    with subprocess.Popen(["node", EXAMPLE / "controller.js", address, tmp_path / "right"]) as node:
        try:
            with pytest.raises(RunError, match="the keys differ"):
                run_scenario(remote.changed({"federation.key": str(tmp_path / "wrong")}))
            theirs = run_scenario(remote)
        finally:
            node.kill()
    ours = run_scenario(
        rush.changed({"offload": f"{ROOT}/examples/earliest_finish.py:EarliestFinish"})
    )
    assert theirs["status"] == "complete"
    assert 1000 < theirs["tasks"]["offloaded"] < 0.9 * theirs["tasks"]["generated"]
    assert theirs["fingerprint"] == ours["fingerprint"]
