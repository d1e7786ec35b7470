"""Small files that ask for gigabytes are refused by a command that is given far less."""

import bz2
import gzip
import os
import resource
import shutil
from pathlib import Path

import osmium
import pytest

from vectwin.sumo_scenarios.importers.osm import reader as osm_reader
from vectwin.twin.runtime.errors import InputError

MAP = Path(__file__).parent / "stored" / "map-1-scenario"
BLANKS = (b"<note/>" + b" " * 2**22) * 4  # in pieces, each within the limit on one element
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
QUICK = ("--offload", "greedy", "--dispatch", "none", "--in-process", "--rsus", 0)

BOMBS = {
    "entities": lambda root: (
        f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><{root} a="&e10;"/>'.encode()
    ),
    "gzip": lambda root: gzip.compress(f"<{root}>".encode()) + gzip.compress(BLANKS) * 512,
    "bzip2": lambda root: bz2.compress(f"<{root}>".encode()) + bz2.compress(BLANKS) * 512,
}


@pytest.fixture
def refusal(command):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    def refused(*arguments):
        # Each thread's stack counts towards the cap.
        done = command(*arguments, preexec_fn=cap, env=os.environ | {"POLARS_MAX_THREADS": "2"})
        assert done.returncode == 2, done.stderr
        return done.stderr

    return refused


@pytest.mark.parametrize(
    ("bomb", "root", "cause"),
    [
        ("entities", "osm", "DOCTYPE"),
        ("gzip", "osm", "unpacks to over 200 times"),
        ("bzip2", "net", "unpacks to over 200 times"),
    ],
)
def test_a_file_to_import(refusal, tmp_path, bomb, root, cause):
    (tmp_path / "bomb").write_bytes(BOMBS[bomb](root))
    assert cause in refusal("map", "import", "bomb", "--out", "map")


def test_a_network_in_a_map_folder(refusal, tmp_path):
    (shutil.copytree(MAP, tmp_path / "map") / "network.net.xml").write_bytes(BOMBS["gzip"]("net"))
    assert "unpacks to over" in refusal("run", "--map", "map", *QUICK)


def test_floating_car_data(refusal, tmp_path):
    (tmp_path / "fcd.xml").write_bytes(BOMBS["bzip2"]("fcd-export"))
    assert "unpacks to over" in refusal("run", "--set", "traffic.trace=fcd.xml", *QUICK)


def test_includes_that_multiply(refusal, tmp_path):
    (tmp_path / "part.xml").write_text(f"<a>{'<b/>' * 200_000}</a>")
    includes = '<include href="part.xml"/>' * 900
    (tmp_path / "all.net.xml").write_text(f"<net><edge>{includes}</edge></net>")
    assert "add over 500,000 elements" in refusal("map", "import", "all.net.xml", "--out", "map")


def test_millions_of_sites(refusal, tmp_path):
    (tmp_path / "sites.csv").write_text("x,y\n" + "1,2\n" * 5_000_000)
    assert "2,000 sites" in refusal("run", "--set", "rsu.sites=sites.csv", *QUICK[:-2])


def test_some_other_model_is_not_loaded(refusal, tmp_path):
    size = 4 * 2**30
    header = b'{"w":{"dtype":"U8","shape":[%d],"data_offsets":[0,%d]}}' % (size, size)
    with (tmp_path / "model.safetensors").open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.truncate(file.tell() + size)  # a hole, which takes no room on the disk
    assert "not a vectwin checkpoint" in refusal("run", "--offload", "model.safetensors")


def test_ways_that_reuse_a_few_nodes_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(osm_reader, "MAX_REFERENCES", 5000)
    with osmium.SimpleWriter(tmp_path / "knot.osm.pbf") as writer:
        writer.add_node(osmium.osm.mutable.Node(id=1, location=(10, 1)))
        for number in range(1, 10):
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=[1] * 1000))
    with pytest.raises(InputError, match="over 5,000 parts"):
        osm_reader.read_extract(tmp_path / "knot.osm.pbf", None, tmp_path)
