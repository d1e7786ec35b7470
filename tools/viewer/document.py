"""The page as one HTML file, with or without the runs inside it."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import jinja2

_PAGE = Path(__file__).with_name("page")


def render(runs: int, packets: Iterable[tuple[str, bytes]] | None = None) -> Iterator[str]:
    """A page that asks its server for `runs` runs, or that holds `packets` under their paths."""
    modules = {path.name: _address(path) for path in sorted(_PAGE.glob("*.js"))}
    imports = json.dumps({"imports": modules})
    template = jinja2.Template((_PAGE / "index.html").read_text("utf-8"), autoescape=True)
    yield from template.generate(
        runs=runs,
        style=(_PAGE / "style.css").read_text("utf-8"),
        imports=imports,
        imports_hash=_base64(hashlib.sha256(imports.encode()).digest()),
        main=modules.pop("main.js"),
        served=packets is None,
        packets=((path, _base64(gzip.compress(packet, 4))) for path, packet in packets or ()),
    )


def _address(module: Path) -> str:
    source = module.read_bytes() + f"\n//# sourceURL={module.name}".encode()
    return f"data:text/javascript;charset=utf-8;base64,{_base64(source)}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
