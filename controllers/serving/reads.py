"""What a user's policy has really read: files, packages and environment variables.

A sweep keeps these with a result, and reuses the result only while they are unchanged. Python's
audit events tell what is opened. They come from the policy if they come from any thread but the
main one, since that is where the watchdog calls it.
"""

import hashlib
import json
import os
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import ExtensionFileLoader
from importlib.util import source_from_cache
from pathlib import Path
from traceback import walk_stack
from types import CodeType
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from vectwin.bridge.connections.transport import TUNING
from vectwin.twin.runtime.cache import LAYERS, cache_folder, package_folder

type Reads = dict[str, str]
"""A digest for each "file PATH", "package NAME" and "variable NAME"."""

JOURNAL = "VECTWIN_READS"
"""Names the folder in which a policy that has a process of its own reports what it has read."""
_ABSENT = "absent"
_OUR_VARIABLES = {*TUNING, JOURNAL, "VECTWIN_CACHE"}
_LOOK_UPS = {"get", "getenv", "expandvars", "__contains__"}
_SYSTEM = ("/dev", "/etc", "/proc", "/sys")


def current_digest(name: str) -> str:
    """Of one of the names in `Reads`, as things are now."""
    kind, _, which = name.partition(" ")
    if kind == "variable":
        return _text_digest(os.environ.get(which))
    return (
        _package_digest(which)
        if kind == "package"
        else _path_digest(Path(os.fsdecode(unquote_to_bytes(which))))
    )


def _file(path: Path) -> str:
    return f"file {quote(bytes(path), safe='/ ')}"  # a path need not be valid text


def _text_digest(text: str | None) -> str:
    return _ABSENT if text is None else hashlib.sha256(os.fsencode(text)).hexdigest()


def _path_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_dir():
            return _text_digest(repr(sorted(entry.name for entry in path.iterdir())))
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return _ABSENT


def _package_digest(name: str) -> str:
    """Of an installed package's source. Of any other just its place, as its files count singly."""
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    if not spec:
        return _ABSENT
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if not all(map(_is_installed, places)):
        return _text_digest(repr(places))
    files = [f for p in places for f in (sorted(p.rglob("*.py")) if p.is_dir() else [p])]
    return _text_digest("".join(map(_path_digest, files)))


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


