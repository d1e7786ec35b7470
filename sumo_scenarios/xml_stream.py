"""XML files of any size and from anyone, read one top-level element at a time."""

import bz2
import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.parsers import expat

from vectwin.twin.runtime.errors import InputError

CHUNK_BYTES = 1 << 16
MAX_DEPTH = 32
# Real maps unpack to between 5 and 25 times their size.
MAX_EXPANSION = 200
MAX_ELEMENT_BYTES = 16 << 20
_DECLARATION = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]{1,40})["']""")


def compression(path: Path) -> str:
    """`gz`, `bz2` or nothing, by the first bytes: browsers unpack downloads and keep the name."""
    with path.open("rb") as file:
        return {b"\x1f\x8b": "gz", b"BZ": "bz2"}.get(file.read(2), "")


def root_of(path: Path) -> Element:
    return next(elements(path))


def children(path: Path, max_bytes: float = float("inf")) -> Iterator[Element]:
    stream = elements(path, max_bytes)
    next(stream)
    return stream


def elements(path: Path, max_bytes: float = float("inf")) -> Iterator[Element]:
    """The root without its children, then each child with all that is below it."""
    open_elements: list[Element] = []
    finished: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        depth = len(open_elements)
        if depth > MAX_DEPTH:
            raise InputError(f"{path} nests its elements more than {MAX_DEPTH} deep")
        if depth > 1:
            open_elements.append(SubElement(open_elements[-1], tag, attributes))
        else:
            open_elements.append(Element(tag, attributes))
        if depth == 0:
            finished.append(open_elements[0])

    def end(_: str) -> None:
        element = open_elements.pop()
        if len(open_elements) == 1:
            finished.append(element)

    def text(data: str) -> None:
        if len(open_elements) > 1 and not data.isspace():
            open_elements[-1].text = (open_elements[-1].text or "") + data

    def doctype(name: str, *_: object) -> None:
        raise InputError(f"{path} has a <!DOCTYPE {name}>; maps have none, and it is not read")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, doctype
    pending_bytes = 0
    for chunk in _decoded(path, max_bytes):
        try:
            parser.Parse(chunk, not chunk)
        except (expat.ExpatError, LookupError, ValueError) as error:
            fault = "is damaged" if chunk else "is truncated"
            raise InputError(f"{path} {fault}: {error}") from error
        pending_bytes = 0 if finished else pending_bytes + len(chunk)
        if pending_bytes > MAX_ELEMENT_BYTES:
            raise InputError(f"{path} has an element of over {MAX_ELEMENT_BYTES >> 20} MB")
        yield from finished
        finished.clear()


def first_bytes(path: Path) -> bytes:
    """The start of a file, unpacked."""
    return next(_chunks(path, float("inf")))


def declared_encoding(path: Path) -> str | None:
    """Python's name for it. None for UTF-16, which the XML parser tells by itself."""
    start = first_bytes(path)
    if b"\0" in start[:4]:
        return None
    declaration = _DECLARATION.match(start)
    name = declaration[1].decode() if declaration else "utf-8"
    try:
        "<".encode(name)  # some of Python's codecs are not for text
    except LookupError, UnicodeError:
        raise InputError(f"{path} is in the unknown encoding '{name}'; save it as UTF-8") from None
    return codecs.lookup(name).name


def _decoded(path: Path, max_bytes: float) -> Iterator[str | bytes]:
    """`_chunks` as text, because expat knows no multi-byte encoding such as GBK or Shift JIS."""
    if not (encoding := declared_encoding(path)):
        yield from _chunks(path, max_bytes)
        return
    try:
        yield from codecs.iterdecode(_chunks(path, max_bytes), encoding)
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text; save it as UTF-8, or name its encoding in its "
            'first line, as in <?xml version="1.0" encoding="GBK"?>'
        ) from None
    yield ""


def _chunks(path: Path, max_bytes: float) -> Iterator[bytes]:
    """A file's unpacked bytes. The last chunk is empty."""
    packing, size = compression(path), path.stat().st_size
    with path.open("rb") as raw:
        stream = gzip.open(raw) if packing == "gz" else bz2.open(raw) if packing else raw  # noqa: SIM115
        unpacked = 0
        try:
            while chunk := stream.read(CHUNK_BYTES):
                unpacked += len(chunk)
                if unpacked > MAX_EXPANSION * raw.tell() + 16 * CHUNK_BYTES:
                    raise InputError(
                        f"{path} unpacks to over {MAX_EXPANSION} times its size, which no map does"
                    )
                if max(unpacked, size) > max_bytes:
                    raise InputError(f"{path} holds more than the {max_bytes / 1e6:.0f} MB allowed")
                yield chunk
        except EOFError as error:
            raise InputError(f"{path} is truncated: {error}") from error
        except (OSError, zlib.error) as error:
            raise InputError(f"{path} is damaged: {error}") from error
    if not unpacked:
        raise InputError(f"{path} is empty")
    yield b""


def write_elements(path: Path, root: Element, contents: Iterable[Element]) -> None:
    """Write `contents` under an empty `root`, one to a line."""
    opening = tostring(root, encoding="unicode").removesuffix(" />")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{opening}>\n')
        file.writelines(tostring(element, encoding="unicode") + "\n" for element in contents)
        file.write(f"</{root.tag}>\n")
