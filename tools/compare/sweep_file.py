"""The sweep that runs some policies through the suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import tomli_w

from vectwin.tools.compare.suite import DURATION_S, SUITE, TEST_SEEDS
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.runtime.files import staged
from vectwin.twin.settings.parsing import Choices, anchored, nested

_HEAD = b"# Written by vectwin compare, which will write it again.\n"


class Size(NamedTuple):
    duration_s: float
    seeds: range


FULL, QUICK = Size(DURATION_S, TEST_SEEDS), Size(DURATION_S / 6, TEST_SEEDS[:3])


def choices_of(scenario: str, size: Size) -> Choices:
    """A shorter run has its outages sooner."""
    choices, scale = SUITE[scenario].choices(), size.duration_s / DURATION_S
    if outages := choices.get("events.outages"):
        choices["events.outages"] = tuple(
            msgspec.structs.replace(each, start_s=scale * each.start_s, end_s=scale * each.end_s)
            for each in outages
        )
    return choices | {"duration": size.duration_s}


def write_sweep_file(
    file: Path, size: Size, policies: list[str], named: Choices, files: Sequence[Path]
) -> None:
    """Its runs are ordered by scenario, then by seed, and then by policy."""
    folder = file.parent
    is_ours = file.is_file() and file.read_bytes().startswith(_HEAD)
    if not is_ours and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} already exists and is not a comparison; choose another --out")
    placed = [anchored(named | {"offload": each}, Path.cwd())["offload"] for each in policies]
    grids = [
        {key: [value] for key, value in choices_of(scenario, size).items()}
        | {"seed": list(size.seeds), "offload": placed}
        for scenario in SUITE
    ]
    table: dict[str, Any] = {"files": [str(path.absolute()) for path in files], "grid": grids}
    with staged(file) as unfinished:
        unfinished.write_bytes(
            _HEAD + tomli_w.dumps(msgspec.to_builtins(table | nested(named))).encode()
        )
