"""Settings between a bridge and a controller of different releases."""

import tomllib
from pathlib import Path

import msgspec
import pytest

from vectwin.bridge import wire_settings
from vectwin.bridge.protocol import Start, decode, encode
from vectwin.bridge.wire_settings import from_wire, to_wire
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import checked, resolve

FIRST_RELEASE = tomllib.loads((Path(__file__).parent / "stored/run-1/config.toml").read_text())
"""Every setting that release 0.1 has."""


def sent(settings, /, **changes):
    fields = to_wire(settings) | changes
    return decode(encode(Start(1, map_digest="", sites=b"", train=False, first=True, **fields)))


def test_the_first_releases_host_gets_exactly_the_settings_that_it_knows():
    start = sent(resolve({"rsu.replan": True, "sumo": "process"}))

    assert checked(start.settings).keys() == checked(FIRST_RELEASE).keys(), "add to NEWER_KEYS"
    assert (start.settings["sumo"], start.required) == ("traci", [])


def test_our_own_controllers_get_every_setting():
    chosen = {"preset": "paper", "rsu.replan": True, "events.surges": {"factor": 2}}
    settings = resolve(checked(chosen))

    assert from_wire(sent(settings)) == settings


def test_the_first_releases_bridge_is_understood():
    start = Start(1, FIRST_RELEASE, "", b"", train=False, first=True)

    assert from_wire(start) == resolve(checked(FIRST_RELEASE))


def test_a_setting_that_controllers_must_know_is_required_unless_at_its_default(monkeypatch):
    monkeypatch.setitem(wire_settings.NEWER_KEYS, "rsu.replan", True)
    usual, special = sent(resolve({})), sent(resolve({"rsu.replan": True}))

    assert (usual.required, "replan" in usual.settings["rsu"]) == ([], False)
    assert (special.required, special.settings["rsu"]["replan"]) == (["rsu.replan"], True)


def test_what_a_later_release_adds_is_ignored_unless_it_is_required():
    settings = resolve(checked({"sumo": "traci", "events.outages": {"rsu": 1}}))
    later = msgspec.to_builtins(settings) | {"future": {"enabled": True}}
    later["tasks"]["future"] = later["events"]["outages"][0]["future"] = 0.5
    start = sent(settings, settings=later, newer_settings={"sumo": "future", "tasks.future": 0.5})

    assert from_wire(start) == settings
    with pytest.raises(InputError, match=r"needs tasks\.future, which this release"):
        from_wire(msgspec.structs.replace(start, required=["rsu.replan", "tasks.future"]))
