"""The decorators that compile a slot's loops, once for each version of the source."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

from vectwin.twin.runtime.cache import code_cache
from vectwin.twin.runtime.kernel_cache import cache_in

_OPTIONS = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}

wide = cast(Callable[[Any], int], np.int64)
"""A narrow field as a 64-bit integer. In a kernel `int` keeps the width, which tuples mind."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call. Dividing by zero gives infinity, as in numpy."""
    return _compiled(function, allocates=True)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no array, and so is spared numba's atomic counting of references."""
    return _compiled(function, allocates=False)


def threaded_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that runs for long, and lets other Python threads run meanwhile."""
    return _compiled(function, allocates=True, nogil=True)


def python_or_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Plain Python when Python calls it, and compiled when a kernel does."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean kernel that only kernels call. Without an entry for Python, it compiles sooner."""
    return cast(Function, register_jitable(**_OPTIONS, _nrt=False)(function))


def _compiled[Function: Callable[..., Any]](
    function: Function, allocates: bool, nogil: bool = False
) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(**_OPTIONS, _nrt=allocates, nogil=nogil)(function)
    # numba notices an edit to a kernel's own file only, not to the kernels and layouts it uses.
    package = function.__module__.split(".")[1]
    uses = ("twin", "controllers") if package == "tools" else ("twin",)
    cache_in(code_cache("kernels", *uses, package), dispatcher)
    return cast(Function, dispatcher)
