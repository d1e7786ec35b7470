"""Names for the kinds of array that pass between modules, and how one grows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

type Rows = NDArray[Any]
"""A structured array. Its layout is the upper-case dtype named beside it."""

type Row = Any
"""One element of `Rows`. Inside a kernel its fields are attributes."""


def grown(rows: Rows, length: int) -> Rows:
    """`rows`, padded with zero rows to `length`."""
    larger = np.zeros((length, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
