"""What the server answers, and what `vectwin view` refuses."""

import shutil
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.viewer.export import export
from vectwin.tools.viewer.feed import opened
from vectwin.twin.runtime.errors import InputError


def test_the_server_answers_only_its_owners_page_about_the_run(runs, launch, address_of, call):
    process = launch("view", runs[0])
    address = urlsplit(address_of(process))
    port, token = address.port, address.path.rstrip("/")
    assert [own.laddr for own in psutil.Process(process.pid).net_connections()] == [
        ("127.0.0.1", port)
    ]

    def status(path, token=token, **headers):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", token + path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    assert status("/") == status("/0/piece/0") == status("/0/piece/99999") == 200
    assert status("/0/state", Host="localhost:9000", Origin="http://localhost:9000") == 200
    for wrong in ("", "/", token[:-1], token + "a", "/%C3%A4"):
        assert status("/", wrong) == status("/0/state", wrong) == 403
    for host in ("example.test", f"127.0.0.1.example.test:{port}", "localhost:1@example.test", ""):
        assert status("/", Host=host) == 403
    for origin in ("http://example.test", "null", f"http://127.0.0.1:{port + 1}"):
        assert status("/0/state", Origin=origin) == 403
    for path in ("/config.toml", "/0/config.toml", "/0/../config.toml", "/1/state", "/0/piece/-1"):
        assert status(path) == 404

    taken = call("view", runs[0], "--port", port)
    assert (taken.returncode, f"port {port}" in taken.stderr) == (2, True)


def test_viewing_imports_no_policy(runs, command, tmp_path):
    run = shutil.copytree(runs[0], tmp_path / "run")
    (run / "mine.py").write_text("open('imported', 'w')\nclass Mine: ...")
    config = (run / "config.toml").read_text()
    assert 'offload = "greedy"' in config
    (run / "config.toml").write_text(config.replace('"greedy"', f'"{run}/mine.py:Mine"'))
    assert command("view", run, "--export", "a.html").returncode == 0
    assert not (tmp_path / "imported").exists()
    scene = opened(run).answer("scene")
    assert b'"mine.py:Mine"' in scene
    assert bytes(tmp_path) not in scene


def test_what_is_not_a_whole_run_is_refused_with_the_cause(helsinki, runs, tmp_path):
    with pytest.raises(InputError, match="is not a run"):
        opened(tmp_path)
    bare = claim(tmp_path / "bare", "")
    run_scenario(helsinki.changed({"duration": 1.0}), bare, tables=False)
    with pytest.raises(InputError, match="no tables"):
        opened(bare)
    run = shutil.copytree(runs[0], tmp_path / "run")
    (run / "tasks/000001.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="damaged"):
        export([opened(run)], tmp_path / "a.html", None)
    (run / "slots/000001.parquet").unlink()
    with pytest.raises(InputError, match=r"000001\.parquet"):
        opened(run)
    assert sorted(tmp_path.iterdir()) == [bare, run]


def test_an_export_overwrites_nothing_and_has_a_limit(runs, tmp_path, monkeypatch):
    feeds, page = [opened(runs[0])], tmp_path / "a.html"
    with pytest.raises(InputError, match="45 s were recorded"):
        export(feeds, page, (50, 60))
    monkeypatch.setattr("vectwin.tools.viewer.export.MOST_ROWS", 3000)
    with pytest.raises(InputError, match="--between"):
        export(feeds, page, None)
    export(feeds, page, (0, 10))
    with pytest.raises(InputError, match="already exists"):
        export(feeds, page, (0, 10))
