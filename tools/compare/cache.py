"""What all comparisons share: the runs of the built-in policies, and the bounds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from vectwin.bridge.recording.run_folder import held, write_json
from vectwin.tools.compare.suite import VERSION
from vectwin.tools.sweep import results, store
from vectwin.tools.sweep.workers.bundles import install_digest
from vectwin.twin.runtime.cache import LAYERS, code_cache


def shared_folder() -> Path:
    """Of this suite, with this code, these weights and these libraries."""
    return code_cache("comparisons", *LAYERS) / f"{VERSION}-{install_digest()}"


@contextmanager
def sharing_runs(sweep: Path, keys: list[str]) -> Iterator[None]:
    """Give the `sweep` the cached runs of these keys, and afterwards cache those that it made."""
    shared = shared_folder()
    store.check_folder(sweep)
    sweep.mkdir(exist_ok=True)
    with held(sweep, "sweep"), FileLock(shared.with_suffix(".lock")):
        if not store.is_sweep(sweep):  # without which the sweep would not know the folder
            write_json(sweep / store.PLAN, store.Plan(store.FORMAT, [], []))
        _copy_missing(shared, sweep, keys)
    try:
        yield
    finally:
        with FileLock(shared.with_suffix(".lock")):
            _copy_missing(sweep, shared, keys)


def _copy_missing(source: Path, target: Path, keys: list[str]) -> None:
    for key in keys:
        ours, theirs = source / store.RUNS / key, target / store.RUNS / key
        is_wanted = _is_complete(ours) and not _is_complete(theirs)
        if is_wanted and store.SUMMARY in (files := results.intact_files(ours)):
            results.put(theirs, files)


def _is_complete(run: Path) -> bool:
    return store.read_summary(run).get("status") == "complete"