class _Recorder:
    """One for a process, as an audit hook cannot be removed."""

    def __init__(self) -> None:
        self._ours = [*map(package_folder, LAYERS), cache_folder(), *map(Path, _SYSTEM)]
        self._standard, self._busy = Path(sysconfig.get_path("stdlib")), threading.local()
        # A module that stays loaded is not read again, and may hold on to what it has read.
        self._lasting: Reads = {}
        self._by_policies: dict[tuple[str, ...], Reads] = defaultdict(dict)
        self._is_on = False
        sys.addaudithook(self._hear)
        on_variable, plain = self._on_variable, type(os.environ)

        class Environ(plain):  # type: ignore[misc, valid-type]
            def __getitem__(self, name: str) -> Any:
                on_variable(name)
                return super().__getitem__(name)

        os.environ.__class__ = Environ

    def begin(self, policies: tuple[str, ...], journal: Path) -> None:
        self._earlier, self._copies = self._by_policies[policies], journal.parent.resolve()
        self._tops = {policy.partition(":")[0].partition(".")[0] for policy in policies}
        self._environment = dict(os.environ)
        self._reads: Reads = {}
        self._named: Reads = {}  # files that compiled code, which is not audited, may open
        self._sources: set[str] = set()
        self._made: set[Path] = set()
        self._is_on = True

    def end(self) -> Reads:
        """Packages come without their digests, which need the search path as it was."""
        self._is_on = False
        for top, files in self._imported().items():
            if not any(file.resolve().is_relative_to(self._copies) for file in files):
                kept = self._lasting if any(map(_is_installed, files)) else self._reads
                kept.setdefault(f"package {top}", "")
        self._earlier |= self._named | self._reads
        return self._lasting | self._earlier

    def unload(self) -> None:
        """Forget the user's modules, so that the next run imports them, and is seen to."""
        for top, files in self._imported().items():
            if any(map(_is_installed, files)):
                continue
            names = [name for name in list(sys.modules) if name.partition(".")[0] == top]
            loaders = (getattr(sys.modules[name], "__loader__", None) for name in names)
            if any(isinstance(loader, ExtensionFileLoader) for loader in loaders):
                self._lasting |= self._reads  # compiled code cannot be loaded twice
            else:
                for name in names:
                    del sys.modules[name]

    def digest_of(self, package: str) -> str:
        """One that stays loaded keeps the digest of the code that was loaded."""
        digest = self._lasting.get(package) or current_digest(package)
        if package in self._lasting:
            self._lasting[package] = digest
        return digest

    def _imported(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for name, module in list(sys.modules.items()):
            if (file := getattr(module, "__dict__", {}).get("__file__")) in self._sources:
                found[name.partition(".")[0]].append(Path(file))
        return found

    def _is_listening(self) -> bool:
        is_policy = threading.current_thread() is not threading.main_thread()
        return self._is_on and is_policy and not getattr(self._busy, "now", False)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _HANDLERS and self._is_listening():
            self._busy.now = True
            with suppress(OSError, TypeError, ValueError):  # such as a descriptor for a path
                _HANDLERS[event](self, *arguments)
            self._busy.now = False

    def _on_open(self, given: Any, mode: object = None, flags: int = 0) -> None:
        path = _absolute(given)
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._made.add(path)
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._named.pop(_file(path), None)
        elif path.suffix in (".py", ".pyc"):
            self._on_module(Path(source_from_cache(str(path))) if path.suffix == ".pyc" else path)
        elif "__pycache__" not in path.parts and not path.parent.name.endswith("-info"):
            self._note(path, self._reads)

    def _on_module(self, path: Path) -> None:
        if not self._is_ours(path):
            self._sources.add(str(path))
            if path.suffix != ".py" or not _is_installed(path):
                self._note(path, self._reads)

    def _on_import(self, name: str, compiled: str | None, *_: object) -> None:
        if compiled:
            self._on_module(_absolute(compiled))

    def _on_list(self, given: Any) -> None:
        path = _absolute(given or ".")
        by_import = sys._getframe(2).f_globals["__name__"].startswith(("importlib", "_frozen"))
        if not (by_import or _is_installed(path) or _is_loading_a_library()):
            self._note(path, self._reads)

    def _on_mkdir(self, given: Any, *_: object) -> None:
        if not (path := _absolute(given)).exists():
            self._made.add(path)

    def _on_exec(self, code: CodeType) -> None:
        if code.co_filename in self._sources and not _is_installed(Path(code.co_filename)):
            for constant in code.co_consts:
                if isinstance(constant, CodeType):
                    self._on_exec(constant)
                elif isinstance(constant, str):
                    self._on_name(constant)

    def _on_name(self, text: str) -> None:
        if (path := Path(os.path.expanduser(text))).is_absolute() and path.is_file():  # noqa: PTH111
            self._note(path, self._named)

    def _on_variable(self, name: str) -> None:
        if not self._is_listening() or name in _OUR_VARIABLES:
            return
        stack = (frame for frame, _ in walk_stack(sys._getframe(2)))
        asker = next(frame for frame in stack if not _is_look_up(frame.f_code))
        file, module = Path(asker.f_code.co_filename), str(asker.f_globals.get("__name__"))
        is_users = file.is_absolute() and not self._is_ours(file) and not _is_installed(file)
        if is_users or module.partition(".")[0] in self._tops:
            self._reads[f"variable {name}"] = _text_digest(self._environment.get(name))
            self._hear("name", (self._environment.get(name, ""),))

    def _note(self, path: Path, reads: Reads) -> None:
        name = _file(path)
        if name in reads or self._is_ours(path) or not self._made.isdisjoint([path, *path.parents]):
            return
        if path.resolve().is_relative_to(self._copies):  # which the result's key covers
            return
        digest = _path_digest(path)
        if not _is_installed(path) and not _is_loading_a_library():
            reads[name] = digest
        elif digest != _ABSENT:
            self._lasting[name] = digest

    def _is_ours(self, path: Path) -> bool:
        """Whether it belongs to vectwin, Python or the system."""
        is_standard = path.is_relative_to(self._standard) and not _is_installed(path)
        return is_standard or any(map(path.is_relative_to, self._ours))


_HANDLERS: dict[str, Any] = {
    "open": _Recorder._on_open,
    "sqlite3.connect": _Recorder._on_open,
    "import": _Recorder._on_import,
    "os.listdir": _Recorder._on_list,
    "os.scandir": _Recorder._on_list,
    "os.mkdir": _Recorder._on_mkdir,
    "exec": _Recorder._on_exec,
    "name": _Recorder._on_name,
}
_recorder = cache(_Recorder)


def _absolute(given: Any) -> Path:
    return Path(os.fsdecode(given)).absolute()


def _is_look_up(code: CodeType) -> bool:
    return code.co_name in _LOOK_UPS and code.co_filename.startswith("<frozen")


def _is_loading_a_library() -> bool:
    codes = (frame.f_code for frame, _ in walk_stack(sys._getframe()))
    return any(c.co_name == "<module>" and _is_installed(Path(c.co_filename)) for c in codes)


@contextmanager
def recorded(policies: tuple[str, ...], journal: Path) -> Iterator[Reads]:
    """Yield what `policies` read, here or in child processes. It is filled in at the end.

    `journal` is a new folder, beside the copies of the policies' files. Afterwards the user's
    modules, the search path and the environment are as they were before.
    """
    if not policies:
        yield {}
        return
    recorder, search_path, environment = _recorder(), list(sys.path), dict(os.environ)
    reads: Reads = {}
    journal.mkdir()
    os.environ[JOURNAL] = str(journal)
    recorder.begin(policies, journal)
    try:
        yield reads
    finally:
        reads |= recorder.end()
        for report in list(journal.iterdir()):
            reads |= json.loads(report.read_bytes())
            report.unlink()
        journal.rmdir()
        recorder.unload()
        sys.path[:] = search_path
        os.environ.clear()
        os.environ.update(environment)
        reads |= {name: recorder.digest_of(name) for name in reads if name.startswith("package ")}


def begin_report(policy: str) -> None:
    """In a policy's own process, which records if the process that started it does."""
    if JOURNAL in os.environ:
        _recorder().begin((policy,), Path(os.environ[JOURNAL]))


def send_report() -> None:
    if JOURNAL in os.environ:
        Path(os.environ[JOURNAL], str(os.getpid())).write_text(json.dumps(_recorder().end()))
