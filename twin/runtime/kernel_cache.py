"""numba's cache of one kernel, changed so that it loads sooner and is filled by one process."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

PATIENCE_S = 120.0
"""For another process that compiles the same kernel, which Ctrl-Z may have paused."""


def cache_in(folder: Path, dispatcher: Any) -> None:
    """Keep what a numba dispatcher compiles below `folder`."""
    users_own, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        cache = dispatcher._cache = _KernelCache(dispatcher.py_func)
    finally:
        numba.config.CACHE_DIR = users_own
    load_or_compile = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        # Every process locks a caller before the kernels that it calls, so none can deadlock.
        with global_compiler_lock, cache.turn:
            return load_or_compile(signature)

    dispatcher.compile = compile_in_turn


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.turn = ExitStack()  # holds the lock, from a miss until the kernel is saved

    def load_overload(self, signature: Any, context: Any) -> Any:
        if found := self._load(signature, context):
            return found
        from filelock import FileLock, Timeout  # slow to load, and needed only on a miss

        lock = FileLock(Path(self.cache_path, f"{self._impl.filename_base}.lock"), PATIENCE_S)
        with suppress(Timeout):
            self.turn.enter_context(lock)
        return self._load(signature, context)

    def _load(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler and SciPy, where the runtime is enough.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
