"""What a user's policy has really read, or looked for: files, modules and environment variables.

These are kept with a result, and tell whether the policy would give it again. Python's audit events
show what is opened. They are the policy's if they come from the thread on which the watchdog calls
it, or from one that this thread has started. A plug-in counts as a policy while it is being called.
"""

import json
import os
import shutil
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.machinery import ExtensionFileLoader
from importlib.util import source_from_cache
from pathlib import Path
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any
from weakref import WeakSet

from vectwin.bridge.connections.transport import TUNING
from vectwin.controllers.serving.digests import (
    ABSENT,
    Reads,
    current_digest,
    is_installed,
    name_for,
    text_digest,
)
from vectwin.controllers.serving.watchdog import THREAD_NAME
from vectwin.twin.plugins.loading import activity
from vectwin.twin.runtime.cache import LAYERS, cache_folder, package_folder
from vectwin.twin.runtime.files import staged

_OUR_VARIABLES = {*TUNING, "VECTWIN_CACHE"}
_LOOK_UPS = {"get", "getenv", "expandvars", "__contains__"}
_SYSTEM = ("/dev", "/etc", "/proc", "/sys")
_STANDARD = Path(sysconfig.get_path("stdlib"))

_recordings: list[Recording] = []  # those under way
# A module that stays loaded is not read again, and may hold on to what it has read.
_lasting: Reads = {}
_by_policies: dict[tuple[str, ...], Reads] = defaultdict(dict)
_started_by_policies: WeakSet[threading.Thread] = WeakSet()
_busy = threading.local()


