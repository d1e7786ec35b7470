"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

Rows: TypeAlias = NDArray[Any]
"""A structured array. Its layout is the upper-case dtype named beside it."""

Row: TypeAlias = Any
"""One element of `Rows`. Inside a kernel its fields are attributes."""
