"""Arrays that take seconds to compute and that many runs share."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from vectwin.twin.arrays import Rows
from vectwin.twin.storage import code_cache, staged


def cached(kind: str, inputs: object, compute: Callable[[], Rows]) -> Rows:
    """What `compute` returns, which must depend on nothing but `inputs` and the source."""
    name = hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
    path = code_cache(kind, Path(__file__).parent) / f"{name}.npy"
    if not path.exists():
        with staged(path) as unfinished:
            np.save(unfinished, compute())
    return np.asarray(np.load(path))
