"""Arrays that take long to compute and that many runs share."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
from filelock import FileLock

from vectwin.twin.arrays import Rows
from vectwin.twin.storage import code_cache, staged

HERE = Path(__file__).parent


def cached(kind: str, inputs: object, compute: Callable[[], Rows]) -> Rows:
    """What `compute` returns, which must depend on nothing but `inputs` and the source."""
    name = hashlib.sha256(msgspec.json.encode(inputs, enc_hook=_array_digest)).hexdigest()
    path = code_cache(kind, HERE) / f"{name}.npy"
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):  # runs that start together compute it once
            if not path.exists():
                with staged(path) as unfinished:
                    np.save(unfinished, compute())
    return np.asarray(np.load(path))


def _array_digest(array: Rows) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()
