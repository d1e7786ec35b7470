"""Names for the kinds of array that pass between modules."""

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
