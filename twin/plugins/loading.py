"""Loads a plug-in, calls it, and names it in whatever goes wrong."""

import inspect
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np

from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.errors import InputError, RunError, unknown
from vectwin.twin.runtime.tracebacks import users_traceback
from vectwin.twin.settings.open_keys import fresh_arguments
from vectwin.twin.settings.schema import Settings

Kind = Literal["workload", "pathloss", "reward", "aggregate", "metrics"]
PARAMETERS: dict[Kind, tuple[str, ...]] = {
    "workload": ("slot", "vehicles", "draws"),
    "pathloss": ("site", "points"),
    "reward": ("ended",),
    "aggregate": ("weights", "samples", "agents", "previous"),
    "metrics": ("result",),
}
CODE_NAME = re.compile(r"(?:(?P<file>.+\.py)|(?P<module>\w+(?:\.\w+)*)):(?P<name>\w+)")
"""Of a plug-in, and of a user's policy."""
OBJECT = "Python object "
"""How the settings' name for a function begins, if that was given itself and not by name."""


class _Activity(threading.local):
    in_plugin = False


activity = _Activity()
"""By which the files that a plug-in opens are told from those that vectwin does."""


def load(name: str) -> Any:
    """What `file.py:name` or `module:name` names. A file and those beside it are read afresh."""
    if not (parts := CODE_NAME.fullmatch(name)):
        raise InputError("write it as file.py:name or module:name")
    file, attribute = parts["file"] and Path(parts["file"]).expanduser().absolute(), parts["name"]
    if file and not file.is_file():
        raise InputError("the file does not exist")
    with _searching(file.parent if file else Path.cwd()):
        module = _executed(file) if file else import_module(parts["module"])
    if not hasattr(module, attribute):
        own = (
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        )
        raise unknown("function", attribute, own)
    return getattr(module, attribute)


def _executed(file: Path) -> ModuleType:
    spec = spec_from_file_location(f"_plugin_{file.stem.replace('.', '_')}", file)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    # From the source, as cached bytecode would miss an edit within the same second.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def _searching(folder: Path) -> Iterator[None]:
    """Let imports find the modules in `folder`, and forget those afterwards."""
    before = set(sys.modules)
    sys.path.append(str(folder))
    invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
            top = folder / name.partition(".")[0]
            if file == top.with_suffix(".py") or file.is_relative_to(top):
                del sys.modules[name]


class Plugin:
    """The function that `settings.plugins` names for `kind`, unless it is `given`.

    It gets its `plugins.args` and, if it has parameters for them, `settings` and `state`.
    """

    def __init__(self, kind: Kind, settings: Settings, given: Callable[..., Any] | None) -> None:
        name = getattr(settings.plugins, kind)
        self.title = f"the {kind} plug-in {name.removeprefix(OBJECT)}"
        self.when = ""
        """Such as "in slot 7", for the message of a fault."""
        self.state: dict[str, Any] = {}
        """What it keeps from call to call."""
        self.function = given or self._loaded(name)
        try:
            signature = inspect.signature(self.function)
            offered = {"settings": settings, "state": self.state}
            self._keywords = {k: v for k, v in offered.items() if k in signature.parameters}
            self._keywords |= fresh_arguments(settings.plugins.args.get(kind, {}))
            signature.bind(*PARAMETERS[kind], **self._keywords)
        except (TypeError, ValueError) as error:
            given_names = [*PARAMETERS[kind], *settings.plugins.args.get(kind, ())]
            raise InputError(
                f"{self.title} must be a function of ({', '.join(given_names)}): {error}"
            ) from None

    def _loaded(self, name: str) -> Any:
        if name.startswith(OBJECT):
            raise InputError(f"{self.title} was a Python object; give it again, or as file.py:name")
        activity.in_plugin = True
        try:
            return load(name)
        except InputError as error:
            raise InputError(f"cannot load {self.title}: {error}") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {self.title}:\n{users_traceback(error)}") from None
        finally:
            activity.in_plugin = False

    def __call__(self, *arguments: object) -> Any:
        activity.in_plugin = True
        try:
            return self.function(*arguments, **self._keywords)
        except (Exception, SystemExit) as error:
            raise self.fault(f"raised {type(error).__name__}\n{users_traceback(error)}") from None
        finally:
            activity.in_plugin = False

    def fault(self, what: str) -> RunError:
        return RunError(f"{self.when}{', ' * bool(self.when)}{self.title} {what}")

    def numbers(self, values: Any, count: int, each: str, finite: bool = True) -> Floats:
        """`values`, if they are one number for `each` of `count` things."""
        try:
            numbers = np.asarray(values)
        except TypeError, ValueError, RuntimeError:
            numbers = np.array(None)
        if numbers.dtype.kind not in "biuf":
            raise self.fault(f"returned {values!r:.80}, not one number for each {each}")
        if numbers.shape != (count,):
            raise self.fault(
                f"returned the shape {numbers.shape}, not {(count,)}: one number for each {each}"
            )
        if finite and not (fine := np.isfinite(numbers)).all():
            raise self.fault(f"returned {shown(numbers[fine.argmin()])} for {each} {fine.argmin()}")
        return numbers


def shown(number: float) -> str:
    return f"{number:.10g}".replace("nan", "NaN")
