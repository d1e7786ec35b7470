"""The decorator that compiles a slot's loops, once for each version of the source."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from vectwin.twin.storage import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _cache_for(package: Path) -> str:
    # numba notices an edit to a kernel's own file only, not to the kernels and layouts it uses.
    digest = hashlib.sha256()
    for source in sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        digest.update(source.read_bytes())
    return str(cache_folder("kernels") / digest.hexdigest()[:16])


def kernel(function: Function) -> Function:
    """Compile on first call. Dividing by zero gives infinity, as in numpy."""
    users_own = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_for(Path(function.__code__.co_filename).parent)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_own
