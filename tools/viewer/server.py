"""A web server for its owner alone. It has the page and the runs' answers, and no files."""

import secrets
import sys
from collections.abc import Callable, Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from vectwin.tools.viewer.document import render
from vectwin.tools.viewer.feed import QUESTION
from vectwin.twin.runtime.errors import InputError

Answer = Callable[[str], bytes]

_OUR_NAMES = ("127.0.0.1", "localhost")


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, runs: Sequence[Answer], port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        self.runs = {str(number): answer for number, answer in enumerate(runs)}
        self.page = "".join(render(len(runs))).encode()
        # Every user of the machine can reach the port. A cookie would be sent to their ports too.
        self.token = secrets.token_urlsafe(24)
        self.address = f"http://127.0.0.1:{self.server_port}/{self.token}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a tab was closed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60

    def do_GET(self) -> None:
        token, slash, path = self.path.partition("?")[0].removeprefix("/").partition("/")
        run, _, question = path.partition("/")
        if not self._is_from_our_page():
            self._send(HTTPStatus.FORBIDDEN, b"only this machine's own page is answered")
        elif not (slash and secrets.compare_digest(token.encode(), self.server.token.encode())):
            self._send(HTTPStatus.FORBIDDEN, b"open the whole address that vectwin printed")
        elif not path:
            self._send(HTTPStatus.OK, self.server.page, "text/html; charset=utf-8")
        elif run in self.server.runs and QUESTION.fullmatch(question):
            try:
                packet = self.server.runs[run](question)
            except InputError as error:
                self._send(HTTPStatus.INTERNAL_SERVER_ERROR, str(error).encode(errors="replace"))
            else:
                self._send(HTTPStatus.OK, packet, "application/octet-stream")
        else:
            self._send(HTTPStatus.NOT_FOUND, b"not found")

    def _is_from_our_page(self) -> bool:
        """Any port will do in Host, since an SSH tunnel may have its own."""
        host = self.headers.get("Host", "").lower()
        name, _, port = host.partition(":")
        ours = name in _OUR_NAMES and (not port or port.isdigit())
        return ours and self.headers.get("Origin") in (None, f"http://{host}")

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
