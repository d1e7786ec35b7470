"""Imports a user's policy, so that neither its files nor our packages shadow the other.

Its folder becomes a private package. In that package's modules, and nowhere else, `import x`
finds the sibling `x.py` first.
"""

import builtins
import hashlib
import importlib
import sys
import threading
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from vectwin.controllers.catalog import UserPolicy


def import_module(policy: UserPolicy) -> ModuleType:
    """A file is read afresh each time, so edits count and no run inherits another's state."""
    if policy.installed:
        return importlib.import_module(policy.module)
    return _folder(policy.root).fresh(policy)


class _Loader(SourceFileLoader):
    built_ins: dict[str, Any]

    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would miss an edit within the same second.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self.built_ins
        super().exec_module(module)


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._package = f"_policy_{hashlib.sha256(bytes(root)).hexdigest()[:8]}"
        self._built_ins = vars(builtins) | {"__import__": self._import}
        sys.meta_path.insert(0, self)

    def fresh(self, policy: UserPolicy) -> ModuleType:
        with self._lock:
            if str(self._root) not in sys.path:
                # Last, for what imports by name, as torch.load does.
                sys.path.append(str(self._root))
            for name in list(sys.modules):
                if name.partition(".")[0] == self._package:
                    del sys.modules[name]
            importlib.invalidate_caches()
            package = module_from_spec(ModuleSpec(self._package, None, is_package=True))
            package.__path__, sys.modules[self._package] = [str(self._root)], package
            name = f"{self._package}.{policy.module}"
            if policy.source.parent != self._root:
                return importlib.import_module(name)
            # By its path, since a file may have dots in its name, or a folder of that name beside.
            loader = self._loader(name, str(policy.source))
            spec = spec_from_file_location(name, policy.source, loader=loader)
            assert spec
            module = sys.modules[name] = module_from_spec(spec)
            loader.exec_module(module)
            return module

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(self._package) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = self._loader(name, spec.loader.path)
        return spec

    def _loader(self, name: str, path: str) -> _Loader:
        loader = _Loader(name, path)
        loader.built_ins = self._built_ins
        return loader

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._is_sibling(top, (globals or {}).get("__file__")):
            found = builtins.__import__(name, globals, locals, fromlist, level)
            if file := getattr(found, "__dict__", {}).get("__file__"):
                sys.audit("vectwin.imported", file)  # Python is silent if it was loaded before
            return found
        found = builtins.__import__(f"{self._package}.{name}", globals, locals, fromlist)
        return found if fromlist else sys.modules[f"{self._package}.{top}"]

    def _is_sibling(self, name: str, importer: str | None) -> bool:
        """In a policy called random.py, `import random` still means the standard one."""
        if name == "vectwin" or not (spec := PathFinder.find_spec(name, [str(self._root)])):
            return False
        if spec.origin:
            return spec.origin != importer
        installed = PathFinder.find_spec(name)  # which a folder without __init__.py gives way to
        return name not in sys.stdlib_module_names and not (installed and installed.origin)


_folder = cache(_Folder)
