import gzip
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs

import numpy as np
import pytest
import sumolib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from typer.testing import CliRunner

from vectwin.sumo_scenarios.importers.box import Box
from vectwin.sumo_scenarios.importers.osm import fetch
from vectwin.sumo_scenarios.maps.catalog import open_map
from vectwin.tools.cli.commands.map import app
from vectwin.tools.maps import figure
from vectwin.twin.runtime.errors import InputError, RunError

TOWN = Path(__file__).parents[1] / "sumo_scenarios" / "samples" / "town.osm"
PLACE = (200, {}, b'[{"display_name": "Town [bold]", "lon": "10.0015", "lat": "0.5015"}]')
DATA = (200, {}, TOWN.read_bytes())


def vectwin_map(*arguments):
    result = CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def server(monkeypatch):
    """Stands in for both services: it gives its `replies` in turn, and stalls at a None."""
    state = SimpleNamespace(replies=[], requests=[], pauses_s=[], encodings=[])
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            fields = parse_qs(form or self.path.partition("?")[2])
            state.requests.append((self.headers["User-Agent"], fields))
            state.encodings.append(self.headers["Accept-Encoding"])
            if (reply := state.replies.pop(0)) is None:
                over.wait()
                return
            status, headers, body = reply
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        state.url = f"http://127.0.0.1:{http.server_port}/"
        monkeypatch.setenv("VECTWIN_NOMINATIM_URL", state.url)
        monkeypatch.setenv("VECTWIN_OVERPASS_URL", state.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetch, "time", SimpleNamespace(sleep=state.pauses_s.append))
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield state
        over.set()
        http.shutdown()


def test_list_names_a_network_for_each_bundled_map():
    rows = json.loads(vectwin_map("list", "--json").stdout)
    assert [row["name"] for row in rows] == ["helsinki", "kotka", "berlin", "a10", "grid", "road"]
    assert all(Path(row["net"]).is_file() for row in rows)
    assert "Motorway junction" in vectwin_map("list").stdout


def test_import_takes_odd_paths_and_leaves_the_source_folder_alone(tmp_path):
    (theirs := tmp_path / "my maps, v2: 東京").mkdir()
    source = shutil.copy(TOWN, theirs / r"町 $\x$ [b].osm.xml")
    out = tmp_path / "out, 1: карта"
    result = vectwin_map("import", source, "--out", out, "--drive-on", "left", "--json")
    facts = json.loads(result.stdout)
    assert facts["edges"] == len(sumolib.net.readNet(facts["net"]).getEdges())
    assert (facts["name"], facts["buildings"], facts["lefthand"]) == (r"町 $\x$ [b]", 2, True)
    assert facts["size_m"] == pytest.approx([501, 332], abs=4)
    assert facts["warnings"] == []
    assert "Cut 0.1 km of road" in result.stderr
    assert (out / "preview.png").read_bytes().startswith(b"\x89PNG")
    assert list(theirs.iterdir()) == [source]


def test_import_never_overwrites(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(InputError, match="not an empty folder"):
        vectwin_map("import", TOWN, "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_the_picture_puts_each_thing_at_its_coordinates():
    town = open_map(str(TOWN))
    canvas = FigureCanvasAgg(Figure(dpi=200))
    axes = canvas.figure.add_subplot()
    figure.draw_map(axes, town)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1] / 255
    house, courtyard = town.from_lonlat(np.array([[10.0005, 0.5005], [10.0015, 0.5015]]))
    street = town.roads.lines[town.roads.index["102"]].centroid.coords[0]
    places = axes.transData.transform([house, courtyard, street]).astype(int)
    colours = [to_hex(pixels[y, x]) for x, y in places]
    assert colours == [figure.BUILDING, "#ffffff", figure.ROAD]


def test_fetch_finds_a_place_and_backs_off_while_the_server_is_busy(server, tmp_path):
    server.replies += [PLACE, (429, {"Retry-After": "7"}, b""), (504, {}, b""), DATA]
    place = 'Town");out;&x=1'
    result = vectwin_map("fetch", place, "--size", 400, "--out", tmp_path / "map", "--json")
    assert json.loads(result.stdout)["buildings"] == 2
    assert "Found Town [bold]" in result.stderr
    assert server.pauses_s == [7, 60]
    assert all(agent.startswith("vectwin/") for agent, _ in server.requests)
    assert server.requests[0][1]["q"] == [place]
    [query] = server.requests[-1][1]["data"]
    assert "[bbox:0.4997034,9.9997033,0.5032966,10.0032967]" in query
    assert "Town" not in query


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_fetch_takes_its_query_along_a_redirect_and_unpacks_gzip(server, tmp_path, status):
    moved, packed = (status, {"Location": "/moved"}, b""), {"Content-Encoding": "gzip"}
    server.replies += [moved, (200, packed, gzip.compress(PLACE[2]))]
    server.replies += [moved, (200, packed, gzip.compress(DATA[2]))]
    client = fetch.Client(server.url, server.url, tell=print)
    client.download(client.locate("Town", 400, tmp_path), tmp_path / "data.osm")
    assert (tmp_path / "data.osm").read_bytes() == DATA[2]
    assert server.requests[0::2] == server.requests[1::2]
    assert [list(fields)[:1] for _, fields in server.requests[1::2]] == [["q"], ["data"]]
    assert server.encodings == ["gzip"] * 4


@pytest.mark.parametrize(
    ("replies", "error", "cause"),
    [
        ([(200, {}, b"[]")], InputError, "no place is called 'Town'"),
        ([(200, {}, b"<html>")], RunError, "no list of places"),
        ([(200, {"Content-Encoding": "gzip"}, gzip.compress(PLACE[2])[:30])], RunError, "ended"),
        ([(403, {}, b"")], RunError, "answered 403"),
        ([PLACE, *[(429, {}, b"")] * 4], RunError, "stays busy"),
        ([PLACE, (429, {"Retry-After": "86400"}, b"")], RunError, "stays busy"),
        ([PLACE, (200, {}, b"<osm><remark>runtime error: x</remark></osm>")], RunError, "gave up"),
        ([PLACE, (200, {}, b"<html><p>Busy</p></html>")], RunError, "is a web page"),
        ([PLACE, (200, {}, TOWN.read_bytes()[:900])], RunError, "is truncated"),
        ([PLACE, (200, {}, b'<osm version="0.6"/>')], InputError, "no roads"),
    ],
)
def test_a_failed_fetch_names_its_cause_and_leaves_nothing(server, tmp_path, replies, error, cause):
    server.replies += replies
    with pytest.raises(error, match=cause):
        vectwin_map("fetch", "Town", "--out", tmp_path / "map")
    assert server.replies == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a place or --bbox"),
        (["Town", "--size", "nan"], "200 to 10000 m"),
        (["--bbox", "10,0,10.2,0.1"], "the limit is 10 km"),
    ],
)
def test_a_bad_fetch_is_refused_before_any_request(server, tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        vectwin_map("fetch", *arguments, "--out", tmp_path / "map")
    assert server.requests == []


def test_fetch_gives_up_on_a_silent_server(server, tmp_path):
    server.replies.append(None)
    client = fetch.Client(server.url, server.url, tell=print, timeout_s=0.1)
    with pytest.raises(RunError, match="timed out"):
        client.download(Box(10, 0.5, 10.003, 0.503), tmp_path / "data.osm")