class Recording:
    """Policies in processes of their own report to the folder `journal`.

    What lies beside that folder is left out: a sweep keeps its copies of the user's files there.
    """

    def __init__(self, policies: tuple[str, ...], journal: Path) -> None:
        self.journal, self._copies = journal, journal.parent.resolve()
        self._ours = [*map(package_folder, LAYERS), cache_folder(), *map(Path, _SYSTEM)]
        # A sweep and the run within it both record, and leave out different things.
        self._earlier, self._environment = _by_policies[journal.name, *policies], dict(os.environ)
        self._tops = {policy.partition(":")[0].partition(".")[0] for policy in policies}
        self._reads: Reads = {}
        self._named: Reads = {}  # files that compiled code, which is not audited, may open
        self._sources: set[str] = set()
        self._sought: set[str] = set()  # modules
        self._made: set[Path] = set()
        self._reported: object = None

    def reads(self) -> Reads:
        """So far. Modules come without their digests, for which see `with_digests`."""
        found = self._own()
        for report in self.journal.glob("*.json"):
            found |= json.loads(report.read_bytes())
        return found

    def report(self) -> None:
        state = [*map(len, (self._reads, self._named, self._sources, self._sought, self._made))]
        if state != self._reported:
            with staged(self.journal / f"{os.getpid()}.json") as file:
                file.write_text(json.dumps(self._own()), encoding="ascii")
            self._reported = state

    def unload(self) -> None:
        """Forget the user's modules, so that the next run imports them, and is seen to."""
        for top, files in self._imported().items():
            if any(map(is_installed, files)):
                continue
            names = [name for name in list(sys.modules) if name.partition(".")[0] == top]
            loaders = (getattr(sys.modules[name], "__loader__", None) for name in names)
            if any(isinstance(loader, ExtensionFileLoader) for loader in loaders):
                _lasting.update(self._reads)  # compiled code cannot be loaded twice
            else:
                for name in names:
                    del sys.modules[name]

    def _own(self) -> Reads:
        for top, files in self._imported().items():
            if any(map(is_installed, files)):
                _lasting.setdefault(f"package {top}", "")
            elif not any(file.resolve().is_relative_to(self._copies) for file in files):
                self._reads.setdefault(f"module {top}", "")
        for missing in self._sought - sys.modules.keys():
            self._reads.setdefault(f"package {missing}", "")
            for folder in map(_absolute, sys.path):
                for name in (missing, f"{missing}.py"):
                    self._note(folder / name, self._reads, "presence")
        self._earlier |= self._named | self._reads
        return _lasting | self._earlier

    def _imported(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for name, module in list(sys.modules.items()):
            if (file := getattr(module, "__dict__", {}).get("__file__")) in self._sources:
                found[name.partition(".")[0]].append(Path(file))
        return found

    def _on_open(self, given: Any, mode: object = None, flags: int = 0) -> None:
        path = _absolute(given)
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._made.add(path)
        if flags & os.O_WRONLY and flags & os.O_APPEND:  # a log, which gets its header only once
            self._reads.pop(name_for("presence", path), None)
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._named.pop(name_for("file", path), None)
        elif path.suffix in (".py", ".pyc"):
            self._on_module(Path(source_from_cache(str(path))) if path.suffix == ".pyc" else path)
        elif "__pycache__" not in path.parts and not path.parent.name.endswith("-info"):
            self._note(path, self._reads)

    def _on_module(self, path: Path) -> None:
        if not self._is_ours(path):
            self._sources.add(str(path))
            if path.suffix != ".py" or not is_installed(path):
                self._note(path, self._reads)

    def _on_import(self, name: str, compiled: str | None, *_: object) -> None:
        if compiled:
            self._on_module(_absolute(compiled))
        elif "." not in name and name not in sys.stdlib_module_names:
            frames = (f for f in _callers() if not self._is_ours(Path(f.f_code.co_filename)))
            if self._is_users(next(frames, None)):
                self._sought.add(name)

    def _on_imported(self, file: str) -> None:
        """The program that started the run may have loaded this module before."""
        path = _absolute(file)
        if not is_installed(path) and name_for("file", path) not in self._earlier:
            self._note(path, self._reads)

    def _on_probe(self, given: Any) -> None:
        for frame in _callers():
            if frame.f_code.co_name == "realpath":  # which looks at every folder on the way
                return
            if not _is_standard(frame.f_code.co_filename):
                if self._is_users(frame):
                    self._note(_absolute(given), self._reads, "presence")
                return

    def _on_list(self, given: Any) -> None:
        path = _absolute(given or ".")
        by_import = next(_callers()).f_globals["__name__"].startswith(("importlib", "_frozen"))
        if not (by_import or is_installed(path) or _is_loading_a_library()):
            self._note(path, self._reads)

    def _on_mkdir(self, given: Any, *_: object) -> None:
        if not (path := _absolute(given)).exists():
            self._made.add(path)
            self._reads.pop(name_for("presence", path), None)

    def _on_exec(self, code: CodeType) -> None:
        if code.co_filename in self._sources and not is_installed(Path(code.co_filename)):
            for constant in code.co_consts:
                if isinstance(constant, CodeType):
                    self._on_exec(constant)
                elif isinstance(constant, str):
                    self._on_name(constant)

    def _on_name(self, text: str) -> None:
        if (path := Path(os.path.expanduser(text))).is_absolute() and path.is_file():  # noqa: PTH111
            self._note(path, self._named)

    def _on_variable(self, name: str) -> None:
        asker = next((frame for frame in _callers() if not _is_look_up(frame.f_code)), None)
        if name not in _OUR_VARIABLES and self._is_users(asker):
            self._reads[f"variable {name}"] = text_digest(self._environment.get(name))
            self._on_name(self._environment.get(name, ""))

    def _note(self, path: Path, reads: Reads, kind: str = "file") -> None:
        name = name_for(kind, path)
        if name in reads or self._is_ours(path) or not self._made.isdisjoint([path, *path.parents]):
            return
        if path.resolve().is_relative_to(self._copies):  # which the result's key covers
            return
        digest = current_digest(name)
        if not is_installed(path) and not _is_loading_a_library():
            reads[name] = digest
        elif digest != ABSENT:
            _lasting[name] = digest

    def _is_ours(self, path: Path) -> bool:
        """Whether it belongs to vectwin, Python or the system."""
        return _is_standard(str(path)) or any(map(path.is_relative_to, self._ours))

    def _is_users(self, frame: FrameType | None) -> bool:
        if not frame:
            return False
        file, module = Path(frame.f_code.co_filename), str(frame.f_globals.get("__name__"))
        is_own = file.is_absolute() and not self._is_ours(file) and not is_installed(file)
        return is_own or module.partition(".")[0] in self._tops


_HANDLERS: dict[str, Any] = {
    "open": Recording._on_open,
    "sqlite3.connect": Recording._on_open,
    "import": Recording._on_import,
    "os.listdir": Recording._on_list,
    "os.scandir": Recording._on_list,
    "os.mkdir": Recording._on_mkdir,
    "exec": Recording._on_exec,
    "vectwin.imported": Recording._on_imported,
    "vectwin.probe": Recording._on_probe,
    "vectwin.variable": Recording._on_variable,
}


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "_thread.start_joinable_thread" and _is_in_a_policy():
        if isinstance(thread := getattr(arguments[0], "__self__", None), threading.Thread):
            _started_by_policies.add(thread)
    elif event in _HANDLERS and _recordings and _is_in_a_policy() and not vars(_busy):
        _busy.now = True
        for recording in list(_recordings):
            with suppress(OSError, TypeError, ValueError):  # such as a descriptor for a path
                _HANDLERS[event](recording, *arguments)
        del _busy.now


@cache
def _listen() -> None:
    """Once for a process, as an audit hook cannot be removed."""
    sys.addaudithook(_hear)

    # Python has no events for looking up a variable, or for asking whether a file exists.
    class Environ(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            _hear("vectwin.variable", (name,))
            return super().__getitem__(name)

    os.environ.__class__ = Environ
    for name in ("stat", "lstat", "access"):
        setattr(os, name, _heard(getattr(os, name)))
    for name in ("exists", "lexists", "isfile", "isdir"):  # which do without `stat` on Windows
        setattr(os.path, name, _heard(getattr(os.path, name)))


def _heard(probe: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(probe)
    def heard(*arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None:
            _hear("vectwin.probe", arguments[:1])
        return probe(*arguments, **options)

    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if probe in able:
            able.add(heard)
    return heard


def _is_in_a_policy() -> bool:
    thread = threading.current_thread()
    return activity.in_plugin or thread.name == THREAD_NAME or thread in _started_by_policies


def _absolute(given: Any) -> Path:
    return Path(os.fsdecode(given)).absolute()


def _callers() -> Iterator[FrameType]:
    return (frame for frame, _ in walk_stack(sys._getframe()) if frame.f_globals is not globals())


def _is_standard(file: str) -> bool:
    path = Path(file)
    return file.startswith("<frozen") or (path.is_relative_to(_STANDARD) and not is_installed(path))


def _is_look_up(code: CodeType) -> bool:
    return code.co_name in _LOOK_UPS and code.co_filename.startswith("<frozen")


def _is_loading_a_library() -> bool:
    codes = (frame.f_code for frame in _callers())
    return any(c.co_name == "<module>" and is_installed(Path(c.co_filename)) for c in codes)


def with_digests(reads: Reads) -> Reads:
    """Of modules too. A package that stays loaded keeps the digest of the code that was loaded."""
    modules = [name for name in reads if name.startswith(("package ", "module "))]
    digests = {name: _lasting.get(name) or current_digest(name) for name in modules}
    _lasting.update({name: digests[name] for name in digests.keys() & _lasting.keys()})
    return reads | digests


@contextmanager
def recording(policies: tuple[str, ...], journal: Path) -> Iterator[Recording]:
    _listen()
    _recordings.append(begun := Recording(policies, journal))
    try:
        yield begun
    finally:
        _recordings.remove(begun)


def leave_out(folder: Path) -> None:
    """What is read in a run's own folder is no input of that run."""
    for each in _recordings:
        each._made.add(folder.absolute())


def heard_so_far() -> Reads:
    """By the outermost recording, which in a sweep's worker is that of `isolated`."""
    return with_digests(_recordings[0].reads()) if _recordings else {}


def journals() -> list[str]:
    """Those to which a policy's process has to report, if it is started now."""
    return [str(each.journal) for each in _recordings]


def send_reports() -> None:
    """In a policy's own process, which may be killed at any time between two answers."""
    for each in _recordings:
        if each.journal.exists():  # or else the run that asked for it is over
            each.report()


@contextmanager
def isolated(policies: tuple[str, ...], journal: Path) -> Iterator[Reads]:
    """Yield what `policies` read, filled in at the end, for a process that serves many runs.

    Afterwards the user's modules, the search path and the environment are as they were before.
    """
    if not policies:
        yield {}
        return
    search_path, environment = list(sys.path), dict(os.environ)
    reads: Reads = {}
    journal.mkdir()
    with recording(policies, journal) as heard:
        try:
            yield reads
        finally:
            reads |= heard.reads()
            shutil.rmtree(journal)
            heard.unload()
            sys.path[:] = search_path
            os.environ.clear()
            os.environ.update(environment)
            reads |= with_digests(reads)
