"""The decorators that compile a slot's loops, once for each version of the source."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

from vectwin.twin.runtime.cache import code_cache

_OPTIONS = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}

wide = cast(Callable[[Any], int], np.int64)
"""A narrow field as a 64-bit integer. In a kernel `int` keeps the width, which tuples mind."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call. Dividing by zero gives infinity, as in numpy."""
    return _compiled(function, allocates=True)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no array, and so is spared numba's atomic counting of references."""
    return _compiled(function, allocates=False)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean kernel that only kernels call. Without an entry for Python, it compiles sooner."""
    return cast(Function, register_jitable(**_OPTIONS, _nrt=False)(function))


def _compiled[Function: Callable[..., Any]](function: Function, allocates: bool) -> Function:
    users_own = numba.config.CACHE_DIR
    # numba notices an edit to a kernel's own file only, not to the kernels and layouts it uses.
    package = function.__module__.split(".")[1]
    numba.config.CACHE_DIR = str(code_cache("kernels", "twin", package))
    try:
        jit = numba.njit(cache=True, **_OPTIONS, _nrt=allocates)
        return cast(Function, jit(function))
    finally:
        numba.config.CACHE_DIR = users_own
