"""OpenStreetMap data by place name or box, within the usage policies of Nominatim and Overpass."""

import gzip
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException, HTTPMessage
from importlib.metadata import version
from pathlib import Path
from typing import IO
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec

from vectwin.sumo_scenarios.importers.box import Box
from vectwin.sumo_scenarios.importers.osm.reader import MAX_XML_BYTES
from vectwin.sumo_scenarios.importers.osm.streets import CAR_ROADS
from vectwin.sumo_scenarios.maps.sizes import check_size
from vectwin.sumo_scenarios.xml_stream import children, root_of
from vectwin.twin.runtime.errors import InputError, RunError

MAX_FETCH_SIDE_M = 10_000.0  # the public servers are shared; more belongs in a Geofabrik extract
QUERY_TIMEOUT_S = 180
BUSY = frozenset({429, 502, 503, 504})
MAX_WAIT_S = 300
SCHEMES = ("http://", "https://")


class _Place(msgspec.Struct):
    display_name: str
    lon: float
    lat: float


class _KeepQuery(HTTPRedirectHandler):
    """urllib drops a form at a 301 or 302, and does not follow a 307 or 308 with one."""

    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request | None:
        if not newurl.startswith(SCHEMES):
            return None
        if code == HTTPStatus.SEE_OTHER:  # the answer is ready, and lies there
            return Request(newurl, None, req.headers)
        if "?" not in newurl and (query := req.full_url.partition("?")[2]):
            newurl += f"?{query}"
        return Request(newurl, req.data, req.headers)


@dataclass(frozen=True)
class Client:
    """One request at a time, each with our name on it, and a growing pause when told to wait."""

    nominatim_url: str
    overpass_url: str
    tell: Callable[[str], None]
    timeout_s: float = QUERY_TIMEOUT_S + 20
    waits_s: tuple[float, ...] = (30, 60, 120)

    def locate(self, place: str, side_m: float, work: Path) -> Box:
        """A square around the best match for a name."""
        query = urlencode({"q": place, "format": "jsonv2", "limit": 1})
        reply = work / "place.json"
        self._save(f"{self.nominatim_url}?{query}", None, reply)
        try:
            # Not strict, because Nominatim sends its numbers as strings.
            matches = msgspec.json.decode(reply.read_bytes(), type=list[_Place], strict=False)
        except msgspec.DecodeError as error:
            raise RunError(f"{self.nominatim_url} sent no list of places: {error}") from error
        if not matches:
            raise InputError(f"no place is called '{place}'; add its city, or give --bbox")
        best = matches[0]
        self.tell(f"Found {best.display_name}")
        return Box(best.lon, best.lat, best.lon, best.lat).grown(side_m / 2)

    def download(self, box: Box, target: Path) -> None:
        check_size("the area to fetch", box.size_m, MAX_FETCH_SIDE_M)
        self._save(self.overpass_url, urlencode({"data": overpass_query(box)}).encode(), target)
        # Overpass has already said 200 when it runs out of time or memory, and adds a remark.
        try:
            if root_of(target).tag != "osm":
                raise InputError("it is a web page")
            remarks = [found.text or "" for found in children(target) if found.tag == "remark"]
        except InputError as error:
            fault = str(error).replace(str(target), "it")
            raise RunError(f"{self.overpass_url} sent a reply that is no map: {fault}") from error
        if failures := [remark.strip() for remark in remarks if "error" in remark]:
            raise RunError(f"Overpass gave up: {failures[0][:300]} Try later, or a smaller area.")

    def _save(self, url: str, form: bytes | None, target: Path) -> None:
        address = url.partition("?")[0]
        if not url.startswith(SCHEMES):
            raise InputError(f"'{address}' is not an http or https address")
        agent = f"vectwin/{version('vectwin')} (vehicular edge computing research; map fetch)"
        for wait_s in (*self.waits_s, None):
            try:
                request = Request(url, form, {"User-Agent": agent, "Accept-Encoding": "gzip"})
                with build_opener(_KeepQuery).open(request, timeout=self.timeout_s) as reply:
                    packed = reply.headers.get("Content-Encoding", "").lower() == "gzip"
                    _copy(gzip.GzipFile(fileobj=reply) if packed else reply, target)
                return
            except HTTPError as refusal:
                refusal.close()
                answer = f"{address} answered {refusal.code} {refusal.reason}"
                asked = refusal.headers.get("Retry-After", "")
                pause_s = int(asked) if asked.isdecimal() else wait_s or 0
                if refusal.code not in BUSY:
                    raise RunError(answer) from refusal
                if wait_s is None or pause_s > MAX_WAIT_S:
                    raise RunError(f"{answer} and stays busy; try later") from refusal
                self.tell(f"{answer}; trying again in {pause_s:g} s")
                time.sleep(pause_s)
            except (OSError, HTTPException, ValueError, EOFError, zlib.error) as error:
                reason = getattr(error, "reason", error)
                raise RunError(f"no answer from {address}: {reason}") from error


def overpass_query(box: Box) -> str:
    """Only numbers of the user's go into it."""
    area = ",".join(f"{side:.7f}" for side in box.swapped())
    return (
        f"[out:xml][timeout:{QUERY_TIMEOUT_S}][bbox:{area}];"
        f'(way[highway~"^({"|".join(CAR_ROADS)})$"];way[building];'
        "relation[building][type=multipolygon];relation[type=restriction];);"
        "(._;>;);out body;"
    )


def _copy(reply: IO[bytes] | gzip.GzipFile, target: Path) -> None:
    with target.open("wb") as file:
        while chunk := reply.read(1 << 20):
            file.write(chunk)
            if file.tell() > MAX_XML_BYTES:
                raise RunError(f"the reply is over {MAX_XML_BYTES / 1e6:.0f} MB; fetch less")
