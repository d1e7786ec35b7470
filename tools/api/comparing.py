"""The standard comparison, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from vectwin.tools.runs.config_files import named_policies
from vectwin.twin.runtime.errors import InputError

type PathLike = str | os.PathLike[str]


def compare(
    *policies: PathLike,
    out: PathLike,
    quick: bool = False,
    config: PathLike | None = None,
    files: Sequence[PathLike] = (),
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """What `vectwin compare` does. Returns what it prints with `--json`."""
    from vectwin.tools.compare.comparison import run_comparison  # which loads dask and matplotlib

    for policy in policies:
        if not isinstance(policy, str | os.PathLike):
            raise InputError(f"other processes run {policy!r}, so name it as 'file.py:Class'")
    names, paths = [os.fspath(policy) for policy in policies], list(map(Path, files))
    named = named_policies(Path(config) if config else None)
    found = run_comparison(names, named, paths, Path(out), quick, workers, scheduler)
    return msgspec.json.decode(msgspec.json.encode(found), type=dict[str, Any])
